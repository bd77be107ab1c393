#include "stats/search/subset/reduce.h"

#include "stats/fisher.h"
#include "stats/search/subset/choice.h"
#include "stats/search/subset/scan.h"

enum {
    PROPOSAL_TRIES = 3,
    MISSES_PER_RECHECK = 5,   /* in cost: how often to see whether the suspects still hit */
    MISSES_BEFORE_SWEEP = 25, /* in a row, if the failure always reproduces */
};

static const double SPARE_ODDS_LIMIT = 0.001;

/* Five hits in a row against five runs alone pass the first. A set that has missed is looked at
 * many times over, so it must meet the second. */
static const double STEADY_ALPHA = 0.005, UNSTEADY_ALPHA = 0.002;

/* Where the victim also hits alone, a set is rerun until its odds pass one of these. A wrong miss
 * only costs time. */
static const double HIT_ODDS = 300, MISS_ODDS = 0.3;

struct Reduction {
    const OrderBaseline *baseline;
    OrderResult hit;
    OrderEvidence *evidence;
    OrderScan *scan; /* NULL once it has had its say */
    guint proposal_misses;
    GPtrArray *missed, *unrunnable; /* of TestSet, as they were run */
    guint missed_before;            /* how many had when the suspects last ran */
    guint miss_streak;
    bool is_sweeping;
    Counts confirming;
    bool alone_was_last;

    bool hits_need_proof;
    TestSet *unproven; /* the set being rerun; or NULL */
    double unproven_odds;
};

Reduction *reduction_new(guint tests, const OrderBaseline *baseline, bool can_scan)
{
    Reduction *reduction = g_new0(Reduction, 1);
    reduction->baseline = baseline;
    reduction->hit = baseline_hit(baseline);
    reduction->evidence = evidence_new(tests);
    reduction->evidence->hits = order_hits(baseline->whole, reduction->hit);
    reduction->evidence->full_misses = counts_total(baseline->whole) - reduction->evidence->hits;
    reduction->missed = test_set_list_new();
    reduction->unrunnable = test_set_list_new();
    reduction->hits_need_proof = baseline->searches || order_hits(baseline->alone, reduction->hit);
    if (can_scan && tests > 2 && !reduction->hits_need_proof)
        reduction->scan = scan_new(tests);
    return reduction;
}

void reduction_free(Reduction *reduction)
{
    evidence_free(reduction->evidence);
    g_clear_pointer(&reduction->scan, scan_free);
    g_ptr_array_unref(reduction->missed);
    g_ptr_array_unref(reduction->unrunnable);
    test_set_replace(&reduction->unproven, NULL);
    g_free(reduction);
}

static bool is_among(GPtrArray *sets, const TestSet *set)
{
    for (guint i = 0; i < sets->len; i++)
        if (test_set_equal(sets->pdata[i], set))
            return true;
    return false;
}

/* The suspects less one, for a suspect that no run has left out by itself; else NULL. Other misses
 * will not do, since a test in them may have cleaned up. */
static TestSet *untried_removal(const Reduction *reduction, bool unrunnable_counts)
{
    const TestSet *suspects = reduction->evidence->suspects;
    for (guint i = 0; suspects->len > 1 && i < suspects->len; i++) {
        g_autoptr(TestSet) rest = test_set_without(suspects, i);
        if (!is_among(reduction->missed, rest) &&
            !(unrunnable_counts && is_among(reduction->unrunnable, rest)))
            return g_steal_pointer(&rest);
    }
    return NULL;
}

static bool seems_minimal(const Reduction *reduction)
{
    guint weakest;
    return evidence_spare_odds(reduction->evidence, &weakest) <= SPARE_ODDS_LIMIT;
}

static Counts hit_counts(const Reduction *reduction, Counts counts)
{
    guint hits = order_hits(counts, reduction->hit);
    return (Counts){ .failed = hits, .passed = counts_total(counts) - hits };
}

/* The run that singled the suspects out is left out: some set would have hit by luck alone. */
static double confirming_p(const Reduction *reduction)
{
    return fisher_greater(hit_counts(reduction, reduction->baseline->alone),
                          hit_counts(reduction, reduction->confirming));
}

static bool is_significant(const Reduction *reduction)
{
    bool is_steady =
        !reduction->hits_need_proof && !hit_counts(reduction, reduction->confirming).passed;
    return confirming_p(reduction) <= (is_steady ? STEADY_ALPHA : UNSTEADY_ALPHA);
}

