#include "src/git/edit_watch.h"

#include "src/base/console.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/git/command.h"
#include "src/git/head_watch.h"

/* For each file. A test may change one only when it fails, and leaving out more of those runs would
 * hide the failure. */
enum { MOST_REPEATS = 2, MOST_UNDONE = 3 };

/* Looks come in pairs, one before and one after each run. */
enum { LOOKS_PER_RUN = 2 };

enum { LARGEST_DIGESTED = 16 << 20 };

/* Stands among the paths, of which none starts with a slash. */
static const char HEAD[] = "/HEAD";

typedef struct {
    unsigned left_out;  /* runs that it has cost */
    unsigned in_a_row;  /* runs that changed it, up to the last such */
    uint64_t last_seen; /* in which of the watch's rounds */
    bool is_the_steps;
} EditedFile;

struct EditWatch {
    char *top;
    HeadWatch *head;
    GHashTable *files; /* from a path to its EditedFile */
    uint64_t round;    /* counts the looks, or the runs */
    const char *commit;
    bool dirty;
    GHashTable *writes;  /* see head_watch_take_writes() */
    json_t *differences; /* from each path that differs from HEAD to a digest of it */
    json_t *accepted;    /* the same */
};

EditWatch *edit_watch_new(const char *top)
{
    EditWatch *watch = g_new(EditWatch, 1);
    *watch = (EditWatch){ g_strdup(top), head_watch_new(top),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          .differences = json_object(), .accepted = json_object() };
    return watch;
}

void edit_watch_free(EditWatch *watch)
{
    g_hash_table_unref(watch->files);
    g_clear_pointer(&watch->writes, g_hash_table_unref);
    json_decref(watch->differences);
    json_decref(watch->accepted);
    head_watch_free(watch->head);
    g_free(watch->top);
    g_free(watch);
}

const char *edit_watch_head(const EditWatch *watch, bool *dirty)
{
    *dirty = watch->dirty;
    return watch->commit;
}

static void look(EditWatch *watch)
{
    watch->commit = head_watch_look(watch->head, &watch->dirty);
    g_clear_pointer(&watch->writes, g_hash_table_unref);
    watch->writes = head_watch_take_writes(watch->head);
}

/* Notes that it changed in this round. Rounds up to `gap` apart are in a row. */
static EditedFile *note_change(EditWatch *watch, const char *path, unsigned gap)
{
    EditedFile *file = g_hash_table_lookup(watch->files, path);
    if (!file)
        g_hash_table_insert(watch->files, g_strdup(path), file = g_new0(EditedFile, 1));
    file->in_a_row = watch->round - file->last_seen <= gap ? file->in_a_row + 1 : 1;
    file->last_seen = watch->round;
    return file;
}

static void add_written_twice(const EditWatch *watch, json_t *paths)
{
    GHashTableIter writes;
    g_hash_table_iter_init(&writes, watch->writes);
    for (void *path, *count; g_hash_table_iter_next(&writes, &path, &count);)
        if (GPOINTER_TO_UINT(count) > 1)
            json_object_set_new_nocheck(paths, path, json_null());
}

const char *edit_watch_look(EditWatch *watch, bool *dirty, bool *was_undone)
{
    look(watch);
    watch->round++;
    g_autoptr(json_t) paths = json_object();
    add_written_twice(watch, paths);
    const char *path, *undone = NULL;
    json_t *unused;
    json_object_foreach (paths, path, unused) {
        EditedFile *file = note_change(watch, path, LOOKS_PER_RUN);
        file->is_the_steps |= file->in_a_row > 1 || file->left_out++ == MOST_UNDONE;
        undone = file->is_the_steps ? undone : path;
    }
    *was_undone = undone && !watch->dirty;
    if (*was_undone)
        console_notice("%s was changed and put back, so what ran meanwhile is marked dirty. A "
                       "change that keeps coming back is taken for the steps' own",
                       undone);
    return edit_watch_head(watch, dirty);
}

/* A file that is gone, too large or a submodule has just git's status. */
static json_t *digest_of(const char *top, const char *entry)
{
    g_autofree char *path = g_build_filename(top, entry + strlen("XY "), NULL);
    size_t length = 0;
    g_autofree char *bytes = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                 ? file_read(path, LARGEST_DIGESTED, &length, NULL)
                                 : NULL;
    g_autofree char *digest =
        bytes ? g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)bytes, length) : NULL;
    return digest ? json_string(digest) : json_stringn(entry, strlen("XY"));
}

