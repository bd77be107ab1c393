/* Where a search for polluters stands, rebuilt from its iterations (see order_codec.h). */
#pragma once
#include "reports/file/report.h"
#include "src/questions/order/state_codec.h"

typedef struct {
    json_t *suite;         /* NULL until a first run has a victim */
    OrderSearch *search;   /* likewise */
    json_t *passed_orders; /* digest to count, of the first runs in which nothing failed */
    guint first_runs;
    json_t *last; /* the latest iteration's data; or NULL */
    const char *symptom;
    json_t *check;     /* the data of the latest check of a command; or NULL */
    guint check_tries; /* of that same command */
    json_t *rounds;    /* for the answer */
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

/* How many tests come before the victim, whose index this is too. */
guint order_state_tests(const OrderState *state);

/* A test's entry in one of the suite's lists; NULL if it has none. */
const char *order_state_text(const OrderState *state, const char *list, guint test);

/* Whether the latest command checked ran the right tests to the right result. */
bool order_state_command_works(const OrderState *state);
