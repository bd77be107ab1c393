/* How many workers may build, where each builds for itself on one host. Every further worker
 * adds builds, so if builds slow each other, more workers can take longer than one.
 *
 * So one worker begins, as if it were alone. Once that is likely to pay, two make clean builds
 * side by side, which shows how many the host can make at once. The quota is as large as keeps the
 * host from being the limit. No I/O, and nothing here bears on an answer, so a resumed search
 * learns it anew. */
#pragma once
#include "stats/search/run.h"

typedef struct BuildQuota BuildQuota;

/* It starts with everyone. */
BuildQuota *quota_new(size_t n_workers);
void quota_free(BuildQuota *quota);

/* Call before the first run, if at all. */
void quota_limit(BuildQuota *quota);

/* The trial is to follow the first build, since the strategy has two that it needs in any case. */
void quota_try_early(BuildQuota *quota);

/* The number of workers that may build, for now. */
size_t quota_size(const BuildQuota *quota);
bool quota_includes(const BuildQuota *quota, size_t worker);

/* False once builds are known to be quick, or not to slow each other. */
bool quota_is_tight(const BuildQuota *quota);

/* Whether the next build should be a clean one, to be timed beside a second worker's. */
bool quota_wants_trial(const BuildQuota *quota);

/* From now on, whatever it costs. */
void quota_use_everyone(BuildQuota *quota);

void quota_note_start(BuildQuota *quota, const SearchRun *run);
void quota_record(BuildQuota *quota, const SearchRun *run);
