#include "src/questions/bisect/answer.h"

#include "reports/count/breakdown.h"
#include "src/questions/bisect/answer_logs.h"
#include "stats/search/culprit/audit.h"

enum { POSTERIOR_BUCKETS = 200, SUSPECTS_DESCRIBED = 1000 };

static const double LEAST_STRETCH = 0.01;

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static json_t *describe_commit(const Map *history, size_t commit)
{
    return json_pack("{sssssI}", "id", history->points[commit].id, "subject",
                     history->points[commit].subject, "index", (json_int_t)commit);
}

static json_t *with_counts(json_t *object, Counts counts)
{
    json_set_count(object, "passed", counts.passed);
    json_set_count(object, "failed", counts.failed);
    return object;
}

static json_t *with_rate(json_t *object, CulpritRate rate)
{
    json_object_update_new(
        object, json_pack("{sfsfsf}", "rate", rate.rate, "low", rate.low, "high", rate.high));
    return with_counts(object, rate.counts);
}

static json_t *describe_end(const Map *history, const char *name, size_t commit, CulpritRate rate)
{
    json_t *end = with_rate(describe_commit(history, commit), rate);
    json_object_set_new(
        end, "name", json_text(history->names[*name == 'n'] ? history->names[*name == 'n'] : name));
    return end;
}

static bool awaits_audit(const Bisection *bisection, const CulpritAnswer *found)
{
    return culprit_strategy_awaits_audit(bisection->strategy, found);
}

static const char *why_undecided(const Bisection *bisection, const CulpritAnswer *found)
{
    const char *stop = bisection->stop ? bisect_stop_names[bisection->stop] : "unfinished";
    if (culprit_strategy_is_hopeless(bisection->strategy))
        return "nothing-testable";
    if (found->status == CULPRIT_SEARCHING || awaits_audit(bisection, found))
        return search_is_out_of_budget(bisection->state->search) ? "max-runs" : stop;
    if (found->status == CULPRIT_HIDDEN)
        return "hidden";
    return found->status == CULPRIT_ENDS_UNTESTABLE ? "ends-untestable" : NULL;
}

static void add_verdict(json_t *answer, const Bisection *bisection, const CulpritAnswer *found)
{
    const char *reason = why_undecided(bisection, found);
    bool is_found = found->status == CULPRIT_FOUND && !reason;
    const char *outcome = is_found ? "culprit" : "no-change";
    const char *best = bisection->state->map->points[found->best].id;
    json_object_update_new(
        answer, json_pack("{ssss?ss?sfsfsfsfsfsfsb}", "outcome", reason ? "undecided" : outcome,
                          "reason", reason, "culprit", is_found ? best : NULL, "probability",
                          found->probability, "p", found->p, "p_adjusted", found->p_adjusted,
                          "confidence", bisection->strategy->options.confidence,
                          "change_probability", found->change_probability, "excluded_change",
                          found->excluded_change, "unexplained", found->unexplained));
    json_t *likeliest = describe_commit(bisection->state->map, found->best);
    if (g_strcmp0(json_get_text(bisection->details, "commit"), best) == 0)
        json_object_update_missing(likeliest, json_object_get(bisection->details, "details"));
    json_object_set_new(likeliest, "off_path",
                        json_boolean(bisection->state->map->paths &&
                                     !bisection->state->map->points[found->best].is_on_path));
    json_object_set_new(answer, "best", likeliest);
    json_object_set_new(answer, "direction",
                        json_string(found->after.rate < found->before.rate ? "fix" : "regression"));
    json_object_set_new(answer, "before", with_rate(json_object(), found->before));
    json_object_set_new(answer, "after", with_rate(json_object(), found->after));
}

static void add_range(json_t *answer, const Bisection *bisection, const CulpritAnswer *found)
{
    const Map *history = bisection->state->map;
    const Graph *graph = &history->graph;
    json_object_set_new(answer, "old",
                        describe_end(history, "old", graph->old_end, found->old_end));
    json_object_set_new(answer, "new",
                        describe_end(history, "new", graph->new_end, found->new_end));
    json_set_count(answer, "commits", graph->n_points);
    json_set_count(answer, "candidates", graph_candidates(graph));
    json_t *cut = json_array();
    for (size_t i = 0; i < graph->n_points; i++)
        if (history->points[i].is_cut)
            json_array_append_new(cut, json_string(history->points[i].id));
    json_object_set_new(answer, "paths",
                        history->paths ? json_from_strv((const char *const *)history->paths)
                                       : json_null());
    json_object_set_new(answer, "first_parent", json_boolean(history->first_parent));
    json_object_set_new(answer, "cut", cut);
    json_object_set_new(answer, "match", json_text(bisection->match));
    json_object_set_new(answer, "case", json_text(bisection->state->criteria.case_glob));
}

static void add_commits(json_t *answer, const Map *history, const CulpritAnswer *found)
{
    json_t *ids = json_array();
    json_t *suspects = json_array();
    for (size_t i = 0; i < found->n_suspects; i++) {
        size_t commit = found->suspects[i];
        json_array_append_new(ids, json_string(history->points[commit].id));
        if (i >= SUSPECTS_DESCRIBED && found->status != CULPRIT_HIDDEN)
            continue;
        json_t *suspect = describe_commit(history, commit);
        json_object_set_new(suspect, "probability", json_real(found->posterior[commit]));
        json_array_append_new(suspects, suspect);
    }
    json_t *tested = json_array();
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        json_t *row = with_counts(describe_commit(history, site->commit), site->counts);
        json_object_update_new(row, json_pack("{sosbsb}", "set_aside", json_count(site->set_aside),
                                              "untestable", site->untestable, "has_best",
                                              site->has_best));
        json_array_append_new(tested, row);
    }
    json_object_set_new(answer, "suspects", ids);
    json_object_set_new(answer, "suspect_commits", suspects);
    json_object_set_new(answer, "tested", tested);
}

