#include "stats/search/subset/trail.h"

#include <math.h>

enum {
    DEPTHS = 12,        /* the last so many links are weighed, and they vouch for those before */
    RECENT = 500,       /* runs that are weighed */
    LEVELS = 8,         /* of the rig's own rate */
    STRENGTHS = 10,     /* of the cause */
    INNOCENT_AFTER = 4, /* runs of a set that is no link */
    RUNS_PER_CONTROL = 3,
    NEVER = G_MAXINT /* as a link's number */
};

static const double LEVEL[LEVELS] = { 0, 0.02, 0.06, 0.12, 0.22, 0.35, 0.5, 0.7 };
static const double STRENGTH[STRENGTHS] = { 1, 0.9, 0.8, 0.7, 0.55, 0.42, 0.3, 0.2, 0.12, 0.06 };

/* Priors. A rig that is wrongly taken for calm costs only time, since confirmation exposes it. */
static const EvidencePrior PRIOR = { .always = 0.75, .tail = 4 };
static const double ALWAYS_HITS = 0.5;
static const double STEADY_LEVEL = 0.004; /* each, above 0 */
static const double MOVING_LEVEL = 0.004;
/* A level that moves is drawn anew this often, and is then 0 this often. */
static const double MOVES = 0.06, MOVES_TO_CALM = 0.6;

/* The chance that a set holds the cause if the link that it was taken from does. */
typedef enum { KIND_INNOCENT, KIND_LONG_SHOT, KIND_EVEN, KIND_GUILTY, KINDS } TrialKind;
static const double HOLDS_CAUSE[KINDS] = { 0, 0.12, 0.55, 1 };
static const double TOP_HOLDS_CAUSE = 0.9;

static const double RERUN_AT_DOUBT = 0.5, DROP_AT_DOUBT = 0.95;

typedef struct {
    TestSet *set;
    TestSet *tried; /* with all that the build added */
    bool hit;
    TrialKind kind;    /* where the links do not tell */
    int first_covered; /* the first link that it has all of; or NEVER */
    int last_within;   /* the last link that has all of it; or -1 */
} TrailRun;

typedef struct {
    TestSet *set;
    guint run;    /* the one that made it a link */
    double prior; /* that it holds the cause if the link before it does */
    double doubt; /* that it does not */
} TrailLink;

struct Trail {
    GArray *runs, *links;
    GHashTable *dropped; /* the set of sets that have been */
    guint miss_streak, reruns;
    double rates[2];
};

static TrailRun *run_at(const Trail *trail, guint index)
{
    return &g_array_index(trail->runs, TrailRun, index);
}

static TrailLink *link_at(const Trail *trail, guint index)
{
    return &g_array_index(trail->links, TrailLink, index);
}

static void clear_run(void *run)
{
    g_array_unref(((TrailRun *)run)->set);
    g_array_unref(((TrailRun *)run)->tried);
}

static void clear_link(void *link)
{
    g_array_unref(((TrailLink *)link)->set);
}

Trail *trail_new(const TestSet *top)
{
    Trail *trail = g_new(Trail, 1);
    *trail = (Trail){ g_array_new(false, false, sizeof(TrailRun)),
                      g_array_new(false, false, sizeof(TrailLink)), test_set_table_new(NULL),
                      .rates = { 0, 1 } };
    g_array_set_clear_func(trail->runs, clear_run);
    g_array_set_clear_func(trail->links, clear_link);
    g_array_append_vals(trail->links, &(TrailLink){ test_set_copy(top), .prior = TOP_HOLDS_CAUSE },
                        1);
    return trail;
}

void trail_free(Trail *trail)
{
    g_array_unref(trail->runs);
    g_array_unref(trail->links);
    g_hash_table_unref(trail->dropped);
    g_free(trail);
}

const TestSet *trail_suspects(const Trail *trail)
{
    return trail->links->len ? link_at(trail, trail->links->len - 1)->set : NULL;
}

/* An earlier run has shaped the link, so it would count twice if it also judged it. */
static void relate(Trail *trail, guint run_index, guint link_index)
{
    TrailRun *run = run_at(trail, run_index);
    const TrailLink *link = link_at(trail, link_index);
    bool is_same = (link_index && run_index == link->run) || test_set_equal(run->set, link->set);
    if (!is_same && run_index < link->run)
        return;
    if (run->first_covered == NEVER && (is_same || test_set_within(link->set, run->set)))
        run->first_covered = (int)link_index;
    if (is_same || test_set_within(run->set, link->set))
        run->last_within = (int)link_index;
}

/* If the links up to `depth` hold the cause, and no later one does. */
static TrialKind kind_at(const TrailRun *run, int depth)
{
    return run->first_covered <= depth ? KIND_GUILTY
           : run->last_within > depth  ? KIND_INNOCENT
                                       : run->kind;
}

