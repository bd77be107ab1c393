/* The fallback for failures that need dozens of tests, or just enough of any, as a leak does.
 * There the posterior keeps hoping for a small set. A sweep assumes nothing: it goes through the
 * suspects from the front, leaving out a block at a time and halving a block that is missed. */
#pragma once
#include "stats/search/subset/evidence.h"

/* The suspects less one block; NULL once each is known to be missed by itself. */
TestSet *order_sweep(const OrderEvidence *evidence);
