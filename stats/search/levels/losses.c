#include "stats/search/levels/losses.h"

#include "stats/fisher.h"

/* The share of the allowed error for a false alarm. The runs are in no random order. */
static const double LOSS_ERROR = 0.2;

static Counts runs_at(const LevelStep *step, size_t position)
{
    const LevelSite *site = level_site(step->posterior, position);
    return site ? (Counts){ step->posterior->evidence->site[position]->set_aside,
                            site->runs - site->stored }
                : (Counts){ 0 };
}

Counts level_losses_total(const LevelStep *step)
{
    const GArray *sites = step->posterior->sites;
    Counts total = { 0 };
    for (size_t i = 0; i < sites->len; i++)
        total = counts_add(total, runs_at(step, g_array_index(sites, LevelSite, i).position));
    return total;
}

LevelLosses level_losses(const LevelStep *step)
{
    LevelLosses best = { .p = 1 };
    Counts total = level_losses_total(step), before = { 0 };
    size_t older = NO_POINT;
    for (size_t at = 0; total.failed && at < step->posterior->evidence->history->n; at++) {
        if (!counts_total(runs_at(step, at)))
            continue;
        Counts after = counts_minus(total, before);
        double p = fisher_two_sided(before, after) * (step->posterior->sites->len - 1);
        if (older != NO_POINT && p < best.p)
            best = (LevelLosses){ older,
                                  level_step_point(step, at),
                                  { before, after },
                                  p,
                                  p <= LOSS_ERROR * (1 - step->context->options.confidence) };
        before = counts_add(before, runs_at(step, at));
        older = level_step_point(step, at);
    }
    return best;
}
