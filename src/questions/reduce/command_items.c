#include "src/questions/reduce/command_items.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/engine/session_patches.h"
#include "src/lab/authorship.h"
#include "src/space/revision.h"

/* ITEM_KINDS if there is none. */
static ItemKind kind_in(const json_t *flags)
{
    ItemKind kind = 0;
    while (kind < ITEM_KINDS && !json_object_get(flags, item_flags[kind]))
        kind++;
    return kind;
}

bool reduce_check_source(const Args *args, GError **error)
{
    int sources = 0;
    for (ItemKind kind = 0; kind < ITEM_KINDS; kind++)
        sources += json_object_get(args->given, item_flags[kind]) != NULL;
    if (sources > 1 || (!sources && !json_get_bool(args->given, "resume")))
        return fail(error, "give one of --items FILE, --config GOOD BAD and --hunks REV");
    return !json_object_get(args->given, "hunks") || !json_get_bool(args->given, "in-place") ||
           fail(error, "--hunks works in a private worktree, so it does not take --in-place");
}

/* The names of the commits before and after the hunks. */
static char **ends_of_hunks(const char *typed)
{
    const char *dots = strstr(typed, "..");
    char **names = g_new0(char *, 3);
    if (g_str_equal(typed, ".")) {
        names[0] = g_strdup("HEAD");
        names[1] = g_strdup(typed);
    } else if (dots) {
        names[0] = dots > typed ? g_strndup(typed, dots - typed) : g_strdup("HEAD");
        names[1] = g_strdup(dots[2] ? dots + 2 : "HEAD");
    } else {
        names[0] = g_strconcat(typed, "^", NULL);
        names[1] = g_strdup(typed);
    }
    return names;
}

static bool note_hunks(json_t *header, const char *typed, GError **error)
{
    if (strstr(typed, "..."))
        return fail(error, "--hunks %s: give two dots, as in OLD..NEW", typed);
    g_auto(GStrv) names = ends_of_hunks(typed);
    bool is_uncommitted = g_str_equal(names[1], ".");
    if (is_uncommitted)
        console_notice("'.' stands for the tracked files as they are now; `git add` any new ones");
    g_autofree char *new =
        is_uncommitted ? revision_of_working_tree(error) : revision_commit(names[1], error);
    g_autofree char *old = new ? revision_commit(names[0], error) : NULL;
    if (!old)
        return fail_prefixed(error, "--hunks %s: ", typed);
    json_object_update_new(header, json_pack("{ssss}", "old", old, "new", new));
    return true;
}

/* In a repository, every set runs on the tracked files as they are now. */
static bool note_workplace(const Session *session, GError **error)
{
    if (!session->location->subdir || json_get_bool(session->options, "in-place")) {
        json_object_set_new(session->header, "in_folder", json_true());
        json_object_set_new(session->header, "outside_git",
                            json_boolean(!session->location->subdir));
        return true;
    }
    g_autofree char *commit = revision_of_working_tree(error);
    if (commit)
        json_object_update_new(session->header, json_pack("{ssss}", "old", commit, "new", commit));
    return commit;
}

/* A new array of one path or two. */
static json_t *absolute_paths(json_t *typed)
{
    g_autoptr(json_t) names = json_is_array(typed) ? json_incref(typed) : json_pack("[O]", typed);
    json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        g_autofree char *path =
            g_canonicalize_filename(json_text_value(json_array_get(names, i)), NULL);
        json_array_append_new(paths, json_text(path));
    }
    return paths;
}

static bool start_afresh(const Session *session, ItemKind kind, json_t *typed, GError **error)
{
    if (kind == ITEMS_HUNKS)
        return note_hunks(session->header, json_text_value(typed), error);
    json_object_set_new(session->header, "files", absolute_paths(typed));
    return note_workplace(session, error);
}

/* `typed` is NULL unless the files are named this time. */
static Items *read_items(const Session *session, ItemKind kind, const json_t *typed, GError **error)
{
    if (kind == ITEMS_HUNKS)
        return session->location->top
                   ? items_of_hunks(session->location->top,
                                    json_get_text_or(session->header, "old", ""),
                                    json_get_text_or(session->header, "new", ""), error)
                   : fail_null(error, "--hunks needs a checkout of the repository");
    const json_t *files = typed ? typed : json_object_get(session->header, "files");
    const char *first = json_text_value(json_is_array(files) ? json_array_get(files, 0) : files);
    return kind == ITEMS_LINES
               ? items_of_lines(first, error)
               : items_of_configs(first, json_text_value(json_array_get(files, 1)), error);
}

static bool is_commit_id(const char *text)
{
    return !text || (*text && !text[strspn(text, "0123456789abcdef")]);
}

/* Another user's report must not choose which of our files are read, or git's arguments. */
static bool check_resumable(const Session *session, ItemKind kind, const json_t *typed,
                            GError **error)
{
    const char *old = json_get_text(session->header, "old");
    if (kind == ITEM_KINDS || !is_commit_id(old) ||
        !is_commit_id(json_get_text(session->header, "new")) ||
        !old != json_get_bool(session->header, "in_folder"))
        return fail(error, "%s does not say what its items are", session->path);
    return kind == ITEMS_HUNKS || typed || authorship_is_ours(session->resumed->settings) ||
           fail(error, "%s was made by another user, so give its --%s again", session->path,
                item_flags[kind]);
}

Items *reduce_load_items(Session *session, const Args *args, GError **error)
{
    ItemKind kind = kind_in(session->header);
    json_t *typed = kind < ITEM_KINDS ? json_object_get(args->given, item_flags[kind]) : NULL;
    if (!session->resumed && !typed)
        return fail_null(error, "there is no report to resume: give --items, --config or --hunks");
    if (session->resumed ? !check_resumable(session, kind, typed, error)
                         : !start_afresh(session, kind, typed, error))
        return NULL;
    g_autoptr(Items) items = read_items(session, kind, typed, error);
    if (!items)
        return NULL;
    g_autoptr(GBytes) contents = items_contents(items);
    if (!session_note_input(session, item_flags[kind], contents))
        return fail_null(error, "the %ss have changed since %s began; restore them, or start anew",
                         item_nouns[kind], session->path);
    return g_steal_pointer(&items);
}
