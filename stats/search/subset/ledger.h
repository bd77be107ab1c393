/* What is known about building each set: whether it builds, and what the build makes of it. */
#pragma once
#include "stats/search/policy.h"
#include "stats/search/subset/needs.h"

typedef struct SetLedger SetLedger;

/* Borrows the policy. */
SetLedger *ledger_new(guint n_items, const Policy *policy);
void ledger_free(SetLedger *ledger);

/* `built` is the set that the build made of it, if that is another; else NULL. */
void ledger_add(SetLedger *ledger, const TestSet *set, const SearchRun *run, const TestSet *built);

Counts ledger_counts(const SetLedger *ledger, const TestSet *set);
const TestSet *ledger_built_as(const SetLedger *ledger, const TestSet *set);

/* It gave no result: it does not build, it skips, or it only fails in some other way. */
bool ledger_is_broken(const SetLedger *ledger, const TestSet *set);

/* The same, but an answer can rest on it: it was tried in a clean tree, and often enough. */
bool ledger_is_surely_broken(const SetLedger *ledger, const TestSet *set);

/* Of sets, in the order in which they first failed. */
const GPtrArray *ledger_broken(const SetLedger *ledger);

/* NULL while no set is broken. It lasts until the next ledger_add(). */
const Needs *ledger_needs(SetLedger *ledger);
