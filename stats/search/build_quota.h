/* How many workers may build, where each builds for itself on one host. Every further worker
 * adds builds, so if builds slow each other, more workers can take longer than one.
 *
 * Two workers begin, and then one builds alone. Those clean builds show how many the host can make
 * at once. The quota is then as large as keeps the host from being the limit. No I/O, and nothing
 * here bears on an answer, so a resumed search learns it anew. */
#pragma once
#include "stats/search/run.h"

typedef struct BuildQuota BuildQuota;

/* It starts with everyone. */
BuildQuota *quota_new(size_t n_workers);
void quota_free(BuildQuota *quota);

/* Call before the first run, if at all. */
void quota_limit(BuildQuota *quota);

/* The number of workers that may build, for now. */
size_t quota_size(const BuildQuota *quota);
bool quota_includes(const BuildQuota *quota, size_t worker);

/* Whether the next build should be a clean one, to be timed while no other runs. */
bool quota_wants_lone_build(const BuildQuota *quota);

/* From now on, whatever it costs. */
void quota_use_everyone(BuildQuota *quota);

void quota_note_start(BuildQuota *quota, const SearchRun *run);
void quota_record(BuildQuota *quota, const SearchRun *run);
