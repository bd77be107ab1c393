#include "src/questions/transitions/state_range.h"

#include "src/base/error.h"

void search_range_store(json_t *header, const GArray *strands,
                        json_t *(*describe)(size_t commit, void *context), void *context)
{
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL); /* to its new index, from 1 */
    json_t *commits = json_array(), *branches = json_array();
    for (size_t i = 0; i < strands->len; i++) {
        const Strand *strand = &g_array_index(strands, Strand, i);
        g_autoptr(json_t) indices = json_array();
        for (size_t k = 0; k < strand->commits->len; k++) {
            void *key = GSIZE_TO_POINTER(strand_at(strand, k));
            if (!g_hash_table_contains(stored, key)) {
                json_array_append_new(commits, describe(strand_at(strand, k), context));
                g_hash_table_insert(stored, key, GSIZE_TO_POINTER(json_array_size(commits)));
            }
            size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(stored, key)) - 1;
            json_array_append_new(indices, json_integer((json_int_t)index));
        }
        if (i > 0)
            json_array_append_new(
                branches, json_pack("{sI sI sO}", "into", (json_int_t)strand->merged_into, "at",
                                    (json_int_t)strand->merge_position, "commits", indices));
    }
    json_object_set_new(header, "trunk",
                        json_integer(g_array_index(strands, Strand, 0).commits->len));
    json_object_set_new(header, "commits", commits);
    json_object_set_new(header, "branches", branches);
}

static bool load_branch(SearchRange *range, const json_t *branch)
{
    size_t into = json_get_int(branch, "into"), at = json_get_int(branch, "at");
    const json_t *indices = json_object_get(branch, "commits");
    if (into >= range->strands->len || at < 1 || json_array_size(indices) < 2 ||
        at >= g_array_index(range->strands, Strand, into).commits->len)
        return false;
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    strands_add(range->strands, commits, into, at);
    for (size_t i = 0; i < json_array_size(indices); i++) {
        size_t commit = json_integer_value(json_array_get(indices, i));
        if (commit >= range->n_commits)
            return false;
        g_array_append_val(commits, commit);
    }
    return true;
}

SearchRange *search_range_load(const json_t *header, GError **error)
{
    g_autoptr(SearchRange) range = g_new(SearchRange, 1);
    json_t *commits = json_object_get(header, "commits");
    *range = (SearchRange){ json_incref(commits), json_array_size(commits),
                            json_get_int(header, "trunk"),
                            .index = g_hash_table_new(g_str_hash, g_str_equal) };
    bool sound = range->n_trunk >= 2 && range->n_trunk <= range->n_commits;
    range->strands = strands_of_line(sound ? range->n_trunk : 0);
    for (size_t i = 0; sound && i < range->n_commits; i++)
        sound = search_range_id(range, i) && search_range_subject(range, i) &&
                g_hash_table_insert(range->index, (void *)search_range_id(range, i),
                                    GSIZE_TO_POINTER(i + 1));
    const json_t *branches = json_object_get(header, "branches");
    for (size_t i = 0; sound && i < json_array_size(branches); i++)
        sound = load_branch(range, json_array_get(branches, i));
    if (sound)
        return g_steal_pointer(&range);
    error_set(error, "the report's list of commits is damaged");
    return NULL;
}

void search_range_free(SearchRange *range)
{
    json_decref(range->commits);
    g_array_unref(range->strands);
    g_hash_table_unref(range->index);
    g_free(range);
}

size_t search_range_find(const SearchRange *range, const char *id)
{
    return id ? GPOINTER_TO_SIZE(g_hash_table_lookup(range->index, id)) - 1 : NO_COMMIT;
}

const char *search_range_id(const SearchRange *range, size_t commit)
{
    return json_string_value(json_array_get(json_array_get(range->commits, commit), 0));
}

const char *search_range_subject(const SearchRange *range, size_t commit)
{
    return json_string_value(json_array_get(json_array_get(range->commits, commit), 1));
}

static bool is_merge(const SearchRange *range, size_t commit)
{
    return json_is_true(json_array_get(json_array_get(range->commits, commit), 2));
}

