/* A log for each failing case, each common message and each cluster, cut around that failure. */
#include "src/model/message.h"
#include "src/questions/run/answer_timeline.h"

enum { FAILURE_LINES = 25, GROUP_EXAMPLES = 20 };
/* The worst cases always get a log. The others do until so many iterations have been decoded, or so
 * many bytes of logs have been searched. */
enum { WORST_CASES = 10, MOST_ITERATIONS = 200, MOST_BYTES = 64 << 20 };

/* A failure to look for: that of a case, or the first with a message. */
typedef struct {
    const void *owner;
    uint64_t number;
    const CaseTally *item;
    const char *masked_message;
    bool is_optional;
} WantedFailure;

typedef struct {
    RunTimeline *timeline;
    const StepFilter *filter;
    GArray *wanted; /* of WantedFailure */
    uint64_t bytes;
} FailureReader;

typedef struct {
    const StepResult *step;
    const char *case_name; /* NULL if the step failed outside its cases, or has none */
    const char *message;
    const FailureExcerpt *excerpt; /* once its log is cut */
} FailureCandidate;

static void want_group(GArray *wanted, const void *owner, const FailureGroup *group,
                       const Spans *numbers)
{
    if (numbers->len)
        g_array_append_vals(
            wanted,
            &(WantedFailure){ owner, spans_at(numbers, 0).first, .masked_message = group->message },
            1);
}

/* A cluster is shown by its own message, or else by the commonest one in it. */
static void want_cluster(GArray *wanted, const FailureCluster *cluster, const GPtrArray *groups)
{
    g_autoptr(Spans) range = spans_new(), most = spans_new();
    const FailureGroup *commonest = NULL;
    spans_add(range, cluster->numbers.first, cluster->numbers.last);
    for (size_t i = 0; i < groups->len; i++) {
        const FailureGroup *group = groups->pdata[i];
        if (cluster->message && cluster->message != group->message)
            continue;
        g_autoptr(Spans) inside = spans_within(group->numbers, range);
        if (spans_count(inside) <= spans_count(most))
            continue;
        commonest = group;
        g_array_unref(most);
        most = g_steal_pointer(&inside);
    }
    if (commonest)
        want_group(wanted, cluster, commonest, most);
}

static void want_cases(GArray *wanted, const RunTimeline *timeline)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < timeline->n_marked; i++) {
        const CaseTally *item = timeline->cases->pdata[i];
        uint64_t number = run_timeline_first_wrong(timeline, item);
        if (g_hash_table_size(numbers) < MOST_ITERATIONS)
            g_hash_table_add(numbers, GSIZE_TO_POINTER(number));
        if (number && g_hash_table_contains(numbers, GSIZE_TO_POINTER(number)))
            g_array_append_vals(
                wanted, &(WantedFailure){ item, number, item, .is_optional = i >= WORST_CASES }, 1);
    }
}

static void list_candidates(StepResult *step, G_GNUC_UNUSED const char *round, void *candidates)
{
    if (!step_result_last_attempt(step))
        return;
    for (size_t i = 0, size = case_set_size(step->cases); i < size; i++) {
        const Case *item = case_set_at(step->cases, i);
        if (outcomes_wrong(item->counts))
            g_array_append_vals(
                candidates, &(FailureCandidate){ step, item->name, .message = item->message }, 1);
    }
    if (step->outcome == OUTCOME_FAILED || step->outcome == OUTCOME_ERROR)
        g_array_append_vals(candidates,
                            &(FailureCandidate){ step, .message = step_result_message(step) }, 1);
}

static const char *name_of(const FailureCandidate *candidate)
{
    return candidate->case_name ? candidate->case_name : candidate->step->name;
}

static bool is_wanted(const WantedFailure *wanted, const FailureCandidate *candidate)
{
    if (wanted->item)
        return g_str_equal(wanted->item->name, name_of(candidate)) &&
               g_str_equal(wanted->item->step->name, candidate->step->name);
    g_autofree char *masked = message_mask(candidate->message ? candidate->message : "");
    return g_str_equal(masked, wanted->masked_message);
}

static void failure_excerpt_free(void *data)
{
    FailureExcerpt *excerpt = data;
    g_free(excerpt->message);
    log_cut_clear(&excerpt->log);
    g_free(excerpt);
}

static bool cut_log(FailureReader *reader, const Iteration *iteration, FailureCandidate *candidate,
                    GError **error)
{
    Log log = step_result_last_attempt(candidate->step)->log;
    FailureExcerpt *excerpt = g_new(FailureExcerpt, 1);
    *excerpt =
        (FailureExcerpt){ iteration->number, iteration->target, name_of(candidate),
                          g_strdup(candidate->message), .index = reader->timeline->failures->len };
    g_ptr_array_add(reader->timeline->failures, excerpt);
    candidate->excerpt = excerpt;
    reader->bytes += log.length;
    LogFocus focus = { .case_name = candidate->case_name, .message = candidate->message };
    return log_cut(&excerpt->log, log, focus, FAILURE_LINES, error);
}

static bool read_iteration(Iteration *iteration, void *context, GError **error)
{
    FailureReader *reader = context;
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(FailureCandidate));
    iteration_walk(iteration, reader->filter, list_candidates, candidates);
    for (size_t i = 0; i < reader->wanted->len; i++) {
        const WantedFailure *wanted = &g_array_index(reader->wanted, WantedFailure, i);
        if (wanted->number != iteration->number ||
            (wanted->is_optional && reader->bytes > MOST_BYTES))
            continue;
        for (size_t k = 0; k < candidates->len; k++) {
            FailureCandidate *candidate = &g_array_index(candidates, FailureCandidate, k);
            if (!is_wanted(wanted, candidate))
                continue;
            if (!candidate->excerpt && !cut_log(reader, iteration, candidate, error))
                return false;
            g_hash_table_insert(reader->timeline->failure_of, (void *)wanted->owner,
                                (void *)candidate->excerpt);
            break;
        }
    }
    return true;
}

bool run_timeline_read_failures(RunTimeline *timeline, const Report *report, const Tally *tally,
                                const FailureGroups *failures, GError **error)
{
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(WantedFailure));
    want_cases(wanted, timeline);
    for (size_t i = 0; i < failures->clusters->len; i++)
        want_cluster(wanted, failures->clusters->pdata[i], failures->list);
    for (size_t i = 0; i < MIN(failures->list->len, GROUP_EXAMPLES); i++) {
        const FailureGroup *group = failures->list->pdata[i];
        want_group(wanted, group, group, group->numbers);
    }
    g_autoptr(Spans) only = spans_new();
    for (size_t i = 0; i < wanted->len; i++) {
        uint64_t number = g_array_index(wanted, WantedFailure, i).number;
        spans_add(only, number, number);
    }
    spans_sort(only);
    FailureReader reader = { timeline, tally->filter, wanted, .bytes = 0 };
    Replay replay = {
        .with_logs = true, .only = only, .iteration = read_iteration, .context = &reader
    };
    g_ptr_array_set_free_func(timeline->failures, failure_excerpt_free);
    return !only->len || report_replay(report, &replay, error);
}

const FailureExcerpt *run_timeline_failure(const RunTimeline *timeline, const void *owner)
{
    return g_hash_table_lookup(timeline->failure_of, owner);
}
