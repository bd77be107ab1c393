#include "src/git/bisect_log.h"

#include "src/base/files.h"
#include "src/git/repo.h"

enum { STATE_FILE_LIMIT = 64 << 20 };

static char *read_state(const char *git_dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(git_dir, name, NULL);
    return file_read(path, STATE_FILE_LIMIT, NULL, error);
}

static void read_terms(BisectLog *log, const char *git_dir)
{
    g_autofree char *text = read_state(git_dir, "BISECT_TERMS", NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    bool has_both = lines[0] && lines[1];
    log->terms[MARK_NEW] = g_intern_string(has_both ? lines[0] : "bad");
    log->terms[MARK_OLD] = g_intern_string(has_both ? lines[1] : "good");
}

static char **read_paths(const char *git_dir)
{
    g_autofree char *text = read_state(git_dir, "BISECT_NAMES", NULL);
    g_auto(GStrv) words = NULL;
    if (!text || !g_shell_parse_argv(text, NULL, &words, NULL))
        return g_new0(char *, 1);
    return g_strdupv(words + g_str_equal(words[0], "--"));
}

/* The refs keep only the latest new commit, and no order. The log has a comment for each mark, even
 * for those of `git bisect start`. */
static void read_marks(BisectLog *log, const char *text)
{
    g_autoptr(GRegex) comment =
        g_regex_new("^# (\\S+): \\[([0-9a-f]{40,64})\\]", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(comment, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *term = g_match_info_fetch(match, 1);
        g_autofree char *id = g_match_info_fetch(match, 2);
        for (MarkKind kind = MARK_OLD; kind <= MARK_SKIP; kind++)
            if (g_str_equal(term, kind == MARK_SKIP ? "skip" : log->terms[kind]))
                g_array_append_val(log->marks, ((BisectMark){ kind, g_intern_string(id) }));
    }
}

BisectLog *bisect_log_read(GError **error)
{
    g_autofree char *git_dir = repo_git_dir(NULL);
    g_autofree char *text = git_dir && folder_has(git_dir, "BISECT_START")
                                ? read_state(git_dir, "BISECT_LOG", error)
                                : NULL;
    if (!text)
        return NULL;
    BisectLog *log = g_new(BisectLog, 1);
    *log = (BisectLog){ g_array_new(false, false, sizeof(BisectMark)), .paths = read_paths(git_dir),
                        .first_parent = folder_has(git_dir, "BISECT_FIRST_PARENT") };
    read_terms(log, git_dir);
    read_marks(log, text);
    return log;
}

void bisect_log_free(BisectLog *log)
{
    g_array_unref(log->marks);
    g_strfreev(log->paths);
    g_free(log);
}
