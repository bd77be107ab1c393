#include "src/space/versions.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/signals.h"
#include "src/git/checkout.h"
#include "src/space/patcher.h"
#include "src/space/remake.h"
#include "src/space/snapshot.h"
#include "src/space/version_list.h"

typedef struct {
    char *dir;
    char **env;
    const char *version; /* that it was made for; or NULL */
} Copy;

typedef struct {
    Space space;
    VersionsSettings settings;
    char *home, *snapshot, *digest; /* NULL in place */
    Checkout *folder;               /* at `home` */
    json_t *entries;                /* of the snapshot; likewise */
    Remake *remake;                 /* likewise */
    Copy *copies;                   /* each belongs to the thread of the worker with its index */
    Patches *no_patches;
    Patcher *patcher;
    ScriptWatch *script_watch;
} Versions;

static Map *load_map(Space *space, const MapRequest *request, GError **error)
{
    const json_t *list = ((Versions *)space)->settings.list;
    size_t first = version_list_find(list, request->old);
    size_t last = version_list_find(list, request->new);
    g_autoptr(Map) map = map_new();
    bool is_sound = first < last;
    for (size_t i = 0; is_sound && first + i <= last; i++) {
        MapPoint point = { json_string_value(json_array_get(list, first + i)), .subject = "" };
        is_sound = map_add(map, point, i > 0, &(size_t){ i - 1 }, i > 0);
    }
    map->graph.new_end = last - first;
    map->has_versions = true;
    return is_sound ? g_steal_pointer(&map)
                    : fail_null(error, "the report's list of versions is damaged");
}

static bool enter(Space *space, const SearchRun *run, const char *id, Stand *stand, GError **error)
{
    const Versions *versions = (Versions *)space;
    if (!versions->home) {
        *stand = (Stand){ .dir = g_strdup(versions->settings.location->dir) };
        return true;
    }
    Copy *copy = &versions->copies[run->worker];
    if (copy->version != id || run->clean) {
        copy->version = NULL;
        if (!snapshot_restore(versions->snapshot, copy->dir, error))
            return false;
        copy->version = id;
    }
    *stand = (Stand){ g_strdup(copy->dir), .top = copy->dir };
    return true;
}

static char **env_for(Space *space, size_t worker, const char *id G_GNUC_UNUSED)
{
    const Versions *versions = (Versions *)space;
    return versions->copies ? g_strdupv(versions->copies[worker].env) : NULL;
}

static PointDetails describe(Space *space G_GNUC_UNUSED, const char *id G_GNUC_UNUSED)
{
    return (PointDetails){ 0 };
}

static bool has_file(Space *space, const char *id G_GNUC_UNUSED, const char *path)
{
    return folder_has(((Versions *)space)->settings.location->dir, path);
}

static EditFinding find_edits(Space *space)
{
    ScriptWatch *watch = ((Versions *)space)->script_watch;
    return watch && script_watch_has_change(watch) ? EDIT_TOLERATED : EDIT_NONE;
}

static Rebuild note_build(Space *space, const SearchRun *run G_GNUC_UNUSED,
                          int64_t built_ms G_GNUC_UNUSED)
{
    return pipeline_has_class(((Versions *)space)->settings.pipeline, "build") ? REBUILD_OUTSIDE
                                                                               : REBUILD_NOTHING;
}

static const Patched *patch(Space *space, const char *id, GError **error)
{
    return patcher_patch(((Versions *)space)->patcher, id, error);
}

/* Copies are never kept, since the folder may have changed by the next command. */
static bool close_all(Space *space, bool keep G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Versions *versions = (Versions *)space;
    signals_allow_clean_up();
    g_autoptr(GError) cause = NULL;
    if (versions->folder && !checkout_close(versions->folder, false, &cause))
        console_notice("%s", cause->message);
    g_clear_pointer(&versions->script_watch, script_watch_free);
    patcher_free(versions->patcher);
    g_array_unref(versions->no_patches);
    for (size_t i = 0; versions->copies && i < versions->settings.n_copies; i++) {
        g_free(versions->copies[i].dir);
        g_strfreev(versions->copies[i].env);
    }
    g_clear_pointer(&versions->remake, remake_free);
    g_free(versions->copies);
    g_strfreev(space->argv);
    g_free(versions->snapshot);
    g_free(versions->digest);
    json_decref(versions->entries);
    g_free(versions->home);
    g_free(versions);
    return true;
}

