#include "stats/search/culprit/strategy.h"

#include "stats/search/builders.h"
#include "stats/search/culprit/audit.h"
#include "stats/search/culprit/misfit.h"
#include "stats/search/culprit/suspect.h"

#include <math.h>

enum { FRUITLESS_BUILDS = 2, CHECK_RUNS = 8 };

/* The Bayes factor that shows builds to be stale. */
static const double STALE_ODDS = 200;
/* The chance above which every new flash gets a new build. */
static const double BUILDS_VARY = 0.9;

typedef struct {
    size_t commit, board;
    Counts counts;
} EarlierCounts;

ConfirmedPair culprit_strategy_confirmation(CulpritStrategy *strategy)
{
    CulpritSuspect suspect = culprit_suspect(strategy->culprit);
    return culprit_suspect_runs(&suspect, strategy->confirmation, 1 - strategy->options.confidence);
}

/* Builds that differ show that their commits do, unless each build has a rate of its own. */
static bool is_confirmed(const CulpritStrategy *strategy, const ConfirmedPair *pair)
{
    double alpha = 1 - strategy->options.confidence;
    return strategy->options.is_unconfirmed ||
           (pair->p <= alpha &&
            (pair->rebuilt_p <= alpha || culprit_doubt_builds(strategy->culprit).mislead <= alpha));
}

/* The one step that the posterior looks for is not there, so more runs would only go on for ever.
 */
static bool has_no_single_step(CulpritStrategy *strategy)
{
    CulpritSuspect suspect = culprit_suspect(strategy->culprit);
    if (!suspect.is_refuted || !suspect.is_likely)
        return false;
    ConfirmedPair pair = culprit_strategy_confirmation(strategy);
    return !is_confirmed(strategy, &pair);
}

CulpritAnswer *culprit_strategy_answer(CulpritStrategy *strategy)
{
    CulpritAnswer *found = culprit_answer(strategy->culprit);
    ConfirmedPair pair = culprit_strategy_confirmation(strategy);
    if (culprit_strategy_is_hopeless(strategy))
        found->status = CULPRIT_ENDS_UNTESTABLE;
    else if (has_no_single_step(strategy))
        found->status = CULPRIT_GRADUAL;
    else if (found->status == CULPRIT_FOUND && !is_confirmed(strategy, &pair))
        found->status = pair.points[1] == NO_POINT ? CULPRIT_HIDDEN : CULPRIT_SEARCHING;
    return found;
}

bool culprit_strategy_has_evidence(const CulpritStrategy *strategy)
{
    const uint64_t *readings = strategy->search->readings;
    return readings[READING_PASS] || readings[READING_FAIL] || strategy->earlier->len;
}

bool culprit_strategy_is_hopeless(const CulpritStrategy *strategy)
{
    const Search *search = strategy->search;
    return !culprit_strategy_has_evidence(strategy) &&
           policy_never_ran(search->policy, search->graph->old_end) &&
           policy_never_ran(search->policy, search->graph->new_end);
}

static Audit audit(const CulpritStrategy *strategy, const CulpritAnswer *found, size_t *commit)
{
    *commit = strategy->search->last_point;
    if (!strategy->earlier->len)
        return AUDIT_PASSED;
    g_autofree Counts *by_commit = g_new0(Counts, strategy->search->graph->n_points);
    for (size_t i = 0; i < strategy->earlier->len; i++) {
        EarlierCounts earlier = g_array_index(strategy->earlier, EarlierCounts, i);
        by_commit[earlier.commit] = counts_add(by_commit[earlier.commit], earlier.counts);
    }
    return culprit_audit(strategy->search->graph, by_commit, found, commit);
}

bool culprit_strategy_awaits_audit(const CulpritStrategy *strategy, const CulpritAnswer *found)
{
    size_t commit;
    return audit(strategy, found, &commit) != AUDIT_PASSED;
}

