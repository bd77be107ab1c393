#include "stats/search/crew.h"

#include <glib.h>
#include <math.h>

enum { FIRST_CREW = 2 };

/* Seconds. A shorter build is mostly the noise of starting processes. */
static const double SHORTEST_BUILD = 0.5;
/* Builds that keep this share of their speed side by side do not slow each other. */
static const double UNHINDERED = 0.7;
/* The share of the host's time that the crew's builds may fill. */
static const double HOST_LOAD = 0.8;

typedef struct {
    size_t queue; /* the builds under way as its own began, itself included; 0 if it has none */
    bool in_wave, has_aborted;
} Member;

/* Clean builds that began at one moment, on a host with no others. */
typedef struct {
    size_t size, left;
    double longest;
    bool is_open; /* no run has ended since */
} Wave;

struct Crew {
    size_t n_workers, n_building;
    Member *members;
    bool uses_everyone;
    Wave wave, widest;
    double quickest_clean; /* seconds */
    bool has_built_alone;
    double host_seconds, other_seconds; /* as if no build had waited for another */
};

Crew *crew_new(size_t n_workers)
{
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){ n_workers, .members = g_new0(Member, n_workers), .uses_everyone = true,
                    .quickest_clean = INFINITY };
    return crew;
}

void crew_free(Crew *crew)
{
    g_free(crew->members);
    g_free(crew);
}

void crew_limit(Crew *crew)
{
    crew->uses_everyone = crew->n_workers < FIRST_CREW;
}

void crew_use_everyone(Crew *crew)
{
    crew->uses_everyone = true;
}

/* How many builds the host makes in the time of one. Infinite until it has shown a limit. */
static double capacity(const Crew *crew)
{
    double speed = crew->quickest_clean / crew->widest.longest;
    return speed >= UNHINDERED ? INFINITY : fmax(1, speed * (double)crew->widest.size);
}

bool crew_wants_lone_build(const Crew *crew)
{
    return !crew->uses_everyone && crew->widest.size && !crew->has_built_alone &&
           isinf(capacity(crew));
}

size_t crew_size(const Crew *crew)
{
    if (crew->uses_everyone)
        return crew->n_workers;
    if (!crew->widest.size)
        return FIRST_CREW;
    if (crew_wants_lone_build(crew))
        return 1;
    double share = crew->host_seconds / (crew->host_seconds + crew->other_seconds);
    return (size_t)fmax(1, fmin(HOST_LOAD * capacity(crew) / share, (double)crew->n_workers));
}

bool crew_includes(const Crew *crew, size_t worker)
{
    /* A worker whose board may be broken holds no place. */
    size_t ahead = 0;
    for (size_t i = 0; !crew->uses_everyone && i < worker; i++)
        ahead += !crew->members[i].has_aborted;
    return ahead < crew_size(crew);
}

void crew_note_start(Crew *crew, const SearchRun *run)
{
    Member *member = &crew->members[run->worker];
    if (run->times.arrival < ARRIVAL_MOVED)
        return;
    member->queue = ++crew->n_building;
    if (run->times.arrival == ARRIVAL_FRESH && !crew->wave.left)
        crew->wave = (Wave){ .is_open = true };
    member->in_wave = run->times.arrival == ARRIVAL_FRESH && crew->wave.is_open;
    crew->wave.size += member->in_wave;
    crew->wave.left += member->in_wave;
}

static void time_clean_build(Crew *crew, double seconds)
{
    crew->uses_everyone |= seconds < SHORTEST_BUILD;
    crew->quickest_clean = fmin(crew->quickest_clean, seconds);
    crew->wave.longest = fmax(crew->wave.longest, seconds);
}

void crew_record(Crew *crew, const SearchRun *run)
{
    Member *member = &crew->members[run->worker];
    double building = member->queue ? run->times.building : 0;
    crew->wave.is_open = false;
    if (member->in_wave && run->trouble == TROUBLE_NONE)
        time_clean_build(crew, building);
    if (member->in_wave && !--crew->wave.left && crew->wave.longest > 0) {
        crew->has_built_alone |= crew->wave.size == 1;
        crew->widest = crew->wave.size >= crew->widest.size ? crew->wave : crew->widest;
    }
    crew->host_seconds += building / fmax(1, (double)member->queue / capacity(crew));
    crew->other_seconds += run->times.total - building;
    crew->n_building -= member->queue > 0;
    *member = (Member){ .has_aborted = run->trouble == TROUBLE_ABORT };
}
