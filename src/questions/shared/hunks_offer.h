/* The next step after a culprit with many hunks: `reduce --hunks`, with the search's own steps. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"

/* The record that tells a report how large its culprit is. */
json_t *hunks_offer_record(const char *commit, size_t n_hunks);

typedef struct {
    char *command; /* NULL if there is no offer */
    uint64_t n_hunks;
} HunksOffer;

/* `commit` may be NULL. */
HunksOffer hunks_offer_read(const Report *report, const char *commit);

void hunks_offer_view(Document *doc, HunksOffer offer);
