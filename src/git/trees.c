#include "src/git/trees.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/git/command.h"

enum { REASONS_TOLD = 4 };

struct TreeEditor {
    char *dir, *folder;
    char *file; /* for the patch or commit at hand */
    char **env; /* it names an index in the folder */
};

TreeEditor *tree_editor_new(const char *dir, GError **error)
{
    g_autofree char *made = g_dir_make_tmp("bisector-trees-XXXXXX", error);
    if (!made)
        return NULL;
    char *folder = g_canonicalize_filename(made, NULL);
    g_autofree char *index = g_build_filename(folder, "index", NULL);
    char **env = g_environ_setenv(command_environment(dir), "GIT_INDEX_FILE", index, true);
    TreeEditor *editor = g_new(TreeEditor, 1);
    *editor = (TreeEditor){ g_strdup(dir), folder, g_build_filename(folder, "patch", NULL),
                            g_environ_setenv(env, "LC_ALL", "C", true) };
    return editor;
}

void tree_editor_free(TreeEditor *editor)
{
    remove_tree(editor->folder, NULL);
    g_free(editor->dir);
    g_free(editor->folder);
    g_free(editor->file);
    g_strfreev(editor->env);
    g_free(editor);
}

/* Git's own words, without the command that process_capture() quotes and without its progress. */
static char *reason_in(const char *message)
{
    g_autoptr(GRegex) complaint =
        g_regex_new("(?:^|status -?\\d+: )(?:(?:error|fatal): (?!repository lacks|.*patch does not "
                    "apply$)(.*)|U (.*))$",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *reason = g_string_new(NULL);
    g_regex_match(complaint, message, 0, &match);
    for (int told = 0; told < REASONS_TOLD && g_match_info_matches(match); told++) {
        bool is_conflict = g_match_info_get_match_count(match) > 2;
        g_autofree char *text = g_match_info_fetch(match, is_conflict ? 2 : 1);
        g_string_append_printf(reason, "%s%s%s", told ? "; " : "",
                               is_conflict ? "conflict in " : "", text);
        g_match_info_next(match, NULL);
    }
    g_string_append(reason, !reason->len ? message : g_match_info_matches(match) ? "; ..." : "");
    return g_string_free(reason, false);
}

/* What git prints, less its line feed. `more` may be NULL. The settings would have git keep files
 * of its own for our index, or make the result depend on the user. */
static char *run_git(const TreeEditor *editor, const char *const *args, char **more, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "-c", "core.splitIndex=false", "-c",
                            "core.sparseCheckout=false", "-c", "core.fsmonitor=", "-c",
                            "rerere.enabled=false", "-c", "apply.whitespace=nowarn", "-c",
                            "apply.ignoreWhitespace=no", NULL);
    g_strv_builder_addv(words, (const char **)args);
    if (more)
        g_strv_builder_addv(words, (const char **)more);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    ChildSpec git = { (const char *const *)argv, (const char *const *)editor->env, editor->dir,
                      .is_unmasked = true };
    g_autoptr(GError) cause = NULL;
    char *output = process_capture(&git, NULL, &cause);
    if (output)
        return g_strchomp(output);
    g_autofree char *reason = reason_in(cause->message);
    return fail_null(error, "%s", reason);
}

static bool git_succeeds(const TreeEditor *editor, const char *const *args, GError **error)
{
    g_autofree char *output = run_git(editor, args, NULL, error);
    return output;
}

char *tree_of_commit(const TreeEditor *editor, const char *commit, GError **error)
{
    g_autofree char *name = g_strconcat(commit, "^{tree}", NULL);
    return run_git(editor, GIT_ARGS("rev-parse", "--verify", "--end-of-options", name), NULL,
                   error);
}

static bool write_patch(const TreeEditor *editor, GBytes *patch, GError **error)
{
    return file_write(editor->file, g_bytes_get_data(patch, NULL), g_bytes_get_size(patch), error);
}

bool tree_check_patch(const TreeEditor *editor, GBytes *patch, GError **error)
{
    return write_patch(editor, patch, error) &&
           git_succeeds(editor, GIT_ARGS("apply", "--numstat", editor->file), error);
}

/* The tree with the editor's file applied. `manner` is one more option, or NULL. */
static char *apply_file(const TreeEditor *editor, const char *tree, const char *manner,
                        GError **error)
{
    return git_succeeds(editor, GIT_ARGS("read-tree", tree), error) &&
                   git_succeeds(editor, GIT_ARGS("apply", "--cached", editor->file, manner), error)
               ? run_git(editor, GIT_ARGS("write-tree"), NULL, error)
               : NULL;
}

bool tree_has_patch(const TreeEditor *editor, const char *tree, GBytes *patch)
{
    g_autofree char *without =
        write_patch(editor, patch, NULL) ? apply_file(editor, tree, "--reverse", NULL) : NULL;
    return without;
}

/* A merge comes first: by context alone, a patch that is included may fit again somewhere else. */
char *tree_apply(const TreeEditor *editor, const char *tree, GBytes *patch, GError **error)
{
    if (!write_patch(editor, patch, error))
        return NULL;
    char *patched = apply_file(editor, tree, "--3way", NULL);
    if (patched || (patched = apply_file(editor, tree, NULL, error)))
        return patched;
    if (!tree_has_patch(editor, tree, patch))
        return NULL;
    g_clear_error(error);
    return g_strdup(tree);
}

