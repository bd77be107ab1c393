/* Which hits to believe, on a rig that also fails by itself. No I/O.
 *
 * evidence.h takes a hit as proof. The trail keeps that true. It is the list of the ever smaller
 * sets that have hit, its links, and it weighs how many of them really hold the cause, over rigs
 * whose own failures are absent, steady, or come and go. A link in doubt is run again, and one
 * that is refuted is dropped with all that followed it. */
#pragma once
#include "stats/search/subset/evidence.h"

typedef struct Trail Trail;

/* `top` is the first link. The empty set is taken to lack the cause. */
Trail *trail_new(const TestSet *top);
void trail_free(Trail *trail);

/* `built` is what the build made of the set; or NULL. `is_long_shot`: it was expected to miss. */
void trail_add(Trail *trail, const TestSet *set, const TestSet *built, bool hit, bool is_long_shot);

/* The last link; NULL once even the first is refuted, after which nothing may be added. */
const TestSet *trail_suspects(const Trail *trail);

/* A link that should run again before the search goes on from the last; or NULL. A rerun that is
 * cheap, at this share of the cost of another run, is wanted sooner. */
const TestSet *trail_doubted(const Trail *trail, double relative_cost);

/* Whether the empty set should run first, since that link's hits only tell against its rate. */
bool trail_lacks_control(const Trail *trail, const TestSet *doubted);

/* Whether it has ever dropped a link. */
bool trail_has_strayed(const Trail *trail);

/* The runs since the last link was added or dropped that missed with fewer than the suspects. */
guint trail_miss_streak(const Trail *trail);

/* And those of the suspects themselves. */
guint trail_reruns(const Trail *trail);

/* The expected rate of hits, just now, without the cause and with it. */
double trail_rate(const Trail *trail, bool has_cause);

/* What the believed runs say. Free it with evidence_free(). */
OrderEvidence *trail_evidence(const Trail *trail);
