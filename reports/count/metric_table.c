#include "reports/count/metric_table.h"

#include "reports/count/tally.h"
#include "src/model/value_codec.h"
#include "stats/quantile.h"

#include <math.h>

static void series_free(void *series)
{
    g_array_unref(((MetricSeries *)series)->points);
    g_free(series);
}

MetricTable *metric_table_new(const json_t *patterns)
{
    MetricTable *table = g_new(MetricTable, 1);
    *table = (MetricTable){ json_to_strv(patterns), g_ptr_array_new_with_free_func(series_free),
                            .index = g_hash_table_new(g_str_hash, g_str_equal) };
    return table;
}

void metric_table_free(MetricTable *table)
{
    if (!table)
        return;
    g_strfreev(table->patterns);
    g_hash_table_unref(table->index);
    g_ptr_array_unref(table->series);
    g_free(table);
}

const MetricSeries *metric_table_find(const MetricTable *table, const char *name)
{
    return g_hash_table_lookup(table->index, name);
}

bool metric_pattern_covers(const char *pattern, const char *name)
{
    return g_str_equal(pattern, name) || glob_matches(pattern, name) ||
           (g_str_has_prefix(name, pattern) && name[strlen(pattern)] == ':');
}

const char *metric_table_unmet(const MetricTable *table)
{
    for (char **pattern = table->patterns; *pattern; pattern++) {
        bool is_met = false;
        for (size_t i = 0; !is_met && i < table->series->len; i++) {
            const MetricSeries *series = table->series->pdata[i];
            is_met = series->points->len && metric_pattern_covers(*pattern, series->name);
        }
        if (!is_met)
            return *pattern;
    }
    return NULL;
}

static MetricSeries *series_of(MetricTable *table, const char *name)
{
    MetricSeries *series = g_hash_table_lookup(table->index, name);
    if (series)
        return series;
    series = g_new(MetricSeries, 1);
    *series = (MetricSeries){ case_name_intern(name), "",
                              .points = g_array_new(false, false, sizeof(MetricPoint)) };
    g_ptr_array_add(table->series, series);
    g_hash_table_insert(table->index, (void *)series->name, series);
    return series;
}

static void add_point(MetricSeries *series, MetricPoint point, const char *unit, const char *why)
{
    if (!why && series->points->len && !g_str_equal(unit, series->unit)) {
        why = "its unit changed";
        series->other_units++;
    }
    why = why || isfinite(point.number) ? why : "it was not recorded";
    if (why) {
        series->why = series->why ? series->why : why;
        return;
    }
    series->unit = unit;
    g_array_append_val(series->points, point);
}

static MetricPoint place_of(const Iteration *iteration)
{
    const json_t *round = json_object_get(iteration->data, "round");
    return (MetricPoint){ NAN, iteration->number,
                          g_intern_string(iteration->target ? iteration->target : ""),
                          json_get_int(round, "number"), json_get_int(round, "later") };
}

/* Where an iteration keeps the numbers of one series: several, if a macro repeats the step. */
typedef struct {
    MetricSeries *series;
    const char *step;
    GPtrArray *items; /* of Measurement */
} MetricSource;

static void source_free(void *source)
{
    g_ptr_array_unref(((MetricSource *)source)->items);
    g_free(source);
}

static bool is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?");
}

static bool is_wanted(const MetricTable *table, const StepResult *step, const char *name)
{
    for (char **pattern = table->patterns; *pattern; pattern++)
        if (metric_means_benchmarks(*pattern, step)
                ? g_str_has_prefix(name, *pattern) && name[strlen(*pattern)] == ':'
                : g_str_equal(*pattern, name) ||
                      (is_glob(*pattern) && glob_matches(*pattern, name)))
            return true;
    return !*table->patterns;
}

/* As iteration_metric() would find them, but for all names in one pass. */
static GPtrArray *find_sources(MetricTable *table, const GPtrArray *steps)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(source_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        for (size_t j = 0; j < measurements_size(step->measurements); j++) {
            Measurement *item = measurement_at(step->measurements, j);
            if (step->outcome != OUTCOME_PASSED || !is_wanted(table, step, item->name))
                continue;
            MetricSource *source = g_hash_table_lookup(by_name, item->name);
            if (!source) {
                source = g_new(MetricSource, 1);
                *source =
                    (MetricSource){ series_of(table, item->name), step->name, g_ptr_array_new() };
                g_ptr_array_add(sources, source);
                g_hash_table_insert(by_name, (void *)item->name, source);
            }
            if (source->step != step->name && item->missing)
                continue;
            if (source->step != step->name)
                g_ptr_array_set_size(source->items, 0);
            source->step = step->name;
            g_ptr_array_add(source->items, item);
        }
    }
    return sources;
}

