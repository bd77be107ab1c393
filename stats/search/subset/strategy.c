#include "stats/search/confirmation.h"
#include "stats/search/subset/proposals.h"
#include "stats/search/subset/strategy_state.h"

#include <math.h>

enum {
    QUIET_RUNS = 200,         /* without any failure, before it gives up */
    HOPELESS_STREAK = 100,    /* broken sets, with too many suspects to confirm */
    PATIENCE = 3000,          /* runs in all */
    INVERTING_PASSES = 3,     /* of all items, before a failure of none is followed */
    MISSES_BEFORE_SWEEP = 25, /* in a row, if the failure always reproduces */
};

size_t subset_point(SubsetStrategy *strategy, const TestSet *set)
{
    void *point;
    if (g_hash_table_lookup_extended(strategy->points, set, NULL, &point))
        return GPOINTER_TO_SIZE(point);
    size_t added = strategy->sets->len;
    g_ptr_array_add(strategy->sets, test_set_copy(set));
    g_hash_table_insert(strategy->points, strategy->sets->pdata[added], GSIZE_TO_POINTER(added));
    if (added > POINT_ALL) {
        strategy->options.add_point(strategy->options.context, set);
        search_add_point(strategy->search);
    }
    return added;
}

const TestSet *subset_at(const SubsetStrategy *strategy, size_t point)
{
    return strategy->sets->pdata[point];
}

static TestSet *difference_from(const SubsetStrategy *strategy, bool is_inverted,
                                const TestSet *set)
{
    return !set          ? NULL
           : is_inverted ? test_set_minus(subset_at(strategy, POINT_ALL), set)
                         : test_set_copy(set);
}

TestSet *subset_difference(const SubsetStrategy *strategy, const TestSet *set)
{
    return difference_from(strategy, strategy->is_inverted, set);
}

/* NO_POINT if it has none. */
static size_t point_of(const SubsetStrategy *strategy, const TestSet *difference)
{
    g_autoptr(TestSet) set = subset_difference(strategy, difference);
    void *point;
    return g_hash_table_lookup_extended(strategy->points, set, NULL, &point)
               ? GPOINTER_TO_SIZE(point)
               : NO_POINT;
}

void subset_note_built(SubsetStrategy *strategy, const TestSet *built)
{
    test_set_replace(&strategy->built, test_set_copy(built));
    strategy->rewrites = true;
}

void subset_findings_clear(SubsetFindings *findings)
{
    g_clear_pointer(&findings->culprits, g_array_unref);
    test_set_replace(&findings->smallest, NULL);
    test_set_replace(&findings->implied, NULL);
}

/* Stale builds make sets look alike, or hit at random, just as a rig does. */
static void begin_contrast(SubsetStrategy *strategy, size_t one, size_t other)
{
    contrast_free(strategy->contrast);
    strategy->contrast = contrast_new(strategy->halves ? halves_contrast_options(strategy->halves)
                                                       : strategy->options.contrast);
    strategy->pair[0] = one;
    strategy->pair[1] = other;
    strategy->phase = PHASE_CONTRAST;
    strategy->is_contrasted = false;
    strategy->only_clean = true;
}

/* The order of these runs is lost, so their hits are spread evenly, and the first is one. */
static void add_counts(Trail *trail, const TestSet *set, Counts counts)
{
    uint64_t runs = counts_total(counts);
    for (uint64_t i = 0; i < runs && trail_suspects(trail); i++)
        trail_add(trail, set, NULL, i * counts.failed % runs < counts.failed, false);
}

static void begin_narrowing(SubsetStrategy *strategy, size_t base, size_t top, Counts at_base,
                            Counts at_top)
{
    strategy->phase = PHASE_NARROWING;
    strategy->is_inverted = base == POINT_ALL;
    strategy->pair[0] = base;
    strategy->pair[1] = top;
    strategy->is_sweeping = false;
    strategy->broken_streak = 0;
    g_autoptr(TestSet) difference = subset_difference(strategy, subset_at(strategy, top));
    g_clear_pointer(&strategy->trail, trail_free);
    strategy->trail = trail_new(difference);
    add_counts(strategy->trail, difference, at_top);
    add_counts(strategy->trail, subset_at(strategy, POINT_NONE), at_base);
    if (!trail_suspects(strategy->trail)) {
        trail_free(strategy->trail);
        strategy->trail = trail_new(difference);
    }
}