typedef struct {
    size_t first, last;
    double mass;
} Stretch;

static int heaviest_first(const void *a, const void *b)
{
    double gap = ((const Stretch *)b)->mass - ((const Stretch *)a)->mass;
    return (gap > 0) - (gap < 0);
}

/* Neighbours that are equally likely, taken together. */
static json_t *likeliest_stretches(const Map *history, const double *posterior)
{
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    for (size_t first = 0, end = 0; first < history->graph.n_points; first = end) {
        while (end < history->graph.n_points && posterior[end] == posterior[first])
            end++;
        Stretch stretch = { first, end - 1, posterior[first] * (double)(end - first) };
        if (stretch.mass >= LEAST_STRETCH)
            g_array_append_val(stretches, stretch);
    }
    g_array_sort(stretches, heaviest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < stretches->len; i++) {
        Stretch stretch = g_array_index(stretches, Stretch, i);
        json_array_append_new(
            list, json_pack("{sososf}", "first", describe_commit(history, stretch.first), "last",
                            describe_commit(history, stretch.last), "probability", stretch.mass));
    }
    return list;
}

static json_t *bucket_posterior(const double *posterior, size_t n_commits)
{
    size_t width = (n_commits + POSTERIOR_BUCKETS - 1) / POSTERIOR_BUCKETS;
    json_t *masses = json_array();
    for (size_t first = 0; first < n_commits; first += width) {
        double mass = 0;
        for (size_t commit = first; commit < MIN(first + width, n_commits); commit++)
            mass += posterior[commit];
        json_array_append_new(masses, json_real(mass));
    }
    return json_pack("{soso}", "commits_per_bucket", json_count(width), "buckets", masses);
}

/* Report paths to the number of runs taken from each. */
static json_t *earlier_runs(const Bisection *bisection)
{
    json_t *by_report = json_object();
    size_t i;
    const json_t *record;
    json_array_foreach (bisection->earlier, i, record) {
        const char *path = json_get_text_or(record, "report", "");
        uint64_t runs =
            json_get_int(by_report, path) + counts_total(bisection_earlier_counts(record));
        json_set_count(by_report, path, runs);
    }
    return by_report;
}

static void add_effort(json_t *answer, const Bisection *bisection, const CulpritAnswer *found)
{
    const Costs *costs = &bisection->state->search->costs;
    uint64_t runs = search_runs(bisection->state->search);
    uint64_t needed = awaits_audit(bisection, found) ? AUDIT_MOST_RUNS : found->runs_needed;
    /* Later runs are taken to rebuild as often as those so far, the first build aside. */
    double builds_per_run = (double)costs->other[ARRIVAL_MOVED].count / (double)MAX(runs, 1);
    double seconds_per_run =
        costs_run_seconds(costs) + builds_per_run * costs_switch_seconds(costs);
    json_object_update_new(
        answer,
        json_pack("{sosososososfsfsosf}", "runs", json_count(runs), "builds",
                  json_count(costs->builds), "set_aside",
                  json_count(bisection->state->search->readings[READING_SET_ASIDE]), "lab_faults",
                  json_count(bisection->state->search->readings[READING_LAB_FAULT]), "earlier",
                  earlier_runs(bisection), "rig_seconds", costs->seconds, "switch_cost",
                  search_switch_cost(bisection->state->search), "runs_needed", json_count(needed),
                  "rig_seconds_needed", seconds_per_run * (double)needed));
    json_object_set_new(answer, "earlier_distrusted", json_boolean(bisection->distrusts));
}

static json_t *describe(const Bisection *bisection, const CulpritAnswer *found)
{
    json_t *answer = json_pack("{siss}", "schema", 1, "kind", "bisect");
    add_verdict(answer, bisection, found);
    add_effort(answer, bisection, found);
    add_range(answer, bisection, found);
    json_object_set_new(answer, "posterior",
                        bucket_posterior(found->posterior, bisection->state->map->graph.n_points));
    return answer;
}

json_t *bisect_standing(Bisection *bisection)
{
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(bisection->strategy);
    return describe(bisection, found);
}

static void add_next(json_t *answer, Bisection *bisection)
{
    bool by_hand = bisection->by_hand;
    size_t next = by_hand ? bisection_next_by_hand(bisection) : NO_POINT;
    json_object_set_new(answer, "next",
                        next == NO_POINT ? json_null()
                                         : describe_commit(bisection->state->map, next));
}

json_t *bisect_answer(const Report *report, GError **error)
{
    g_autoptr(Bisection) bisection = bisection_new(report->records, report, 1, error);
    if (!bisection)
        return NULL;
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(bisection->strategy);
    g_autoptr(json_t) answer = describe(bisection, found);
    add_commits(answer, bisection->state->map, found);
    json_object_set_new(answer, "stretches",
                        likeliest_stretches(bisection->state->map, found->posterior));
    add_next(answer, bisection);
    g_autoptr(Breakdown) breakdown = breakdown_new(report, &(Selection){ 0 });
    breakdown_write_json(breakdown, answer);
    json_object_set_new(answer, "report", json_text(report->path));
    if (!bisect_add_logs(answer, report, bisection, found, error))
        return NULL;
    return g_steal_pointer(&answer);
}
