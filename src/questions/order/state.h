/* Where a search for polluters stands, rebuilt from its iterations. */
#pragma once
#include "reports/file/report.h"
#include "src/questions/order/state_codec.h"

typedef struct {
    OrderSuite *suite;         /* NULL until a first run has a victim */
    OrderSearch *search;       /* likewise */
    GHashTable *passed_orders; /* digest to count, of the first runs in which nothing failed */
    guint first_runs;
    GPtrArray *rounds;              /* of OrderRound */
    const OrderRound *last, *check; /* the latest, and the latest check of a command; or NULL */
    guint check_tries;              /* of that same command */
    const char *symptom;            /* of the latest failure; or NULL */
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

void order_state_record(OrderState *state, const Iteration *iteration);

/* The smallest set that has reproduced; or NULL. */
const TestSet *order_state_smallest(const OrderState *state);

/* Whether the latest command checked ran the right tests to the right result. */
bool order_state_command_works(const OrderState *state);
