#include "stats/search/provoking.h"

#include "stats/fisher.h"

#include <math.h>

enum {
    LEAST_RUNS = 3,       /* of each condition: the first may be slow for a cold cache */
    ENOUGH_FAILURES = 24, /* over the ends; a speed is then known to about a fifth */
    FRESH_FAILURES = 40,  /* against none in plain runs, these show a tenfold gain */
    LEAST_FRESH_RUNS = 10,
    SIGNATURE_FAILURES = 3, /* the plain test keeps its share of the time until it has as many */
    FAILURES_TO_CHOOSE = 3, /* with fewer by then, the time left could confirm no gain */
    PAIRED_KNOBS = 3,
    PATIENCE = 500, /* it explores for the time of so many plain runs for each setting */
};
static const double CONFIDENCE = 0.95, LEAD_LEVEL = 0.01;
static const double PLAIN_SHARE = 0.2, QUIET_SHARE = 0.25;
/* A condition runs while it may be this many times as good as the best surely is. */
static const double WORTH_FINDING = 2;
/* A search of 64 commits takes about this, over the sure worth of its condition, in seconds. */
static const double SEARCH_COST = 12;

static Arm *arm_at(const Provoking *search, size_t index)
{
    return search->arms->pdata[index];
}

Provoking *provoking_new(const Knob *knobs, size_t n_knobs, size_t n_ends)
{
    Provoking *search = g_new(Provoking, 1);
    *search = (Provoking){ g_memdup2(knobs, n_knobs * sizeof *knobs), n_knobs, n_ends,
                           g_ptr_array_new_with_free_func(g_free), .switch_seconds = 0 };
    provoking_arm(search, NULL, 0);
    for (size_t knob = 0; knob < n_knobs; knob++)
        for (size_t level = 0; level < knobs[knob].levels; level++)
            provoking_arm(search, &(KnobSetting){ knob, level }, 1);
    return search;
}

void provoking_free(Provoking *search)
{
    g_ptr_array_unref(search->arms);
    g_free(search->knobs);
    g_free(search);
}

Arm *provoking_arm(Provoking *search, const KnobSetting *parts, size_t n_parts)
{
    if (n_parts > 2 || (n_parts == 2 && parts[0].knob == parts[1].knob))
        return NULL;
    Arm wanted = { .n_parts = n_parts };
    for (size_t i = 0; i < n_parts; i++) {
        if (parts[i].knob >= search->n_knobs ||
            parts[i].level >= search->knobs[parts[i].knob].levels)
            return NULL;
        wanted.parts[n_parts == 2 && parts[i].knob > parts[!i].knob] = parts[i];
    }
    for (size_t i = 0; i < search->arms->len; i++) {
        Arm *arm = arm_at(search, i);
        if (arm->n_parts == n_parts && !memcmp(arm->parts, wanted.parts, sizeof wanted.parts))
            return arm;
    }
    g_ptr_array_add(search->arms, g_memdup2(&wanted, sizeof wanted));
    return arm_at(search, search->arms->len - 1);
}

static Yield yield_add(Yield a, Yield b)
{
    return (Yield){ counts_add(a.counts, b.counts), a.seconds + b.seconds };
}

Yield arm_total(const Arm *arm)
{
    return yield_add(yield_add(arm->trial[0], arm->trial[1]), arm->fresh);
}

double yield_speed(Yield yield)
{
    return yield.seconds > 0 ? (double)yield.counts.failed / yield.seconds : 0;
}

/* Given their sum, the failures of `a` are binomial, with odds of the gain times the times' ratio.
 */
Interval yield_gain(Yield a, Yield b)
{
    if (!(a.seconds > 0 && b.seconds > 0))
        return (Interval){ 0, INFINITY };
    Interval share = rate_interval((Counts){ a.counts.failed, b.counts.failed }, CONFIDENCE);
    double scale = b.seconds / a.seconds;
    return (Interval){ scale * share.low / (1 - share.low),
                       b.counts.failed ? scale * share.high / (1 - share.high) : INFINITY };
}

static double runs_per_second(Yield yield)
{
    return (double)counts_total(yield.counts) / MAX(yield.seconds, 1e-9);
}

/* Twice the squared Hellinger distance. The runs that tell two rates apart go as its inverse, and
 * for 0 against a small rate it is that rate. */
static double separation(double low, double high)
{
    return high > low ? pow(sqrt(high) - sqrt(low), 2) + pow(sqrt(1 - low) - sqrt(1 - high), 2) : 0;
}

/* 0 unless the first surely fails less. Its own upper limit would hide most of the worth of a
 * condition under which it never fails, so there the mean under Jeffreys' prior serves. */
static double sure_separation(Counts less, Counts more)
{
    double high = rate_interval(more, CONFIDENCE).low;
    return rate_interval(less, CONFIDENCE).high < high
               ? separation(((double)less.failed + 0.5) / ((double)counts_total(less) + 1), high)
               : 0;
}

