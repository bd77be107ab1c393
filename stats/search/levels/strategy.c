#include "stats/search/levels/strategy.h"

#include "stats/search/builders.h"
#include "stats/search/culprit/suspect.h"
#include "stats/search/levels/offsets.h"
#include "stats/search/levels/review.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { WIDE_RANGE = 16, EARLIER_PATIENCE = 200 };
/* Clean and incremental builds of a commit disagree beyond so many standard errors. */
static const double STALE_ERRORS = 6;
/* What a tree is worth to a step, at least: a commit that has run may serve as a control. */
static const double CONTROL_WORTH = 0.1;

/* The values of one point: from incremental builds, and from clean ones. */
typedef struct {
    GArray *values[2];
} LevelTally;

static void tally_free(void *data)
{
    LevelTally *tally = data;
    g_array_unref(tally->values[0]);
    g_array_unref(tally->values[1]);
    g_free(tally);
}

static bool counts(const LevelStrategy *strategy, const SearchRun *run)
{
    return run->reading != READING_PASS || run->clean_build || !strategy->only_clean;
}

static LevelStep *fresh_step(const LevelStrategy *strategy, size_t first, size_t last,
                             size_t samples)
{
    LevelStep *step = level_step_new(&strategy->context, first, last, samples);
    for (size_t i = 0; i < strategy->runs->len; i++)
        if (counts(strategy, &g_array_index(strategy->runs, SearchRun, i)))
            level_step_record(step, &g_array_index(strategy->runs, SearchRun, i));
    return step;
}

/* The fresh runs come first, since levels are those of the first board. */
static LevelStep *step_with_runs(const LevelStrategy *strategy, size_t first, size_t last,
                                 size_t samples)
{
    LevelStep *step = fresh_step(strategy, first, last, samples);
    if (strategy->earlier.use == EARLIER_USED)
        level_earlier_tell(&strategy->earlier, step);
    return step;
}

static LevelStep *whole_step(const LevelStrategy *strategy)
{
    const LevelContext *context = &strategy->context;
    return step_with_runs(strategy, 0, context->search->graph->n_points - 1,
                          context->options.samples);
}

const LevelStep *level_strategy_whole(LevelStrategy *strategy)
{
    if (!strategy->context.is_exact)
        level_posterior_measure(strategy->whole->posterior);
    return strategy->whole;
}

static void start_over(LevelStrategy *strategy)
{
    g_ptr_array_set_size(strategy->open, 0);
    g_array_set_size(strategy->settled, 0);
    g_ptr_array_add(strategy->open, whole_step(strategy));
    g_clear_pointer(&strategy->whole, level_step_free);
    strategy->whole = whole_step(strategy);
}

static void open_stretch(LevelStrategy *strategy, size_t first, size_t last)
{
    if (first >= last)
        return;
    LevelStep *step = step_with_runs(strategy, first, last, 0);

    step->inherited = step->posterior->values.all->len;
    g_ptr_array_add(strategy->open, step);
}

/* The site nearest to the middle of a stretch, but for its ends; or NO_POINT. */
static size_t middle_site(const LevelStep *step)
{
    size_t middle = (step->last - step->first) / 2;
    for (size_t away = 0; away <= middle; away++) {
        const size_t tried[] = { middle - away, middle + away + 1 };
        for (size_t i = 0; i < G_N_ELEMENTS(tried); i++)
            if (tried[i] > 0 && step->first + tried[i] < step->last &&
                level_step_runs(step, tried[i]))
                return step->first + tried[i];
    }
    return NO_POINT;
}

/* Keeps what a finished step has found, and opens the stretches that it leaves unexplained. */
static void split(LevelStrategy *strategy, LevelStep *step)
{
    LevelFinding finding = level_finding_of(step);
    bool is_uneven = finding.status == LEVEL_GRADUAL && !strategy->context.is_exact &&
                     step->posterior->creep < 0.5;
    /* Without offsets to blame, a wide range with a sure change has several steps. */
    is_uneven |= finding.status == LEVEL_BLURRED && finding.layout == 0 &&
                 finding.change_probability > 0.99 && finding.newer - finding.older > WIDE_RANGE;
    size_t cut = is_uneven ? middle_site(step) : finding.stray;
    if (cut != NO_POINT) {
        open_stretch(strategy, step->first, cut);
        open_stretch(strategy, cut, step->last);
        level_finding_clear(&finding);
        return;
    }
    open_stretch(strategy, step->first, finding.older);
    open_stretch(strategy, finding.newer, step->last);
    bool is_whole = finding.older == step->first && finding.newer == step->last;
    /* Between stand-ins for the ends nothing was seen, and an exact step may be too small to list.
     */
    if ((finding.status == LEVEL_ENDS_UNTESTABLE && !is_whole) ||
        (finding.status == LEVEL_GRADUAL && strategy->context.is_exact))
        finding.status = LEVEL_NO_CHANGE;
    g_array_append_val(strategy->settled, finding);
}