json_t *search_range_pair(const SearchRange *range, const Strand *strand, size_t older_position,
                          size_t newer_position)
{
    size_t older = strand_at(strand, older_position), newer = strand_at(strand, newer_position);
    json_t *pair = json_pack("{ss ss ss sb sI}", "older", search_range_id(range, older), "newer",
                             search_range_id(range, newer), "subject",
                             search_range_subject(range, newer), "is_merge", is_merge(range, newer),
                             "between", (json_int_t)(newer_position - older_position - 1));
    if (strand->merged_into != NO_COMMIT) {
        const Strand *into = &g_array_index(range->strands, Strand, strand->merged_into);
        json_object_set_new(
            pair, "merged_by",
            json_string(search_range_id(range, strand_at(into, strand->merge_position))));
    }
    return pair;
}

typedef struct {
    double from, to;
} Period;

static void note_test(StepResult *step, G_GNUC_UNUSED const char *round, void *ran)
{
    *(bool *)ran |= step->is_test;
}

bool search_iteration_tested(const Iteration *iteration)
{
    bool ran_test = false;
    iteration_walk(iteration, NULL, note_test, &ran_test);
    return ran_test;
}

bool search_iteration_counts(const Iteration *iteration)
{
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT)
        return json_get_bool(iteration->data, "commit_aborts");
    return search_iteration_tested(iteration) || !iteration_yielded(iteration);
}

double setup_seconds(const Iteration *iteration)
{
    double seconds = 0;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (g_str_equal(step->class_name, "build") || g_str_equal(step->class_name, "flash"))
            seconds += step->seconds;
    }
    return seconds;
}

void search_cost_add(SearchCost *cost, const Iteration *iteration)
{
    const json_t *visit = json_object_get(iteration->data, "visit");
    double checkout = json_get_number(visit, "checkout_ms") / 1000;
    cost->runs++;
    cost->builds += visit != NULL;
    cost->seconds += checkout + iteration->seconds;
    cost->build_seconds += checkout + setup_seconds(iteration);
    if (!cost->busy)
        cost->busy = g_array_new(false, false, sizeof(Period));
    double start = (double)iteration->start_ms / 1000;
    g_array_append_val(cost->busy, ((Period){ start - checkout, start + iteration->seconds }));
}

void search_cost_clear(SearchCost *cost)
{
    g_clear_pointer(&cost->busy, g_array_unref);
}

static int compare_periods(const void *first, const void *second)
{
    const Period *a = first, *b = second;
    return (a->from > b->from) - (a->from < b->from);
}

/* The time in which any worker was busy, so that a pause before a resume does not count. */
static double elapsed(const SearchCost *cost)
{
    double total = 0, reached = 0;
    if (cost->busy)
        g_array_sort(cost->busy, compare_periods);
    for (size_t i = 0; cost->busy && i < cost->busy->len; i++) {
        Period period = g_array_index(cost->busy, Period, i);
        total += MAX(0, period.to - MAX(period.from, reached));
        reached = MAX(reached, period.to);
    }
    return total;
}

json_t *search_answer_new(const Report *report, const SearchRange *range, const SearchCost *cost)
{
    json_t *timings = json_pack(
        "{so so so so}", "elapsed", json_finite(elapsed(cost)), "total", json_finite(cost->seconds),
        "building", json_finite(cost->build_seconds), "mean_per_build",
        json_finite(cost->builds ? cost->seconds / (double)cost->builds : 0));
    return json_pack("{si ss so ss ss sI sb sb s[] s[] s[] s[] sI sI so}", "schema", 1, "kind",
                     "transitions", "report", json_text(report->path), "old",
                     search_range_id(range, 0), "new", search_range_id(range, range->n_trunk - 1),
                     "commits", (json_int_t)range->n_trunk, "descend",
                     json_get_bool(report->header, "descend"), "finished", false, "transitions",
                     "unlocated", "inferred", "visited", "builds", (json_int_t)cost->builds, "runs",
                     (json_int_t)cost->runs, "timings", timings);
}