static void add_sources(const GPtrArray *sources, MetricPoint point)
{
    for (size_t i = 0; i < sources->len; i++) {
        const MetricSource *source = sources->pdata[i];
        Measurement item = *(Measurement *)source->items->pdata[0];
        if (source->items->len > 1) {
            g_autoptr(GArray) rounds = g_array_new(false, false, sizeof item);
            for (size_t j = 0; j < source->items->len; j++)
                g_array_append_vals(rounds, source->items->pdata[j], 1);
            measurements_merge_repeats(rounds);
            item = *measurement_at(rounds, 0);
        }
        point.number = item.number;
        add_point(source->series, point, item.unit, item.missing);
    }
}

/* Counts the iterations; false if they give no values. */
static bool count_runs(MetricTable *table, const Iteration *like, const StepFilter *filter,
                       uint64_t count)
{
    Verdict verdict = iteration_verdict(like, filter);
    table->failed += verdict == VERDICT_BAD ? count : 0;
    table->passed += verdict <= VERDICT_GOOD ? count : 0;
    return verdict <= VERDICT_GOOD;
}

typedef struct {
    MetricTable *table;
    MetricScope scope;
} MetricReader;

static bool is_among(const GPtrArray *sources, const char *name)
{
    for (size_t i = 0; i < sources->len; i++)
        if (g_str_equal(((const MetricSource *)sources->pdata[i])->series->name, name))
            return true;
    return false;
}

static void add_metric(MetricTable *table, const Iteration *iteration, const StepFilter *filter,
                       const char *name)
{
    MetricValue value = iteration_metric(iteration, filter, name);
    MetricPoint point = place_of(iteration);
    point.number = value.number;
    add_point(series_of(table, name), point, value.unit, value.why);
}

/* Beside benchmarks, each other test step is judged by itself. */
static void add_other_steps(MetricTable *table, const Iteration *iteration,
                            const StepFilter *filter, const GPtrArray *steps, const char *kind)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (!step->is_test || !step->attempts->len || metric_means_benchmarks(kind, step) ||
            !g_hash_table_add(seen, (void *)step->name))
            continue;
        g_autofree char *name = g_strconcat(step->name, ".", kind, NULL);
        if (!g_strv_contains((const char *const *)table->patterns, name))
            add_metric(table, iteration, filter, name);
    }
}

void metric_table_add(MetricTable *table, const Iteration *iteration, const StepFilter *filter)
{
    if (!count_runs(table, iteration, filter, 1))
        return;
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, filter);
    g_autoptr(GPtrArray) sources = find_sources(table, steps);
    add_sources(sources, place_of(iteration));
    for (char **name = table->patterns; *name; name++) {
        if (is_glob(*name) || g_strv_contains((const char *const *)name + 1, *name) ||
            is_among(sources, *name))
            continue;
        g_autoptr(GArray) benchmarks = metric_benchmarks(steps, *name);
        if (measurements_size(benchmarks))
            add_other_steps(table, iteration, filter, steps, *name);
        else
            add_metric(table, iteration, filter, *name);
    }
}

static bool add_iteration(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    const MetricReader *reader = context;
    const MetricScope *scope = &reader->scope;
    bool is_of_commit =
        !scope->commit || (!iteration->dirty && g_strcmp0(iteration->commit, scope->commit) == 0);
    if (is_of_commit && !(scope->seen && id_set_has(scope->seen, iteration)))
        metric_table_add(reader->table, iteration, scope->filter);
    return true;
}

static int by_iteration(const void *left, const void *right)
{
    const MetricPoint *a = left, *b = right;
    return (a->iteration > b->iteration) - (a->iteration < b->iteration);
}

bool metric_table_add_report(MetricTable *table, const Report *report, MetricScope scope,
                             GError **error)
{
    Replay replay = { .only = scope.only,
                      .iteration = add_iteration,
                      .context = &(MetricReader){ table, scope } };
    return report_replay(report, &replay, error);
}