/* The weight of some hypotheses, and their sum of the rig's level and the cause's strength. */
typedef struct {
    double weight, level, strength;
} TrailWeight;

/* The likelihoods are scaled by 2 for each run, which keeps RECENT runs within a double's range. */
static TrailWeight weigh_rigs(const guint8 *kinds, const TrailRun *runs, guint count,
                              double strength)
{
    double chance[KINDS][2][LEVELS], usual[LEVELS], steady[LEVELS], moving[LEVELS], total = 1;
    for (int i = 0; i < LEVELS; i++) {
        for (int kind = 0; kind < KINDS; kind++) {
            chance[kind][false][i] = 2 * (1 - LEVEL[i]) * (1 - strength * HOLDS_CAUSE[kind]);
            chance[kind][true][i] = 2 - chance[kind][false][i];
        }
        moving[i] = usual[i] = i ? (1 - MOVES_TO_CALM) / (LEVELS - 1) : MOVES_TO_CALM;
        steady[i] = i ? STEADY_LEVEL : 1;
    }
    for (guint run = 0; run < count && total > 0; run++) {
        const double *own = chance[kinds[run]][runs[run].hit];
        double moved = MOVES * total;
        for (int i = 0; i < LEVELS; i++) {
            steady[i] *= own[i];
            moving[i] = ((1 - MOVES) * moving[i] + moved * usual[i]) * own[i];
        }
        total = 0;
        for (int i = 0; i < LEVELS; i++)
            total += moving[i];
    }
    TrailWeight sum = { 0 };
    for (int i = 0; i < LEVELS; i++) {
        double weight = steady[i] + MOVING_LEVEL * moving[i];
        sum = (TrailWeight){ sum.weight + weight, sum.level + weight * LEVEL[i],
                             sum.strength + weight * strength };
    }
    return sum;
}

static TrailWeight weigh_depth(const Trail *trail, int depth)
{
    guint count = MIN(trail->runs->len, RECENT);
    const TrailRun *runs = run_at(trail, trail->runs->len - count);
    guint8 kinds[RECENT];
    for (guint i = 0; i < count; i++)
        kinds[i] = kind_at(&runs[i], depth);
    TrailWeight sum = { 0 };
    for (int i = 0; i < STRENGTHS; i++) {
        double prior = i ? (1 - ALWAYS_HITS) / (STRENGTHS - 1) : ALWAYS_HITS;
        TrailWeight own = weigh_rigs(kinds, runs, count, STRENGTH[i]);
        sum = (TrailWeight){ sum.weight + prior * own.weight, sum.level + prior * own.level,
                             sum.strength + prior * own.strength };
    }
    return sum;
}

static void weigh_links(Trail *trail)
{
    int count = (int)trail->links->len, first = MAX(count - DEPTHS, 0);
    double reached = 1, total = 0;
    for (int i = 0; i < first; i++)
        link_at(trail, i)->doubt = 0;
    for (int i = first; i < count; i++) {
        TrailLink *link = link_at(trail, i);
        total += reached * (1 - link->prior) * weigh_depth(trail, i - 1).weight;
        link->doubt = total;
        reached *= link->prior;
    }
    TrailWeight all = weigh_depth(trail, count - 1);
    total += reached * all.weight;
    for (int i = first; i < count; i++)
        link_at(trail, i)->doubt /= total + G_MINDOUBLE;
    if (all.weight <= 0)
        return;
    trail->rates[0] = all.level / all.weight;
    trail->rates[1] = trail->rates[0] + (1 - trail->rates[0]) * all.strength / all.weight;
}

static void add_link(Trail *trail, const TestSet *set, TrialKind kind)
{
    TrailLink link = { test_set_copy(set), trail->runs->len - 1, .prior = HOLDS_CAUSE[kind] };
    g_array_append_val(trail->links, link);
    for (guint i = 0; i < trail->runs->len; i++)
        relate(trail, i, trail->links->len - 1);
    trail->miss_streak = trail->reruns = 0;
}

static void drop_links(Trail *trail, guint first)
{
    g_hash_table_add(trail->dropped, test_set_copy(link_at(trail, first)->set));
    g_array_set_size(trail->links, first);
    for (guint i = 0; i < trail->runs->len; i++) {
        TrailRun *run = run_at(trail, i);
        run->kind = run->last_within >= (int)first ? MIN(run->kind, KIND_LONG_SHOT) : run->kind;
        run->first_covered = NEVER;
        run->last_within = -1;
        for (guint link = 0; link < first; link++)
            relate(trail, i, link);
    }
    trail->miss_streak = trail->reruns = 0;
}

/* What a hit narrows the suspects to. A set may reach beyond them, since several workers run at
 * once, or since it holds what the build adds to them. */
