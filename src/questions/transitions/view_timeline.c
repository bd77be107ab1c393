/* The pictures on the page of `transitions`. */
#include "reports/render/chart.h"
#include "src/questions/transitions/view.h"

#include <math.h>

enum { RATES_HEIGHT = 170, MARKS_SHOWN = 1000 };
enum { ROW_PIXELS = DOT_PIXELS + 4, AXIS_PIXELS = 12, CHART_ROWS = 12, LANE_ROWS = 4 };
/* A dot takes this share of the narrowest chart, that on a phone. */
static const double DOT_SHARE = DOT_PIXELS / 270.0;
static const size_t NO_ROW = SIZE_MAX;

/* A change in a picture. Marks that would overlap are in different rows. */
typedef struct {
    const CommitPair *pair;
    PairKind kind; /* with `index`, where the page describes it */
    size_t index;
    Interval slots;
    size_t row; /* from the bottom; NO_ROW if all are taken there */
} TimelineMark;

Figure pair_anchor(PairKind kind, size_t index)
{
    return figure("%s-%zu", kind == PAIR_LOCATED ? "change" : "unlocated", index + 1);
}

/* The commit of the first-parent line that brought this one in. */
static size_t place_on_trunk(const Map *map, size_t point)
{
    const Strand *strands = (const void *)map->strands->data;
    for (size_t i = map->strands->len; i-- > 1 && point > map->graph.new_end;)
        for (size_t k = 1; k < strands[i].commits->len; k++)
            if (strand_at(&strands[i], k) == point) {
                point = strand_at(&strands[strands[i].merged_into], strands[i].merge_position);
                break;
            }
    return MIN(point, map->graph.new_end);
}

/* The slots of the commits that could have made the change; one on a branch is at its merge. */
static Interval slots_of(const Map *map, const CommitPair *pair)
{
    size_t place =
        place_on_trunk(map, (pair->merged_by ? pair->merged_by : pair->newer) - map->points);
    return (Interval){ (double)(place - (pair->merged_by ? 0 : pair->between)), (double)place + 1 };
}

static size_t count_shown(const TransitionsAnswer *answer, PairKind kind)
{
    return MIN(answer->pairs[kind]->len, PAIRS_ON_PAGE);
}

/* A target's own pair is described with those of other targets at the same two commits. */
static void add_mark(GArray *marks, const TransitionsAnswer *answer, const CommitPair *pair)
{
    for (PairKind kind = PAIR_LOCATED; kind <= PAIR_UNLOCATED; kind++)
        for (size_t i = 0; i < count_shown(answer, kind); i++) {
            const CommitPair *other = pair_at(answer, kind, i);
            if (other->older != pair->older || other->newer != pair->newer)
                continue;
            TimelineMark mark = { pair, kind, i, slots_of(answer->map, pair), NO_ROW };
            g_array_append_val(marks, mark);
            return;
        }
}

static int leftmost_first(const void *first, const void *second)
{
    const TimelineMark *a = first, *b = second;
    return (a->slots.low > b->slots.low) - (a->slots.low < b->slots.low);
}

/* What a mark covers: its slots, or a dot's width if that is more. */
static Interval extent_of(const TimelineMark *mark, double slots)
{
    double middle = (mark->slots.low + mark->slots.high) / 2, half = DOT_SHARE * slots / 2;
    return (Interval){ fmin(mark->slots.low, middle - half),
                       fmax(mark->slots.high, middle + half) };
}

/* Gives each mark the lowest row with room, of at most `most`. Returns how many rows it used. */
static size_t choose_rows(GArray *marks, double slots, size_t most)
{
    double taken_to[CHART_ROWS];
    size_t used = 0;
    g_array_sort(marks, leftmost_first);
    for (size_t i = 0; i < marks->len; i++) {
        TimelineMark *mark = &g_array_index(marks, TimelineMark, i);
        Interval extent = extent_of(mark, slots);
        size_t row = 0;
        while (row < used && taken_to[row] > extent.low)
            row++;
        if (row == most)
            continue;
        mark->row = row;
        taken_to[row] = extent.high;
        used = MAX(used, row + 1);
    }
    return MAX(used, 1);
}

/* Values up the chart are pixels, and the lowest row starts at `base`. */
static double middle_of(const TimelineMark *mark, double base)
{
    return base + ROW_PIXELS * ((mark->row == NO_ROW ? 0 : (double)mark->row) + 0.5);
}

static void draw_mark(const Chart *chart, const TimelineMark *mark, double base)
{
    const CommitPair *pair = mark->pair;
    double middle = middle_of(mark, base);
    Interval up = { middle - DOT_PIXELS / 2.0, middle + DOT_PIXELS / 2.0 };
    chart_group(chart, pair_anchor(mark->kind, mark->index).text, "%s%s %s",
                pair->kind == PAIR_LOCATED ? "" : "Not located, up to ",
                point_label(pair->newer->id).text, pair->newer->subject);
    if (pair->kind == PAIR_LOCATED) {
        chart_numbered_dot(chart, mark->slots.low + 0.5, middle, mark->index + 1);
    } else {
        chart_box(chart, "reach", extent_of(mark, chart->slots), up);
        chart_box(chart, "unknown", mark->slots, up);
    }
    chart_group_end(chart);
}

