#include "stats/search/culprit/culprit.h"

#include "stats/search/culprit/answer.h"
#include "stats/search/culprit/builds.h"
#include "stats/search/culprit/plan.h"
#include "stats/search/culprit/suspect.h"

#include <math.h>

/* A guess at a rate is worth at least this many failures and passes, and at most this many runs. */
static const double LEAST_GUESS = 0.003, MOST_GUESS = 1000;

struct Culprit {
    CulpritOptions options;
    CulpritHistory *history;
    CulpritEvidence *evidence;
    RoughRig *rough; /* NULL if the rig is taken to be calm */
    GArray *builds;  /* of BuildRuns */
    CulpritBelief belief;
    CulpritVerdict verdict;
    bool is_judged;        /* the belief and the verdict are up to date */
    bool has_only_earlier; /* runs from before the search, and none of its own */
    CulpritPlanner planner;
    CulpritWorker *busy; /* by worker */
};

CulpritOptions culprit_default_options(void)
{
#define CULPRIT_TUNING_VALUE(name, value, neutral) .name = (value),
    return (CulpritOptions){ .confidence = 0.95,
                             .smallest_change = 0.02,
                             .n_workers = 1,
                             .tuning = { CULPRIT_TUNING(CULPRIT_TUNING_VALUE) } };
}

static Culprit *start_on(CulpritHistory *history, const Search *shared,
                         const CulpritOptions *options)
{
    g_assert(options->confidence > 0 && options->confidence < 1 && options->n_workers > 0);
    g_assert(options->smallest_change > 0 && options->smallest_change < 1);
    Culprit *search = g_new0(Culprit, 1);
    search->options = *options;
    search->history = history;
    search->evidence = culprit_evidence_new(search->history);
    search->belief.rough = search->rough =
        options->is_unconfirmed ? NULL : rough_new(search->evidence);
    search->builds = g_array_new(false, false, sizeof(BuildRuns));
    search->busy = g_new(CulpritWorker, options->n_workers);
    for (size_t worker = 0; worker < options->n_workers; worker++)
        search->busy[worker] = (CulpritWorker){ .position = NO_POINT };
    search->planner =
        (CulpritPlanner){ shared, &search->belief, &search->options, .busy = search->busy };
    return search;
}

Culprit *culprit_new(const Search *shared, const CulpritOptions *options)
{
    return start_on(culprit_history_new(shared->graph), shared, options);
}

Culprit *culprit_new_like(const Culprit *other)
{
    return start_on(g_rc_box_acquire(other->history), other->planner.search, &other->options);
}

void culprit_free(Culprit *search)
{
    if (!search)
        return;
    culprit_belief_clear(&search->belief);
    g_clear_pointer(&search->rough, rough_free);
    culprit_evidence_free(search->evidence);
    culprit_history_free(search->history);
    g_array_unref(search->builds);
    g_free(search->busy);
    g_free(search);
}

static size_t position_of(const Culprit *search, size_t commit)
{
    g_assert(commit < search->history->n);
    return search->history->position[commit];
}

static void judge(Culprit *search)
{
    if (search->is_judged)
        return;
    culprit_evidence_settle(search->evidence);
    if (search->has_only_earlier && search->rough)
        culprit_belief_forget_rig(&search->belief, search->evidence);
    search->has_only_earlier = false;
    culprit_belief_update(&search->belief, search->evidence);
    search->verdict = culprit_judge(&search->belief, &search->options);
    search->is_judged = true;
}

/* What a lone worker with nothing built would run, or else an end. NO_POINT means that untestable
 * commits leave no run that could tell more. */
static size_t last_resort(const Culprit *search)
{
    CulpritOptions options = search->options;
    options.n_workers = 1;
    CulpritWorker idle = { .position = NO_POINT };
    CulpritPlanner planner = { search->planner.search, &search->belief, &options, .busy = &idle };
    size_t position = culprit_plan(&planner, &search->verdict, idle);
    if (position != NO_POINT || search->evidence->n_untestable)
        return position;
    return culprit_plan(&planner, &(CulpritVerdict){ .need = CULPRIT_NEEDS_ENDS }, idle);
}

static void judge_for_board(Culprit *search, size_t board)
{
    search->is_judged &= board < search->evidence->n_boards;
    culprit_evidence_add_board(search->evidence, board);
    judge(search);
}

double culprit_finalist_chance(Culprit *search, size_t commit)
{
    judge(search);
    return culprit_belief_finalist(&search->belief, commit);
}

