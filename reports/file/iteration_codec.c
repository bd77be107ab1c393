#include "reports/file/iteration_codec.h"

#include "src/base/spans.h"
#include "src/model/value_codec.h"

#include <inttypes.h>
#include <math.h>

#define RESULT_KEY ",\"result\":"

json_t *numbers_to_json(const GArray *numbers)
{
    json_t *array = json_array();
    for (size_t i = 0; i < numbers->len; i++)
        json_array_append_new(array, json_integer((json_int_t)g_array_index(numbers, uint64_t, i)));
    return array;
}

GArray *numbers_from_json(const json_t *array)
{
    GArray *numbers = g_array_new(false, true, sizeof(uint64_t));
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint64_t number = MAX(json_integer_value(json_array_get(array, i)), 0);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

Log *step_log_at(const StepResult *step, size_t index)
{
    if (index < step->attempts->len)
        return &g_array_index(step->attempts, Attempt, index).log;
    index -= step->attempts->len;
    return index < step->attachments->len ? &g_array_index(step->attachments, Attachment, index).log
                                          : NULL;
}

/* Finer digits are noise, and noise does not compress. */
static void append_time(GArray *micros, double seconds)
{
    uint64_t grain = seconds < 0.1 ? 100 : 1000;
    uint64_t rounded = (uint64_t)llround(seconds * 1e6 / (double)grain) * grain;
    g_array_append_val(micros, rounded);
}

Stamp stamp_of(const Iteration *iteration)
{
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    Stamp stamp = { iteration->number,   iteration->origin,       iteration->serial,
                    iteration->start_ms, numbers_from_json(NULL), numbers_from_json(NULL),
                    usage_encode(steps), values_encode(steps) };
    append_time(stamp.micros, iteration->seconds);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        append_time(stamp.micros, step->seconds);
        for (size_t j = 0; step_log_at(step, j); j++)
            g_array_append_val(stamp.logs, step_log_at(step, j)->length);
    }
    return stamp;
}

void stamp_clear(Stamp *stamp)
{
    g_clear_pointer(&stamp->micros, g_array_unref);
    g_clear_pointer(&stamp->logs, g_array_unref);
    g_clear_pointer(&stamp->usage, g_array_unref);
    g_clear_pointer(&stamp->values, g_free);
}

/* For json_pack()'s "o*", which leaves out a key that has no value. */
static json_t *optional_text(const char *text)
{
    return text ? json_text(text) : NULL;
}

static json_t *encode_steps(const GPtrArray *steps, CaseNames *names);

static json_t *encode_step(const StepResult *step, CaseNames *names)
{
    json_t *object =
        json_pack("{sososossssso*so*}", "name", json_text(step->name), "cat", json_text(step->cat),
                  "class", json_text(step->class_name), "verdict", verdict_name(step->verdict),
                  "outcome", outcome_name(step->outcome), "test",
                  step->is_test ? json_true() : NULL, "reason", optional_text(step->reason));
    for (size_t i = 0; i < step->attempts->len; i++) {
        Attempt attempt = g_array_index(step->attempts, Attempt, i);
        json_append_at(object, "status",
                       attempt.timed_out ? json_null() : json_integer(attempt.status));
    }
    for (size_t i = 0; i < step->attachments->len; i++)
        json_append_at(object, "attachments",
                       json_text(g_array_index(step->attachments, Attachment, i).name));
    if (step->cases)
        cases_encode(step->cases, names, object);
    measures_encode(step, object);
    if (step->data)
        json_object_set(object, "data", step->data);
    if (step->rounds) {
        json_object_set_new(object, "allowed_bad", json_real(step->allowed_bad));
        json_object_set_new(object, "rounds", json_array());
        for (size_t i = 0; i < step->rounds->len; i++)
            json_append_at(object, "rounds", encode_steps(step->rounds->pdata[i], names));
    }
    return object;
}