/* A stretch has too few commits to learn the offsets, so it takes them from the rest. */
static void share_offsets(LevelStrategy *strategy)
{
    for (size_t i = 0; i < strategy->open->len && !strategy->context.is_exact; i++) {
        LevelStep *step = strategy->open->pdata[i];
        g_autoptr(LevelOffsets) offsets =
            level_offsets_new(level_strategy_whole(strategy)->posterior, step->first, step->last);
        level_offsets_inform(offsets, step->posterior);
        step->is_judged = false;
    }
}

/* After every run, so that a replay splits the line at the same moments. */
static void split_finished(LevelStrategy *strategy)
{
    for (size_t i = 0; i < strategy->open->len;) {
        LevelStep *step = strategy->open->pdata[i];
        level_step_judge(step);
        if (step->status == LEVEL_SEARCHING) {
            i++;
            continue;
        }
        split(strategy, step);
        g_ptr_array_remove_index(strategy->open, i);
        share_offsets(strategy);
        i = 0;
    }
}

static bool varies(const GArray *values)
{
    return values->len &&
           g_array_index(values, double, 0) != g_array_index(values, double, values->len - 1);
}

/* Whether incremental builds of the point measure something else than clean ones. */
static bool is_stale(const LevelStrategy *strategy, const LevelTally *tally)
{
    size_t least = strategy->context.is_exact ? 1 : 3;
    double means[2], squares = 0, inverse = 0, freedom = 0;
    for (int clean = 0; clean < 2; clean++) {
        const GArray *values = tally->values[clean];
        const double *all = (const void *)values->data;
        if (values->len < least)
            return false;
        means[clean] = gsl_stats_mean(all, 1, values->len);
        squares += gsl_stats_tss_m(all, 1, values->len, means[clean]);
        inverse += 1.0 / values->len;
        freedom += values->len - 1;
    }
    return fabs(means[1] - means[0]) >
           STALE_ERRORS * sqrt(squares / fmax(freedom, 1) * fmax(inverse, 0.1));
}

/* True if the value changes how the earlier ones are read. */
static bool tally_value(LevelStrategy *strategy, const SearchRun *run)
{
    LevelTally *tally = g_hash_table_lookup(strategy->tallies, GSIZE_TO_POINTER(run->point));
    if (!tally) {
        tally = g_new(LevelTally, 1);
        for (int clean = 0; clean < 2; clean++)
            tally->values[clean] = g_array_new(false, false, sizeof(double));
        g_hash_table_insert(strategy->tallies, GSIZE_TO_POINTER(run->point), tally);
    }
    g_array_append_val(tally->values[run->clean_build], run->value);
    bool was_exact = strategy->context.is_exact, was_clean = strategy->only_clean;
    strategy->context.is_exact &= !varies(tally->values[run->clean_build]);
    strategy->only_clean |= !was_clean && is_stale(strategy, tally);
    return was_exact != strategy->context.is_exact || was_clean != strategy->only_clean;
}

static void record_in_steps(LevelStrategy *strategy, const SearchRun *run)
{
    level_step_record(strategy->whole, run);
    for (size_t i = 0; i < strategy->open->len; i++)
        level_step_record(strategy->open->pdata[i], run);
}

static bool is_searching(LevelStep *step)
{
    level_step_judge(step);
    return step->status == LEVEL_SEARCHING;
}

static bool is_finished(void *self)
{
    LevelStrategy *strategy = self;
    return !strategy->open->len || !is_searching(strategy->open->pdata[0]);
}

/* Only an answer that coin flips have confirmed may rest on earlier runs. */
static bool is_confirmed(LevelStrategy *strategy)
{
    g_autoptr(GArray) findings = level_strategy_findings(strategy);
    size_t found = 0, quiet = 0;
    for (size_t i = 0; i < findings->len; i++) {
        found += g_array_index(findings, LevelFinding, i).status == LEVEL_FOUND;
        quiet += g_array_index(findings, LevelFinding, i).status == LEVEL_NO_CHANGE;
    }
    return found && found + quiet == findings->len;
}

