/* Which sets to run, where some do not build and a build may change a set. No I/O. */
#pragma once
#include "stats/search/subset/evidence.h"
#include "stats/search/subset/ledger.h"

/* The part of the suspects that should run next; NULL if none is worth a run. `groups` gives each
 * item a number, and may be NULL: items that share one stay together while that costs little. */
TestSet *propose_part(const OrderEvidence *evidence, SetLedger *ledger, const guint *groups,
                      bool is_sweeping);

/* The sets that a candidate must be told from if it is to be minimal: each is the candidate without
 * one item, or without a few that build only together. None is known to be broken. */
GPtrArray *propose_rivals(const TestSet *candidate, SetLedger *ledger);

/* Whether the item is in the candidate only because others do not build, or are not built, without
 * it. */
bool is_support(const TestSet *candidate, guint item, const GPtrArray *rivals,
                const SetLedger *ledger);
