#include "src/engine/build_advice.h"

#include "src/base/console.h"
#include "src/base/text.h"

static const double LEAST_SECONDS = 10, LEAST_SHARE = 0.25;

struct BuildAdvice {
    bool tests_elsewhere, is_given;
    GHashTable *built; /* the set of commits */
    /* In seconds, of all workers together. */
    double total, first_builds, repeated_builds;
};

BuildAdvice *build_advice_new(const Session *session)
{
    for (size_t i = 0; i < session->pipeline->all->len; i++)
        if (json_object_get(((const Step *)session->pipeline->all->pdata[i])->options, "outputs"))
            return NULL;
    if (json_get_bool(session->options, "in-place") || json_get_bool(session->options, "clean") ||
        json_get_text(session->header, "build"))
        return NULL;
    BuildAdvice advice = { session_tests_elsewhere(session),
                           .built = g_hash_table_new(NULL, NULL) };
    return g_memdup2(&advice, sizeof advice);
}

void build_advice_free(BuildAdvice *advice)
{
    g_hash_table_unref(advice->built);
    g_free(advice);
}

/* Each commit would be built once, and with a builder while the tests run. */
static double seconds_to_save(const BuildAdvice *advice)
{
    double others = advice->total - advice->first_builds - advice->repeated_builds;
    return advice->repeated_builds +
           (advice->tests_elsewhere ? MIN(advice->first_builds, others) : 0);
}

void build_advice_note(BuildAdvice *advice, const SearchRun *asked, const Iteration *iteration)
{
    if (!advice || advice->is_given)
        return;
    advice->total += iteration->seconds;
    double building = 0;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (g_str_equal(step->class_name, "build") && step->outcome == OUTCOME_PASSED)
            building += step->seconds;
    }
    if (building > 0 &&
        (g_hash_table_add(advice->built, (char *)iteration->commit) || asked->rebuilds))
        advice->first_builds += building;
    else
        advice->repeated_builds += building;
    double saving = seconds_to_save(advice);
    advice->is_given = saving >= MAX(LEAST_SECONDS, LEAST_SHARE * advice->total);
    g_autofree char *time = advice->is_given ? format_duration(saving) : NULL;
    if (time)
        console_notice(
            "hint: `outputs:` on the build step could have saved about %s so far, %.0f%% "
            "of the workers' time: each commit is then built once, for all of them",
            time, 100 * saving / advice->total);
}
