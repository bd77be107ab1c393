#include "src/questions/transitions/outputs/large_logs.h"

#include "reports/count/logs.h"

#include <inttypes.h>

enum { LARGE = 1 << 20 };

typedef struct {
    uint64_t iteration;
    const char *step; /* interned */
    Log text;
} LargeLog;

struct LargeLogs {
    GArray *known;
};

LargeLogs *large_logs_new(void)
{
    LargeLogs *logs = g_new(LargeLogs, 1);
    logs->known = g_array_new(false, false, sizeof(LargeLog));
    return logs;
}

void large_logs_free(LargeLogs *logs)
{
    g_array_unref(logs->known);
    g_free(logs);
}

static bool are_equal(Log a, Log b)
{
    for (uint64_t at = 0; a.length == b.length && at < a.length; at += LARGE) {
        uint64_t length = MIN(LARGE, a.length - at);
        g_autoptr(GString) one = log_tail((Log){ a.spool, a.offset + at, length }, length, NULL);
        g_autoptr(GString) other = log_tail((Log){ b.spool, b.offset + at, length }, length, NULL);
        if (!one || !other || !texts_equal(one, other))
            return false;
    }
    return a.length == b.length;
}

static void shorten(Iteration *iteration, const char *step, Attempt *attempt, uint64_t same_as)
{
    g_autofree char *line =
        g_strdup_printf("(the same log as in iteration %" PRIu64 ")\n", same_as);
    uint64_t start = spool_length(iteration->spool);
    spool_append(iteration->spool, line, strlen(line));
    attempt->log = spool_since(iteration->spool, start);
    if (!json_object_get(iteration->data, SAME_LOG_AS))
        json_object_set_new(iteration->data, SAME_LOG_AS, json_object());
    json_set_count(json_object_get(iteration->data, SAME_LOG_AS), step, same_as);
}

void large_logs_shorten(const LargeLogs *logs, Iteration *iteration)
{
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        Attempt *last = (Attempt *)step_result_last_attempt(step);
        for (size_t k = 0; last && k < logs->known->len; k++) {
            const LargeLog *known = &g_array_index(logs->known, LargeLog, k);
            if (known->step == step->name && are_equal(known->text, last->log))
                shorten(iteration, step->name, last, known->iteration);
        }
    }
}

void large_logs_restore(LargeLogs *logs, const Iteration *iteration, const char *step,
                        Capture *capture)
{
    uint64_t same_as = json_get_int(json_object_get(iteration->data, SAME_LOG_AS), step);
    if (capture->kind != CAPTURE_OUTPUT)
        return;
    if (!same_as) {
        LargeLog log = { iteration->number, g_intern_string(step), capture->text };
        if (log.text.length >= LARGE)
            g_array_append_val(logs->known, log);
        return;
    }
    for (size_t i = 0; i < logs->known->len; i++) {
        const LargeLog *known = &g_array_index(logs->known, LargeLog, i);
        if (known->iteration == same_as && g_str_equal(known->step, step)) {
            capture->text = known->text;
            return;
        }
    }
    capture->kind = CAPTURE_UNTESTABLE;
}
