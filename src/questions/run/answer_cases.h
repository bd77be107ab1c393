/* What a run's answer says of its cases beyond their counts. */
#pragma once
#include "reports/count/failure_groups.h"
#include "reports/count/selection.h"

/* The result of a case in the iterations that had the same one. */
typedef struct {
    Spans *numbers;
    Outcome outcome;
    char *message;           /* may be NULL */
    json_t *stored;          /* what else the report keeps of it; may be NULL */
    const char *uuid, *text; /* from that; each may be NULL */
} CaseDetails;

/* Any member may be NULL. */
typedef struct {
    char *message;        /* the first of a failure or an error */
    GPtrArray *details;   /* of CaseDetails, for `show-details` */
    char *dist;           /* a letter for each attempt, for `show-dist` */
    bool details_first;   /* they began before the message was found; JSON keeps that order */
    GArray *attempts;     /* private */
    size_t joined_length; /* likewise */
} CaseNotes;

/* Returns CaseNotes by CaseTally, and adds every failure to `failures`. */
GHashTable *case_notes_gather(const Report *report, const Selection *selection, const Tally *tally,
                              FailureGroups *failures, GError **error);
