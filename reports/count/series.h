/* Outcomes together with when they came, so that a comparison can allow for bursts and blocks.
 * Iterations with one result are a batch. A series takes room only where a batch differs from the
 * one before, so a case that always passes takes none. */
#pragma once
#include "src/model/cases.h"

#include <string.h>

typedef struct {
    uint64_t count;        /* of its iterations */
    uint64_t round, block; /* see stats/search/blocks.h; round 0 is none */
} HistoryBatch;

/* Iterations of one batch in a row. */
typedef struct {
    uint64_t place, length;
    uint32_t batch;
} HistoryStretch;

/* The order of the iterations of one sample. */
typedef struct {
    GArray *batches;   /* of HistoryBatch */
    GArray *stretches; /* of HistoryStretch, in the order of the iterations */
    uint64_t end;      /* the place after the last */
    /* Private. */
    GArray *parts;
    uint32_t batch; /* the latest, and its iterations */
    uint64_t batch_count;
} History;

/* What each iteration of a batch had. */
typedef struct {
    uint32_t passed, failed, errors;
} SeriesValue;

/* Batches in a row with one value. */
typedef struct {
    uint32_t first, length;
    SeriesValue value;
} SeriesPart;

/* Starts as zeros. */
typedef struct {
    uint64_t counts[OUTCOME_COUNT];
    /* Private. A macro may add to the latest batch again, so its part is not yet joined to the one
     * before. */
    SeriesPart latest, before;
    uint32_t earlier;      /* from 1, in the history's parts */
    uint32_t passes_up_to; /* if `latest` is of single passes, 1 + the batch that would extend it */
} Series;

History history_begin(void);
void history_clear(History *history);

/* Starts the batch that the next two functions add to. */
void history_add_batch(History *history, HistoryBatch batch);
void history_place(History *history, uint64_t place, uint64_t length);
/* Private: series_add() for all but the commonest result. */
void series_add_any(Series *series, History *history, const uint32_t each[OUTCOME_COUNT]);

/* `each` is what every iteration of the batch had. Most cases just pass once more, and most of the
 * time of a comparison goes here. */
static inline void series_add(Series *series, History *history, const uint32_t each[OUTCOME_COUNT])
{
    static const uint32_t ONE_PASS[OUTCOME_COUNT] = { [OUTCOME_PASSED] = 1 };
    if (series->passes_up_to == history->batch + 1 &&
        memcmp(each, ONE_PASS, sizeof ONE_PASS) == 0) {
        series->passes_up_to++;
        series->latest.length++;
        series->counts[OUTCOME_PASSED] += history->batch_count;
    } else {
        series_add_any(series, history, each);
    }
}

/* Call it after placing iterations out of order, all of them at `start` or later. */
void history_sort(History *history, uint64_t start);

typedef void (*SeriesVisitor)(size_t batch, SeriesValue value, void *context);
void series_each_batch(const Series *series, const History *history, SeriesVisitor visit,
                       void *context);

/* For keeping a baseline. Read the history before its series. What is malformed is left out. */
json_t *history_to_json(const History *history);
void history_read_json(History *history, const json_t *json);
/* A row: the name, the counts in the order of Outcome, and then the parts if they tell anything. */
json_t *series_to_json(const Series *series, const History *history, const char *name);
Series series_from_json(const json_t *row, History *history);
