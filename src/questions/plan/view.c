#include "src/questions/plan/view.h"

#include "reports/render/figure.h"
#include "src/questions/plan/answer.h"
#include "stats/power.h"

#include <inttypes.h>

/* "5%", or "5/100 (5%)" if it was measured. */
static Figure describe(PlanRate rate)
{
    if (!counts_total(rate.counts))
        return figure("%g%%", 100 * rate.rate);
    return figure("%" PRIu64 "/%" PRIu64 " (%.3g%%)", rate.counts.failed, counts_total(rate.counts),
                  100 * rate.rate);
}

static void add_fix(Document *doc, const PlanAnswer *plan)
{
    doc_line(doc, INK_PLAIN, "To show at alpha=%g that a fault seen at %s is fixed:", plan->alpha,
             describe(plan->old).text);
    if (plan->iterations)
        doc_line(doc, INK_BOLD, "%s without a failure.",
                 plural(plan->iterations, "iteration").text);
    else
        doc_line(doc, INK_BOLD, "more than %d iterations.", POWER_MAX_RUNS);
}

static void add_change(Document *doc, const PlanAnswer *plan)
{
    doc_line(doc, INK_PLAIN, "To detect a change from %s to %s with %g%% power at alpha=%g:",
             describe(plan->old).text, describe(plan->new).text, 100 * plan->power, plan->alpha);
    doc_line(doc, INK_BOLD, "%s%" PRIu64 " iterations of each side.",
             plan->iterations ? "" : "more than ",
             plan->iterations ? plan->iterations : POWER_MAX_RUNS);
    if (plan->iterations_new_only)
        doc_line(doc, INK_PLAIN, "Or keep the old counts, and run the new side %" PRIu64 " times.",
                 plan->iterations_new_only);
    else if (counts_total(plan->old.counts))
        doc_line(doc, INK_PLAIN,
                 "The old counts are too few for runs of the new side alone to do.");
}

void plan_view(Document *doc, const void *answer)
{
    (((const PlanAnswer *)answer)->is_fix ? add_fix : add_change)(doc, answer);
}
