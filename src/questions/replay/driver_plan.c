#include "src/questions/replay/driver_plan.h"

#include "reports/count/logs.h"
#include "reports/count/sample.h"
#include "reports/file/artifacts.h"
#include "src/base/error.h"
#include "src/engine/worker.h"
#include "src/lab/authorship.h"
#include "src/model/sweep.h"

#include <sys/stat.h>
#include <unistd.h>

bool replay_trusts(const Report *original)
{
    struct stat status;
    return fstat(original->fd, &status) == 0 && status.st_uid == geteuid() &&
           authorship_is_ours(original->settings);
}

static json_t *kept_steps(const json_t *steps, bool tests_alone)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        g_autoptr(json_t) step = json_copy(json_array_get(steps, i));
        const json_t *inner = json_object_get(step, "steps");
        const StepClass *step_class = step_class_find(json_get_text_or(step, "class", ""), NULL);
        json_object_del(step, "upload-artifact");
        if (inner)
            json_object_set_new(step, "steps", kept_steps(inner, tests_alone));
        if (!tests_alone || json_array_size(json_object_get(step, "steps")) ||
            (step_class && step_class->kind == STEP_TEST))
            json_array_append(kept, step);
    }
    return kept;
}

json_t *replay_stored_steps(const Report *original, bool tests_alone)
{
    const json_t *settings = original->settings;
    return json_pack("{sosO*sO*}", "steps",
                     kept_steps(json_object_get(settings, "steps"), tests_alone), "secrets_file",
                     json_object_get(settings, "secrets_file"), "secret_digests",
                     json_object_get(settings, "secret_digests"));
}

typedef struct {
    const Report *original;
    const json_t *options;
    bool is_trusted;
    json_t *swept; /* a point with the variables that the settings name */
    GHashTable *uploads;
    char *beside;       /* where the artifacts are if they were moved with the report */
    StepFilter *filter; /* the original's steps that are replayed; NULL if none has such a name */
    ReplayPlan *plan;
    Sample *before;
    /* For one iteration. */
    json_t *sources;
    bool has_error, has_fault, lacks_some;
} ReplayPlanner;

/* `here` is NULL if the path is not to be read. */
static void add_source(ReplayPlanner *planner, const char *subfolder, const char *recorded,
                       const char *here)
{
    const char *url = json_get_text(g_hash_table_lookup(planner->uploads, recorded), "url");
    const char *source = here && g_file_test(here, G_FILE_TEST_EXISTS) ? here : url;
    if (source)
        json_object_set_new(planner->sources, subfolder, json_string_nocheck(source));
    planner->lacks_some |= !source;
}

static void look_at_step(StepResult *step, const char *round, void *context)
{
    ReplayPlanner *planner = context;
    const char *own = json_get_text(step->data, "artifacts");
    planner->has_error |=
        step->outcome == OUTCOME_ERROR || case_set_total(step->cases, OUTCOME_ERROR);
    planner->has_fault |= !step->is_test && !step->rounds &&
                          (step->verdict == VERDICT_ABORT || step->verdict == VERDICT_UNTESTABLE);
    if (!own)
        return;
    g_autofree char *name = name_as_filename(step->name);
    g_autofree char *subfolder = g_strconcat(name, round, NULL);
    add_source(planner, subfolder, own, planner->is_trusted ? own : NULL);
}

static void find_sources(ReplayPlanner *planner, const Iteration *iteration)
{
    g_autofree char *recorded = artifacts_of_iteration(iteration);
    g_autofree char *id = iteration_id(iteration);
    g_autofree char *moved = g_build_filename(planner->beside, id, NULL);
    planner->has_error = planner->has_fault = planner->lacks_some = false;
    if (recorded)
        add_source(planner, "", recorded,
                   g_file_test(moved, G_FILE_TEST_IS_DIR) ? moved : recorded);
    iteration_walk(iteration, NULL, look_at_step, planner);
}

static bool is_chosen(const ReplayPlanner *planner, Verdict verdict)
{
    bool wants_errored = json_get_bool(planner->options, "errored");
    bool wants_failed = json_get_bool(planner->options, "failed");
    return (!wants_errored && !wants_failed) || (wants_failed && verdict == VERDICT_BAD) ||
           (wants_errored && (planner->has_error || verdict >= VERDICT_UNTESTABLE));
}

/* What a lab fault or a failed build left half collected must not be judged a failure. */
static bool is_cut_short(const ReplayPlanner *planner, const Iteration *iteration)
{
    return planner->has_fault && !json_get_bool(planner->options, "errored") &&
           (!planner->filter || iteration_verdict(iteration, planner->filter) == VERDICT_NA);
}

static void add_variable(GStrvBuilder *env, const char *name, const char *value)
{
    g_autofree char *assignment = g_strconcat(name, "=", value, NULL);
    g_strv_builder_add(env, assignment);
}

