#include "src/questions/transitions/driver_setup.h"

#include "reports/file/map_codec.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/questions/shared/stored/earlier.h"
#include "src/questions/transitions/outputs/capture.h"
#include "src/space/local_scripts.h"

bool transitions_store_map(Session *session, Space *space, GError **error)
{
    MapRequest request = { json_get_text(session->header, "old"),
                           json_get_text(session->header, "new"),
                           .with_forks = json_get_bool(session->header, "descend") };
    g_autoptr(Map) map = space->load_map(space, &request, error);
    if (!map)
        return false;
    map->strands = strands_of_graph(&map->graph, request.with_forks);
    PointLabel old = point_label(request.old), new = point_label(request.new);
    if (!map->strands && map->graph.weights[map->graph.new_end] == 0)
        return fail(error, "NEW (%s) is older than OLD (%s): swap them", new.text, old.text);
    if (!map->strands)
        return fail(error, "OLD (%s) is not an ancestor of NEW (%s); their merge base is %s",
                    old.text, new.text, point_label(map->points[0].id).text);
    map_to_header(map, session->header);
    return true;
}

/* Each commit's own version of the file; or, if history lacks it, the one on disk. */
static char *locate_file(const Session *session, Space *space, const char *file, GError **error)
{
    if (!g_path_is_absolute(file) &&
        (space->has_file(space, json_get_text(session->header, "new"), file) ||
         space->has_file(space, json_get_text(session->header, "old"), file)))
        return g_strdup(file);
    g_autofree char *path = g_canonicalize_filename(file, session->location->dir);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    return fail_null(error, "--file %s: it is in neither OLD nor NEW, nor on disk", file);
}

/* The file replaces each {} in the words, or else follows them. */
static json_t *words_for_file(const Session *session, const json_t *words, const char *path)
{
    g_auto(GStrv) argv = local_scripts_argv(session->location, words, NULL);
    json_t *filled = json_array();
    bool placed = false;
    for (char **word = argv; *word; word++) {
        g_autoptr(GString) text = g_string_new(*word);
        placed |= g_string_replace(text, "{}", path, 0) > 0;
        json_array_append_new(filled, json_text(text->str));
    }
    if (!placed)
        json_array_append_new(filled, json_text(path));
    return filled;
}

static json_t *step_for_file(const Session *session, const json_t *step, const char *name,
                             const char *path)
{
    json_t *copy = json_deep_copy(step);
    g_autofree char *plain = g_strdelimit(g_strdup(name), ".#", '_'); /* as step names must be */
    json_object_set_new(copy, "name", json_text(plain));
    json_object_set_new(copy, "label", json_text(name));
    if (!json_object_get(copy, "env"))
        json_object_set_new(copy, "env", json_object());
    json_object_set_new(json_object_get(copy, "env"), "BISECT_FILE",
                        json_pack("[o]", json_text(path)));
    const json_t *words = json_object_get(step, "argv");
    if (words)
        json_object_set_new(copy, "argv", words_for_file(session, words, path));
    return copy;
}

static bool takes_file(const Step *step)
{
    return step->step_class->kind == STEP_TEST &&
           (json_object_get(step->options, "argv") ||
            strstr(json_get_text_or(step->options, "cmd", ""), "BISECT_FILE"));
}

static bool add_steps_for_files(const Session *session, Space *space, const json_t *step,
                                bool named_by_file, char **files, json_t *steps, GError **error)
{
    for (char **file = files; *file; file++) {
        g_autofree char *path = locate_file(session, space, *file, error);
        g_autofree char *name = g_strconcat(json_get_text(step, "name"), " ", *file, NULL);
        if (!path)
            return false;
        json_array_append_new(steps,
                              step_for_file(session, step, named_by_file ? *file : name, path));
    }
    return true;
}

static char **files_given(const json_t *options, GError **error)
{
    const char *list = json_get_text(options, "files-from");
    g_auto(GStrv) listed = list ? file_read_lines(list, error) : NULL;
    if (list && !(listed && (*listed || fail(error, "--files-from %s: it lists no file", list))))
        return NULL;
    g_auto(GStrv) typed = json_to_strv(json_object_get(options, "file"));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    char **const sources[] = { typed, listed };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        for (char **file = sources[i]; file && *file; file++)
            if (g_hash_table_add(seen, g_strstrip(*file)))
                g_strv_builder_add(files, *file);
    return g_strv_builder_end(files);
}