static bool take_snapshot(Versions *versions, const char *const *left_out, GError **error)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    versions->entries = snapshot_take(versions->settings.location->dir, versions->snapshot,
                                      left_out, written, error);
    if (!versions->entries || !(versions->remake = remake_new(versions->home, written, error)))
        return false;
    for (size_t i = 0; i < versions->settings.n_copies; i++) {
        Copy *copy = &versions->copies[i];
        if (!(copy->env = remake_add_copy(versions->remake, copy->dir, error)))
            return false;
    }
    return true;
}

/* The copies are named after the report, so that a resume removes those that a kill left. */
static bool prepare_copies(Versions *versions, GError **error)
{
    const VersionsSettings *settings = &versions->settings;
    const Location *location = settings->location;
    g_autofree char *store = g_canonicalize_filename(location->store, location->dir);
    g_autofree char *parent = settings->worktree_dir
                                  ? g_canonicalize_filename(settings->worktree_dir, location->dir)
                                  : g_build_filename(store, "worktrees", NULL);
    g_autofree char *report = g_canonicalize_filename(settings->report, NULL);
    g_autofree char *log = g_strconcat(report, ".log", NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, report, -1);
    versions->home = g_strdup_printf("%s/versions-%.8s", parent, name);
    versions->snapshot = g_build_filename(versions->home, "snapshot", NULL);
    versions->copies = g_new0(Copy, settings->n_copies);
    for (size_t i = 0; i < settings->n_copies; i++)
        versions->copies[i].dir = g_strdup_printf("%s/%.8s-%04zu", versions->home, name, i + 1);
    /* A step's git would otherwise find the user's repository above the copy, and change it. */
    g_setenv("GIT_CEILING_DIRECTORIES", parent, true);
    const char *left_out[] = { store, parent, versions->home, report, log, NULL };
    /* It is private: the user's files may rely on their folder to keep others out. */
    if (!(versions->folder = checkout_open_folder(versions->home, error)) ||
        !take_snapshot(versions, left_out, error))
        return false;
    g_autofree char *text = json_serialise(versions->entries, JSON_SORT_KEYS);
    versions->space.variant = versions->digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return true;
}

/* A path in `-- COMMAND` that leads out of the folder would lead nowhere from a copy. */
static char **command_for_copies(const VersionsSettings *settings)
{
    const GPtrArray *steps = settings->pipeline->all;
    const json_t *words = json_object_get(((Step *)steps->pdata[0])->options, "argv");
    Location folder = { settings->location->dir, .top = settings->location->dir };
    return words && steps->len == 1 ? local_scripts_argv(&folder, words, NULL) : NULL;
}

Space *versions_open(const VersionsSettings *settings, GError **error)
{
    Versions *versions = g_new(Versions, 1);
    *versions = (Versions){ { .load_map = load_map,
                              .enter = enter,
                              .describe = describe,
                              .has_file = has_file,
                              .close = close_all,
                              .find_edits = find_edits,
                              .note_build = note_build,
                              .patch = patch,
                              .env = env_for,
                              .variant = "" },
                            *settings,
                            .no_patches = patches_new() };
    versions->patcher = patcher_new(settings->location, versions->no_patches);
    if (!settings->pipeline)
        return &versions->space;
    if (!settings->n_copies) {
        versions->script_watch = script_watch_new(settings->location, settings->pipeline);
    } else if (!prepare_copies(versions, error)) {
        g_prefix_error(error, "cannot copy this folder for the steps (start in a smaller one, or "
                              "give --in-place to run them here): ");
        close_all(&versions->space, false, NULL);
        return NULL;
    }
    return &versions->space;
}

json_t *versions_copied(const Space *space)
{
    return ((const Versions *)space)->entries;
}

void versions_adapt_command(Space *space, const Pipeline *pipeline, bool is_per_file)
{
    Versions *versions = (Versions *)space;
    versions->settings.pipeline = pipeline;
    space->argv = versions->home && !is_per_file ? command_for_copies(&versions->settings) : NULL;
}
