#include "src/engine/lapses.h"

#include "src/model/lapse.h"

enum { RUNS_TO_KNOW_IT_LASTS = 3, FAILURES_TO_KNOW_THE_BUG = 3, MOST_RUNS_OF_AN_END = 30 };

static const char DROPPED_KEY[] = "failure_dropped";

typedef struct {
    uint64_t tries;
    uint64_t passes, lapsed_passes;     /* the second is a part of the first */
    uint64_t failures, lapsed_failures; /* likewise, whether they counted or not */
    uint64_t dropped_failures;
    uint64_t lasted, quit; /* runs, by what the background steps did */
} CommitLapses;

struct Lapses {
    GHashTable *commits;             /* from an interned id to CommitLapses */
    bool has_quit, has_late_failure; /* these are judged against the ends */
};

static CommitLapses *at_commit(Lapses *lapses, const char *commit)
{
    void *key = (void *)g_intern_string(commit);
    if (!g_hash_table_contains(lapses->commits, key))
        g_hash_table_insert(lapses->commits, key, g_new0(CommitLapses, 1));
    return g_hash_table_lookup(lapses->commits, key);
}

static bool has_failed(const Iteration *iteration)
{
    return steps_verdict(iteration->steps, NULL, VERDICT_BAD) == VERDICT_BAD;
}

static bool add_runs(const Iteration *like, const Spans *numbers, void *context,
                     GError **error G_GNUC_UNUSED)
{
    Lapses *lapses = context;
    CommitLapses *own = at_commit(lapses, like->commit);
    uint64_t count = numbers ? spans_count(numbers) : 1;
    Lapse lapse = iteration_lapse(like);
    bool was_dropped = json_get_bool(like->data, DROPPED_KEY);
    bool failed = was_dropped || has_failed(like);
    own->tries += count;
    lapses->has_quit |= lapse == LAPSE_QUIT;
    lapses->has_late_failure |= lapse == LAPSE_LATE && failed;
    if (!failed && lapse == LAPSE_NONE && iteration_verdict(like, NULL) != VERDICT_GOOD)
        return true;
    *(failed ? &own->failures : &own->passes) += count;
    *(failed ? &own->lapsed_failures : &own->lapsed_passes) += lapse >= LAPSE_LATE ? count : 0;
    own->dropped_failures += was_dropped ? count : 0;
    own->lasted += lapse == LAPSE_NONE ? count : 0;
    own->quit += lapse == LAPSE_QUIT ? count : 0;
    return true;
}

Lapses *lapses_new(const Report *resumed)
{
    Lapses *lapses = g_new0(Lapses, 1);
    lapses->commits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (resumed)
        report_each_batch(resumed, add_runs, lapses, NULL);
    return lapses;
}

void lapses_free(Lapses *lapses)
{
    g_hash_table_unref(lapses->commits);
    g_free(lapses);
}

/* Losing failures in the same share as passes leaves the rate as it is. */
static bool is_due_to_drop(const CommitLapses *own)
{
    return (2 * own->dropped_failures + 1) * own->passes <=
               2 * own->lapsed_passes * own->failures &&
           own->lapsed_passes;
}

/* The bug that the ends show leaves the background steps alone. Or it is too rare to have shown,
 * while here every run fails. */
static bool is_unlike_ends(const CommitLapses *own, const CommitLapses *old,
                           const CommitLapses *new)
{
    uint64_t failures = old->failures + new->failures;
    if (own == old || own == new)
        return false;
    return failures ? 2 * (old->lapsed_failures + new->lapsed_failures) < failures
                    : old->passes && new->passes && !own->passes && own->failures > 1;
}

static bool always_lasts(const CommitLapses *end)
{
    return end->lasted >= RUNS_TO_KNOW_IT_LASTS && !end->quit;
}

void lapses_judge(Lapses *lapses, Iteration *iteration, const char *const ends[2])
{
    add_runs(iteration, NULL, lapses, NULL);
    CommitLapses *own = at_commit(lapses, iteration->commit);
    const CommitLapses *old = at_commit(lapses, ends[0]), *new = at_commit(lapses, ends[1]);
    Lapse lapse = iteration_lapse(iteration);
    bool failed = has_failed(iteration);
    bool misleads = lapse == LAPSE_QUIT ? !own->lasted && (always_lasts(old) || always_lasts(new))
                                        : failed && lapse != LAPSE_NONE &&
                                              (lapse == LAPSE_EARLY || is_due_to_drop(own) ||
                                               is_unlike_ends(own, old, new));
    if (!misleads)
        return;
    iteration_discount(iteration, lapse == LAPSE_QUIT
                                      ? "a background step ended early, as it does not elsewhere"
                                      : "a background step failed, or naps missed a program");
    own->dropped_failures += failed;
    if (failed)
        json_object_set_new(iteration->data, DROPPED_KEY, json_true());
}

const char *lapses_end_to_run(Lapses *lapses, const char *const ends[2])
{
    const CommitLapses *own[] = { at_commit(lapses, ends[0]), at_commit(lapses, ends[1]) };
    bool seeks_bug =
        lapses->has_late_failure && own[0]->failures + own[1]->failures < FAILURES_TO_KNOW_THE_BUG;
    uint64_t wanted = seeks_bug          ? MOST_RUNS_OF_AN_END
                      : lapses->has_quit ? RUNS_TO_KNOW_IT_LASTS
                                         : 0;
    for (size_t end = 2; end-- > 0;)
        if (own[end]->tries <
            (own[end]->passes + own[end]->failures ? wanted : MIN(wanted, RUNS_TO_KNOW_IT_LASTS)))
            return ends[end];
    return NULL;
}