/* When nothing builds, the pipeline is the likelier cause, and the ends settle that. */
static size_t end_to_try(const CulpritStrategy *strategy)
{
    const Search *search = strategy->search;
    const uint64_t *readings = search->readings;
    if (culprit_strategy_has_evidence(strategy) || readings[READING_UNTESTABLE] < FRUITLESS_BUILDS)
        return NO_POINT;
    size_t end = policy_never_ran(search->policy, search->graph->new_end) ? search->graph->old_end
                                                                          : search->graph->new_end;
    return policy_has_worked(search->policy, end) ? NO_POINT : end;
}

/* A pass or a failure is left out unless it `counts`. */
static void tell(const CulpritStrategy *strategy, Culprit *culprit, const SearchRun *run,
                 bool counts)
{
    SearchRun told = *run;
    if (reading_is_result(run->reading) && !counts)
        told.reading = READING_LAB_FAULT;
    culprit_record(culprit, &told, policy_is_untestable(strategy->search->policy, run->point));
}

/* A culprit search that knows this search's own runs, and no earlier runs. */
static Culprit *retell(const CulpritStrategy *strategy)
{
    Culprit *culprit = culprit_new_like(strategy->culprit);
    for (size_t i = 0; i < strategy->runs->len; i++) {
        const SearchRun *run = &g_array_index(strategy->runs, SearchRun, i);
        tell(strategy, culprit, run, run->clean_build || !strategy->only_clean);
    }
    return culprit;
}

static void drop_runs(CulpritStrategy *strategy)
{
    Culprit *retold = retell(strategy);
    culprit_free(strategy->culprit);
    strategy->culprit = retold;
    g_array_set_size(strategy->earlier, 0);
}

/* Incremental builds are stale if their runs and those of clean builds fit better as two searches,
 * each with its own culprit and rates, than as one, even on a rough rig. */
static bool builds_are_stale(const CulpritStrategy *strategy)
{
    if (!culprit_builds_seem_to_differ(strategy->runs))
        return false;
    g_autoptr(Culprit) without_earlier = strategy->earlier->len ? retell(strategy) : NULL;
    return culprit_log_evidence(strategy->by_build[false]) +
               culprit_log_evidence(strategy->by_build[true]) >
           culprit_log_evidence(without_earlier ? without_earlier : strategy->culprit) +
               log(STALE_ODDS);
}

static bool earlier_runs_mislead(CulpritStrategy *strategy)
{
    if (!strategy->earlier->len)
        return false;
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(strategy);
    size_t commit;
    return found->status == CULPRIT_GRADUAL || audit(strategy, found, &commit) == AUDIT_FAILED;
}

/* Runs that mislead could keep the search from ever confirming anything. The checks are dear, so
 * they come at growing intervals, and once more before the search gives up. */
static void drop_misleading_runs(CulpritStrategy *strategy)
{
    size_t runs = strategy->runs->len;
    if (runs < strategy->next_check && !has_no_single_step(strategy))
        return;
    strategy->next_check = runs + MAX(runs / 4, CHECK_RUNS);
    strategy->builds_vary = culprit_doubt_builds(strategy->culprit).vary > BUILDS_VARY;
    if (earlier_runs_mislead(strategy))
        strategy->distrusts = true;
    else if (!strategy->only_clean && builds_are_stale(strategy))
        strategy->only_clean = true;
    else
        return;
    drop_runs(strategy);
}

/* For when the culprit search has nothing more to ask. It may drop the earlier runs instead. */
static size_t check_answer(CulpritStrategy *strategy)
{
    const Policy *policy = strategy->search->policy;
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(strategy);
    size_t commit;
    Audit verdict = audit(strategy, found, &commit);
    if (verdict == AUDIT_PASSED && found->status == CULPRIT_HIDDEN)
        return policy_obstacle_to_retry(policy, found->suspects, found->n_suspects);
    if (verdict == AUDIT_PASSED)
        return found->status == CULPRIT_ENDS_UNTESTABLE ? policy_end_to_retry(policy) : NO_POINT;
    if (verdict == AUDIT_NEEDS_RUN &&
        (!policy_is_untestable(policy, commit) || policy_allows_retry(policy, commit)))
        return commit;
    strategy->distrusts = true;
    drop_runs(strategy);
    return NO_POINT;
}