/* With a set that was found, only the search for what must be absent besides has ended. */
static void finish(SubsetStrategy *strategy, SubsetStatus status)
{
    strategy->status = strategy->found.culprits ? SUBSET_FOUND : status;
}

static Counts counts_at(const SubsetStrategy *strategy, size_t point)
{
    return ledger_counts(strategy->ledgers[0], subset_at(strategy, point));
}

static bool is_untestable(const SubsetStrategy *strategy, size_t point)
{
    return policy_is_untestable(strategy->search->policy, point);
}

/* A search costs less than showing that the ends differ, and it ends with a proof. */
static void record_opening(SubsetStrategy *strategy, const SearchRun *run)
{
    Counts none = counts_at(strategy, POINT_NONE), all = counts_at(strategy, POINT_ALL);
    if (none.failed && all.failed)
        begin_contrast(strategy, POINT_NONE, POINT_ALL);
    else if (all.failed && (none.passed || is_untestable(strategy, POINT_NONE)))
        begin_narrowing(strategy, POINT_NONE, POINT_ALL, none, all);
    else if (none.failed && all.passed >= INVERTING_PASSES * counts_total(none) / none.failed)
        begin_narrowing(strategy, POINT_ALL, POINT_NONE, all, none);
    else if (run->reading == READING_FAIL && run->point > POINT_ALL && !none.failed)
        begin_narrowing(strategy, POINT_NONE, run->point, none, counts_at(strategy, run->point));
}

static void begin_halves(SubsetStrategy *strategy)
{
    ContrastOptions options = strategy->options.contrast;
    strategy->halves = halves_new(strategy->options.n_items, strategy->contrast, options);
    strategy->contrast = contrast_new(options);
    strategy->phase = PHASE_HALVES;
}

static void record_half(SubsetStrategy *strategy, const SearchRun *run)
{
    Halves *halves = strategy->halves;
    if (halves_need_end(halves, run->board)) {
        if (run->point == POINT_NONE)
            halves_add_end(halves, run);
    } else if (test_set_equal(subset_at(strategy, run->point), halves_current(halves)) &&
               halves_add(halves, run)) {
        begin_contrast(strategy, POINT_NONE, run->point);
    }
}

static void check_halves(SubsetStrategy *strategy)
{
    Halves *halves = strategy->halves;
    while (halves_current(halves) && ledger_is_broken(strategy->ledgers[0], halves_current(halves)))
        halves_pass(halves, true);
    if (!halves_current(halves))
        finish(strategy, halves_lack_results(halves) ? SUBSET_MIXES_BROKEN : SUBSET_INDEPENDENT);
}

static void settle_contrast(SubsetStrategy *strategy)
{
    int worse = 0;
    ContrastState state = contrast_judge(strategy->contrast, &worse);
    size_t base = strategy->pair[!worse], top = strategy->pair[worse];
    bool has_mix = MAX(base, top) > POINT_ALL;
    if (state == CONTRAST_OPEN)
        return;
    if (state == CONTRAST_DIFFERS && base <= POINT_ALL) {
        bool goes_on = strategy->trail && worse == 1;
        strategy->phase = PHASE_NARROWING;
        strategy->is_contrasted = true;
        if (!goes_on)
            begin_narrowing(strategy, base, top, contrast_hits(strategy->contrast, !worse),
                            contrast_hits(strategy->contrast, worse));
        return;
    }
    g_clear_pointer(&strategy->trail, trail_free);
    if (strategy->found.culprits) {
        finish(strategy, SUBSET_FOUND);
    } else if (!has_mix) {
        begin_halves(strategy);
    } else if (!strategy->halves) {
        begin_contrast(strategy, POINT_NONE, POINT_ALL);
    } else if (state == CONTRAST_DIFFERS) {
        finish(strategy, SUBSET_MIX_IS_BETTER);
    } else {
        halves_pass(strategy->halves, false);
        strategy->phase = PHASE_HALVES;
    }
}

static GPtrArray *rivals_of(SubsetStrategy *strategy, const TestSet *candidate)
{
    return candidate->len <= LARGEST_CANDIDATE ? propose_rivals(candidate, subset_ledger(strategy))
                                               : test_set_list_new();
}