/* They also go once they are a small part of all runs, which bounds what they can cost. */
static bool earlier_runs_mislead(LevelStrategy *strategy)
{
    LevelEarlier *earlier = &strategy->earlier;
    size_t runs = strategy->runs->len;
    bool is_over = is_finished(strategy);
    if (runs < earlier->next_check && !is_over)
        return false;
    earlier->next_check = runs + 1 + runs / 4;
    LevelStep *fresh = fresh_step(strategy, 0, strategy->whole->last, 0);
    bool contradicts = level_earlier_contradicts(earlier, fresh);
    level_step_free(fresh);
    return contradicts || strategy->only_clean ||
           (is_over ? !is_confirmed(strategy)
                    : runs > EARLIER_PATIENCE +
                                 3 * level_earlier_count(earlier, strategy->context.is_exact));
}

static bool have_ends_run(const LevelStrategy *strategy)
{
    const Graph *graph = strategy->context.search->graph;
    const LevelStep *whole = strategy->whole;
    return MIN(level_step_runs(whole, level_step_position(whole, graph->old_end)),
               level_step_runs(whole, level_step_position(whole, graph->new_end))) >=
           LEVEL_FIRST_RUNS;
}

static void use_earlier_runs(LevelStrategy *strategy, EarlierUse use)
{
    strategy->earlier.use = use;
    start_over(strategy);
    if (strategy->context.options.every_step)
        split_finished(strategy);
}

/* They join once fresh runs of the ends have shown the rig's level, and whether it has noise. */
static void review_earlier_runs(LevelStrategy *strategy)
{
    const LevelEarlier *earlier = &strategy->earlier;
    if (earlier->use == EARLIER_WAITING &&
        level_earlier_count(earlier, strategy->context.is_exact) && have_ends_run(strategy))
        use_earlier_runs(strategy, EARLIER_USED);
    if (earlier->use == EARLIER_USED && earlier_runs_mislead(strategy))
        use_earlier_runs(strategy, EARLIER_DROPPED);
}

static void record(void *self, const SearchRun *run)
{
    LevelStrategy *strategy = self;
    if (run->worker != NO_WORKER)
        strategy->context.running[run->worker] = NO_POINT;
    confirmation_record(strategy->context.confirmation, run);
    if (run->reading == READING_LAB_FAULT)
        return;
    g_array_append_val(strategy->runs, *run);
    if (run->reading == READING_PASS && counts(strategy, run) && tally_value(strategy, run))
        start_over(strategy);
    else if (counts(strategy, run))
        record_in_steps(strategy, run);
    if (strategy->context.options.every_step)
        split_finished(strategy);
    review_earlier_runs(strategy);
}

static size_t workers_in(const LevelStep *step)
{
    size_t count = 0;
    for (size_t i = 0; i < step->context->search->options.n_workers; i++)
        count += level_step_position(step, step->context->running[i]) != NO_POINT;
    return count;
}

/* The stretch with the fewest other workers, and of those the first. */
static size_t next_to_learn(LevelStrategy *strategy, SearchRun *idle)
{
    if (!search_may_build(strategy->context.search, idle->worker))
        return NO_POINT;
    for (size_t others = 0; others < strategy->context.search->options.n_workers; others++) {
        for (size_t i = 0; i < strategy->open->len; i++) {
            LevelStep *step = strategy->open->pdata[i];
            size_t point = is_searching(step) && workers_in(step) == others
                               ? level_step_next(step, idle)
                               : NO_POINT;
            if (point != NO_POINT)
                return point;
        }
    }
    return NO_POINT;
}

/* For when the search for one step has nothing more to ask. */
static size_t check_answer(LevelStrategy *strategy)
{
    const Search *search = strategy->context.search;
    if (strategy->context.options.every_step || search->n_busy)
        return NO_POINT;
    g_auto(LevelFinding) finding = level_finding_of(strategy->open->pdata[0]);
    if (finding.status != LEVEL_HIDDEN)
        return finding.status == LEVEL_ENDS_UNTESTABLE ? policy_end_to_retry(search->policy)
                                                       : NO_POINT;
    g_autofree size_t *points = g_new(size_t, finding.suspects->len);
    for (size_t i = 0; i < finding.suspects->len; i++)
        points[i] = g_array_index(finding.suspects, LevelSuspect, i).point;
    return policy_obstacle_to_retry(search->policy, points, finding.suspects->len);
}

static size_t next(void *self, SearchRun *idle)
{
    LevelStrategy *strategy = self;
    strategy->context.running[idle->worker] = NO_POINT;
    size_t point = confirmation_continue(strategy->context.confirmation, idle);
    point = point != NO_POINT ? point : next_to_learn(strategy, idle);
    point = point != NO_POINT ? point : check_answer(strategy);
    idle->clean_build |= strategy->only_clean;
    return strategy->context.running[idle->worker] = point;
}

