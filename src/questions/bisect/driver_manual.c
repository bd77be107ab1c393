#include "src/questions/bisect/driver_manual.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/git/repo.h"
#include "src/questions/bisect/driver_setup.h"

#include <inttypes.h>

enum { TIMES_LIMIT = 10000 };

bool bisect_manual_start(Session *session, GError **error)
{
    g_autoptr(Bisection) bisection = bisect_begin(session, 1, error);
    return bisection != NULL;
}

static bool find_commit(Bisection *bisection, const char *revision, size_t *commit, GError **error)
{
    const History *history = bisection->history;
    g_autofree char *id = repo_resolve(NULL, revision ? revision : "HEAD", error);
    if (!id)
        return false;
    *commit = history_find(history, id);
    size_t asked = revision ? *commit : bisection_next_commit(bisection);
    if (asked != *commit)
        return fail(error,
                    "HEAD (%.12s) is not the commit asked for: name the commit that was tested, as "
                    "in `bisector bisect record pass HEAD`",
                    id);
    return *commit != CULPRIT_NONE || fail(error, "%.12s is not in the range being searched", id);
}

static Iteration *iteration_by_hand(const char *commit, CulpritOutcome result)
{
    StepResult *step = step_result_new("test", "test", "test");
    step->is_test = true;
    step->verdict = result == CULPRIT_PASS ? VERDICT_GOOD : VERDICT_BAD;
    step->outcome = result == CULPRIT_PASS ? OUTCOME_PASSED : OUTCOME_FAILED;
    if (result == CULPRIT_UNTESTABLE) {
        step->verdict = VERDICT_UNTESTABLE;
        step->outcome = OUTCOME_SKIPPED;
    }
    step->reason = g_strdup("recorded by hand");
    Iteration *iteration = iteration_new();
    g_ptr_array_add(iteration->steps, step);
    iteration->origin = iteration_new_origin();
    iteration->commit = g_intern_string(commit);
    iteration->start_ms = epoch_ms();
    iteration->data = json_pack("{sssb}", "result", bisect_result_name(result), "by_hand", true);
    return iteration;
}

static void tell(const char *what, const Iteration *iteration, uint64_t times)
{
    console_notice("%s %" PRIu64 " x %s at %.12s", what, times,
                   json_get_text_or(iteration->data, "result", ""), iteration->commit);
}

bool bisect_manual_record(Session *session, const Observation *seen, GError **error)
{
    if (seen->times > TIMES_LIMIT)
        return fail(error, "--times: more than the limit of %d", TIMES_LIMIT);
    g_autoptr(Bisection) bisection = bisect_begin(session, 1, error);
    size_t commit = CULPRIT_NONE;
    if (!bisection || !find_commit(bisection, seen->revision, &commit, error))
        return false;
    g_autoptr(Iteration) iteration =
        iteration_by_hand(history_id(bisection->history, commit), seen->result);
    for (uint64_t i = 0; i < seen->times; i++) {
        iteration->number = iteration->serial = ++session->last_number;
        if (!journal_append(session->journal, iteration, error))
            return false;
        bisection_add(bisection, iteration, CULPRIT_NONE);
    }
    tell("recorded", iteration, seen->times);
    return bisect_wrap_up(session, bisection, NULL, error);
}

/* The iterations of one command share an origin. */
typedef struct {
    Iteration *like;
    Spans *numbers;
} Latest;

static bool keep_latest(Iteration *iteration, void *context, GError **error G_GNUC_UNUSED)
{
    Latest *latest = context;
    if (!json_get_bool(iteration->data, "by_hand") || !iteration->commit)
        return true;
    if (iteration->origin != latest->like->origin)
        g_array_set_size(latest->numbers, 0);
    spans_add(latest->numbers, iteration->number, iteration->number);
    latest->like->origin = iteration->origin;
    latest->like->commit = iteration->commit;
    json_decref(latest->like->data);
    latest->like->data = json_incref(iteration->data);
    return true;
}

bool bisect_manual_undo(Session *session, GError **error)
{
    g_autoptr(Iteration) like = iteration_new();
    g_autoptr(Spans) numbers = spans_new();
    Latest latest = { like, numbers };
    if (!report_replay(session->resumed, &(Replay){ .iteration = keep_latest, .context = &latest },
                       error))
        return false;
    if (!numbers->len)
        return fail(error, "%s has no result recorded by hand to undo", session->path);
    if (!session_begin(session, error) ||
        !journal_set_aside(session->journal, numbers, true, error))
        return false;
    tell("took back", like, spans_count(numbers));
    return true;
}