static void find_differences(EditWatch *watch)
{
    const char *before = watch->commit;
    bool was_dirty = watch->dirty;
    look(watch);
    if (watch->commit == before && watch->dirty == was_dirty && !g_hash_table_size(watch->writes))
        return;
    g_auto(GStrv) entries =
        watch->dirty ? command_fields(watch->top,
                                      GIT_ARGS("--no-optional-locks", "status", "--porcelain", "-z",
                                               "--no-renames", "--untracked-files=no"),
                                      NULL)
                     : NULL;
    json_decref(watch->differences);
    watch->differences = json_pack("{ss?}", HEAD, watch->commit);
    for (char **entry = entries; entry && *entry; entry++)
        json_object_set_new_nocheck(watch->differences, *entry + strlen("XY "),
                                    digest_of(watch->top, *entry));
    if (watch->commit != before)
        g_hash_table_insert(watch->writes, g_strdup(HEAD), GUINT_TO_POINTER(1));
}

void edit_watch_start(EditWatch *watch)
{
    find_differences(watch);
}

void edit_watch_accept(EditWatch *watch)
{
    find_differences(watch);
    json_decref(watch->accepted);
    watch->accepted = json_incref(watch->differences);
}

static bool is_as_accepted(const EditWatch *watch, const char *path)
{
    const json_t *now = json_object_get(watch->differences, path);
    const json_t *then = json_object_get(watch->accepted, path);
    return now == then || json_equal(now, then);
}

static void add_not_accepted(const EditWatch *watch, json_t *paths)
{
    json_t *const states[] = { watch->differences, watch->accepted };
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        const char *path;
        json_t *unused;
        json_object_foreach (states[i], path, unused)
            if (!is_as_accepted(watch, path))
                json_object_set_new_nocheck(paths, path, json_null());
    }
}

/* For a path that was not as accepted at some time in the run. */
static EditFinding judge_path(EditWatch *watch, const char *path, bool is_reset)
{
    const EditedFile *known = g_hash_table_lookup(watch->files, path);
    if (known && known->is_the_steps)
        return EDIT_NONE;
    if (!is_reset && !g_hash_table_contains(watch->writes, path))
        return EDIT_FOUND;
    EditedFile *file = note_change(watch, path, 1);
    file->is_the_steps = file->in_a_row > MOST_REPEATS;
    if (file->is_the_steps)
        return EDIT_NONE;
    return is_reset && file->left_out++ >= MOST_REPEATS ? EDIT_FOUND : EDIT_SUSPECTED;
}

static void tell(EditFinding finding, const char *path, bool is_reset)
{
    const char *name = g_str_equal(path, HEAD) ? "HEAD" : path;
    if (finding == EDIT_SUSPECTED)
        console_notice("%s changed during a run, so %sthe run is repeated. A change that keeps "
                       "coming back is taken for the steps' own",
                       name, is_reset ? "the checkout is reset and " : "");
    if (finding == EDIT_FOUND && is_reset)
        console_notice("%s changed during a run again, so the checkout is reset. The run is marked "
                       "dirty, and does not count as the commit's",
                       name);
    if (finding == EDIT_FOUND && !is_reset)
        console_notice("%s is no longer as it was", name);
}

static EditFinding judge(EditWatch *watch, bool is_reset)
{
    g_autoptr(json_t) paths = json_object();
    add_not_accepted(watch, paths);
    find_differences(watch);
    add_not_accepted(watch, paths);
    add_written_twice(watch, paths);
    watch->round++;
    EditFinding worst = EDIT_NONE;
    const char *path, *culprit = "";
    json_t *unused;
    json_object_foreach (paths, path, unused) {
        EditFinding finding = judge_path(watch, path, is_reset);
        culprit = finding > worst ? path : culprit;
        worst = MAX(worst, finding);
    }
    tell(worst, culprit, is_reset);
    return worst;
}

EditFinding edit_watch_judge_commit(EditWatch *watch, const char *commit)
{
    json_decref(watch->accepted);
    watch->accepted = json_pack("{ss}", HEAD, commit);
    return judge(watch, true);
}

EditFinding edit_watch_judge_accepted(EditWatch *watch)
{
    return judge(watch, false);
}
