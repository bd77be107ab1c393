#include "stats/search/changes/unsteady.h"

#include "stats/fisher.h"

#include <math.h>

#define HINT_P 0.05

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

/* As if all were of one commit. Only the rig is then left to explain them. */
static GArray *runs_of(const RateEvidence *evidence, SteadyCommits commits, bool with_dropped)
{
    GArray *runs = g_array_new(false, false, sizeof(SearchRun));
    for (size_t i = 0; i < evidence->results->len; i++) {
        SearchRun run = g_array_index(evidence->results, SearchRun, i);
        if (run.point < commits.first || run.point > commits.last ||
            (!with_dropped && rate_evidence_needs_clean(evidence, run.point) && !run.clean_build))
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

/* The moment, if the runs fit better as two rigs, before and after it, than as one. An outage that
 * lasts would otherwise pass for a long burst. */
static RigChange lasting_change(const Search *search, const GArray *runs)
{
    g_autoptr(Culprit) whole = fit_models(search, runs, 0, UINT64_MAX);
    g_autoptr(CulpritAnswer) fit = culprit_answer(whole);
    RigChange change = culprit_rig_change(runs, fit);
    g_autoptr(Culprit) before = fit_models(search, runs, 0, change.number);
    g_autoptr(Culprit) after = fit_models(search, runs, change.number, UINT64_MAX);
    double apart = culprit_log_evidence(before) + culprit_log_evidence(after);
    return apart > culprit_log_evidence(whole) + log(runs->len) ? change : (RigChange){ 0 };
}

/* Stale builds also make the runs change at some moment, but not those of clean builds. */
static bool could_be_the_rig(const GArray *runs, RigChange change)
{
    Counts clean[2] = { 0 };
    for (size_t i = 0; i < runs->len; i++) {
        const SearchRun *run = &g_array_index(runs, SearchRun, i);
        Counts *side = &clean[run->number >= change.number];
        if (run->clean_build)
            *side = counts_add(*side, reading_counts(run->reading));
    }
    return change.number && fisher_two_sided(clean[0], clean[1]) < HINT_P;
}

Unsteadiness rate_unsteadiness(const Search *search, const RateEvidence *evidence,
                               const RateFindings *findings)
{
    if (!evidence->question.confirms)
        return (Unsteadiness){ .kind = RIG_CALM };
    SteadyCommits commits = busiest_stretch(evidence, findings);
    g_autoptr(GArray) counted = runs_of(evidence, commits, false);
    g_autoptr(Culprit) models = fit_models(search, counted, 0, UINT64_MAX);
    g_autoptr(CulpritAnswer) fit = culprit_answer(models);
    RigKind kind = culprit_rig_kind(fit);
    bool seems_steady = kind == RIG_CALM && !evidence->is_unsteady;
    if (seems_steady && !evidence->only_clean)
        return (Unsteadiness){ .kind = kind };
    /* The rig may explain the runs that were dropped as stale, and they help to date its change. */
    g_autoptr(GArray) runs = runs_of(evidence, commits, true);
    RigChange change = lasting_change(search, runs);
    if (!seems_steady)
        return (Unsteadiness){ change.number ? RIG_DRIFTS : kind, .change = change };
    /* With no change in the code, a stale build is as good as any. */
    return (Unsteadiness){ kind, .has_stale_builds = !could_be_the_rig(runs, change) &&
                                                     findings->changes->len > 0 &&
                                                     rate_evidence_builds_seem_stale(evidence) };
}
