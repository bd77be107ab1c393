#include "src/space/git_marks.h"

#include "src/git/bisect_log.h"
#include "src/space/revision.h"

/* A wrong guess costs only time, since fresh runs must bear the marks out. */
static bool looks_for_fix(const BisectLog *log)
{
    return g_regex_match_simple("^(fix|work|pass|good|ok)", log->terms[MARK_NEW], G_REGEX_CASELESS,
                                0) ||
           g_regex_match_simple("^(broke|bad|fail|bug|unfix|crash)", log->terms[MARK_OLD],
                                G_REGEX_CASELESS, 0);
}

static void add_mark(GitMarks *marks, BisectMark mark)
{
    if (mark.kind == MARK_OLD && (!marks->old || revision_is_ancestor(mark.commit, marks->old)))
        marks->old = mark.commit;
    if (mark.kind == MARK_NEW && (!marks->new || revision_is_ancestor(marks->new, mark.commit)))
        marks->new = mark.commit;
    const char *result = (mark.kind == MARK_NEW) == marks->new_fails ? "failed" : "passed";
    json_append_at(marks->marks, mark.kind == MARK_SKIP ? "skip" : result,
                   json_string(mark.commit));
}

bool git_marks_read(GitMarks *marks, GError **error)
{
    g_autoptr(BisectLog) log = bisect_log_read(error);
    if (!log)
        return !*error;
    *marks = (GitMarks){ .new_fails = !looks_for_fix(log), json_object(), json_object() };
    for (size_t i = 0; i < log->marks->len; i++)
        add_mark(marks, g_array_index(log->marks, BisectMark, i));
    for (char **path = log->paths; *path; path++) {
        g_autofree char *from_top = g_strconcat(**path == ':' ? "" : ":/", *path, NULL);
        json_append_at(marks->flags, "path", json_text(from_top));
    }
    if (log->first_parent)
        json_object_set_new(marks->flags, "first-parent", json_true());
    return true;
}

void git_marks_clear(GitMarks *marks)
{
    json_decref(marks->marks);
    json_decref(marks->flags);
}
