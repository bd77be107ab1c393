/* A bisection as far as its report has come. docs/bisect.md lists the records. */
#pragma once
#include "reports/count/search_state.h"
#include "stats/search/culprit/strategy.h"

/* Why the last command stopped early. */
typedef enum { STOP_NONE, STOP_TIMEOUT, STOP_YIELD, STOP_LAB_FAULTS, STOP_COUNT } BisectStop;

/* As the "stop" record and the answer spell them; NULL for STOP_NONE. */
extern const char *const bisect_stop_names[STOP_COUNT];

typedef struct {
    SearchState *state;
    CulpritStrategy *strategy;
    const char *match; /* the signature as typed; or NULL */
    bool by_hand;
    BisectStop stop;
    json_t *earlier; /* the "earlier" records in use */
    bool distrusts;  /* fresh runs contradicted them, so there are none */
    json_t *details; /* the latest "details" record; or NULL */
} Bisection;

/* `records` are the report's own, in order. The iterations come from `report`, if not NULL. */
Bisection *bisection_new(const json_t *records, const Report *report, size_t n_workers,
                         GError **error);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)

/* Those of an "earlier" record. */
Counts bisection_earlier_counts(const json_t *record);

/* What a person should run next; NO_POINT once the search is over. */
size_t bisection_next_by_hand(Bisection *bisection);
