/* How many workers may build, where each builds for itself on one host. Every further worker
 * adds builds, so if builds slow each other, more workers can take longer than one.
 *
 * Two workers begin, and then one builds alone. Those clean builds show how many the host can make
 * at once. The crew is then as large as keeps the host from being the limit. No I/O, and nothing
 * here bears on an answer, so a resumed search learns it anew. */
#pragma once
#include "stats/search/run.h"

typedef struct Crew Crew;

/* It starts with everyone. */
Crew *crew_new(size_t n_workers);
void crew_free(Crew *crew);

/* Call before the first run, if at all. */
void crew_limit(Crew *crew);

/* The number of workers that may build, for now. */
size_t crew_size(const Crew *crew);
bool crew_includes(const Crew *crew, size_t worker);

/* Whether the next build should be a clean one, to be timed while no other runs. */
bool crew_wants_lone_build(const Crew *crew);

/* From now on, whatever it costs. */
void crew_use_everyone(Crew *crew);

void crew_note_start(Crew *crew, const SearchRun *run);
void crew_record(Crew *crew, const SearchRun *run);