static json_t *encode_steps(const GPtrArray *steps, CaseNames *names)
{
    json_t *array = json_array();
    for (size_t i = 0; i < steps->len; i++)
        json_array_append_new(array, encode_step(steps->pdata[i], names));
    return array;
}

char *result_encode(const Iteration *iteration, CaseNames *names)
{
    g_autoptr(json_t) result = json_pack(
        "{ssso*so*so*so*sosO*}", "verdict", verdict_name(iteration_verdict(iteration, NULL)),
        "commit", optional_text(iteration->commit), "dirty", iteration->dirty ? json_true() : NULL,
        "target", optional_text(iteration->target), "artifacts",
        optional_text(iteration->artifact_root), "steps", encode_steps(iteration->steps, names),
        "data", iteration->data);
    GString *text = g_string_new(NULL);
    return g_string_free(text, !json_append(text, result, JSON_COMPACT));
}

void iteration_append_line(GString *line, const Stamp *stamp, const char *result)
{
    g_autoptr(json_t) head =
        json_pack("{sssIsosIsoso}", "type", "iteration", "number", (json_int_t)stamp->number, "id",
                  json_sprintf("%s-%" PRIu64, stamp->origin, stamp->serial), "start",
                  (json_int_t)stamp->start_ms, "micros", numbers_to_json(stamp->micros), "logs",
                  numbers_to_json(stamp->logs));
    if (stamp->usage && stamp->usage->len)
        json_object_set_new(head, "usage", numbers_to_json(stamp->usage));
    if (stamp->values)
        json_object_set_new(head, "values", json_string(stamp->values));
    json_append(line, head, JSON_COMPACT);
    g_string_truncate(line, line->len - 1);
    g_string_append(g_string_append(line, RESULT_KEY), result);
}

char *iteration_split_line(const char *line, size_t length, Stamp *stamp)
{
    const char *key = memmem(line, length, RESULT_KEY, strlen(RESULT_KEY));
    if (!key)
        return NULL;
    g_autoptr(GString) text = g_string_append_c(g_string_new_len(line, key - line), '}');
    g_autoptr(json_t) head = json_loadb(text->str, text->len, 0, NULL);
    const char *id = json_get_text_or(head, "id", "");
    const char *dash = strrchr(id, '-');
    json_int_t number = json_get_int(head, "number");
    if (!dash || number < 1 || number > SPAN_NUMBER_LIMIT)
        return NULL;
    g_autofree char *origin = g_strndup(id, dash - id);
    *stamp = (Stamp){ .number = number,
                      .origin = iteration_origin(origin),
                      .serial = g_ascii_strtoull(dash + 1, NULL, 10),
                      .start_ms = json_get_int(head, "start"),
                      .micros = numbers_from_json(json_object_get(head, "micros")),
                      .logs = numbers_from_json(json_object_get(head, "logs")),
                      .usage = numbers_from_json(json_object_get(head, "usage")),
                      .values = g_strdup(json_get_text(head, "values")) };
    const char *result = key + strlen(RESULT_KEY);
    return g_strndup(result, line + length - result);
}

static void decode_attempts(const json_t *object, StepResult *step)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(object, "status"), i, item) {
        Attempt attempt = { (int)json_integer_value(item), .timed_out = json_is_null(item) };
        g_array_append_val(step->attempts, attempt);
    }
    json_array_foreach (json_object_get(object, "attachments"), i, item)
        step_result_attach(step, json_text_value(item), (Log){ 0 });
}

typedef struct {
    const CaseNames *names;
    size_t cases; /* so far */
} Decoding;

static bool decode_steps(const json_t *array, Decoding *decoding, GPtrArray *steps);

static bool decode_rounds(const json_t *rounds, Decoding *decoding, StepResult *macro)
{
    macro->rounds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < json_array_size(rounds); i++) {
        g_ptr_array_add(macro->rounds, step_results_new());
        if (!decode_steps(json_array_get(rounds, i), decoding, macro->rounds->pdata[i]))
            return false;
    }
    return true;
}

