#include "stats/search/build_quota.h"

#include <glib.h>
#include <math.h>

enum { TRIAL_SIZE = 2 };

/* Seconds. A shorter build is mostly the noise of starting processes. */
static const double SHORTEST_BUILD = 0.5;
/* Builds that keep this share of their speed side by side do not slow each other. */
static const double UNHINDERED = 0.7;
/* The share of the host's time that the builds may fill. */
static const double HOST_LOAD = 0.8;

typedef struct {
    size_t queue; /* the builds under way as its own began, itself included; 0 if it has none */
    bool in_wave, has_aborted;
} Member;

/* Clean builds that began at one moment, on a host with no others. */
typedef struct {
    size_t size, left;
    double longest;
    bool is_trial;
    bool is_open; /* no run has ended since */
} Wave;

struct BuildQuota {
    size_t n_workers, n_building;
    Member *members;
    bool uses_everyone;
    Wave wave, widest;
    double quickest_clean; /* seconds */
    bool tries_early, has_tried;
    double host_seconds, other_seconds; /* as if no build had waited for another */
};

BuildQuota *quota_new(size_t n_workers)
{
    BuildQuota *quota = g_new(BuildQuota, 1);
    *quota = (BuildQuota){ n_workers, .members = g_new0(Member, n_workers), .uses_everyone = true,
                           .quickest_clean = INFINITY };
    return quota;
}

void quota_free(BuildQuota *quota)
{
    g_free(quota->members);
    g_free(quota);
}

void quota_limit(BuildQuota *quota)
{
    quota->uses_everyone = quota->n_workers < TRIAL_SIZE;
}

void quota_try_early(BuildQuota *quota)
{
    quota->tries_early = true;
}

void quota_use_everyone(BuildQuota *quota)
{
    quota->uses_everyone = true;
}

/* How many builds the host makes in the time of one. It is 1 until it has shown more. */
static double capacity(const BuildQuota *quota)
{
    if (quota->widest.size < TRIAL_SIZE)
        return 1;
    double speed = quota->quickest_clean / quota->widest.longest;
    return speed >= UNHINDERED ? INFINITY : fmax(1, speed * (double)quota->widest.size);
}

bool quota_is_tight(const BuildQuota *quota)
{
    return !quota->uses_everyone && !isinf(capacity(quota));
}

/* If builds do slow each other, a trial loses from half of one to two. So it needs a reason. */
bool quota_wants_trial(const BuildQuota *quota)
{
    return quota->tries_early && !quota->uses_everyone && !quota->has_tried && !quota->n_building &&
           quota->widest.size < TRIAL_SIZE && !isinf(quota->quickest_clean);
}

size_t quota_size(const BuildQuota *quota)
{
    if (quota->uses_everyone)
        return quota->n_workers;
    if (quota->wave.is_trial && quota->wave.is_open)
        return TRIAL_SIZE;
    if (isinf(quota->quickest_clean))
        return 1;
    double share = quota->host_seconds / (quota->host_seconds + quota->other_seconds);
    double size = HOST_LOAD * capacity(quota) / share;
    /* Workers that join together are a trial too. */
    if (quota->widest.size < TRIAL_SIZE && size < 1 + TRIAL_SIZE)
        return 1;
    return (size_t)fmax(1, fmin(size, (double)quota->n_workers));
}

bool quota_includes(const BuildQuota *quota, size_t worker)
{
    /* A worker whose board may be broken holds no place. */
    size_t ahead = 0;
    for (size_t i = 0; !quota->uses_everyone && i < worker; i++)
        ahead += !quota->members[i].has_aborted;
    return ahead < quota_size(quota);
}

void quota_note_start(BuildQuota *quota, const SearchRun *run)
{
    Member *member = &quota->members[run->worker];
    if (run->times.arrival < ARRIVAL_MOVED)
        return;
    if (run->times.arrival == ARRIVAL_FRESH && !quota->wave.left) {
        quota->wave = (Wave){ .is_trial = quota_wants_trial(quota), .is_open = true };
        quota->has_tried |= quota->wave.is_trial;
    }
    member->queue = ++quota->n_building;
    member->in_wave = run->times.arrival == ARRIVAL_FRESH && quota->wave.is_open;
    quota->wave.size += member->in_wave;
    quota->wave.left += member->in_wave;
}

static void time_clean_build(BuildQuota *quota, double seconds)
{
    quota->uses_everyone |= seconds < SHORTEST_BUILD;
    quota->quickest_clean = fmin(quota->quickest_clean, seconds);
    quota->wave.longest = fmax(quota->wave.longest, seconds);
}

void quota_record(BuildQuota *quota, const SearchRun *run)
{
    Member *member = &quota->members[run->worker];
    double building = member->queue ? run->times.building : 0;
    quota->wave.is_open = false;
    quota->tries_early |= member->in_wave && run->times.leaves_cores_idle;
    if (member->in_wave && run->trouble == TROUBLE_NONE)
        time_clean_build(quota, building);
    if (member->in_wave && !--quota->wave.left && quota->wave.longest > 0 &&
        quota->wave.size >= quota->widest.size)
        quota->widest = quota->wave;
    quota->host_seconds += building / fmax(1, (double)member->queue / capacity(quota));
    quota->other_seconds += run->times.total - building;
    quota->n_building -= member->queue > 0;
    *member = (Member){ .has_aborted = run->trouble == TROUBLE_ABORT };
}
