#include "src/model/iteration.h"

#include "src/base/error.h"

#include <inttypes.h>
#include <math.h>

StepResult *step_result_new(const char *name, const char *cat, const char *class_name)
{
    StepResult *step = g_new0(StepResult, 1);
    step->name = g_intern_string(name);
    step->cat = g_intern_string(cat);
    step->class_name = g_intern_string(class_name);
    for (UsageKind kind = 0; kind < USAGE_KINDS; kind++)
        step->usage[kind] = NAN;
    step->attempts = g_array_new(false, true, sizeof(Attempt));
    step->attachments = g_array_new(false, true, sizeof(Attachment));
    return step;
}

static void step_result_free(StepResult *step)
{
    g_free(step->reason);
    g_free(step->unmasked_reason);
    g_array_unref(step->attempts);
    g_array_unref(step->attachments);
    case_set_free(step->cases);
    g_clear_pointer(&step->measurements, g_array_unref);
    json_decref(step->data);
    if (step->rounds)
        g_ptr_array_unref(step->rounds);
    g_free(step);
}

GPtrArray *step_results_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)step_result_free);
}

void step_result_set_verdict(StepResult *step, Verdict verdict)
{
    step->verdict = verdict;
    step->outcome = verdict == VERDICT_GOOD  ? OUTCOME_PASSED
                    : verdict == VERDICT_BAD ? OUTCOME_FAILED
                                             : OUTCOME_SKIPPED;
}

void step_result_set_data(StepResult *step, const char *key, json_t *value)
{
    if (!step->data)
        step->data = json_object();
    json_object_set_new(step->data, key, value);
}

void step_result_attach(StepResult *step, const char *name, Log log)
{
    g_array_append_vals(step->attachments, &(Attachment){ g_intern_string(name), log }, 1);
}

void step_result_add_unreached(StepResult *step, const char *name, const char *cat)
{
    if (!json_object_get(step->data, "unreached"))
        step_result_set_data(step, "unreached", json_array());
    json_array_append_new(json_object_get(step->data, "unreached"),
                          json_pack("{soso}", "name", json_text(name), "cat", json_text(cat)));
}

Verdict step_result_besides_cases(const StepResult *step)
{
    Verdict verdict;
    return verdict_from_name(json_get_text(step->data, "besides_cases"), &verdict) ? verdict
                                                                                   : VERDICT_NA;
}

const Attempt *step_result_last_attempt(const StepResult *step)
{
    size_t count = step->attempts->len;
    return count ? &g_array_index(step->attempts, Attempt, count - 1) : NULL;
}

Iteration *iteration_new(void)
{
    Iteration *iteration = g_new0(Iteration, 1);
    iteration->steps = step_results_new();
    iteration->spool = spool_new();
    return iteration;
}

void iteration_free(Iteration *iteration)
{
    if (!iteration)
        return;
    g_ptr_array_unref(iteration->steps);
    json_decref(iteration->data);
    spool_free(iteration->spool);
    g_free(iteration);
}

const char *iteration_new_origin(void)
{
    g_autofree char *origin = g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
    return iteration_origin(origin);
}

/* Each imported file has an origin of its own, so there may be as many as there are cases. */
const char *iteration_origin(const char *text)
{
    return text ? case_name_intern(text) : NULL;
}

char *iteration_id(const Iteration *iteration)
{
    return g_strdup_printf("%s-%" PRIu64, iteration->origin, iteration->serial);
}

StepFilter step_filter_from_options(const json_t *options)
{
    return (StepFilter){ json_to_strv(json_object_get(options, "skip")),
                         json_to_strv(json_object_get(options, "only")) };
}

void step_filter_clear(StepFilter *filter)
{
    g_clear_pointer(&filter->skip, g_strfreev);
    g_clear_pointer(&filter->only, g_strfreev);
}

bool step_matches(const char *pattern, const char *name, const char *cat)
{
    if (glob_matches(pattern, name) || glob_matches(pattern, cat))
        return true;
    const char *repeat = strrchr(name, '#');
    g_autofree char *given_name = repeat ? g_strndup(name, repeat - name) : NULL;
    return given_name && glob_matches(pattern, given_name);
}

bool step_pattern_check(const char *pattern, const char *name, const char *cat, Nearest *nearest)
{
    nearest_consider(nearest, name);
    nearest_consider(nearest, cat);
    return step_matches(pattern, name, cat);
}

bool step_pattern_fail(const Nearest *nearest, GError **error)
{
    return fail(error, "'%s' matches no step's name or category; did you mean '%s'?",
                nearest->typed, nearest->best);
}

static bool any_matches(char **patterns, const char *name, const char *cat)
{
    for (; patterns && *patterns; patterns++)
        if (step_matches(*patterns, name, cat))
            return true;
    return false;
}

bool step_filter_admits(const StepFilter *filter, const char *name, const char *cat, bool is_macro,
                        StepFilter *inner)
{
    *inner = filter ? *filter : (StepFilter){ 0 };
    if (!inner->only || !*inner->only || any_matches(inner->only, name, cat))
        inner->only = NULL;
    return !any_matches(inner->skip, name, cat) && (is_macro || !inner->only);
}

