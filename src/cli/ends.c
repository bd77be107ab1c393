#include "src/cli/ends.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/cli/ends_versions.h"
#include "src/engine/session_patches.h"
#include "src/model/map.h"
#include "src/space/git_marks.h"
#include "src/space/revision.h"

const Option end_flags[] = {
    { "good", OPTION_TEXT, "REV", "a commit without the change, in place of OLD or besides it",
      .traits = FLAG_REPEATED, .topic = TOPIC_COMMITS },
    { "bad", OPTION_TEXT, "REV",
      .help = "the same as NEW; if no good commit is given, walk back to find one" },
    { 0 },
};

enum { END_OLD, END_NEW };

typedef struct {
    const Args *args;
    const SessionRequest *request;
    const char *names[3]; /* interned; NULL for an end that is not given */
    GitMarks git;
} Ends;

static bool is_working_tree(const char *operand)
{
    return g_strcmp0(operand, ".") == 0;
}

/* The revision that an operand stands for. */
static char *end_of(const char *operand, const Args *args, GError **error)
{
    if (!is_working_tree(operand))
        return g_strdup(operand);
    if (json_get_bool(args->given, "in-place") || json_get_bool(args->given, "resume"))
        return fail_null(error, "'.' is the working tree as it is now, so it goes with neither "
                                "--in-place nor --resume; --resume needs no revisions");
    console_notice("'.' stands for the tracked files as they are now; `git add` any new ones");
    return revision_of_working_tree(error);
}

/* As for git, a side that is left out is HEAD. A search of messages may hold dots of its own. */
static void split_range(Ends *ends)
{
    const char *range = ends->names[END_OLD], *dots = strstr(range, "..");
    g_autofree char *whole = dots ? revision_commit(range, NULL) : NULL;
    if (!dots || whole)
        return;
    g_autofree char *old = g_strndup(range, dots - range);
    const char *new = dots + (dots[2] == '.' && dots[3] ? 3 : 2);
    ends->names[END_OLD] = g_intern_string(*old ? old : "HEAD");
    ends->names[END_NEW] = g_intern_string(*new ? new : "HEAD");
}

/* Any good commit may be wrong, so OLD is the first, or an older one in its history. */
static bool add_goods(Ends *ends, GError **error)
{
    g_auto(GStrv) goods = json_to_strv(json_object_get(ends->args->given, "good"));
    for (char **good = goods; *good; good++) {
        const char *name = g_intern_string(*good), *old = ends->names[END_OLD];
        if (!old || revision_is_ancestor(name, old)) {
            ends->names[END_OLD] = name;
            name = old;
        }
        g_autofree char *id = name ? revision_commit(name, error) : NULL;
        if (name && !id)
            return false;
        if (id)
            json_append_at(ends->request->identity, "goods", json_string(id));
    }
    return true;
}

static bool name_typed(Ends *ends, GError **error)
{
    const Args *args = ends->args;
    const char *bad = json_get_text(args->given, "bad");
    if (args->operand_count > 2)
        return fail(error, "give two revisions, OLD and NEW, or --resume. A command goes after --");
    for (size_t i = 0; i < args->operand_count; i++)
        ends->names[i] = g_intern_string(args->operands[i]);
    if (args->operand_count == 1)
        split_range(ends);
    if (bad && ends->names[END_NEW])
        return fail(error, "NEW is given twice: as %s, and by --bad", ends->names[END_NEW]);
    if (!add_goods(ends, error))
        return false;
    if (!ends->names[END_NEW] && (bad || ends->names[END_OLD]))
        ends->names[END_NEW] = g_intern_string(bad ? bad : "HEAD");
    return true;
}

