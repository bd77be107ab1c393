/* The answer of `order`, from its report alone. */
#pragma once
#include "src/questions/order/state.h"

typedef enum { ORDER_DEPENDENT, ORDER_INDEPENDENT, ORDER_UNDECIDED } OrderOutcome;

/* Texts are borrowed from the state or the report, and may be NULL. */
typedef struct {
    OrderState *state;
    OrderFindings found;
    OrderOutcome outcome;
    bool suspects_subtests; /* it would be independent, but the victim was never quite alone */
    const char *report, *victim, *problem, *command;
    const char *command_output; /* set if that very command was seen to work */
} OrderAnswer;

bool order_answer(const Report *report, OrderAnswer *answer, GError **error);
void order_answer_clear(OrderAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OrderAnswer, order_answer_clear)

const char *order_outcome_name(OrderOutcome outcome);

/* Of an OrderAnswer. docs/order.md lists the keys. */
json_t *order_json(const void *data);
