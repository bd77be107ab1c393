#include "stats/search/culprit/culprit.h"

#include "stats/search/culprit/answer.h"
#include "stats/search/culprit/plan.h"

struct Culprit {
    CulpritOptions options;
    CulpritHistory *history;
    CulpritEvidence *evidence;
    CulpritBelief belief;
    CulpritVerdict verdict;
    bool is_judged; /* the belief and the verdict are up to date */
    CulpritPlanner planner;
    CulpritWorker *busy; /* by worker */
};

CulpritOptions culprit_default_options(void)
{
    return (CulpritOptions){
        .confidence = 0.95, .switch_cost = 10, .smallest_change = 0.02, .n_workers = 1
    };
}

Culprit *culprit_new(const Graph *graph, const CulpritOptions *options)
{
    g_assert(options->confidence > 0 && options->confidence < 1 && options->n_workers > 0);
    g_assert(options->smallest_change > 0 && options->smallest_change < 1);
    Culprit *search = g_new0(Culprit, 1);
    search->options = *options;
    search->history = culprit_history_new(graph);
    search->evidence = culprit_evidence_new(search->history);
    search->busy = g_new(CulpritWorker, options->n_workers);
    for (size_t worker = 0; worker < options->n_workers; worker++)
        search->busy[worker] = (CulpritWorker){ 0, NO_POINT };
    search->planner = (CulpritPlanner){ .belief = &search->belief,
                                        .options = &search->options,
                                        .busy = search->busy };
    culprit_set_switch_cost(search, options->switch_cost);
    return search;
}

void culprit_free(Culprit *search)
{
    if (!search)
        return;
    culprit_belief_clear(&search->belief);
    culprit_evidence_free(search->evidence);
    culprit_history_free(search->history);
    g_free(search->busy);
    g_free(search);
}

void culprit_set_switch_cost(Culprit *search, double runs)
{
    /* A ratio of measured times may be NaN or infinite. */
    search->options.switch_cost = runs > 0 ? MIN(runs, 1e6) : 0;
}

void culprit_set_look(Culprit *search, CulpritLook look)
{
    search->options.look = look;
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
    CulpritWorker idle = { 0, NO_POINT };
    CulpritPlanner planner = { .belief = &search->belief, .options = &options, .busy = &idle };
    size_t position = culprit_plan(&planner, &search->verdict, idle);
    if (position != NO_POINT || search->evidence->n_untestable)
        return position;
    return culprit_plan(&planner, &(CulpritVerdict){ .need = CULPRIT_NEEDS_ENDS }, idle);
}

static size_t choose(Culprit *search, const SearchRun *idle)
{
    if (idle->board >= search->evidence->n_boards) {
        culprit_evidence_add_board(search->evidence, idle->board);
        search->is_judged = false;
    }
    judge(search);
    if (search->verdict.need == CULPRIT_NEEDS_NOTHING)
        return NO_POINT;
    size_t position = idle->point == NO_POINT ? NO_POINT : position_of(search, idle->point);
    size_t chosen =
        culprit_plan(&search->planner, &search->verdict, (CulpritWorker){ idle->board, position });
    return chosen == NO_POINT && search->verdict.status == CULPRIT_SEARCHING ? last_resort(search)
                                                                             : chosen;
}

size_t culprit_next(Culprit *search, const SearchRun *idle)
{
    search->busy[idle->worker].position = NO_POINT;
    size_t position = choose(search, idle);
    search->busy[idle->worker] = (CulpritWorker){ idle->board, position };
    return position == NO_POINT ? NO_POINT : search->history->commit[position];
}

void culprit_add_earlier(Culprit *search, size_t commit, size_t board, Counts counts)
{
    culprit_evidence_add(search->evidence, position_of(search, commit), board, counts);
    search->is_judged = false;
}

void culprit_record(Culprit *search, const SearchRun *run, bool is_untestable)
{
    if (run->worker != NO_WORKER)
        search->busy[run->worker].position = NO_POINT;
    if (run->reading == READING_LAB_FAULT)
        return;
    size_t position = position_of(search, run->point);
    culprit_evidence_add(search->evidence, position, run->board, reading_counts(run->reading));
    culprit_evidence_note(search->evidence, position, run->reading, is_untestable);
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
