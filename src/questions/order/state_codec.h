/* The runs of `order`, and how the `data` of an iteration stores them. */
#pragma once
#include "src/model/iteration.h"
#include "src/questions/order/suite.h"
#include "stats/search/subset/order.h"

/* One run. Its texts are owned, and NULL where they do not apply. */
typedef struct {
    OrderPurpose purpose;
    OrderResult result;
    OrderTopic topic;
    guint ran, probes_run; /* how many tests, and how often the victim in a scan */
    double test_seconds;   /* spent within tests; NaN if the runner does not say */
    char *symptom;         /* the victim "crashes" or "hangs" */
    char *why;             /* it gave no result */
    char *problem;         /* why the search cannot go on */

    json_t *added, *changed; /* paths in the tree that no earlier round noted */
    json_t *namesakes;       /* see Transcript; or NULL */
    json_t *elsewhere;       /* all that only the whole order writes, so far; NULL: not known */
    bool can_isolate;        /* a run alone, with no `--reset` */
    bool is_list_unread;     /* the command never opened its list of tests */

    char *order;   /* a first run: a digest of what ran */
    json_t *suite; /* a first run that has a victim: see OrderSuite */

    char *command, *output; /* a check of a command that should reproduce the failure */
    int attempt;            /* which of the runner's commands, or which control */
    bool in_order;          /* it ran just the tests that it should */

    uint64_t number; /* these two are the iteration's */
    double seconds;
    guint suspects; /* left after it, or 0; not stored */
} OrderRound;

void order_round_clear(OrderRound *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderRound, order_round_clear)
/* Adds to the data. */
void order_round_encode(const OrderRound *round, json_t *data);
/* Makes an encoded round count for nothing, and end the search. */
void order_round_set_problem(json_t *data, const char *problem);
/* False if the purpose is unknown. Clear the round either way. */
bool order_round_decode(const Iteration *iteration, OrderRound *round);

/* Adds to the object. */
void order_topic_encode(OrderTopic topic, json_t *object);
OrderTopic order_topic_decode(const json_t *object);

json_t *order_trial_encode(const OrderTrial *trial);
/* NULL if the data is no trial on that many tests. */
OrderTrial *order_trial_decode(const json_t *data, guint tests);

const char *order_purpose_name(OrderPurpose purpose);
const char *order_result_name(OrderResult result);