static bool name_marked(Ends *ends, GError **error)
{
    GitMarks *git = &ends->git;
    bool takes_marks = option_find(ends->request->flags, "bad");
    if (takes_marks && !git_marks_read(git, error))
        return false;
    if (!git->marks)
        return fail(error, "give two revisions, OLD and NEW, or --resume%s",
                    takes_marks ? ". If you know no good commit, give --bad HEAD" : "");
    if (!git->new || (!git->old && !git->new_fails))
        return fail(error,
                    "the `git bisect` in progress lacks an end: mark it, or give OLD and NEW");
    ends->names[END_OLD] = git->old ? g_intern_string(point_label(git->old).text) : NULL;
    ends->names[END_NEW] = g_intern_string(point_label(git->new).text);
    console_notice("going on from the `git bisect` in progress, whose marks may be wrong");
    json_object_update_missing(ends->request->given, git->flags);
    json_object_update_missing(ends->request->identity, git->flags);
    return true;
}

static bool check_walk(const Args *args, GError **error)
{
    if (json_object_get(args->given, "provoke"))
        return fail(error, "--provoke needs a good commit to compare with");
    return !json_object_get(args->given, "metric") ||
           json_object_get(args->given, "smallest-change") ||
           json_get_bool(args->given, "resume") ||
           fail(error, "--metric needs a good commit, or --smallest-change to say how much better "
                       "one would be");
}

static bool add_ids(const Ends *ends, GError **error)
{
    const Args *args = ends->args;
    const char *old_name = ends->git.old ? ends->git.old : ends->names[END_OLD];
    const char *new_name = ends->git.new ? ends->git.new : ends->names[END_NEW];
    g_autofree char *old = old_name ? end_of(old_name, args, error) : NULL;
    if (old_name ? !old : !check_walk(args, error))
        return false;
    g_autofree char *new = end_of(new_name, args, error);
    g_auto(GStrv) ids =
        new ? revision_ends(old, new, json_get_bool(args->given, "in-place"), error) : NULL;
    if (ids)
        json_object_update_new(ends->request->identity,
                               old ? json_pack("{ssss}", "old", ids[0], "new", ids[1])
                                   : json_pack("{sbss}", "walks_back", true, "new", ids[0]));
    return ids;
}

static bool settle(Ends *ends, GError **error)
{
    if (!name_typed(ends, error))
        return false;
    if (!ends->names[END_NEW] && json_get_bool(ends->args->given, "resume"))
        return true;
    return (ends->names[END_NEW] || name_marked(ends, error)) && add_ids(ends, error);
}

static Session *open_session(Ends *ends, GError **error)
{
    const json_t *given = ends->args->given;
    const char **names = ends->names;
    if (!settle(ends, error))
        return NULL;
    SessionRequest named = *ends->request;
    named.names = (char *[]){ (char *)(names[END_OLD] || !names[END_NEW] ? names[END_OLD] : ""),
                              (char *)names[END_NEW], NULL };
    g_autoptr(Session) session = session_open(&named, error);
    if (session && !session->resumed && !names[END_NEW])
        return fail_null(error, "there is no report to resume: give OLD and NEW");
    if (!session ||
        (json_object_get(session->header, "versions") && !versions_check_flags(given, error)) ||
        !session_patches_settle(session, given, error))
        return NULL;
    if (session->resumed)
        return g_steal_pointer(&session);
    if (ends->git.marks)
        json_object_set(session->header, "marks", ends->git.marks);
    if (ends->git.old && ends->git.new_fails)
        json_object_set_new(session->header, "old_is_marked", json_true());
    if (!is_working_tree(names[END_OLD]) && !is_working_tree(names[END_NEW]) &&
        !json_get_bool(given, "manual") && location_is_dirty(session->location))
        console_notice("only commits are tested, so your uncommitted changes are left out");
    return g_steal_pointer(&session);
}

Session *ends_open_session(const Args *args, const SessionRequest *request, GError **error)
{
    if (json_object_get(args->given, "versions"))
        return versions_open_session(args, request, error);
    patches_add_identity(request->identity, args->given);
    if (json_get_bool(args->given, "provoke"))
        json_object_set_new(request->identity, "provoke", json_true());
    Ends ends = { args, .request = request };
    Session *session = open_session(&ends, error);
    git_marks_clear(&ends.git);
    return session;
}
