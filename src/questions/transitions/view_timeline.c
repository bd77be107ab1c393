#include "reports/render/chart.h"
#include "src/questions/transitions/view.h"

#include <math.h>

enum { LINE_HEIGHT = 40, RATES_HEIGHT = 170, NUMBERS_ACROSS = 50, MARKS_SHOWN = 1000 };

/* The slots of the commits that could have made the change; one on a branch is at its merge.
 * Empty for a branch of a branch. */
static Interval slots_of(const Map *map, const CommitPair *pair)
{
    size_t place = (pair->merged_by ? pair->merged_by : pair->newer) - map->points;
    if (place > map->graph.new_end)
        return (Interval){ 0, 0 };
    return (Interval){ (double)(place - (pair->merged_by ? 0 : pair->between)), (double)place + 1 };
}

static void draw_pair(const Chart *chart, const Map *map, const CommitPair *pair)
{
    Interval slots = slots_of(map, pair);
    if (slots.high <= slots.low)
        return;
    PointLabel newer = point_label(pair->newer->id);
    chart_group(chart, figure("at-%s", newer.text).text, "%s%s %s",
                pair->kind == PAIR_LOCATED ? "" : "Not located, up to ", newer.text,
                pair->newer->subject);
    if (pair->kind == PAIR_LOCATED)
        chart_sign(chart, "change", slots.low + 0.5, chart->top / 2, "◆");
    else
        chart_box(chart, "unknown", slots, (Interval){ 0.2 * chart->top, 0.8 * chart->top });
    chart_group_end(chart);
}

static void draw_pairs(const Chart *chart, const TransitionsAnswer *answer, PairKind kind)
{
    for (size_t i = 0; i < MIN(answer->pairs[kind]->len, PAIRS_ON_PAGE); i++)
        draw_pair(chart, answer->map, pair_at(answer, kind, i));
}

/* As they are numbered further down, where there is room. */
static void number_changes(const Chart *chart, const TransitionsAnswer *answer)
{
    double free_from = 0;
    for (size_t i = 0; i < MIN(answer->pairs[PAIR_LOCATED]->len, PAIRS_ON_PAGE); i++) {
        Interval slots = slots_of(answer->map, pair_at(answer, PAIR_LOCATED, i));
        if (slots.high <= slots.low)
            continue;
        bool has_room = slots.low >= free_from;
        chart_flag(chart, slots.low + 0.5, has_room ? figure("%zu", i + 1).text : "");
        free_from = has_room ? slots.low + chart->slots / NUMBERS_ACROSS : free_from;
    }
}

static void draw_axis(const Chart *chart)
{
    chart_line(chart, "whisker", (Interval){ 0, chart->slots }, (Interval){ 0.5, 0.5 });
}

/* These two return the legend. */
static const char *draw_outputs(Chart *chart, const TransitionsAnswer *answer)
{
    size_t stride = answer->n_visited / MARKS_SHOWN + 1;
    chart_begin(chart, "Changes along the first-parent line", NULL);
    for (size_t i = 0, seen = 0; i <= answer->map->graph.new_end; i++)
        if (answer->was_run[i] && seen++ % stride == 0)
            chart_line(chart, "whisker", (Interval){ (double)i + 0.5, (double)i + 0.5 },
                       (Interval){ 0.3, 0.7 });
    number_changes(chart, answer);
    draw_axis(chart);
    draw_pairs(chart, answer, PAIR_UNLOCATED);
    draw_pairs(chart, answer, PAIR_LOCATED);
    return "change=a change|whisker=a commit that was run|unknown=not located";
}

static const char *draw_rates(Chart *chart, const TransitionsAnswer *answer)
{
    const RateEvidence *evidence = answer->state->rates;
    double highest = 0;
    for (size_t i = 0; i < evidence->tried->len; i++)
        highest =
            fmax(highest, counts_rate(rate_commit_counts(evidence, evidence->tried->pdata[i])));
    chart->height = RATES_HEIGHT;
    chart->top = chart_rate_ceiling(highest);
    chart_begin(chart, "Failure rate at each commit tested", chart_percent);
    draw_pairs(chart, answer, PAIR_UNLOCATED);
    for (size_t i = 0; i < answer->levels->len; i++) {
        RateLevel level = g_array_index(answer->levels, RateLevel, i);
        chart_level(chart, (Interval){ (double)level.first, (double)level.last + 1 },
                    transitions_rate(answer, level.counts));
    }
    number_changes(chart, answer);
    for (size_t i = 0; i < evidence->tried->len; i += evidence->tried->len / MARKS_SHOWN + 1) {
        const RateCommit *commit = evidence->tried->pdata[i];
        const MapPoint *point = &answer->map->points[commit->link.position];
        chart_estimate(chart, "hollow", (double)commit->link.position,
                       transitions_rate(answer, rate_commit_counts(evidence, commit)), point->id,
                       point->subject);
    }
    return "hollow=observed rate|whisker=its interval|level=pooled rate and interval|"
           "unknown=not located|cross=no result";
}

void timeline_chart(Document *doc, const TransitionsAnswer *answer)
{
    Chart chart = { doc, LINE_HEIGHT, (double)answer->map->graph.new_end + 1, 1 };
    const char *legend =
        answer->state->rates ? draw_rates(&chart, answer) : draw_outputs(&chart, answer);
    chart_end(&chart, point_label(answer->ends[0]).text, point_label(answer->ends[1]).text, legend);
}

void timeline_cell(Document *doc, const Map *map, const OutputTarget *target)
{
    Chart chart = { doc, LANE_PIXELS, (double)map->graph.new_end + 1, 1 };
    chart_lane_begin(&chart);
    draw_axis(&chart);
    for (size_t i = 0; doc_is_page(doc) && i < MIN(target->changes->len, PAIRS_ON_PAGE); i++)
        draw_pair(&chart, map, &((const TargetChange *)target->changes->pdata[i])->pair);
    chart_lane_end(&chart);
}