static bool is_futile(const Reduction *reduction)
{
    uint64_t runs = counts_total(reduction->confirming);
    double p = confirming_p(reduction);
    return (runs >= 16 && p > 0.6) || (runs >= 28 && p > 0.2) || (runs >= 40 && p > 0.05) ||
           runs >= 100;
}

ReductionState reduction_state(const Reduction *reduction)
{
    if (!reduction->hits_need_proof && order_hits(reduction->baseline->alone, reduction->hit))
        return REDUCTION_REFUTED;
    if (!is_significant(reduction))
        return is_futile(reduction) ? REDUCTION_REFUTED : REDUCTION_GOING;
    /* Ending on a run alone exposes pollution that outlives a run, such as a file. */
    if (!reduction->alone_was_last || !seems_minimal(reduction))
        return REDUCTION_GOING;
    g_autoptr(TestSet) untried = untried_removal(reduction, true);
    return untried ? REDUCTION_GOING : REDUCTION_CONFIRMED;
}

static OrderTrial *next_scan(const Reduction *reduction, const OrderCosts *costs)
{
    if (scan_proposal(reduction->scan))
        return order_trial_of(ORDER_REDUCE, test_set_copy(scan_proposal(reduction->scan)));
    OrderTrial *trial = order_trial_new(ORDER_SCAN);
    trial->stop_at = reduction->hit;
    scan_next(reduction->scan, costs, trial->tests, trial->probes);
    return trial;
}

static OrderTrial *rerun_suspects(const Reduction *reduction)
{
    return order_trial_of(ORDER_CONFIRM, test_set_copy(reduction->evidence->suspects));
}

static bool needs_recheck(const Reduction *reduction, const OrderCosts *costs)
{
    const TestSet *suspects = reduction->evidence->suspects;
    double overhead = costs->start + costs->victim, spent = 0;
    for (guint i = reduction->missed_before; i < reduction->missed->len; i++)
        spent += overhead + test_set_cost(reduction->missed->pdata[i], costs);
    return spent >= MISSES_PER_RECHECK * (overhead + test_set_cost(suspects, costs));
}

static OrderTrial *next_reduction(const Reduction *reduction, const OrderCosts *costs)
{
    /* Proving each hit is dear, so first see that the difference was no fluke. */
    bool is_unreplicated = reduction->hits_need_proof && !is_significant(reduction) &&
                           reduction->evidence->suspects->len == reduction->evidence->tests;
    if (is_unreplicated || needs_recheck(reduction, costs))
        return rerun_suspects(reduction);
    TestSet *chosen = reduction->is_sweeping ? order_sweep(reduction->evidence)
                                             : order_choose(reduction->evidence, costs);
    if (chosen)
        return order_trial_of(ORDER_REDUCE, chosen);
    /* Nothing smaller is likely. The runs that confirm also tell how much each miss weighs. */
    if (!is_significant(reduction) && counts_total(reduction->confirming) < 4)
        return rerun_suspects(reduction);
    guint weakest;
    evidence_spare_odds(reduction->evidence, &weakest);
    return order_trial_of(ORDER_REDUCE, test_set_without(reduction->evidence->suspects, weakest));
}

OrderTrial *reduction_next(const Reduction *reduction, const OrderCosts *costs)
{
    if (reduction->scan)
        return next_scan(reduction, costs);
    if (reduction->unproven)
        return order_trial_of(ORDER_REDUCE, test_set_copy(reduction->unproven));
    if (counts_total(reduction->baseline->alone) < counts_total(reduction->confirming))
        return order_trial_new(ORDER_ALONE);
    if (!seems_minimal(reduction))
        return next_reduction(reduction, costs);
    TestSet *untried = untried_removal(reduction, true);
    if (untried)
        return order_trial_of(ORDER_REDUCE, untried);
    return is_significant(reduction) ? order_trial_new(ORDER_ALONE) : rerun_suspects(reduction);
}

static void record_miss(Reduction *reduction, const TestSet *set, GPtrArray *list)
{
    evidence_add(reduction->evidence, set, false);
    g_ptr_array_add(list, test_set_copy(set));
    if (++reduction->miss_streak * evidence_rate(reduction->evidence) >= MISSES_BEFORE_SWEEP)
        reduction->is_sweeping = true;
    if (reduction->scan && ++reduction->proposal_misses == PROPOSAL_TRIES)
        g_clear_pointer(&reduction->scan, scan_free);
}