size_t culprit_next(Culprit *search, SearchRun *idle)
{
    search->busy[idle->worker].position = NO_POINT;
    judge_for_board(search, idle->board);
    CulpritWorker worker = { idle->worker, idle->board,
                             idle->point == NO_POINT ? NO_POINT
                                                     : position_of(search, idle->point) };
    worker.position = culprit_plan(&search->planner, &search->verdict, worker);
    if (worker.position == NO_POINT && !search->planner.search->n_busy &&
        search->verdict.status == CULPRIT_SEARCHING)
        worker.position = last_resort(search);
    search->busy[idle->worker] = worker;
    if (worker.position == NO_POINT)
        return NO_POINT;
    idle->reflash = search->planner.reflashes;
    idle->clean_build = search->verdict.need == CULPRIT_NEEDS_ENDS;
    return search->history->commit[worker.position];
}

bool culprit_stays(Culprit *search, const SearchRun *idle)
{
    search->busy[idle->worker].position = NO_POINT;
    if (idle->point == NO_POINT)
        return false;
    judge_for_board(search, idle->board);
    CulpritWorker worker = { idle->worker, idle->board, position_of(search, idle->point) };
    if (!culprit_plan_stay(&search->planner, &search->verdict, worker))
        return false;
    search->busy[idle->worker] = worker;
    return true;
}

bool culprit_doubts_change(Culprit *search)
{
    judge(search);
    return culprit_nears_no_change(search->evidence, &search->options);
}

BuildWish culprit_next_build(Culprit *search, size_t rival)
{
    judge_for_board(search, 0);
    return culprit_plan_build(&search->planner, rival);
}

CulpritSuspect culprit_suspect(Culprit *search)
{
    judge(search);
    CulpritSuspect suspect = culprit_belief_suspect(&search->belief);
    suspect.is_refuted = search->verdict.lacks_step;
    suspect.is_likely = search->verdict.need >= CULPRIT_NEEDS_LOCATION;
    return suspect;
}

/* The beta distribution with the same mean and variance. */
static RateGuess guess_from(const CulpritSpread *rate)
{
    const double *rates = culprit_grid_rates();
    double total = 0, mean = 0, square = 0;
    for (int point = rate->first; point <= rate->last; point++) {
        total += rate->mass[point];
        mean += rate->mass[point] * rates[point];
        square += rate->mass[point] * rates[point] * rates[point];
    }
    mean /= total;
    double runs = mean * (1 - mean) / fmax(square / total - mean * mean, 1e-12) - 1;
    runs = CLAMP(runs, 1, MOST_GUESS);
    return (RateGuess){ fmax(mean * runs, LEAST_GUESS), fmax((1 - mean) * runs, LEAST_GUESS) };
}

void culprit_guess_rates(Culprit *search, size_t board, RateGuess guesses[2])
{
    judge_for_board(search, board);
    CulpritSpread rates[2][2];
    culprit_predict(&search->belief, search->belief.best_group, board, rates);
    for (int side = 0; side < 2; side++)
        guesses[side] = guess_from(&rates[true][side]);
}

BuildDoubt culprit_doubt_builds(Culprit *search)
{
    Rebuild known = search->planner.search->rebuild;
    if (known == REBUILD_NOTHING || known == REBUILD_DECLARED)
        return (BuildDoubt){ 0, 0 };
    judge(search);
    return culprit_weigh_builds(&search->belief, search->builds);
}

double culprit_log_evidence(Culprit *search)
{
    judge(search);
    return culprit_log_add(search->belief.log_calm, search->belief.log_rough);
}

void culprit_add_earlier(Culprit *search, size_t commit, size_t board, Counts counts)
{
    size_t position = position_of(search, commit);
    culprit_evidence_add(search->evidence, position, board, counts);
    culprit_evidence_settle(search->evidence);
    culprit_add_to_build(search->builds, (BuildRuns){ position, board, counts }, true);
    if (search->rough)
        rough_add_unordered(search->rough, position, counts);
    search->has_only_earlier = true;
    search->is_judged = false;
}

void culprit_record(Culprit *search, const SearchRun *run, bool is_untestable)
{
    if (run->worker != NO_WORKER)
        search->busy[run->worker].position = NO_POINT;
    if (run->reading == READING_LAB_FAULT)
        return;
    if (search->has_only_earlier)
        judge(search);
    size_t position = position_of(search, run->point);
    culprit_evidence_add(search->evidence, position, run->board, reading_counts(run->reading));
    culprit_add_to_build(search->builds,
                         (BuildRuns){ position, run->board, reading_counts(run->reading) },
                         run->times.arrival >= ARRIVAL_MOVED);
    culprit_evidence_note(search->evidence, position, run->reading, is_untestable);
    if (search->rough && reading_is_result(run->reading)) {
        culprit_evidence_settle_runs(search->evidence);
        rough_add(search->rough, position, run);
    }
    search->is_judged = false;
}

CulpritAnswer *culprit_answer(Culprit *search)
{
    judge(search);
    CulpritVerdict verdict = search->verdict;
    if (verdict.status == CULPRIT_SEARCHING && search->evidence->n_untestable &&
        last_resort(search) == NO_POINT)
        verdict.status = CULPRIT_HIDDEN;
    return culprit_answer_new(&search->belief, &verdict, &search->options);
}