static double worth_keeping(void *self, size_t point)
{
    LevelStrategy *strategy = self;
    double worth = 0;
    for (size_t i = 0; i < strategy->open->len; i++) {
        LevelStep *step = strategy->open->pdata[i];
        size_t position = level_step_position(step, point);
        if (position == NO_POINT || !is_searching(step))
            continue;
        ConfirmedPair pair = level_step_confirmation(step);
        if ((step->need == LEVEL_NEEDS_ENDS &&
             (position == step->ends[0] || position == step->ends[1])) ||
            (step->need == LEVEL_NEEDS_CONFIRMATION &&
             (point == pair.points[0] || point == pair.points[1])))
            return 1;
        double chance = level_chance_after(step->posterior, position);
        worth = fmax(worth, fmax(CONTROL_WORTH + fmin(chance, 1 - chance),
                                 0.99 * culprit_belief_finalist(&step->posterior->belief,
                                                                point - step->first)));
    }
    return worth;
}

static double chance_after(void *posterior, size_t position)
{
    return level_chance_after(posterior, position);
}

/* Besides the commits that find a step, the search will need clean ends and finalists. */
static BuildWish wish_build(void *self, size_t rival)
{
    LevelStrategy *strategy = self;
    const Search *search = strategy->context.search;
    BuildWish wish = { .build.point = NO_POINT };
    for (size_t i = 0; i < strategy->open->len; i++) {
        LevelStep *step = strategy->open->pdata[i];
        if (!is_searching(step))
            continue;
        BuildWish own =
            culprit_belief_build(search, &step->posterior->belief, step->first,
                                 (CulpritChance){ chance_after, step->posterior }, rival);
        wish.rival_worth = own.rival_worth = fmax(wish.rival_worth, own.rival_worth);
        wish = own.build.point != NO_POINT && own.worth > wish.worth ? own : wish;
        for (int side = 0; side < 2 && step->need == LEVEL_NEEDS_ENDS; side++)
            search_weigh_build(search, &wish, rival,
                               (SearchBuild){ level_step_point(step, step->ends[side]), true }, 1);
        culprit_suspect_wish(search, &step->suspect, rival, &wish);
    }
    wish.build.clean |= strategy->only_clean;
    return wish;
}

static void strategy_free(void *self)
{
    LevelStrategy *strategy = self;
    g_ptr_array_unref(strategy->open);
    level_step_free(strategy->whole);
    g_array_unref(strategy->settled);
    g_array_unref(strategy->runs);
    level_earlier_clear(&strategy->earlier);
    g_hash_table_unref(strategy->tallies);
    confirmation_free(strategy->context.confirmation);
    g_free(strategy->context.running);
    g_free(strategy);
}

static GArray *new_findings(void)
{
    GArray *findings = g_array_new(false, false, sizeof(LevelFinding));
    g_array_set_clear_func(findings, (GDestroyNotify)level_finding_clear);
    return findings;
}

LevelStrategy *level_strategy_new(Search *search, const LevelOptions *options)
{
    LevelStrategy *strategy = g_new(LevelStrategy, 1);
    *strategy =
        (LevelStrategy){ { search, *options, confirmation_new(search), true,
                           g_new(size_t, search->options.n_workers) },
                         g_array_new(false, false, sizeof(SearchRun)),
                         .open = g_ptr_array_new_with_free_func((GDestroyNotify)level_step_free),
                         .earlier = level_earlier_start(),
                         .settled = new_findings(),
                         .tallies = g_hash_table_new_full(NULL, NULL, NULL, tally_free) };
    memset(strategy->context.running, 0xff, search->options.n_workers * sizeof(size_t));
    start_over(strategy);
    search->heeds_quota = true;
    search->strategy =
        (Strategy){ strategy, next, record, is_finished, strategy_free, worth_keeping, wish_build };
    return strategy;
}

static int oldest_first(const void *a, const void *b)
{
    size_t one = ((const LevelFinding *)a)->older, other = ((const LevelFinding *)b)->older;
    return (one > other) - (one < other);
}

GArray *level_strategy_findings(LevelStrategy *strategy)
{
    GArray *findings = new_findings();
    for (size_t i = 0; i < strategy->settled->len; i++) {
        g_array_append_val(findings, g_array_index(strategy->settled, LevelFinding, i));
        g_array_ref(g_array_index(findings, LevelFinding, i).suspects);
    }
    for (size_t i = 0; i < strategy->open->len; i++) {
        LevelFinding finding = level_finding_of(strategy->open->pdata[i]);
        g_array_append_val(findings, finding);
    }
    g_array_sort(findings, oldest_first);
    if (strategy->context.options.every_step)
        level_review(findings, level_strategy_whole(strategy));
    return findings;
}
