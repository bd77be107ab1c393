#include "src/questions/transitions/state.h"

#include "reports/file/map_codec.h"

SearchState *transitions_state_new(const json_t *header, const json_t *settings,
                                   const SearchOptions *options, GError **error)
{
    Map *map = map_from_header(header, error);
    return map ? search_state_new(map, options, json_object_get(settings, "targets")) : NULL;
}

typedef struct {
    double from, to;
} Period;

BusyTimes *busy_times_new(void)
{
    return g_array_new(false, false, sizeof(Period));
}

void busy_times_add(BusyTimes *busy, const Iteration *iteration, const SearchRun *run)
{
    double end = (double)iteration->start_ms / 1000 + iteration->seconds;
    g_array_append_val(busy, ((Period){ end - run->times.total, end }));
}

static int compare_periods(const void *first, const void *second)
{
    const Period *a = first, *b = second;
    return (a->from > b->from) - (a->from < b->from);
}

double busy_times_total(BusyTimes *busy)
{
    double total = 0, reached = 0;
    g_array_sort(busy, compare_periods);
    for (size_t i = 0; i < busy->len; i++) {
        Period period = g_array_index(busy, Period, i);
        total += MAX(0, period.to - MAX(period.from, reached));
        reached = MAX(reached, period.to);
    }
    return total;
}

json_t *search_range_pair(const Map *map, const Strand *strand, size_t older_position,
                          size_t newer_position)
{
    size_t older = strand_at(strand, older_position), newer = strand_at(strand, newer_position);
    json_t *pair = json_pack("{ss ss ss sb sI}", "older", map->points[older].id, "newer",
                             map->points[newer].id, "subject", map->points[newer].subject,
                             "is_merge", map->points[newer].is_merge, "between",
                             (json_int_t)(newer_position - older_position - 1));
    if (strand->merged_into != NO_POINT) {
        const Strand *into = &g_array_index(map->strands, Strand, strand->merged_into);
        json_object_set_new(pair, "merged_by",
                            json_string(map->points[strand_at(into, strand->merge_position)].id));
    }
    return pair;
}

json_t *search_answer_new(const Report *report, const SearchState *state, BusyTimes *busy)
{
    const Map *map = state->map;
    const Costs *cost = &state->search->costs;
    json_t *timings = json_pack(
        "{so so so so}", "elapsed", json_finite(busy_times_total(busy)), "total",
        json_finite(cost->seconds), "building", json_finite(cost->build_seconds), "mean_per_build",
        json_finite(cost->builds ? cost->seconds / (double)cost->builds : 0));
    return json_pack("{si ss so ss ss sI sb sb s[] s[] s[] s[] sI sI so}", "schema", 1, "kind",
                     "transitions", "report", json_text(report->path), "old", map->points[0].id,
                     "new", map->points[map->graph.new_end].id, "commits",
                     (json_int_t)(map->graph.new_end + 1), "descend",
                     json_get_bool(report->header, "descend"), "finished", false, "transitions",
                     "unlocated", "inferred", "visited", "builds", (json_int_t)cost->builds, "runs",
                     (json_int_t)cost->runs, "timings", timings);
}
