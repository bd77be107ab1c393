/* Where a search for polluters stands, rebuilt from its iterations. */
#pragma once
#include "reports/file/report.h"
#include "src/questions/order/inquiry.h"

/* What one victim's runs say about state that outlives a run. */
typedef struct {
    bool is_isolated; /* its runs now get an empty $TMPDIR, and start without the added files */
    bool has_passed, has_failed_alone, has_recovered; /* the last: it passed after failing alone */
    guint fail_streak;
    const OrderRound *alone; /* the latest such run; or NULL */
    const json_t *elsewhere; /* see OrderRound */
} VictimHistory;

typedef struct {
    const OrderRound *first;   /* the first run that had a victim; NULL until one has */
    GPtrArray *inquiries;      /* for each victim and kind of item; NULL where none has begun */
    VictimHistory *histories;  /* by victim */
    GHashTable *passed_orders; /* digest to count, of the first runs in which nothing failed */
    guint first_runs;
    bool passed_before;          /* the victim, alone, before any other test had run */
    GPtrArray *rounds;           /* of OrderRound */
    const OrderRound *last;      /* or NULL */
    GHashTable *added, *changed; /* sets of the paths that runs left in the tree */
    bool is_tidy;                /* some victim is isolated */
    bool was_list_unread;        /* by some run */
    uint64_t tests_run;
    double seconds;
    bool misfit; /* an iteration did not follow from those before it */
} OrderState;

/* In which nothing failed, before giving up. */
enum { ORDER_FIRST_RUN_LIMIT = 12 };

OrderState *order_state_new(void);
OrderState *order_state_load(const Report *report, GError **error);
void order_state_free(OrderState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderState, order_state_free)

/* This may free any inquiry. */
void order_state_record(OrderState *state, const Iteration *iteration);

/* 0 until a first run has a victim. */
guint order_state_victims(const OrderState *state);

/* How far the search for that victim's culprits has come. */
OrderInquiry *order_state_latest(OrderState *state, guint victim);

/* Whether the victim was tried alone, and never passed. */
bool order_state_fails_alone(const OrderState *state, guint victim);

/* Whether the victim passed at first, and has failed in every run since it first failed alone. */
bool order_state_stays_broken(const OrderState *state, guint victim);

/* The inquiry to go on with; or, if that one is over, the one that the answer leads with. Unless
 * `all` are wanted, it passes over victims that fail alone, and stops at the first culprit. NULL
 * without a victim. */
OrderInquiry *order_state_focus(OrderState *state, bool all);

/* Gives the searches that ended as untestable another try. */
void order_state_retry(OrderState *state);