static void record_block(SubsetStrategy *strategy, const SearchRun *run, bool hit)
{
    GArray *blocks = strategy->blocks;
    guint index = 0;
    while (index < blocks->len &&
           g_array_index(blocks, SubsetBlock, index).bet.block != run->bet.block)
        index++;
    if (index == blocks->len)
        g_array_append_vals(blocks, &(SubsetBlock){ run->bet, run->point, .worker = run->worker },
                            1);
    SubsetBlock *block = &g_array_index(blocks, SubsetBlock, index);
    block->hits = counts_add(block->hits, (Counts){ .failed = hit, .passed = !hit });
    if (!bet_is_settled(&block->bet, block->hits))
        return;
    g_autoptr(TestSet) candidate =
        subset_difference(strategy, subset_at(strategy, block->bet.points[1]));
    g_autoptr(TestSet) drawn = subset_difference(strategy, subset_at(strategy, block->point));
    g_autoptr(GPtrArray) rivals = rivals_of(strategy, candidate);
    necessity_record(strategy->necessities[strategy->is_inverted], candidate, rivals, drawn,
                     &block->bet, block->hits);
    g_array_remove_index(blocks, index);
}

/* Whether the set is one of the suspects' rivals, or much like one. */
static bool is_long_shot(const SubsetStrategy *strategy, const TestSet *difference,
                         const SearchRun *run)
{
    const TestSet *suspects = trail_suspects(strategy->trail);
    const TestSet *built = ledger_built_as(subset_ledger(strategy), suspects);
    if (!test_set_within(difference, suspects)) {
        g_autoptr(TestSet) whole = test_set_union(suspects, built ? built : suspects);
        return test_set_within(difference, whole);
    }
    return run->bet.rivals || strategy->is_sweeping;
}

static void follow_trail(SubsetStrategy *strategy, const SearchRun *run, bool hit)
{
    Trail *trail = strategy->trail;
    g_autoptr(TestSet) difference = subset_difference(strategy, subset_at(strategy, run->point));
    g_autoptr(TestSet) built = subset_difference(strategy, strategy->built);
    guint before = trail_suspects(trail)->len;
    trail_add(trail, difference, built, hit, is_long_shot(strategy, difference, run));
    if (!trail_suspects(trail)) {
        g_clear_pointer(&strategy->trail, trail_free);
        if (strategy->phase == PHASE_NARROWING)
            begin_contrast(strategy, strategy->pair[0], strategy->pair[1]);
        return;
    }
    guint after = trail_suspects(trail)->len;
    strategy->only_clean |= trail_has_strayed(trail);
    strategy->broken_streak = after == before ? strategy->broken_streak : 0;
    strategy->is_sweeping =
        after <= before &&
        (strategy->is_sweeping ||
         trail_miss_streak(trail) * (trail_rate(trail, true) - trail_rate(trail, false)) >=
             MISSES_BEFORE_SWEEP);
    if (hit && !difference->len && strategy->phase == PHASE_NARROWING && !strategy->is_contrasted)
        begin_contrast(strategy, strategy->pair[0], strategy->pair[1]);
}

static void record_result(SubsetStrategy *strategy, const SearchRun *run)
{
    double middle =
        strategy->options.contrast.is_metric ? contrast_middle(strategy->contrast, run->board) : 0;
    bool hit = contrast_is_hit(strategy->contrast, run);
    bool is_paired = run->point == strategy->pair[0] || run->point == strategy->pair[1];
    bool is_contrasting = strategy->phase == PHASE_CONTRAST;
    /* A board that has no middle yet gets one. The sides keep the order that they had at first. */
    size_t second = is_contrasting || strategy->halves ? strategy->pair[1] : POINT_ALL;
    if (is_paired && (is_contrasting ? run->clean_build : isnan(middle)))
        contrast_add(strategy->contrast, run->point == second, run);
    if (strategy->trail && !isnan(middle)) {
        if (run->bet.rivals)
            record_block(strategy, run, hit);
        follow_trail(strategy, run, hit);
    }
    if (is_contrasting)
        settle_contrast(strategy);
}

static SubsetCulprit culprit_of(SubsetStrategy *strategy, const TestSet *candidate, guint item,
                                const GPtrArray *rivals)
{
    SubsetCulprit culprit = { item, strategy->is_inverted,
                              is_support(candidate, item, rivals, subset_ledger(strategy)),
                              NO_POINT, .score.p = 1 };
    for (guint i = 0; i < rivals->len && culprit.rival == NO_POINT; i++) {
        if (test_set_has(rivals->pdata[i], item))
            continue;
        culprit.rival = point_of(strategy, rivals->pdata[i]);
        culprit.score = necessity_score(strategy->necessities[strategy->is_inverted], candidate,
                                        rivals->pdata[i]);
    }
    return culprit;
}

