/* The search for one victim's culprits among one kind of item, and the checks that follow it. */
#pragma once
#include "src/questions/order/state_codec.h"

/* Runs without the victim, where only an exit status tells of it. */
typedef enum {
    CONTROL_NONE,
    CONTROL_CULPRITS,  /* by themselves, they should pass */
    CONTROL_BYSTANDER, /* if they do not, the status must still be that of a test after them */
    CONTROL_OTHER,     /* where the victim always fails, some other test should pass */
    CONTROL_COUNT,
} OrderControl;

enum { ATTEMPT_FROM_FILES = -1 }; /* the last attempt at a command */

typedef struct {
    OrderTopic topic;
    OrderSuite *suite;
    OrderSearch *search;
    Counts controls[CONTROL_COUNT]; /* a run with no result counts as failed */
    const OrderRound *last, *check; /* the latest, and the latest check of a command; or NULL */
    guint check_tries;              /* of that same command */
    const char *symptom;            /* of the latest failure; or NULL */
} OrderInquiry;

/* NULL if the first run offers no such topic. */
OrderInquiry *order_inquiry_new(json_t *stored, OrderTopic topic);
void order_inquiry_free(OrderInquiry *inquiry);

/* The round must outlive the inquiry. False if it does not follow from those before it. */
bool order_inquiry_record(OrderInquiry *inquiry, const OrderRound *round, const json_t *data);

OrderFindings order_inquiry_findings(const OrderInquiry *inquiry);

/* Whether the search ended with the victim the same alone as in order. */
bool order_inquiry_is_alike(const OrderInquiry *inquiry);

/* The control that is due, and its tests if `tests` is not NULL. */
OrderControl order_inquiry_control(const OrderInquiry *inquiry, TestSet **tests);

/* What the controls hold against the command, as a static text; or NULL. */
const char *order_inquiry_doubt(const OrderInquiry *inquiry);

/* Whether only a command that uses our files can reproduce it. */
bool order_inquiry_needs_files(const OrderInquiry *inquiry);

/* Whether a command that should reproduce the failure is due for a check, and which. */
bool order_inquiry_next_check(const OrderInquiry *inquiry, int *attempt);

/* Whether the latest command checked ran the right tests to the right result. */
bool order_inquiry_command_works(const OrderInquiry *inquiry);

bool order_inquiry_is_over(const OrderInquiry *inquiry);