/* A stem joins each dot to the axis. It is all that a change gets if no row has room. */
static void draw_marks(const Chart *chart, const GArray *marks, double axis, double base)
{
    const TimelineMark *all = (const void *)marks->data;
    chart_line(chart, "whisker", (Interval){ 0, chart->slots }, (Interval){ axis, axis });
    for (size_t i = 0; i < marks->len; i++) {
        double across = all[i].slots.low + 0.5;
        if (all[i].pair->kind == PAIR_LOCATED)
            chart_line(chart, "stem", (Interval){ across, across },
                       (Interval){ base ? axis : 0, middle_of(&all[i], base) });
    }
    for (size_t i = 0; i < marks->len; i++)
        if (all[i].row != NO_ROW)
            draw_mark(chart, &all[i], base);
}

static Chart chart_of(Document *doc, const Map *map, size_t pixels)
{
    return (Chart){ doc, (int)pixels, (double)map->graph.new_end + 1, (double)pixels };
}

static void end_chart(const Chart *chart, const TransitionsAnswer *answer, const char *legend)
{
    chart_end(chart, point_label(answer->ends[0]).text, point_label(answer->ends[1]).text, legend);
}

static void add_changes_chart(Document *doc, const TransitionsAnswer *answer)
{
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(TimelineMark));
    for (PairKind kind = PAIR_LOCATED; kind <= PAIR_UNLOCATED; kind++)
        for (size_t i = 0; i < count_shown(answer, kind); i++)
            add_mark(marks, answer, pair_at(answer, kind, i));
    if (!marks->len && answer->state->rates)
        return;
    size_t last = answer->map->graph.new_end, stride = answer->n_visited / MARKS_SHOWN + 1;
    size_t rows = choose_rows(marks, (double)last + 1, CHART_ROWS);
    Chart chart = chart_of(doc, answer->map, AXIS_PIXELS + rows * ROW_PIXELS);
    chart_begin(&chart, "Changes, from the oldest commit to the newest", NULL);
    for (size_t i = 0, seen = 0; i <= last; i++)
        if (answer->was_run[i] && seen++ % stride == 0)
            chart_line(&chart, "whisker", (Interval){ (double)i + 0.5, (double)i + 0.5 },
                       (Interval){ 0, AXIS_PIXELS });
    draw_marks(&chart, marks, AXIS_PIXELS / 2.0, AXIS_PIXELS);
    g_autofree char *legend =
        g_strconcat("change=a change, numbered as below",
                    answer->state->rates ? "" : "|whisker=a commit that was run",
                    answer->pairs[PAIR_UNLOCATED]->len ? "|unknown=not located" : "", NULL);
    end_chart(&chart, answer, legend);
}

/* A rate is drawn across commits that never ran only once the search has no more to run. */
static void draw_level(const Chart *chart, const TransitionsAnswer *answer, RateLevel level)
{
    const RateEvidence *evidence = answer->state->rates;
    Rate rate = transitions_rate(answer, level.counts);
    bool is_settled = answer->is_finished && !answer->has_given_up;
    for (size_t i = level.first_tested, start = i; i <= level.last_tested + 1; i++) {
        if (i <= level.last_tested &&
            (is_settled || counts_total(rate_commit_counts(evidence, evidence->commits[i]))))
            continue;
        if (i > start)
            chart_level(chart, (Interval){ (double)start, (double)i }, rate);
        start = i + 1;
    }
}

static void add_rates_chart(Document *doc, const TransitionsAnswer *answer)
{
    const RateEvidence *evidence = answer->state->rates;
    double highest = 0;
    for (size_t i = 0; i < evidence->tried->len; i++)
        highest =
            fmax(highest, counts_rate(rate_commit_counts(evidence, evidence->tried->pdata[i])));
    Chart chart = chart_of(doc, answer->map, RATES_HEIGHT);
    chart.top = chart_rate_ceiling(highest);
    chart_begin(&chart, "Failure rate at each commit tested", chart_percent);
    for (size_t i = 0; i < answer->levels->len; i++)
        draw_level(&chart, answer, g_array_index(answer->levels, RateLevel, i));
    for (size_t i = 0; i < count_shown(answer, PAIR_LOCATED); i++)
        chart_flag(&chart, slots_of(answer->map, pair_at(answer, PAIR_LOCATED, i)).low + 0.5, "");
    for (size_t i = 0; i < evidence->tried->len; i += evidence->tried->len / MARKS_SHOWN + 1) {
        const RateCommit *commit = evidence->tried->pdata[i];
        const MapPoint *point = &answer->map->points[commit->link.position];
        chart_estimate(&chart, "hollow", (double)commit->link.position,
                       transitions_rate(answer, rate_commit_counts(evidence, commit)), point->id,
                       point->subject);
    }
    end_chart(&chart, answer,
              "hollow=observed rate|whisker=its interval|level=pooled rate and interval|"
              "cross=no result");
}

void timeline_chart(Document *doc, const TransitionsAnswer *answer)
{
    if (answer->state->rates)
        add_rates_chart(doc, answer);
    add_changes_chart(doc, answer);
}

void timeline_cell(Document *doc, const TransitionsAnswer *answer, const OutputTarget *target)
{
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(TimelineMark));
    for (size_t i = 0; doc_is_page(doc) && i < MIN(target->changes->len, PAIRS_ON_PAGE); i++)
        add_mark(marks, answer, &((const TargetChange *)target->changes->pdata[i])->pair);
    size_t rows = choose_rows(marks, (double)answer->map->graph.new_end + 1, LANE_ROWS);
    Chart chart = chart_of(doc, answer->map, rows * ROW_PIXELS);
    chart_lane_begin(&chart);
    draw_marks(&chart, marks, ROW_PIXELS / 2.0, 0);
    chart_lane_end(&chart);
}