static void describe_suspects(SubsetStrategy *strategy, SubsetFindings *findings)
{
    const TestSet *suspects = trail_suspects(strategy->trail);
    const TestSet *built = ledger_built_as(subset_ledger(strategy), suspects);
    findings->smallest = test_set_copy(suspects);
    findings->is_inverted = strategy->is_inverted;
    findings->point = point_of(strategy, suspects);
    findings->implied = built ? test_set_minus(built, suspects) : NULL;
    findings->confirming =
        necessity_score(strategy->necessities[strategy->is_inverted], suspects, NULL).counts;
}

/* A set that was found below a mix does not fail among all items. A second search, from all items
 * down to that set, shows which of them are in the way. */
static void accept(SubsetStrategy *strategy, const TestSet *candidate, const GPtrArray *rivals,
                   double p)
{
    SubsetFindings *found = &strategy->found;
    bool is_first = !found->culprits;
    if (is_first) {
        found->culprits = g_array_new(false, false, sizeof(SubsetCulprit));
        describe_suspects(strategy, found);
    }
    found->p = fmax(found->p, p);
    for (guint i = 0; i < candidate->len; i++) {
        SubsetCulprit culprit = culprit_of(strategy, candidate, test_set_at(candidate, i), rivals);
        g_array_append_val(found->culprits, culprit);
    }
    if (is_first && strategy->pair[1] > POINT_ALL && !strategy->is_inverted)
        begin_narrowing(strategy, POINT_ALL, found->point, counts_at(strategy, POINT_ALL),
                        found->confirming);
    else
        finish(strategy, SUBSET_FOUND);
}

static void check_candidate(SubsetStrategy *strategy)
{
    const TestSet *candidate = trail_suspects(strategy->trail);
    const Necessity *necessity = strategy->necessities[strategy->is_inverted];
    if (ledger_is_surely_broken(subset_ledger(strategy), candidate)) {
        finish(strategy, SUBSET_UNTESTABLE);
        return;
    }
    if (!necessity_score(necessity, candidate, NULL).counts.failed ||
        trail_doubted(strategy->trail, 1))
        return;
    g_autoptr(GPtrArray) rivals = rivals_of(strategy, candidate);
    double p = 0;
    for (guint i = 0; i < rivals->len; i++) {
        RivalScore score = necessity_score(necessity, candidate, rivals->pdata[i]);
        if (!score.is_shown)
            return;
        p = fmax(p, score.p);
    }
    if (rivals->len)
        accept(strategy, candidate, rivals, p);
}

static void record(void *self, const SearchRun *run)
{
    SubsetStrategy *strategy = self;
    if (run->worker != NO_WORKER)
        strategy->pending[run->worker] = NO_POINT;
    strategy->last_block = MAX(strategy->last_block, run->bet.block);
    guint broken = ledger_broken(strategy->ledgers[0])->len;
    for (int is_inverted = 0; is_inverted < 2; is_inverted++) {
        g_autoptr(TestSet) set =
            difference_from(strategy, is_inverted, subset_at(strategy, run->point));
        g_autoptr(TestSet) built = difference_from(strategy, is_inverted, strategy->built);
        ledger_add(strategy->ledgers[is_inverted], set, run, built);
    }
    strategy->broken_streak += ledger_broken(strategy->ledgers[0])->len > broken;
    strategy->results += reading_is_result(run->reading);
    if (strategy->status == SUBSET_SEARCHING && strategy->phase == PHASE_OPENING)
        record_opening(strategy, run);
    else if (strategy->status == SUBSET_SEARCHING && reading_is_result(run->reading))
        (strategy->phase == PHASE_HALVES ? record_half : record_result)(strategy, run);
    if (strategy->status == SUBSET_SEARCHING && strategy->phase == PHASE_HALVES)
        check_halves(strategy);
    if (strategy->status == SUBSET_SEARCHING && strategy->phase == PHASE_NARROWING)
        check_candidate(strategy);
    test_set_replace(&strategy->built, NULL);
}

static bool is_stuck(SubsetStrategy *strategy)
{
    if (strategy->phase == PHASE_HALVES)
        return is_untestable(strategy, POINT_NONE);
    if (strategy->phase != PHASE_NARROWING)
        return is_untestable(strategy, strategy->pair[1]) ||
               (strategy->phase == PHASE_CONTRAST && is_untestable(strategy, strategy->pair[0]));
    if (trail_suspects(strategy->trail)->len > LARGEST_CANDIDATE)
        return strategy->broken_streak >= HOPELESS_STREAK;
    if (!is_untestable(strategy, strategy->pair[0]))
        return false;
    g_autoptr(GPtrArray) rivals = rivals_of(strategy, trail_suspects(strategy->trail));
    return !rivals->len;
}