/* What it is worth for each second, at the least. */
static double sure_worth(const Provoking *search, const Arm *arm)
{
    Yield all = yield_add(arm->trial[0], arm->trial[1]);
    if (arm->is_barred || !all.counts.failed)
        return 0;
    Counts a = arm->trial[0].counts, b = arm->trial[1].counts;
    return runs_per_second(all) * (search->n_ends == 1
                                       ? rate_interval(a, CONFIDENCE).low
                                       : sure_separation(a, b) + sure_separation(b, a));
}

bool provoking_parts_ends(const Provoking *search, const Arm *arm)
{
    return sure_worth(search, arm) > 0;
}

/* The best from that index on; NULL if none is surely worth anything. */
static Arm *best_from(const Provoking *search, size_t first)
{
    Arm *best = NULL;
    double most = 0;
    for (size_t i = first; i < search->arms->len; i++) {
        double worth = sure_worth(search, arm_at(search, i));
        best = worth > most ? arm_at(search, i) : best;
        most = MAX(most, worth);
    }
    return best;
}

static Yield spent_at(const Provoking *search, size_t end)
{
    Yield sum = { 0 };
    for (size_t i = 0; i < search->arms->len; i++)
        sum = yield_add(sum, arm_at(search, i)->trial[end]);
    return sum;
}

/* The share that is used of the time for exploring. */
static double patience_used(const Provoking *search)
{
    size_t settings = 4; /* for the plain test's share */
    for (size_t knob = 0; knob < search->n_knobs; knob++)
        settings += search->knobs[knob].levels;
    Yield plain = arm_total(arm_at(search, 0));
    return (spent_at(search, 0).seconds + spent_at(search, 1).seconds) * runs_per_second(plain) /
           (double)(PATIENCE * settings);
}

/* How much it needs a run at that end: the failures per second that it may have there, or 0. */
static double need_of(const Provoking *search, const Arm *arm, size_t end, double bar)
{
    Counts own = arm->trial[end].counts, other = arm->trial[!end].counts;
    if (arm->is_barred)
        return 0;
    if (counts_total(own) < LEAST_RUNS)
        return INFINITY;
    double hope = rate_interval(own, CONFIDENCE).high * runs_per_second(arm->trial[end]);
    if (other.failed && counts_total(own) < counts_total(other))
        return INFINITY; /* a failure there means something only against as many runs here */
    return own.failed < ENOUGH_FAILURES / search->n_ends && hope > bar ? hope : 0;
}

static Arm *neediest(const Provoking *search, size_t end)
{
    const Arm *best = best_from(search, 0);
    double bar = best ? WORTH_FINDING * sure_worth(search, best) : 0, most = 0;
    Arm *plain = arm_at(search, 0), *found = NULL;
    /* While only the other end fails, this one mostly just checks what failed there. */
    Yield here = spent_at(search, end), there = spent_at(search, !end);
    bool is_quiet =
        !here.counts.failed && there.counts.failed && here.seconds > QUIET_SHARE * there.seconds;
    bar = is_quiet ? INFINITY : bar;
    for (size_t i = 0; i < search->arms->len; i++) {
        double need = need_of(search, arm_at(search, i), end, bar);
        found = need > most ? arm_at(search, i) : found;
        most = MAX(most, need);
    }
    bool lacks_signature = arm_total(plain).counts.failed < SIGNATURE_FAILURES &&
                           plain->trial[end].seconds < PLAIN_SHARE * here.seconds;
    return found && lacks_signature && !is_quiet ? plain : found;
}

/* Pairs the best settings of the best few knobs. */
static void pair_the_best(Provoking *search)
{
    KnobSetting top[PAIRED_KNOBS] = { 0 };
    for (size_t count = 0; count < PAIRED_KNOBS; count++) {
        double most = 0;
        for (size_t i = 1; i < search->arms->len; i++) {
            const Arm *arm = arm_at(search, i);
            bool is_taken = arm->n_parts != 1;
            for (size_t k = 0; k < count; k++)
                is_taken |= top[k].knob == arm->parts[0].knob;
            if (!is_taken && sure_worth(search, arm) > most) {
                most = sure_worth(search, arm);
                top[count] = arm->parts[0];
            }
        }
        if (most == 0)
            return;
        for (size_t k = 0; k < count; k++)
            provoking_arm(search, (KnobSetting[]){ top[k], top[count] }, 2);
    }
}

/* A failure may need two things, of which neither does anything alone. */
static void pair_blindly(Provoking *search)
{
    g_autoptr(GArray) usable = g_array_new(false, false, sizeof(KnobSetting));
    for (size_t knob = 0; knob < search->n_knobs; knob++) {
        KnobSetting setting = { knob, search->knobs[knob].usual };
        const Arm *alone = provoking_arm(search, &setting, 1);
        if (alone && !alone->is_barred)
            g_array_append_val(usable, setting);
    }
    const KnobSetting *settings = (KnobSetting *)usable->data;
    for (size_t a = 0; a < usable->len; a++)
        for (size_t b = 0; b < a; b++)
            provoking_arm(search, (KnobSetting[]){ settings[a], settings[b] }, 2);
}