/* A stranger's report must not set variables of its choosing: BASH_ENV would run its code. */
static char **item_env(const ReplayPlanner *planner, const Iteration *iteration, json_t *point)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    g_autofree char *report = g_canonicalize_filename(planner->original->path, NULL);
    add_variable(env, "BISECT_REPLAY_REPORT", report);
    if (iteration->target)
        add_variable(env, "BISECT_REPLAY_TARGET", iteration->target);
    const char *name;
    json_t *value;
    json_object_foreach (point, name, value) {
        g_autofree char *prefixed = g_strconcat("BISECT_SWEEP_", name, NULL);
        add_variable(env, prefixed, json_string_value(value));
        if (planner->is_trusted && json_object_get(planner->swept, name))
            add_variable(env, name, json_string_value(value));
    }
    return g_strv_builder_end(env);
}

static bool plan_iteration(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    ReplayPlanner *planner = context;
    g_autoptr(json_t) sources = planner->sources = json_object();
    find_sources(planner, iteration);
    if (!is_chosen(planner, iteration_verdict(iteration, NULL)))
        return true;
    if (planner->lacks_some || !json_object_size(sources) || is_cut_short(planner, iteration)) {
        spans_add(planner->plan->lacking, iteration->number, iteration->number);
        return true;
    }
    json_t *point = json_object_get(iteration->data, "sweep");
    const char *was = verdict_name(iteration_verdict(iteration, planner->filter));
    ReplayItem item = { iteration->number,
                        iteration->commit,
                        iteration->dirty,
                        item_env(planner, iteration, point),
                        json_pack("{sssO*}", "was", was, "sweep", point),
                        .sources = g_steal_pointer(&sources) };
    g_array_append_val(planner->plan->items, item);
    iteration->target = NULL; /* the replay has no boards to set against them */
    sample_add(planner->before, iteration, 1);
    return true;
}

/* The replayed steps that the original ran too. */
static char **shared_steps(const Report *original, const Pipeline *pipeline, const json_t *options)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GPtrArray) stored = report_stored_steps(original);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(StepFilter) filter = step_filter_from_options(options);
    for (size_t i = 0; i < stored->len; i++)
        g_hash_table_add(known, (void *)json_get_text(stored->pdata[i], "name"));
    for (size_t i = 0; i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        StepFilter inner;
        if (step->step_class->kind == STEP_TEST && g_hash_table_contains(known, step->name) &&
            step_filter_admits(&filter, step->name, step->cat, false, &inner))
            g_strv_builder_add(names, step->name);
    }
    return g_strv_builder_end(names);
}

static void item_clear(void *data)
{
    ReplayItem *item = data;
    g_strfreev(item->env);
    json_decref(item->data);
    json_decref(item->sources);
}

void replay_plan_free(ReplayPlan *plan)
{
    g_array_unref(plan->items);
    g_array_unref(plan->lacking);
    json_decref(plan->before);
    g_free(plan);
}

static bool check_not_empty(const ReplayPlan *plan, const Report *original, GError **error)
{
    if (plan->items->len)
        return true;
    if (plan->lacking->len)
        return fail(error,
                    "%s: no artifacts to replay; steps keep them by writing to "
                    "$BISECT_ARTIFACT_DIR, and they belong in %s.artifacts",
                    original->path, original->path);
    return fail(error, "%s has no such iteration to replay", original->path);
}

ReplayPlan *replay_plan_new(const Report *original, const Pipeline *pipeline, const json_t *options,
                            GError **error)
{
    g_autoptr(ReplayPlan) plan = g_new(ReplayPlan, 1);
    *plan = (ReplayPlan){ g_array_new(false, false, sizeof(ReplayItem)), .lacking = spans_new() };
    g_array_set_clear_func(plan->items, item_clear);
    g_auto(StepFilter) shared = { .only = shared_steps(original, pipeline, options) };
    StepFilter *filter = *shared.only ? &shared : NULL;
    g_autoptr(GHashTable) uploads = artifacts_uploaded(original);
    g_autofree char *beside = artifact_root_of(original->path);
    g_autoptr(Sample) before = sample_new("original", filter);
    g_autoptr(json_t) points =
        sweep_points(json_object_get(report_options(original), "sweep"), NULL);
    ReplayPlanner planner = {
        original, options, replay_trusts(original), json_array_get(points, 0), uploads, beside,
        filter,   plan,    .before = before
    };
    const char *list = json_get_text(options, "iterations");
    g_autoptr(Spans) only = list ? spans_parse(list, NULL) : NULL;
    Replay replay = { .only = only, .iteration = plan_iteration, .context = &planner };
    if (!report_replay(original, &replay, error) || !check_not_empty(plan, original, error))
        return NULL;
    spans_sort(plan->lacking);
    plan->before = sample_to_json(before);
    return g_steal_pointer(&plan);
}