/* Giving up is not stored, so that a resume with a larger budget or a mended build can go on. */
static SubsetStatus status_of(SubsetStrategy *strategy)
{
    if (strategy->status != SUBSET_SEARCHING)
        return strategy->status;
    SubsetStatus status = SUBSET_SEARCHING;
    bool is_quiet =
        !strategy->options.contrast.is_metric && !strategy->search->readings[READING_FAIL];
    if (is_stuck(strategy))
        status = SUBSET_UNTESTABLE;
    else if (!strategy->options.has_budget && is_quiet && strategy->results >= QUIET_RUNS)
        status = SUBSET_NEVER_FAILS;
    else if (!strategy->options.has_budget && search_runs(strategy->search) >= PATIENCE)
        status = SUBSET_UNCONFIRMED;
    return status != SUBSET_SEARCHING && strategy->found.culprits ? SUBSET_FOUND : status;
}

static bool is_finished(void *self)
{
    return status_of(self) != SUBSET_SEARCHING;
}

SubsetFindings subset_findings(SubsetStrategy *strategy)
{
    SubsetFindings findings = { .point = NO_POINT, .p = NAN };
    if (strategy->found.culprits) {
        findings = strategy->found;
        findings.culprits = g_array_copy(findings.culprits);
        findings.smallest = test_set_copy(findings.smallest);
        findings.implied = findings.implied ? test_set_copy(findings.implied) : NULL;
    } else {
        findings.culprits = g_array_new(false, false, sizeof(SubsetCulprit));
        if (strategy->trail)
            describe_suspects(strategy, &findings);
    }
    findings.status = status_of(strategy);
    if (findings.status == SUBSET_MIX_IS_BETTER)
        findings.better = subset_at(strategy, strategy->pair[1]);
    findings.is_confirming = counts_total(findings.confirming);
    findings.broken = ledger_broken(strategy->ledgers[0])->len;
    return findings;
}

/* Until the confirmation no set is wanted twice, so one tree serves. */
static double worth_keeping(void *self, size_t point G_GNUC_UNUSED)
{
    const SubsetStrategy *strategy = self;
    return strategy->last_block || strategy->phase == PHASE_CONTRAST;
}

static void free_strategy(void *self)
{
    SubsetStrategy *strategy = self;
    for (int i = 0; i < 2; i++) {
        ledger_free(strategy->ledgers[i]);
        necessity_free(strategy->necessities[i]);
    }
    g_ptr_array_unref(strategy->sets);
    g_hash_table_unref(strategy->points);
    test_set_replace(&strategy->built, NULL);
    contrast_free(strategy->contrast);
    g_clear_pointer(&strategy->halves, halves_free);
    g_clear_pointer(&strategy->trail, trail_free);
    g_array_unref(strategy->blocks);
    subset_findings_clear(&strategy->found);
    g_free(strategy->pending);
    g_rand_free(strategy->random);
    g_free(strategy);
}

SubsetStrategy *subset_strategy_new(Search *search, const SubsetOptions *options)
{
    SubsetStrategy *strategy = g_new(SubsetStrategy, 1);
    guint32 seed[] = { search->options.seed, search->options.seed >> 32 };
    *strategy = (SubsetStrategy){
        search,
        *options,
        g_ptr_array_new(),
        test_set_table_new(NULL),
        .phase = options->contrast.is_metric ? PHASE_CONTRAST : PHASE_OPENING,
        .pair = { POINT_NONE, POINT_ALL },
        .contrast = contrast_new(options->contrast),
        .blocks = g_array_new(false, false, sizeof(SubsetBlock)),
        .pending = g_new(size_t, search->options.n_workers),
        .random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed)),
    };
    for (int i = 0; i < 2; i++) {
        g_autoptr(TestSet) end = test_set_range(0, i ? options->n_items : 0);
        subset_point(strategy, end);
        strategy->ledgers[i] = ledger_new(options->n_items, search->policy);
        strategy->necessities[i] = necessity_new(1 - options->confidence);
    }
    for (size_t i = 0; i < search->options.n_workers; i++)
        strategy->pending[i] = NO_POINT;
    policy_expect_broken_points(search->policy);
    search->strategy = (Strategy){ strategy,    subset_next,   record,
                                   is_finished, free_strategy, .worth_keeping = worth_keeping };
    return strategy;
}
