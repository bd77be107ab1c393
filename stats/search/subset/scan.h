/* A short cut for runners that can repeat the victim within one run. A scan runs the victim
 * after every few tests and stops at the first hit, which points at a block of tests directly.
 *
 * Repeating the victim may itself cause or hide the failure. So scans only produce a proposal,
 * which an ordinary run must bear out. */
#pragma once
#include "stats/search/subset/evidence.h"

typedef struct OrderScan OrderScan;

OrderScan *scan_new(guint tests);
void scan_free(OrderScan *scan);

/* The next scan: `tests` in running order, which need not ascend, and for each run of the victim
 * how many of them come before it. Both start empty. */
void scan_next(const OrderScan *scan, const OrderCosts *costs, GArray *tests, GArray *probes);

/* `hit` indexes the probe that hit; -1 if none did. False for a scan that does not fit. */
bool scan_record(OrderScan *scan, const GArray *tests, const GArray *probes, int hit);

/* NULL while scans remain; then a set that is worth an ordinary run. */
const TestSet *scan_proposal(const OrderScan *scan);

/* Adds what the scans saw to the evidence, once the proposal has hit. */
void scan_add_evidence(const OrderScan *scan, OrderEvidence *evidence);