static bool decode_step(const json_t *object, Decoding *decoding, StepResult *step)
{
    step->is_test = json_get_bool(object, "test");
    step->reason = g_strdup(json_get_text(object, "reason"));
    step->data = json_incref(json_object_get(object, "data"));
    step->allowed_bad = json_get_number(object, "allowed_bad");
    decode_attempts(object, step);
    measures_decode(object, step);
    bool has_cases = json_object_get(object, "cases");
    if (has_cases)
        step->cases = cases_decode(object, decoding->names);
    decoding->cases += case_set_size(step->cases);
    const json_t *rounds = json_object_get(object, "rounds");
    return step->name && step->cat && step->class_name && (step->cases || !has_cases) &&
           decoding->cases <= ITERATION_CASE_LIMIT &&
           verdict_from_name(json_get_text(object, "verdict"), &step->verdict) &&
           outcome_from_name(json_get_text(object, "outcome"), &step->outcome) &&
           (!rounds || decode_rounds(rounds, decoding, step));
}

static bool decode_steps(const json_t *array, Decoding *decoding, GPtrArray *steps)
{
    size_t i;
    const json_t *object;
    json_array_foreach (array, i, object) {
        StepResult *step =
            step_result_new(json_get_text(object, "name"), json_get_text(object, "cat"),
                            json_get_text(object, "class"));
        g_ptr_array_add(steps, step);
        if (!decode_step(object, decoding, step))
            return false;
    }
    return json_is_array(array);
}

static uint64_t number_at(const GArray *numbers, size_t index)
{
    return index < numbers->len ? g_array_index(numbers, uint64_t, index) : 0;
}

/* False unless the lengths add up to the spool's. */
static bool restore_logs(const GPtrArray *steps, const GArray *lengths, Spool *spool)
{
    uint64_t offset = 0;
    for (size_t i = 0, next = 0; i < steps->len; i++) {
        Log *log;
        for (size_t j = 0; (log = step_log_at(steps->pdata[i], j)); j++) {
            *log = (Log){ spool, offset, number_at(lengths, next++) };
            if (!g_uint64_checked_add(&offset, offset, log->length))
                return false;
        }
    }
    return offset == spool_length(spool);
}

Iteration *iteration_decode(const char *text, const Stamp *stamp, uint64_t count, Spool *logs,
                            const CaseNames *names)
{
    g_autoptr(Iteration) iteration = iteration_new();
    if (logs) {
        spool_free(iteration->spool);
        iteration->spool = logs;
    }
    g_autoptr(json_t) result = json_loads(text, JSON_ALLOW_NUL, NULL);
    if (!decode_steps(json_object_get(result, "steps"), &(Decoding){ .names = names },
                      iteration->steps))
        return NULL;
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    if (logs && !restore_logs(steps, stamp->logs, logs))
        return NULL;
    usage_decode(stamp->usage, steps);
    values_decode(stamp->values, steps);
    iteration->number = stamp->number;
    iteration->origin = stamp->origin;
    iteration->serial = stamp->serial;
    iteration->start_ms = stamp->start_ms;
    iteration->commit = g_intern_string(json_get_text(result, "commit"));
    iteration->dirty = json_get_bool(result, "dirty");
    iteration->target = g_intern_string(json_get_text(result, "target"));
    iteration->artifact_root = g_intern_string(json_get_text(result, "artifacts"));
    iteration->data = json_incref(json_object_get(result, "data"));
    iteration->seconds = (double)number_at(stamp->micros, 0) / 1e6 / (double)count;
    for (size_t i = 0; i < steps->len; i++) {
        StepResult *step = steps->pdata[i];
        step->seconds = (double)number_at(stamp->micros, i + 1) / 1e6 / (double)count;
    }
    return g_steal_pointer(&iteration);
}