static void record_hit(Reduction *reduction, const TestSet *set)
{
    evidence_add(reduction->evidence, set, true);
    if (reduction->scan)
        scan_add_evidence(reduction->scan, reduction->evidence);
    g_clear_pointer(&reduction->scan, scan_free);
    reduction->confirming = (Counts){ 0, 0 };
    reduction->miss_streak = 0;
    reduction->missed_before = reduction->missed->len;
}

static bool record_scan(Reduction *reduction, const OrderTrial *trial, OrderResult result,
                        guint probes_run)
{
    bool is_hit = result == reduction->hit && probes_run;
    if (!reduction->scan || !scan_record(reduction->scan, trial->tests, trial->probes,
                                         is_hit ? (int)probes_run - 1 : -1))
        return false;
    const TestSet *proposal = scan_proposal(reduction->scan);
    if (proposal && proposal->len == reduction->evidence->tests)
        g_clear_pointer(&reduction->scan, scan_free);
    else if (proposal && is_hit && probes_run == 1 &&
             proposal->len == test_set_at(trial->probes, 0))
        record_hit(reduction, proposal); /* up to its first probe, a scan is an ordinary run */
    return true;
}

static double smoothed_rate(const Reduction *reduction, Counts counts)
{
    return (order_hits(counts, reduction->hit) + 0.5) / (counts_total(counts) + 1);
}

/* Wald's sequential test between the rates in order and alone. False while it goes on. */
static bool prove(Reduction *reduction, const TestSet *set, bool *is_hit)
{
    if (!reduction->unproven) {
        reduction->unproven = test_set_copy(set);
        reduction->unproven_odds = 1;
    }
    double alone = smoothed_rate(reduction, reduction->baseline->alone);
    double whole = smoothed_rate(reduction, reduction->baseline->whole);
    reduction->unproven_odds *= *is_hit ? whole / alone : (1 - whole) / (1 - alone);
    *is_hit = reduction->unproven_odds >= HIT_ODDS;
    return *is_hit || reduction->unproven_odds <= MISS_ODDS;
}

static bool record_subset(Reduction *reduction, const TestSet *set, OrderResult result)
{
    g_autoptr(TestSet) known = test_set_intersect(set, reduction->evidence->suspects);
    if (!set->len || known->len != set->len)
        return false;
    bool is_hit = result == reduction->hit;
    if (reduction->hits_need_proof && result != ORDER_UNKNOWN && !prove(reduction, set, &is_hit))
        return true;
    test_set_replace(&reduction->unproven, NULL);
    if (is_hit)
        record_hit(reduction, set);
    else
        record_miss(reduction, set,
                    result == ORDER_UNKNOWN ? reduction->unrunnable : reduction->missed);
    return true;
}

static bool record_rerun(Reduction *reduction, const TestSet *set, OrderResult result)
{
    if (!test_set_equal(set, reduction->evidence->suspects))
        return false;
    evidence_add(reduction->evidence, set, result == reduction->hit);
    order_count(&reduction->confirming, result);
    reduction->missed_before = reduction->missed->len;
    return true;
}

bool reduction_record(Reduction *reduction, const OrderTrial *trial, OrderResult result,
                      guint probes_run)
{
    reduction->alone_was_last = trial->purpose == ORDER_ALONE;
    switch (trial->purpose) {
    case ORDER_SCAN:
        return record_scan(reduction, trial, result, probes_run);
    case ORDER_REDUCE:
        return record_subset(reduction, trial->tests, result);
    case ORDER_CONFIRM:
        return record_rerun(reduction, trial->tests, result);
    default:
        return true;
    }
}

void reduction_describe(const Reduction *reduction, OrderFindings *answer)
{
    answer->inverted = reduction->hit == ORDER_PASS;
    answer->smallest = reduction->evidence->suspects;
    answer->confirming = reduction->confirming;
    answer->rate = evidence_rate(reduction->evidence);
    if (answer->status == ORDER_FOUND) {
        g_autoptr(TestSet) untried = untried_removal(reduction, false);
        answer->minimal = !untried;
        answer->p = confirming_p(reduction);
    }
}