/* Moves each step's "label" to the header, under the name that the step ends up with. */
static bool replace_steps(Session *session, json_t *steps, GError **error)
{
    g_autoptr(json_t) labels = json_array();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i), *label = json_object_get(step, "label");
        json_array_append(labels, label ? label : json_object_get(step, "name"));
        json_object_del(step, "label");
    }
    json_object_set(session->settings, "steps", steps);
    Pipeline *pipeline = pipeline_from_json("--file", session->settings, error);
    if (!pipeline)
        return false;
    pipeline_free(session->pipeline);
    session->pipeline = pipeline;

    json_t *by_name = json_object();
    for (size_t i = 0; i < pipeline->steps->len; i++)
        json_object_set(by_name, ((Step *)pipeline->steps->pdata[i])->name,
                        json_array_get(labels, i));
    json_object_set_new(session->header, "labels", by_name);
    json_object_set_new(session->header, "per_file", json_true());
    return pipeline_finish(pipeline, &session->filter, error);
}

static bool expand_files(Session *session, Space *space, GError **error)
{
    g_auto(GStrv) files = files_given(session->options, error);
    if (!files || !*files)
        return files;
    const GPtrArray *steps = session->pipeline->steps;
    size_t n_takers = 0;
    for (size_t i = 0; i < steps->len; i++)
        n_takers += takes_file(steps->pdata[i]);
    if (n_takers == 0)
        return fail(error, "no test step takes the files: use \"$BISECT_FILE\" in its cmd");

    g_autoptr(json_t) expanded = json_array();
    for (size_t i = 0; i < steps->len; i++) {
        json_t *step = json_array_get(json_object_get(session->settings, "steps"), i);
        if (!takes_file(steps->pdata[i]))
            json_array_append(expanded, step);
        else if (!add_steps_for_files(session, space, step, n_takers == 1, files, expanded, error))
            return false;
    }
    return replace_steps(session, expanded, error);
}

static GPtrArray *steps_to_compare(const Session *session, bool builds)
{
    GPtrArray *steps = pipeline_admitted(session->pipeline, &session->filter);
    for (size_t i = steps->len; i-- > 0;) {
        const StepClass *step_class = ((Step *)steps->pdata[i])->step_class;
        if (builds ? !g_str_equal(step_class->name, "build") : step_class->kind != STEP_TEST)
            g_ptr_array_remove_index(steps, i);
    }
    if (steps->len > 0 || !builds)
        return steps;
    g_ptr_array_unref(steps);
    return steps_to_compare(session, false); /* as with `--build warnings -- make` */
}

/* Nothing after the last build matters, but for teardown. */
static void note_unneeded_steps(Session *session, const Step *last)
{
    GPtrArray *steps = session->pipeline->steps;
    guint position = steps->len;
    g_ptr_array_find(steps, last, &position);
    for (size_t i = position + 1; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (!json_get_bool(step->options, "always"))
            json_array_append_new(json_object_get(session->header, "unneeded"),
                                  json_string(step->name));
    }
}

static bool choose_outputs(Session *session, GError **error)
{
    ComparedPart part = compared_part_from_name(json_get_text(session->header, "build"));
    g_autoptr(GPtrArray) steps = steps_to_compare(session, part != PART_TESTS);
    if (steps->len == 0)
        return fail(error, "%s has no test step%s", session->pipeline->source,
                    part == PART_TESTS ? "; to follow the build, give --build " BUILD_PARTS
                                       : " or build step");
    json_t *names = json_array();
    for (size_t i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        json_array_append_new(names, json_string(step->name));
        if (part == PART_STDERR)
            json_object_set_new(step->options, "keep-stderr", json_true());
        if (part != PART_TESTS)
            json_object_set_new(step->options, "once", json_false());
    }
    json_object_set_new(session->header, "outputs", names);
    json_object_set_new(session->header, "unneeded", json_array());
    if (part != PART_TESTS)
        note_unneeded_steps(session, steps->pdata[steps->len - 1]);
    pipeline_store(session->pipeline, session->settings);
    return true;
}

/* Keeps each commit's totals, so that a resumed search screens the same commits. */
static bool earlier_to_header(Session *session, const Map *map, GError **error)
{
    g_autoptr(json_t) records = json_array();
    if (!earlier_add_runs(session, map, records, error))
        return false;
    g_autoptr(json_t) totals = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        const char *commit = json_get_text(record, "commit");
        const json_t *total = json_object_get(totals, commit);
        json_object_set_new(
            totals, commit,
            json_pack("{sIsI}", "failed",
                      json_get_int(total, "failed") + json_get_int(record, "failed"), "passed",
                      json_get_int(total, "passed") + json_get_int(record, "passed")));
    }
    if (json_object_size(totals))
        json_object_set(session->header, "earlier", totals);
    return true;
}

static bool store_earlier_runs(Session *session, GError **error)
{
    if (!json_get_bool(session->header, "rates") || json_get_bool(session->options, "all"))
        return true;
    g_autoptr(Map) map = map_from_header(session->header, error);
    return map && earlier_to_header(session, map, error);
}

bool transitions_prepare(Session *session, Space *space, GError **error)
{
    return transitions_store_map(session, space, error) && store_earlier_runs(session, error) &&
           expand_files(session, space, error) && choose_outputs(session, error);
}
