#include "stats/search/culprit/audit.h"

#include "stats/fisher.h"

#include <math.h>

/* Enough runs to see this many failures, had one side taken the other's rate. */
static const double TELLING_FAILURES = 4;
static const double DISAGREEMENT_P = 0.002;
/* A milder disagreement calls for more runs, and fails the audit if it outlasts them. */
static const double DOUBT_P = 0.05;
enum { RUNS_IN_DOUBT = 60 };

typedef struct {
    Counts earlier, fresh;
    size_t commit; /* where to run */
    Counts fresh_there;
} AuditSide;

static size_t steps_from(const Graph *graph, size_t best, size_t commit)
{
    for (size_t i = graph->parent_start[best]; i < graph->parent_start[best + 1]; i++)
        if (graph->parents[i] == commit)
            return 0;
    return MAX(best, commit) - MIN(best, commit);
}

/* The two rows of the culprit's table. Each is checked next to the culprit: runs further off would
 * agree even if the change had moved. */
static void split_at_culprit(const Graph *graph, const CulpritAnswer *found, const Counts *earlier,
                             AuditSide sides[2])
{
    size_t nearest[2] = { SIZE_MAX, SIZE_MAX };
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        AuditSide *side = &sides[site->has_best];
        side->earlier = counts_add(side->earlier, earlier[site->commit]);
        side->fresh = counts_add(side->fresh, counts_minus(site->counts, earlier[site->commit]));
        size_t steps = steps_from(graph, found->best, site->commit);
        if (counts_total(site->counts) && steps < nearest[site->has_best]) {
            nearest[site->has_best] = steps;
            side->fresh_there = counts_minus(site->counts, earlier[site->commit]);
            side->commit = site->commit;
        }
    }
}

/* With no change, every earlier run speaks for both ends. */
static void split_into_ends(const CulpritAnswer *found, const Counts *earlier, AuditSide sides[2])
{
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        for (int end = 0; end < 2; end++) {
            sides[end].earlier = counts_add(sides[end].earlier, earlier[site->commit]);
            if (site->commit == sides[end].commit)
                sides[end].fresh = sides[end].fresh_there =
                    counts_minus(site->counts, earlier[site->commit]);
        }
    }
}

Audit culprit_audit(const Graph *graph, const Counts *earlier, const CulpritAnswer *found,
                    size_t *commit)
{
    size_t built = *commit;
    AuditSide sides[2] = { { .commit = graph->old_end }, { .commit = graph->new_end } };
    double wanted = AUDIT_MOST_RUNS;
    for (size_t i = 0; i < found->n_tested; i++) {
        Counts stored = earlier[found->tested[i].commit];
        if (fisher_two_sided(stored, counts_minus(found->tested[i].counts, stored)) <
            DISAGREEMENT_P / 10)
            return AUDIT_FAILED;
    }
    if (found->status == CULPRIT_NO_CHANGE) {
        split_into_ends(found, earlier, sides);
    } else if (found->status == CULPRIT_FOUND || found->status == CULPRIT_HIDDEN) {
        split_at_culprit(graph, found, earlier, sides);
        wanted = fmin(wanted, TELLING_FAILURES / fabs(found->after.rate - found->before.rate));
    }
    Audit audit = AUDIT_PASSED;
    for (int i = 0; i < 2; i++) {
        if (!counts_total(sides[i].earlier))
            continue;
        double runs = (double)counts_total(sides[i].fresh_there);
        double p = fisher_two_sided(sides[i].earlier, sides[i].fresh_there);
        if (fmin(p, fisher_two_sided(sides[i].earlier, sides[i].fresh)) < DISAGREEMENT_P ||
            (p < DOUBT_P && runs >= RUNS_IN_DOUBT))
            return AUDIT_FAILED;
        bool is_nearer = audit == AUDIT_PASSED || sides[i].commit == built;
        if ((runs < wanted || p < DOUBT_P) && is_nearer) {
            audit = AUDIT_NEEDS_RUN;
            *commit = sides[i].commit;
        }
    }
    return audit;
}
