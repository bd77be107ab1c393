/* What an answer with failures, but no culprit, gives its reader to go on with. */
#pragma once
#include "src/questions/shared/log_view.h"

/* All zero if there is nothing to give. */
typedef struct {
    LogExcerpt log;
    char *log_command;    /* prints all of that log */
    char *search_command; /* looks for the commit */
    const char *folder;   /* of next_folder() */
} FailureLead;

typedef struct {
    const char *name;       /* of the case or test step that fails; or NULL */
    const char *metric;     /* or else the number that got worse; or NULL */
    const char *good, *bad; /* commits; with no bad one, no search is offered */
    const Spans *only;      /* the iterations to take the log from; or NULL */
    bool is_one_of_many;    /* a search for just that case would miss most failures */
} FailureLeadRequest;

bool failure_lead_read(FailureLead *lead, const Report *report, FailureLeadRequest request,
                       GError **error);
void failure_lead_clear(FailureLead *lead);

void failure_lead_view_log(Document *doc, const FailureLead *lead);
void failure_lead_view_search(Document *doc, const FailureLead *lead);

/* Sets "failing_log" and "bisect_command" in an answer. */
void failure_lead_write_json(const FailureLead *lead, json_t *answer);