static void walk(const GPtrArray *steps, const StepFilter *filter, const char *round,
                 StepVisitor visit, void *context)
{
    for (size_t i = 0; i < steps->len; i++) {
        StepResult *step = steps->pdata[i];
        StepFilter inner;
        if (!step_filter_admits(filter, step->name, step->cat, step->rounds, &inner))
            continue;
        visit(step, round, context);
        for (size_t j = 0; step->rounds && j < step->rounds->len; j++) {
            g_autofree char *inner_round = g_strdup_printf("%s.%zu", round, j + 1);
            walk(step->rounds->pdata[j], &inner, inner_round, visit, context);
        }
    }
}

void iteration_walk(const Iteration *iteration, const StepFilter *filter, StepVisitor visit,
                    void *context)
{
    walk(iteration->steps, filter, "", visit, context);
}

static void list_step(StepResult *step, G_GNUC_UNUSED const char *round, void *list)
{
    g_ptr_array_add(list, step);
}

GPtrArray *iteration_steps(const Iteration *iteration, const StepFilter *filter)
{
    GPtrArray *list = g_ptr_array_sized_new(iteration->steps->len);
    iteration_walk(iteration, filter, list_step, list);
    return list;
}

static bool cuts_off_a_test(const StepResult *step, const StepFilter *filter)
{
    size_t i;
    const json_t *test;
    StepFilter unused;
    json_array_foreach (json_object_get(step->data, "unreached"), i, test)
        if (step_filter_admits(filter, json_get_text_or(test, "name", ""),
                               json_get_text_or(test, "cat", ""), false, &unused))
            return true;
    return false;
}

/* Beside a bit for each verdict that has no say: a skipped test counts as not reached. */
enum { SILENCE_SKIPS = 1U << VERDICT_COUNT };

static Verdict highest(const GPtrArray *steps, const StepFilter *filter, unsigned silenced,
                       bool *untested);

/* Rounds that skipped decide only if no other has a say. */
static Verdict macro_verdict(const StepResult *macro, const StepFilter *filter, unsigned silenced,
                             bool *untested)
{
    uint64_t counts[VERDICT_COUNT] = { 0 };
    bool round_untested = false;
    for (size_t i = 0; i < macro->rounds->len; i++)
        counts[highest(macro->rounds->pdata[i], filter, silenced | SILENCE_SKIPS,
                       &round_untested)]++;
    Verdict verdict = verdict_of_many(counts, macro->allowed_bad);
    if (verdict != VERDICT_NA || !round_untested)
        return verdict;
    for (size_t i = 0; !(silenced & SILENCE_SKIPS) && i < macro->rounds->len; i++)
        if (highest(macro->rounds->pdata[i], filter, silenced, untested) == VERDICT_UNTESTABLE)
            return VERDICT_UNTESTABLE;
    *untested = true;
    return VERDICT_NA;
}

/* Sets `untested` if it leaves no verdict because a test was not reached. */
static Verdict highest(const GPtrArray *steps, const StepFilter *filter, unsigned silenced,
                       bool *untested)
{
    Verdict result = VERDICT_NA;
    bool lacks_test = false;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        StepFilter inner;
        lacks_test |= cuts_off_a_test(step, filter);
        if (!step_filter_admits(filter, step->name, step->cat, step->rounds, &inner))
            continue;
        Verdict verdict =
            step->rounds ? macro_verdict(step, &inner, silenced, &lacks_test) : step->verdict;
        if (silenced & SILENCE_SKIPS && verdict == VERDICT_UNTESTABLE &&
            g_strcmp0(step->reason, SKIP_REASON) == 0)
            lacks_test = true;
        else if (!(silenced & 1U << verdict))
            result = MAX(result, verdict);
    }
    if (!lacks_test || result > VERDICT_GOOD)
        return result;
    *untested = true;
    return VERDICT_NA;
}

Verdict steps_verdict(const GPtrArray *steps, const StepFilter *filter, Verdict ceiling)
{
    return highest(steps, filter, SILENCE_SKIPS - (2U << ceiling), &(bool){ false });
}

Verdict iteration_verdict(const Iteration *iteration, const StepFilter *filter)
{
    return highest(iteration->steps, filter, 1U << VERDICT_YIELD, &(bool){ false });
}

Verdict iteration_verdict_without_skips(const Iteration *iteration, const StepFilter *filter)
{
    return highest(iteration->steps, filter, 1U << VERDICT_YIELD | SILENCE_SKIPS, &(bool){ false });
}

bool iteration_yielded(const Iteration *iteration)
{
    return steps_verdict(iteration->steps, NULL, VERDICT_YIELD) == VERDICT_YIELD;
}

void step_result_judge_macro(StepResult *result)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, result);
    result->verdict = steps_verdict(alone, NULL, VERDICT_ABORT);
    bool passed = result->verdict <= VERDICT_GOOD || result->verdict == VERDICT_YIELD;
    result->outcome = passed ? OUTCOME_PASSED : OUTCOME_FAILED;
}
