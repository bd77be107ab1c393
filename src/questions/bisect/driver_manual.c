#include "src/questions/bisect/driver_manual.h"
#include "src/engine/session_patches.h"

#include "reports/file/record.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/bisect/driver_range.h"
#include "src/questions/bisect/driver_setup.h"
#include "src/space/revision.h"

#include <inttypes.h>

enum { TIMES_LIMIT = 10000 };

/* The commit that a patched one stands for; any other is itself. */
static const char *unpatched(const Session *session, const char *id)
{
    size_t i;
    json_t *record;
    json_array_foreach (session->resumed->records, i, record)
        if (record_is(record, "patched") && g_strcmp0(json_get_text(record, "as"), id) == 0)
            return json_get_text_or(record, "commit", id);
    return id;
}

static bool find_commit(const Session *session, const Bisection *bisection, const char *revision,
                        size_t asked, size_t *commit, GError **error)
{
    if (bisection->state->map->has_versions) {
        *commit = map_find(bisection->state->map, revision);
        return *commit != NO_POINT ||
               fail(error, "name the version that was tested, as the list has it");
    }
    g_autofree char *id = revision_commit(revision ? revision : "HEAD", error);
    if (!id)
        return false;
    *commit = map_find(bisection->state->map, unpatched(session, id));
    if (!revision && asked != *commit)
        return fail(error,
                    "HEAD (%s) is not the commit asked for: name the commit that was tested, as "
                    "in `bisector bisect record pass HEAD`",
                    point_label(id).text);
    return *commit != NO_POINT ||
           fail(error, "%s is not in the range being searched", point_label(id).text);
}

static Iteration *iteration_by_hand(const char *commit, Reading result)
{
    StepResult *step = step_result_new("test", "test", "test");
    step->is_test = true;
    step->verdict = result == READING_PASS ? VERDICT_GOOD : VERDICT_BAD;
    step->outcome = result == READING_PASS ? OUTCOME_PASSED : OUTCOME_FAILED;
    if (result == READING_UNTESTABLE) {
        step->verdict = VERDICT_UNTESTABLE;
        step->outcome = OUTCOME_SKIPPED;
    }
    step->reason = g_strdup("recorded by hand");
    Iteration *iteration = iteration_new();
    g_ptr_array_add(iteration->steps, step);
    iteration->origin = iteration_new_origin();
    iteration->commit = g_intern_string(commit);
    iteration->start_ms = epoch_ms();
    return iteration;
}

static void tell(const char *what, const Iteration *iteration, uint64_t times)
{
    console_notice("%s %" PRIu64 " x %s at %s", what, times,
                   json_get_text_or(iteration->data, "result", ""),
                   point_label(iteration->commit).text);
}

/* A run joins a block of the confirmation only if it was asked for. The runs of one command have
 * had one flash, so only the first can start a block. */
static json_t *data_by_hand(Bisection *bisection, size_t commit, Reading result,
                            const SearchRun *first)
{
    SearchRun asked = first ? *first : (SearchRun){ .worker = NO_WORKER };
    if (!first)
        asked.point = confirmation_continue(bisection->strategy->confirmation, &asked);
    SearchRun run = { .point = commit };
    if (asked.point == commit)
        run.bet = asked.bet;
    if (commit != bisection->state->search->last_point || (run.bet.block && asked.reflash))
        run.times.arrival = ARRIVAL_MOVED;
    json_t *data = search_run_to_data(&run);
    json_object_update_new(data,
                           json_pack("{sssb}", "result", reading_name(result), "by_hand", true));
    return data;
}

static bool store(Session *session, Bisection *bisection, Iteration *iteration, GError **error)
{
    iteration->number = iteration->serial = ++session->last_number;
    return journal_append(session->journal, iteration, error) &&
           search_state_add(bisection->state, iteration, NO_WORKER, error);
}

static bool record(Session *session, Bisection *bisection, const Observation *seen, GError **error)
{
    size_t commit = NO_POINT;
    /* Asked just once, since asking again may flip another coin than the answer showed. */
    SearchRun asked = bisection_next_by_hand(bisection);
    if (!find_commit(session, bisection, seen->revision, asked.point, &commit, error))
        return false;
    g_autoptr(Iteration) iteration =
        iteration_by_hand(bisection->state->map->points[commit].id, seen->result);
    for (uint64_t i = 0; i < seen->times; i++) {
        json_decref(iteration->data);
        iteration->data = data_by_hand(bisection, commit, seen->result, i == 0 ? &asked : NULL);
        if (!store(session, bisection, iteration, error))
            return false;
    }
    tell("recorded", iteration, seen->times);
    return true;
}

/* As the answer will have it, which reads the report and flips its coins afresh. */
static bool find_next(const Session *session, size_t *next, GError **error)
{
    g_autoptr(Report) report = report_open(session->path, error);
    g_autoptr(Bisection) read = report ? bisection_new(report->records, report, 1, error) : NULL;
    *next = read ? bisection_next_by_hand(read).point : NO_POINT;
    return read;
}

/* Patches the commit that is asked for next, and passes over those that cannot be patched. */
static bool patch_next(Session *session, Space *space, Bisection *bisection, GError **error)
{
    size_t next = NO_POINT, passed_over = NO_POINT;
    while (session->patches->len && bisection->by_hand) {
        if (!find_next(session, &next, error))
            return false;
        if (next == NO_POINT || next == passed_over)
            break;
        const char *commit = bisection->state->map->points[next].id;
        const Patched *patched = session_patches_note(session, space, commit, true, error);
        if (!patched || patched->id)
            return patched;
        g_autoptr(Iteration) iteration = iteration_new();
        iteration->origin = iteration_new_origin();
        iteration->commit = g_intern_string(commit);
        iteration_set_unpatchable(iteration, patched->obstacle);
        if (!store(session, bisection, iteration, error))
            return false;
        passed_over = next;
    }
    return true;
}

/* Patches what is asked for next, after walking back as far as the results call for. */
static bool prepare_next(Session *session, Space *space, Bisection **bisection, GError **error)
{
    while (patch_next(session, space, *bisection, error)) {
        if (bisection_walk_status(*bisection) != WALK_FURTHER)
            return true;
        if (!bisect_walk_further(session, space, *bisection, error))
            return false;
        g_autoptr(Report) report = report_open(session->path, error);
        bisection_free(*bisection);
        *bisection = report ? bisection_new(report->records, report, 1, error) : NULL;
        if (!*bisection)
            return false;
    }
    return false;
}

bool bisect_manual_step(Session *session, const Observation *seen, GError **error)
{
    if (seen && seen->times > TIMES_LIMIT)
        return fail(error, "--times: more than the limit of %d", TIMES_LIMIT);
    Space *space = search_open_space(session, error);
    if (!space)
        return false;
    g_autoptr(Bisection) bisection = bisect_begin(session, space, 1, error);
    bool done = bisection && (!seen || record(session, bisection, seen, error)) &&
                prepare_next(session, space, &bisection, error) &&
                (!seen || bisect_wrap_up(session, space, bisection, STOP_NONE, error));
    return space->close(space, false, error) && done;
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