static size_t next_block(CulpritStrategy *strategy, SearchRun *idle)
{
    CulpritSuspect suspect = culprit_suspect(strategy->culprit);
    if (!suspect.is_likely ||
        !culprit_suspect_is_due(strategy->search, &suspect, strategy->options.confidence,
                                strategy->options.tuning.confirm_early))
        return NO_POINT;
    ConfirmedPair pair = culprit_strategy_confirmation(strategy);
    if (pair.points[1] == NO_POINT || is_confirmed(strategy, &pair))
        return NO_POINT;
    ConfirmationWish wish = confirmation_wish(&pair);
    wish.rebuilds = strategy->builds_vary || pair.p <= 1 - strategy->options.confidence;
    culprit_guess_rates(strategy->culprit, idle->board, wish.guesses);
    memcpy(strategy->wanted, pair.points, sizeof pair.points);
    return confirmation_start(strategy->confirmation, &wish, idle);
}

static bool wants_clean_build(CulpritStrategy *strategy, size_t worker, size_t commit)
{
    return search_wants_clean_build(strategy->search, worker, commit,
                                    culprit_finalist_chance(strategy->culprit, commit),
                                    strategy->options.tuning.finalist);
}

static size_t next_to_learn(CulpritStrategy *strategy, SearchRun *idle)
{
    if (has_no_single_step(strategy))
        return NO_POINT;
    /* The change may show on one board alone. */
    if (search_has_boards(strategy->search) && culprit_doubts_change(strategy->culprit))
        quota_use_everyone(strategy->search->quota);
    if (!search_may_build(strategy->search, idle->worker))
        return culprit_stays(strategy->culprit, idle) ? idle->point : NO_POINT;
    size_t commit = next_block(strategy, idle);
    if (commit != NO_POINT)
        return commit;
    commit = culprit_next(strategy->culprit, idle);
    /* A new flash then brings a new build, so the rig's model of flashes covers builds too. */
    idle->clean = strategy->builds_vary && (idle->reflash || commit != idle->point);
    /* Stale builds of the ends could hide a change, so those are clean too. */
    if (idle->clean_build && commit != strategy->wanted[0] && commit != strategy->wanted[1]) {
        strategy->wanted[1] = strategy->wanted[0];
        strategy->wanted[0] = commit;
    }
    idle->clean_build |= commit != NO_POINT && wants_clean_build(strategy, idle->worker, commit);
    return commit;
}

static size_t next(void *self, SearchRun *idle)
{
    CulpritStrategy *strategy = self;
    if (strategy->is_checking || culprit_strategy_is_hopeless(strategy))
        return NO_POINT;
    size_t commit = confirmation_continue(strategy->confirmation, idle);
    if (commit != NO_POINT)
        return commit;
    drop_misleading_runs(strategy);
    commit = next_to_learn(strategy, idle);
    idle->clean_build |= strategy->only_clean;
    if (commit != NO_POINT)
        return end_to_try(strategy) == NO_POINT ? commit : end_to_try(strategy);
    if (strategy->search->n_busy)
        return NO_POINT;
    bool distrusted = strategy->distrusts;
    commit = check_answer(strategy);
    strategy->is_checking = commit != NO_POINT;
    return distrusted != strategy->distrusts ? next(self, idle) : commit;
}

SearchRun culprit_strategy_next_by_hand(CulpritStrategy *strategy, size_t board)
{
    SearchRun run = { NO_WORKER, board, .point = strategy->search->last_point };
    size_t commit = confirmation_continue(strategy->confirmation, &run);
    run.worker = 0;
    run.point = commit != NO_POINT ? commit : next_to_learn(strategy, &run);
    run.point = search_is_out_of_budget(strategy->search) ? NO_POINT : run.point;
    return run;
}