/* The tree with what changes from `from` to `to` at those pathspecs, which stays in the editor's
 * file. */
static char *apply_difference(const TreeEditor *editor, const char *tree, const char *from,
                              const char *to, char **pathspecs, GError **error)
{
    g_autofree char *output =
        run_git(editor,
                GIT_ARGS("diff-tree", "-r", "-p", "--binary", "--full-index",
                         "--ignore-submodules=none", "--output", editor->file, from, to, "--"),
                pathspecs, error);
    g_autoptr(GMappedFile) written = output ? g_mapped_file_new(editor->file, false, error) : NULL;
    if (!written)
        return NULL;
    if (g_mapped_file_get_length(written) == 0)
        return g_strdup(tree);
    return apply_file(editor, tree, g_str_equal(tree, from) ? NULL : "--3way", error);
}

/* A real merge also follows files that were renamed. It needs git 2.38. */
static char *merge_on(const TreeEditor *editor, const char *base, const char *ours,
                      const char *theirs)
{
    g_autofree char *one = tree_commit(editor, ours, base, "ours", NULL);
    g_autofree char *other = tree_commit(editor, theirs, base, "theirs", NULL);
    return one && other
               ? run_git(editor,
                         GIT_ARGS("merge-tree", "--write-tree", "--no-messages", one, other), NULL,
                         NULL)
               : NULL;
}

char *tree_pick(const TreeEditor *editor, const char *tree, const char *commit, char **spared,
                GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *spared; spared++) {
        g_autofree char *pathspec = g_strconcat(":(exclude,literal)", *spared, NULL);
        g_strv_builder_add(builder, pathspec);
    }
    g_auto(GStrv) pathspecs = g_strv_builder_end(builder);
    g_autofree char *name = g_strconcat(commit, "^", NULL);
    g_autofree char *parent = run_git(editor, GIT_ARGS("rev-parse", name), NULL, error);
    if (!parent)
        return NULL;
    char *picked = apply_difference(editor, tree, parent, commit, pathspecs, error);
    if (picked)
        return picked;
    g_autofree char *theirs = apply_difference(editor, parent, parent, commit, pathspecs, NULL);
    picked = theirs ? merge_on(editor, parent, tree, theirs) : NULL;
    if (picked)
        g_clear_error(error);
    return picked;
}

char *tree_take(const TreeEditor *editor, const char *tree, const char *commit, const char *path,
                GError **error)
{
    g_autofree char *pathspec = g_strconcat(":(literal)", path, NULL);
    return apply_difference(editor, tree, tree, commit, (char *[]){ pathspec, NULL }, error);
}

char **tree_differences(const TreeEditor *editor, const char *one, const char *other,
                        GError **error)
{
    return command_fields(editor->dir, GIT_ARGS("diff-tree", "-r", "-z", "--name-only", one, other),
                          error);
}

static char *signature_after(const TreeEditor *editor, const char *parent, GError **error)
{
    g_autofree char *time =
        run_git(editor, GIT_ARGS("log", "-1", "--no-show-signature", "--format=%ct", parent, "--"),
                NULL, error);
    return time ? g_strdup_printf("bisector <bisector@invalid> %s +0000", time) : NULL;
}

/* Written out, since `git commit` would bring in the user's name, hooks, signature and the time. */
char *tree_commit(const TreeEditor *editor, const char *tree, const char *parent,
                  const char *message, GError **error)
{
    g_autofree char *who = signature_after(editor, parent, error);
    if (!who)
        return NULL;
    g_autofree char *text = g_strdup_printf("tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s\n",
                                            tree, parent, who, who, message);
    if (!file_write(editor->file, text, strlen(text), error))
        return NULL;
    return run_git(editor,
                   GIT_ARGS("hash-object", "-t", "commit", "-w", "--no-filters", editor->file),
                   NULL, error);
}

/* One process makes them all. Its branch ends up empty, so git never writes it. */
char **tree_commit_moves(const TreeEditor *editor, const char *parent, const char *path,
                         char **targets, GError **error)
{
    g_autofree char *who = signature_after(editor, parent, error);
    if (!who)
        return NULL;
    g_autofree char *quoted = g_strescape(path, NULL);
    g_autoptr(GString) stream = g_string_new(NULL);
    for (char **target = targets; *target; target++)
        g_string_append_printf(stream,
                               "commit refs/bisector/moves\nmark :1\ncommitter %s\n"
                               "data <<END\nMove a submodule to %s\nEND\n"
                               "from %s\nM 160000 %s \"%s\"\n\nget-mark :1\n",
                               who, *target, parent, *target, quoted);
    g_string_append(stream, "reset refs/bisector/moves\n");
    ChildSpec git = { GIT_ARGS("sh", "-c", "exec git fast-import --quiet <\"$0\"", editor->file),
                      (const char *const *)editor->env, editor->dir, .is_unmasked = true };
    g_autofree char *ids = file_write(editor->file, stream->str, stream->len, error)
                               ? process_capture(&git, NULL, error)
                               : NULL;
    return ids ? g_strsplit(g_strchomp(ids), "\n", -1) : NULL;
}
