#include "src/engine/workers_apart.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/engine/loop.h"
#include "src/space/local_scripts.h"
#include "steps/outputs.h"

enum { SCRIPT_LIMIT = 1 << 20 };

static const json_t *env_of(const json_t *targets, size_t index)
{
    return json_object_get(json_array_get(targets, index), "env");
}

static bool is_unique(const json_t *targets, const char *name)
{
    for (size_t i = 0; i < json_array_size(targets); i++)
        for (size_t k = 0; k < i; k++) {
            const json_t *one = json_object_get(env_of(targets, i), name);
            if (!one || json_equal(one, json_object_get(env_of(targets, k), name)))
                return false;
        }
    return true;
}

/* Matches the name of any variable that has another value for each worker. */
static char *own_variables(const json_t *targets)
{
    GString *pattern = g_string_new("\\b(BISECT_WORKER");
    if (json_array_size(targets))
        g_string_append(pattern, "|BISECT_TARGET");
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)env_of(targets, 0), name, value) {
        g_autofree char *escaped = g_regex_escape_string(name, -1);
        if (is_unique(targets, name))
            g_string_append_printf(pattern, "|%s", escaped);
    }
    return g_string_free(g_string_append(pattern, ")\\b"), false);
}

/* In its options, or in a script that its command names. */
static bool step_mentions(const Step *step, const char *pattern, const char *dir)
{
    g_autofree char *options = json_serialise(step->options, 0);
    bool is_found = g_regex_match_simple(pattern, options, G_REGEX_RAW, 0);
    g_auto(GStrv) words = local_scripts_words(step, dir);
    for (char **word = words; *word && !is_found; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, dir);
        g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                    ? file_read(path, SCRIPT_LIMIT, NULL, NULL)
                                    : NULL;
        is_found = text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
    }
    return is_found;
}

/* With no build step, any step may install. But a flash step writes to its target's board, and the
 * test of `reduce --jobs` is taken just to read its own file of items. */
static bool may_install_unbuilt(const Session *session)
{
    bool has_targets = json_array_size(session_targets(session));
    return !pipeline_runs_class(session->pipeline, &session->filter, "build") &&
           (has_targets ? !pipeline_runs_class(session->pipeline, &session->filter, "flash")
                        : json_object_get(session->header, "versions") != NULL);
}

/* The first step that may install in one place for all workers; or NULL. */
static const Step *find_shared_step(const Session *session)
{
    g_autofree char *own = own_variables(session_targets(session));
    g_autoptr(GPtrArray) steps = pipeline_admitted(session->pipeline, &session->filter);
    g_autoptr(GPtrArray) declared = outputs_steps(session->pipeline, &session->filter);
    bool any_is_own = false;
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        bool is_own = step_mentions(step, own, session->location->dir);
        if (!is_own && g_str_equal(step->step_class->name, "build") &&
            !g_ptr_array_find(declared, step, NULL))
            return step;
        any_is_own |= is_own;
    }
    return !any_is_own && steps->len && may_install_unbuilt(session) ? steps->pdata[0] : NULL;
}

bool workers_check_apart(const Session *session, GError **error)
{
    if (!session->pipeline || loop_worker_count(session) == 1)
        return true;
    if (json_get_bool(session->options, "in-place") &&
        pipeline_has_class(session->pipeline, "build"))
        return fail(error, "--in-place has one folder to build in, so it needs --jobs 1");
    const Step *shared = find_shared_step(session);
    return !shared ||
           fail(error,
                "step '%s' is the same for all workers, so they may test each other's installs. "
                "Give --jobs 1, or have it install by $BISECT_WORKER or a variable of the target. "
                "If it is a build that installs nothing outside its folder, name its `outputs`",
                shared->name);
}