static void record(void *self, const SearchRun *run)
{
    CulpritStrategy *strategy = self;
    tell(strategy, strategy->culprit, run, run->clean_build || !strategy->only_clean);
    for (int clean = 0; clean < 2; clean++)
        tell(strategy, strategy->by_build[clean], run, run->clean_build == clean);
    confirmation_record(strategy->confirmation, run);
    if (run->reading != READING_LAB_FAULT) {
        g_array_append_val(strategy->runs, *run);
        g_array_index(strategy->runs, SearchRun, strategy->runs->len - 1).worker = NO_WORKER;
    }
    strategy->is_checking = false;
}

static bool is_finished(void *self)
{
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(self);
    return found->status != CULPRIT_SEARCHING && !culprit_strategy_awaits_audit(self, found);
}

static double worth_keeping(void *self, size_t commit)
{
    CulpritStrategy *strategy = self;
    bool is_wanted = commit == strategy->wanted[0] || commit == strategy->wanted[1];
    return is_wanted ? 1 : MIN(culprit_finalist_chance(strategy->culprit, commit), 0.99);
}

/* Besides the commits that find the culprit, the search will need NEW and clean finalists. */
static BuildWish wish_build(void *self, size_t rival)
{
    CulpritStrategy *strategy = self;
    const Search *search = strategy->search;
    BuildWish wish = culprit_next_build(strategy->culprit, rival);
    wish.build.clean =
        wish.build.point != NO_POINT && wants_clean_build(strategy, NO_WORKER, wish.build.point);
    /* Many boards confirm too soon for NEW to be built meanwhile, and can learn its rate early. */
    double boards_per_builder =
        (double)search_count_active(search) / MAX(search->options.n_builders, 1);
    search_weigh_build(search, &wish, rival, (SearchBuild){ .point = search->graph->new_end },
                       strategy->options.tuning.new_worth * boards_per_builder);
    CulpritSuspect suspect = culprit_suspect(strategy->culprit);
    culprit_suspect_wish(search, &suspect, rival, &wish);
    wish.build.clean |= strategy->only_clean;
    return wish;
}

static void strategy_free(void *self)
{
    CulpritStrategy *strategy = self;
    culprit_free(strategy->culprit);
    for (int clean = 0; clean < 2; clean++)
        culprit_free(strategy->by_build[clean]);
    confirmation_free(strategy->confirmation);
    g_array_unref(strategy->runs);
    g_array_unref(strategy->earlier);
    g_free(strategy);
}

CulpritStrategy *culprit_strategy_new(Search *search, const CulpritOptions *options)
{
    CulpritStrategy *strategy = g_new(CulpritStrategy, 1);
    *strategy = (CulpritStrategy){ search,
                                   *options,
                                   .confirmation = confirmation_new(search),
                                   .runs = g_array_new(false, false, sizeof(SearchRun)),
                                   .earlier = g_array_new(false, false, sizeof(EarlierCounts)),
                                   .wanted = { NO_POINT, NO_POINT } };
    strategy->options.n_workers = search->options.n_workers;
    strategy->culprit = culprit_new(search, &strategy->options);
    for (int clean = 0; clean < 2; clean++)
        strategy->by_build[clean] = culprit_new_like(strategy->culprit);
    search->strategy =
        (Strategy){ strategy, next, record, is_finished, strategy_free, worth_keeping, wish_build };
    search->heeds_quota = true;
    if (!isnan(search->options.switch_cost))
        quota_try_early(search->quota);
    return strategy;
}

void culprit_strategy_add_earlier(CulpritStrategy *strategy, size_t commit, size_t board,
                                  Counts counts)
{
    g_array_append_val(strategy->earlier, ((EarlierCounts){ commit, board, counts }));
    culprit_add_earlier(strategy->culprit, commit, board, counts);
}