static TestSet *narrowed(const Trail *trail, const TestSet *set, const TestSet *built,
                         bool is_long_shot)
{
    const TestSet *suspects = trail_suspects(trail);
    g_autoptr(TestSet) made = test_set_intersect(set, built ? built : set);
    g_autoptr(TestSet) common = test_set_intersect(made, suspects);
    if (built && !test_set_within(set, built) && g_hash_table_contains(trail->dropped, common))
        return narrowed(trail, set, NULL, is_long_shot);
    if (common->len == suspects->len)
        return NULL;
    if (is_long_shot && !test_set_within(made, suspects))
        return built && test_set_within(suspects, built) ? NULL : g_steal_pointer(&made);
    return common->len ? g_steal_pointer(&common) : NULL;
}

static guint count_runs_of(const Trail *trail, const TestSet *set)
{
    guint count = 0;
    for (guint i = 0; i < trail->runs->len; i++)
        count += test_set_equal(run_at(trail, i)->set, set);
    return count;
}

/* A set that keeps missing is ever less likely to hold the cause. */
static TrialKind kind_after(TrialKind at_first, guint repeats)
{
    return repeats >= INNOCENT_AFTER ? KIND_INNOCENT
           : repeats                 ? MIN(at_first, KIND_LONG_SHOT)
                                     : at_first;
}

void trail_add(Trail *trail, const TestSet *set, const TestSet *built, bool hit, bool is_long_shot)
{
    TrialKind kind = !(built ? built : set)->len ? KIND_INNOCENT
                     : is_long_shot              ? KIND_LONG_SHOT
                                                 : KIND_EVEN;
    TrailRun run = { test_set_copy(set),
                     built ? test_set_union(set, built) : test_set_copy(set),
                     hit,
                     kind_after(kind, count_runs_of(trail, set)),
                     NEVER,
                     -1 };
    g_array_append_val(trail->runs, run);
    for (guint link = 0; link < trail->links->len; link++)
        relate(trail, trail->runs->len - 1, link);
    trail->miss_streak += !hit && set->len && !test_set_within(trail_suspects(trail), set);
    trail->reruns += test_set_equal(trail_suspects(trail), set) && trail->miss_streak;
    g_autoptr(TestSet) smaller =
        hit && kind != KIND_INNOCENT ? narrowed(trail, set, built, is_long_shot) : NULL;
    if (smaller)
        add_link(trail, smaller, kind);
    while (trail->links->len) {
        weigh_links(trail);
        guint sound = 0;
        while (sound < trail->links->len && link_at(trail, sound)->doubt < DROP_AT_DOUBT)
            sound++;
        if (sound == trail->links->len)
            break;
        drop_links(trail, sound);
    }
}

/* The link that halves the doubt. Its misses only tell against a known rate, which the link before
 * it shows. */
const TestSet *trail_doubted(const Trail *trail, double relative_cost)
{
    double doubt = link_at(trail, trail->links->len - 1)->doubt;
    if (doubt < RERUN_AT_DOUBT * sqrt(relative_cost))
        return NULL;
    guint link = 0;
    while (link_at(trail, link)->doubt < doubt / 2)
        link++;
    bool needs_rate =
        link && count_runs_of(trail, link_at(trail, link)->set) >
                    RUNS_PER_CONTROL * count_runs_of(trail, link_at(trail, link - 1)->set);
    return link_at(trail, link - needs_rate)->set;
}

bool trail_lacks_control(const Trail *trail, const TestSet *doubted)
{
    guint hits = 0, controls = 0;
    for (guint i = 0; i < trail->runs->len; i++) {
        const TrailRun *run = run_at(trail, i);
        hits += run->hit && test_set_equal(run->set, doubted);
        controls += !run->set->len;
    }
    return hits > controls;
}

bool trail_has_strayed(const Trail *trail)
{
    return g_hash_table_size(trail->dropped);
}

guint trail_miss_streak(const Trail *trail)
{
    return trail->miss_streak;
}

guint trail_reruns(const Trail *trail)
{
    return trail->reruns;
}

double trail_rate(const Trail *trail, bool has_cause)
{
    return trail->rates[has_cause];
}

OrderEvidence *trail_evidence(const Trail *trail)
{
    const TestSet *suspects = trail_suspects(trail);
    OrderEvidence *evidence = evidence_new(MAX(link_at(trail, 0)->set->len, suspects->len));
    evidence->prior = PRIOR;
    test_set_replace(&evidence->suspects, test_set_copy(suspects));
    for (guint i = 0; i < trail->runs->len; i++) {
        const TrailRun *run = run_at(trail, i);
        if (!run->hit)
            evidence_add(evidence, run->tried, false);
        else if (run->first_covered != NEVER)
            evidence->hits++;
    }
    evidence->hits = MAX(evidence->hits, 1);
    return evidence;
}