static void add_batch(Iteration *like, const Spans *numbers, const char *values, void *context)
{
    MetricReader *reader = context;
    g_autoptr(Spans) chosen = spans_chosen(numbers, reader->scope.only);
    if (!count_runs(reader->table, like, reader->scope.filter, spans_count(chosen)))
        return;
    g_autoptr(GPtrArray) all = iteration_steps(like, NULL);
    g_autoptr(GPtrArray) admitted = iteration_steps(like, reader->scope.filter);
    g_autoptr(GPtrArray) sources = find_sources(reader->table, admitted);
    MetricPoint point = place_of(like);
    if (!*values && chosen->len) /* every one is missing */
        add_sources(sources, point);
    for (const char *line; (line = group_next_values(&values, &point.iteration));)
        if (spans_contain(chosen, point.iteration)) {
            values_decode(line, all);
            add_sources(sources, point);
        }
}

void metric_table_add_measured(MetricTable *table, const Report *report, MetricScope scope)
{
    report_each_measured(report, add_batch, &(MetricReader){ table, scope });
    for (size_t i = 0; report->groups->list->len > 1 && i < table->series->len; i++)
        g_array_sort(((MetricSeries *)table->series->pdata[i])->points, by_iteration);
}

bool metric_is_outlier(const MetricSummary *summary, double number)
{
    double reach = 3 * (summary->high_quartile - summary->low_quartile);
    return number < summary->low_quartile - reach || number > summary->high_quartile + reach;
}

MetricSummary metric_series_summary(const MetricSeries *series)
{
    size_t count = series ? series->points->len : 0;
    g_autofree double *numbers = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = g_array_index(series->points, MetricPoint, i).number;
    MetricSummary summary = { count, .least = NAN, .most = NAN };
    summary.median = median_in_place(numbers, count);
    summary.low_quartile = quantile_in_place(numbers, count, 0.25);
    summary.high_quartile = quantile_in_place(numbers, count, 0.75);
    for (size_t i = 0; i < count; i++) {
        summary.least = fmin(summary.least, numbers[i]);
        summary.most = fmax(summary.most, numbers[i]);
        summary.outliers += metric_is_outlier(&summary, numbers[i]);
    }
    return summary;
}

static json_t *series_to_json(const MetricSeries *series)
{
    json_t *by_board = json_object();
    for (size_t i = 0; i < series->points->len; i++) {
        const MetricPoint *point = &g_array_index(series->points, MetricPoint, i);
        json_append_at(by_board, point->board, json_real(point->number));
    }
    return json_pack("{soso so sI so}", "name", json_text(series->name), "unit",
                     json_text(series->unit), "why", json_text(series->why), "other_units",
                     (json_int_t)series->other_units, "boards", by_board);
}

json_t *metric_table_to_json(const MetricTable *table)
{
    json_t *json =
        json_pack("{sosIsI}", "patterns", json_from_strv((const char *const *)table->patterns),
                  "failed", (json_int_t)table->failed, "passed", (json_int_t)table->passed);
    for (size_t i = 0; i < table->series->len; i++)
        json_append_at(json, "series", series_to_json(table->series->pdata[i]));
    return json;
}

static uint64_t count_at(const json_t *json, const char *key)
{
    return CLAMP(json_get_int(json, key), 0, SPAN_NUMBER_LIMIT);
}

MetricTable *metric_table_from_json(const json_t *json)
{
    MetricTable *table = metric_table_new(json_object_get(json, "patterns"));
    table->failed = count_at(json, "failed");
    table->passed = count_at(json, "passed");
    size_t i;
    json_t *entry, *numbers;
    json_array_foreach (json_object_get(json, "series"), i, entry) {
        MetricSeries *series = series_of(table, json_get_text_or(entry, "name", ""));
        const char *unit = case_name_intern(json_get_text_or(entry, "unit", ""));
        const char *why = json_get_text(entry, "why"), *board;
        series->why = why ? case_name_intern(why) : NULL;
        series->other_units = count_at(entry, "other_units");
        json_object_foreach (json_object_get(entry, "boards"), board, numbers)
            for (size_t j = 0; j < json_array_size(numbers); j++)
                add_point(series,
                          (MetricPoint){ json_number_value(json_array_get(numbers, j)), j + 1,
                                         .board = g_intern_string(board) },
                          unit, NULL);
    }
    return table;
}
