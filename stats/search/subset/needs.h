/* Learns which items need each other, from the sets that built and those that did not. No I/O.
 *
 * A set is taken to break because one of its items needs one that it lacks. Each set that builds
 * rules such pairs out. Of the rest, near ones and those that explain many failures are likeliest.
 */
#pragma once
#include "stats/search/subset/set.h"

typedef struct Needs Needs;

/* Both are lists of sets, the latest last. */
Needs *needs_learn(guint n_items, const GPtrArray *built, const GPtrArray *broken);
void needs_free(Needs *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Needs, needs_free)

double needs_chance_to_build(const Needs *needs, const TestSet *set);

/* Heeds every need that is at least that likely: by adding what is needed from `within`, or, if
 * that is NULL, by leaving out what needs it. */
TestSet *needs_mend(const Needs *needs, const TestSet *set, const TestSet *within, double least);