/* Visits grow longer as the search does, so that switching takes a small share of the time. */
static ProvokingRun explore_once(Provoking *search, size_t end)
{
    Arm *here = neediest(search, end), *there = search->n_ends == 2 ? neediest(search, !end) : NULL;
    if (!there || (here && spent_at(search, end).seconds <= search->stays_until[end]))
        return (ProvokingRun){ here, end, false };
    search->stays_until[!end] = 1.25 * spent_at(search, !end).seconds + 4 * search->switch_seconds;
    return (ProvokingRun){ there, !end, false };
}

/* No better condition can save more time than the search would take under the best so far. */
static bool has_cost_a_search(const Provoking *search)
{
    const Arm *best = search->n_ends == 2 ? best_from(search, 0) : NULL;
    return best &&
           (spent_at(search, 0).seconds + spent_at(search, 1).seconds) * sure_worth(search, best) >=
               SEARCH_COST;
}

static ProvokingRun explore(Provoking *search, size_t end)
{
    double used = patience_used(search);
    if (used >= 1 || has_cost_a_search(search))
        return (ProvokingRun){ 0 };
    if (used >= 0.5 && !best_from(search, 1))
        pair_blindly(search);
    ProvokingRun run = explore_once(search, end);
    if (!run.arm || used >= 0.5)
        pair_the_best(search);
    return run.arm ? run : explore_once(search, end);
}

/* The one that has had fresh runs. */
static Arm *chosen(const Provoking *search)
{
    for (size_t i = 1; i < search->arms->len; i++)
        if (!arm_at(search, i)->is_barred && arm_at(search, i)->fresh.seconds > 0)
            return arm_at(search, i);
    return NULL;
}

/* For when time ran out before any was sure. The search brings its own proof, and has a better
 * chance under what failed at just one end than under a plain test that never did. */
static Arm *likeliest(const Provoking *search)
{
    Arm *best = NULL;
    double most = 0;
    for (size_t i = 0; i < search->arms->len; i++) {
        Arm *arm = arm_at(search, i);
        size_t end = arm->trial[1].counts.failed > arm->trial[0].counts.failed;
        Counts more = arm->trial[end].counts, less = arm->trial[!end].counts;
        bool is_lead = i == 0 || (more.failed >= FAILURES_TO_CHOOSE &&
                                  (!less.failed || fisher_greater(less, more) <= LEAD_LEVEL));
        double worth = is_lead && !arm->is_barred ? yield_speed(arm->trial[end]) : 0;
        best = worth > most ? arm : best;
        most = MAX(most, worth);
    }
    return best == arm_at(search, 0) ? NULL : best;
}

static Arm *favourite(const Provoking *search)
{
    Arm *best = best_from(search, 1), *plain = arm_at(search, 0);
    if (search->n_ends == 2 && !best_from(search, 0))
        return likeliest(search);
    if (search->n_ends == 2)
        return best && sure_worth(search, best) > sure_worth(search, plain) ? best : NULL;
    return best && yield_speed(best->trial[0]) > yield_speed(plain->trial[0]) ? best : NULL;
}

/* The two take turns by time, so a rig that drifts treats them alike. */
static ProvokingRun confirm(const Provoking *search, Arm *arm)
{
    Arm *plain = arm_at(search, 0);
    bool was_luck = arm->fresh.seconds * yield_speed(arm->trial[0]) >=
                    3 * (double)(FRESH_FAILURES + 2 * arm->fresh.counts.failed);
    bool is_done = arm->fresh.counts.failed >= FRESH_FAILURES || was_luck ||
                   (arm->fresh.seconds > 0 && !arm->trial[0].counts.failed);
    if (plain->fresh.seconds < arm->fresh.seconds ||
        (is_done && counts_total(plain->fresh.counts) < LEAST_FRESH_RUNS))
        return (ProvokingRun){ plain, 0, true };
    return (ProvokingRun){ is_done ? NULL : arm, 0, true };
}

ProvokingRun provoking_next(Provoking *search, size_t end, bool must_choose)
{
    if (arm_at(search, 0)->is_barred)
        return (ProvokingRun){ 0 };
    if (chosen(search))
        return confirm(search, chosen(search));
    const Arm *best = must_choose ? favourite(search) : NULL;
    ProvokingRun run = best && best->trial[0].counts.failed >= FAILURES_TO_CHOOSE
                           ? (ProvokingRun){ 0 }
                           : explore(search, end);
    return !run.arm && search->n_ends == 1 && favourite(search) ? confirm(search, favourite(search))
                                                                : run;
}

const Arm *provoking_winner(const Provoking *search)
{
    if (search->n_ends == 2)
        return favourite(search);
    const Arm *arm = chosen(search), *plain = arm_at(search, 0);
    return arm && yield_gain(arm->fresh, plain->fresh).low > 1 &&
                   yield_gain(arm->fresh, arm_total(plain)).low > 1
               ? arm
               : NULL;
}
