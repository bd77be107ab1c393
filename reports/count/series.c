#include "reports/count/series.h"

#include <stdlib.h>

typedef struct {
    SeriesPart part;
    uint32_t earlier;
} StoredPart;

History history_begin(void)
{
    return (History){ g_array_new(false, false, sizeof(HistoryBatch)),
                      g_array_new(false, false, sizeof(HistoryStretch)),
                      .parts = g_array_new(false, false, sizeof(StoredPart)) };
}

void history_clear(History *history)
{
    g_array_unref(history->batches);
    g_array_unref(history->stretches);
    g_array_unref(history->parts);
}

void history_add_batch(History *history, HistoryBatch batch)
{
    history->batch = history->batches->len;
    history->batch_count = batch.count;
    g_array_append_val(history->batches, batch);
}

void history_place(History *history, uint64_t place, uint64_t length)
{
    HistoryStretch stretch = { place, length, history->batch };
    g_array_append_val(history->stretches, stretch);
    history->end = MAX(history->end, place + length);
}

static int by_place(const void *left, const void *right)
{
    const HistoryStretch *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

void history_sort(History *history, uint64_t start)
{
    HistoryStretch *stretches = (HistoryStretch *)(void *)history->stretches->data;
    size_t first = history->stretches->len;
    while (first && stretches[first - 1].place >= start)
        first--;
    if (first < history->stretches->len)
        qsort(stretches + first, history->stretches->len - first, sizeof *stretches, by_place);
}

static void store_part(Series *series, History *history, SeriesPart part)
{
    g_array_append_val(history->parts, ((StoredPart){ part, series->earlier }));
    series->earlier = history->parts->len;
}

static void close_latest(Series *series, History *history)
{
    SeriesPart *before = &series->before;
    const SeriesPart *latest = &series->latest;
    if (before->first + before->length == latest->first &&
        before->value.passed == latest->value.passed &&
        before->value.failed == latest->value.failed &&
        before->value.errors == latest->value.errors) {
        before->length += latest->length;
        return;
    }
    if (before->length)
        store_part(series, history, *before);
    *before = *latest;
}

void series_add_any(Series *series, History *history, const uint32_t each[OUTCOME_COUNT])
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        series->counts[outcome] += history->batch_count * each[outcome];
    SeriesValue value = { each[OUTCOME_PASSED], each[OUTCOME_FAILED], each[OUTCOME_ERROR] };
    SeriesPart *latest = &series->latest;
    if (latest->first + latest->length > history->batch) {
        latest->length--;
        value.passed += latest->value.passed;
        value.failed += latest->value.failed;
        value.errors += latest->value.errors;
    }
    if (latest->length)
        close_latest(series, history);
    *latest = (SeriesPart){ history->batch, 1, value };
    bool is_one_pass = value.passed == 1 && !value.failed && !value.errors;
    series->passes_up_to = is_one_pass ? history->batch + 2 : 0;
}

/* Of SeriesPart, the latest first. */
static GArray *list_parts(const Series *series, const History *history)
{
    GArray *parts = g_array_new(false, false, sizeof(SeriesPart));
    g_array_append_val(parts, series->latest);
    g_array_append_val(parts, series->before);
    for (uint32_t next = series->earlier; next;) {
        const StoredPart *stored = &g_array_index(history->parts, StoredPart, next - 1);
        g_array_append_val(parts, stored->part);
        next = stored->earlier;
    }
    return parts;
}

void series_each_batch(const Series *series, const History *history, SeriesVisitor visit,
                       void *context)
{
    g_autoptr(GArray) parts = list_parts(series, history);
    for (size_t i = 0; i < parts->len; i++) {
        SeriesPart part = g_array_index(parts, SeriesPart, i);
        for (size_t j = 0; j < part.length; j++)
            visit(part.first + j, part.value, context);
    }
}

static void append_numbers(json_t *array, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer((json_int_t)numbers[i]));
}

static uint32_t number_at(const json_t *array, size_t index)
{
    return CLAMP(json_integer_value(json_array_get(array, index)), 0, G_MAXUINT32);
}

/* The batch and the length of each stretch. */
json_t *history_to_json(const History *history)
{
    json_t *json = json_array();
    for (size_t i = 0; i < history->stretches->len; i++) {
        HistoryStretch stretch = g_array_index(history->stretches, HistoryStretch, i);
        append_numbers(json, (uint64_t[]){ stretch.batch, stretch.length }, 2);
    }
    return json;
}

void history_read_json(History *history, const json_t *json)
{
    size_t count = json_array_size(json) / 2;
    for (size_t i = 0; i < count; i++) {
        HistoryStretch stretch = { history->end, number_at(json, 2 * i + 1),
                                   number_at(json, 2 * i) };
        if (stretch.batch >= count) /* every batch has a stretch */
            continue;
        while (history->batches->len <= stretch.batch)
            history_add_batch(history, (HistoryBatch){ 0 });
        g_array_index(history->batches, HistoryBatch, stretch.batch).count += stretch.length;
        g_array_append_val(history->stretches, stretch);
        history->end += stretch.length;
    }
}

enum { PART_NUMBERS = 5, ROW_PARTS = 1 + OUTCOME_COUNT };

json_t *series_to_json(const Series *series, const History *history, const char *name)
{
    json_t *row = json_pack("[o]", json_text(name));
    append_numbers(row, series->counts, OUTCOME_COUNT);
    if (!series->counts[OUTCOME_FAILED] && !series->counts[OUTCOME_ERROR])
        return row;
    g_autoptr(GArray) parts = list_parts(series, history);
    for (size_t i = parts->len; i-- > 0;) {
        SeriesPart part = g_array_index(parts, SeriesPart, i);
        uint64_t numbers[PART_NUMBERS] = { part.first, part.length, part.value.passed,
                                           part.value.failed, part.value.errors };
        append_numbers(row, numbers, part.length ? PART_NUMBERS : 0);
    }
    return row;
}

Series series_from_json(const json_t *row, History *history)
{
    Series series = { 0 };
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        series.counts[outcome] = number_at(row, outcome + 1);
    uint64_t end = 0;
    for (size_t i = ROW_PARTS; i + PART_NUMBERS <= json_array_size(row); i += PART_NUMBERS) {
        SeriesPart part = { number_at(row, i),
                            number_at(row, i + 1),
                            { number_at(row, i + 2), number_at(row, i + 3),
                              number_at(row, i + 4) } };
        if (part.first < end || (uint64_t)part.first + part.length > history->batches->len)
            break;
        end = part.first + part.length;
        store_part(&series, history, part);
    }
    return series;
}
