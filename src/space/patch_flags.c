#include "src/space/patch_flags.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/git/trees.h"
#include "src/model/map.h"
#include "src/space/patch_file.h"

const Option patch_flags[] = {
    { "cherry-pick", OPTION_TEXT, "REV", "add this commit's change to each commit that lacks it",
      .traits = FLAG_REPEATED, .topic = TOPIC_COMMITS },
    { "take", OPTION_TEXT, "PATH",
      "copy this file or folder from NEW into each commit; REV:PATH copies it from REV",
      .traits = FLAG_REPEATED },
    { "apply", OPTION_TEXT, "PATCH", "apply this file to each commit that lacks its change",
      .traits = FLAG_REPEATED },
    { 0 },
};

/* Takes the text, which may be NULL. */
static const char *intern(char *text)
{
    g_autofree char *taken = text;
    return g_intern_string(taken);
}

static bool resolve_pick(Patch *patch, GError **error)
{
    if (strstr(patch->name, "..") && !g_str_has_prefix(patch->name, ":/"))
        return fail(error, "that is a range; give the flag once for each commit, oldest first");
    patch->commit = patch->digest = intern(repo_resolve(NULL, patch->name, error));
    g_auto(GStrv) facts =
        patch->commit
            ? command_fields(NULL,
                             GIT_ARGS("log", "-1", "-z", "--no-show-signature", "--encoding=UTF-8",
                                      "--format=%P%x00%s", patch->commit, "--"),
                             error)
            : NULL;
    if (!facts)
        return false;
    if (!*facts[0])
        return fail(error, "it has no parent%s, so its change is not known",
                    repo_is_shallow(NULL) ? " in this shallow clone" : "");
    if (strchr(facts[0], ' ')) {
        PointLabel merge = point_label(patch->commit);
        return fail(error,
                    "that is a merge. Pick the commits of its branch, or give --apply what `git "
                    "diff %s^ %s` prints",
                    merge.text, merge.text);
    }
    patch->subject = g_intern_string(facts[1]);
    g_auto(GStrv) paths = repo_changed_paths(NULL, patch->commit, error);
    return paths && (*paths || fail(error, "that commit changes no file"));
}

/* From the top. As for git, one after a revision starts there unless it begins with ./ or ../. */
static char *path_from_top(const Location *location, const char *path, bool follows_revision,
                           GError **error)
{
    bool is_from_here =
        !follows_revision || g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../");
    const char *top = location->top ? location->top : location->dir;
    g_autofree char *here = g_build_filename(top, is_from_here ? location->subdir : NULL, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, here);
    const char *below = path_below(top, whole);
    if (!below)
        return fail_null(error, "that is outside the repository");
    return *below ? g_strdup(below)
                  : fail_null(error, "that is the whole repository, so all commits would be alike");
}

/* Its mode, type, id and name; "" if the commit lacks it. */
static char *entry_of(const char *commit, const char *path, GError **error)
{
    return command_line(NULL,
                        GIT_ARGS("--literal-pathspecs", "-c", "core.quotePath=false", "ls-tree",
                                 "--full-tree", commit, "--", path),
                        error);
}

static bool fail_to_find(const Patch *patch, const char *revision, GError **error)
{
    for (const char *end = patch->path; (end = strchr(end + 1, '/'));) {
        g_autofree char *folder = g_strndup(patch->path, end - patch->path);
        g_autofree char *entry = entry_of(patch->commit, folder, NULL);
        if (entry && g_str_has_prefix(entry, "160000 "))
            return fail(error,
                        "that is inside a submodule, which can only be taken whole: --take %s",
                        folder);
    }
    return fail(error, "%s (%s) has no file or folder %s", revision,
                point_label(patch->commit).text, patch->path);
}

static bool resolve_take(Patch *patch, const Location *location, const char *new, GError **error)
{
    const char *colon = strchr(patch->name, ':');
    g_autofree char *revision = colon ? g_strndup(patch->name, colon - patch->name) : NULL;
    const char *named = revision ? intern(repo_resolve(NULL, revision, NULL)) : NULL;
    patch->commit = named ? named : g_intern_string(new);
    patch->path = intern(path_from_top(location, named ? colon + 1 : patch->name, named, error));
    g_autofree char *entry = patch->path ? entry_of(patch->commit, patch->path, error) : NULL;
    if (!entry)
        return false;
    if (!*entry && revision && !named)
        return fail(error, "NEW has no such path, and '%s' names no commit", revision);
    if (!*entry)
        return fail_to_find(patch, named ? revision : "NEW", error);
    patch->digest = intern(g_compute_checksum_for_string(G_CHECKSUM_SHA256, entry, -1));
    return g_utf8_validate(patch->path, -1, NULL) ||
           fail(error, "its name is not UTF-8; take the folder that holds it");
}

static bool resolve_file(Patch *patch, const Location *location, GError **error)
{
    patch->text = patch_file_read(patch->name, error);
    g_autoptr(TreeEditor) editor =
        patch->text ? tree_editor_new(location->top ? location->top : location->dir, error) : NULL;
    if (!editor)
        return false;
    patch->digest = intern(g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, patch->text));
    return tree_check_patch(editor, patch->text, error);
}

Patches *patches_resolve(const Location *location, const json_t *given, const char *new,
                         GError **error)
{
    g_autoptr(Patches) patches = patches_new();
    for (PatchKind kind = 0; kind < PATCH_KINDS; kind++) {
        g_auto(GStrv) names = json_to_strv(json_object_get(given, patch_flags_by_kind[kind]));
        for (char **name = names; *name; name++) {
            g_array_append_val(patches, ((Patch){ kind, .name = g_intern_string(*name) }));
            Patch *patch = patch_at(patches, patches->len - 1);
            if (!**name)
                return fail_null(error, "--%s: the name is empty", patch_flags_by_kind[kind]);
            if (kind == PATCH_PICK   ? resolve_pick(patch, error)
                : kind == PATCH_TAKE ? resolve_take(patch, location, new, error)
                                     : resolve_file(patch, location, error))
                continue;
            g_prefix_error(error, "--%s %s: ", patch_flags_by_kind[kind], *name);
            return NULL;
        }
    }
    return g_steal_pointer(&patches);
}
