#include "stats/search/changes/unsteady.h"

#include <math.h>

typedef struct {
    size_t first, last;
} SteadyCommits;

static uint64_t runs_in(const RateEvidence *evidence, SteadyCommits commits)
{
    uint64_t runs = 0;
    for (size_t i = commits.first; i <= commits.last; i++)
        runs += counts_total(rate_commit_counts(evidence, evidence->commits[i]));
    return runs;
}

static SteadyCommits busiest_stretch(const RateEvidence *evidence, const RateFindings *findings)
{
    const RateChange *changes = (const void *)findings->changes->data;
    size_t count = findings->changes->len;
    SteadyCommits busiest = { 0 };
    for (size_t i = 0; i <= count; i++) {
        SteadyCommits stretch = { i > 0 ? changes[i - 1].newer : 0,
                                  i < count ? changes[i].older : evidence->question.n_commits - 1 };
        if (i == 0 || runs_in(evidence, stretch) > runs_in(evidence, busiest))
            busiest = stretch;
    }
    return busiest;
}

/* Those that count, as if all were of one commit. Only the rig is then left to explain them. */
static GArray *runs_of(const RateEvidence *evidence, SteadyCommits commits)
{
    GArray *runs = g_array_new(false, false, sizeof(SearchRun));
    for (size_t i = 0; i < evidence->results->len; i++) {
        SearchRun run = g_array_index(evidence->results, SearchRun, i);
        if (run.point < commits.first || run.point > commits.last ||
            (rate_evidence_needs_clean(evidence, run.point) && !run.clean_build))
            continue;
        run.point = 0;
        run.worker = NO_WORKER;
        g_array_append_val(runs, run);
    }
    return runs;
}

/* Of the runs whose numbers are from `first` up to `end`. */
static Culprit *fit_models(const Search *search, const GArray *runs, uint64_t first, uint64_t end)
{
    CulpritOptions options = culprit_default_options();
    Culprit *models = culprit_new(search, &options);
    for (size_t i = 0; i < runs->len; i++) {
        const SearchRun *run = &g_array_index(runs, SearchRun, i);
        if (run->number >= first && run->number < end)
            culprit_record(models, run, false);
    }
    return models;
}

/* Whether the runs fit better as two rigs, before and after that iteration, than as one. An outage
 * that lasts would otherwise pass for a long burst. */
static bool splits_at(const Search *search, const GArray *runs, Culprit *whole, uint64_t number)
{
    g_autoptr(Culprit) before = fit_models(search, runs, 0, number);
    g_autoptr(Culprit) after = fit_models(search, runs, number, UINT64_MAX);
    return culprit_log_evidence(before) + culprit_log_evidence(after) >
           culprit_log_evidence(whole) + log(runs->len);
}

Unsteadiness rate_unsteadiness(const Search *search, const RateEvidence *evidence,
                               const RateFindings *findings)
{
    Unsteadiness found = { RIG_CALM };
    if (!evidence->question.confirms)
        return found;
    g_autoptr(GArray) runs = runs_of(evidence, busiest_stretch(evidence, findings));
    g_autoptr(Culprit) models = fit_models(search, runs, 0, UINT64_MAX);
    g_autoptr(CulpritAnswer) fit = culprit_answer(models);
    found.kind = culprit_rig_kind(fit);
    RigChange change = culprit_rig_change(runs, fit);
    if (found.kind != RIG_CALM && change.number && splits_at(search, runs, models, change.number))
        found = (Unsteadiness){ RIG_DRIFTS, .change = change };
    found.has_stale_builds =
        evidence->only_clean && found.kind == RIG_CALM && evidence->correlation == 0;
    return found;
}
