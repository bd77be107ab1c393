/* The answer of `order`, from its report alone. */
#pragma once
#include "reports/count/judge.h"
#include "src/questions/order/state.h"

typedef enum { ORDER_DEPENDENT, ORDER_INDEPENDENT, ORDER_UNDECIDED } OrderOutcome;

/* Why there is no verdict, where the search's own status would mislead. */
typedef enum {
    DOUBT_NONE,
    DOUBT_SUBTESTS,
    DOUBT_NAMESAKE,    /* the victim cannot run without an earlier test of its name */
    DOUBT_LEFT_BEHIND, /* the runs wrote files that could not be set aside */
    DOUBT_LASTING,     /* the victim passed at first, and then never again */
    DOUBT_EARLIER_RUN, /* it stopped failing once it was isolated */
} OrderDoubt;

/* Texts are borrowed from the state or the report, and may be NULL. */
typedef struct {
    const OrderInquiry *inquiry;  /* NULL if no run had a victim */
    const VictimHistory *history; /* likewise */
    OrderFindings found;
    OrderOutcome outcome;
    OrderDoubt doubt;
    const char *victim, *problem, *command;
    const char *command_output; /* set if that very command was seen to work */
    const json_t *namesakes;    /* ids that could not be kept from running with those above */
    LogExcerpt log; /* owned; of that command if it was checked, and else of a failure */
} VictimAnswer;

typedef struct {
    OrderState *state;
    const char *report;
    bool has_reset;
    GArray *victims;            /* of VictimAnswer: the leading one, and with --all the rest */
    OrderOutcome outcome;       /* of them together */
    GPtrArray *failing;         /* ids of the tests that failed too, and have no answer here */
    GHashTable *fail_alone;     /* those of them that were seen to */
    GPtrArray *added, *changed; /* paths that the tests left, sorted */
} OrderAnswer;

static inline const VictimAnswer *victim_answer_at(const OrderAnswer *answer, guint index)
{
    return &g_array_index(answer->victims, VictimAnswer, index);
}

bool order_answer(const Report *report, OrderAnswer *answer, GError **error);
void order_answer_clear(OrderAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderAnswer, order_answer_clear)

const char *order_outcome_name(OrderOutcome outcome);

/* Of an OrderAnswer. docs/order.md lists the keys. */
json_t *order_json(const void *data);
