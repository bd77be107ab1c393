#include "src/space/patcher.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/git/backports.h"
#include "src/git/repo.h"
#include "src/git/trees.h"
#include "src/space/patch_file.h"

struct Patcher {
    const char *dir;
    const Patches *patches;
    char **taken; /* the paths of --take, where a conflict of --cherry-pick does not matter */
    GMutex lock;
    GHashTable *known; /* from an interned id to its Patched */
};

Patcher *patcher_new(const Location *location, const Patches *patches)
{
    g_autoptr(GStrvBuilder) taken = g_strv_builder_new();
    for (size_t i = 0; i < patches->len; i++)
        if (patch_at(patches, i)->kind == PATCH_TAKE)
            g_strv_builder_add(taken, patch_at(patches, i)->path);
    Patcher *patcher = g_new(Patcher, 1);
    *patcher = (Patcher){ location->top ? location->top : location->dir, patches,
                          g_strv_builder_end(taken),
                          .known = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_mutex_init(&patcher->lock);
    return patcher;
}

void patcher_free(Patcher *patcher)
{
    g_mutex_clear(&patcher->lock);
    g_hash_table_unref(patcher->known);
    g_strfreev(patcher->taken);
    g_free(patcher);
}

/* One commit on its way through the patches. */
typedef struct {
    const Patcher *patcher;
    const TreeEditor *editor;
    const char *commit;
    char **own_paths; /* that the commit changes */
    char *tree;       /* so far */
} PatchJob;

static char *apply_from(const PatchJob *job, const GPtrArray *mails, size_t first, GError **error)
{
    char *tree = g_strdup(job->tree);
    for (size_t i = first; tree && i < mails->len; i++) {
        g_autofree char *before = tree;
        tree = tree_apply(job->editor, before, mails->pdata[i], error);
    }
    return tree;
}

static bool has_mails(const PatchJob *job, const GPtrArray *mails, size_t count)
{
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_len(joined, g_bytes_get_data(mails->pdata[i], NULL),
                            (gssize)g_bytes_get_size(mails->pdata[i]));
    g_autoptr(GBytes) patch = g_string_free_to_bytes(joined);
    return tree_has_patch(job->editor, job->tree, patch);
}

/* A mail that a later one builds on is recognised as included only together with that one. */
static char *apply_mails(const PatchJob *job, GBytes *text, GError **error)
{
    g_autoptr(GPtrArray) mails = patch_file_split(text);
    char *tree = apply_from(job, mails, 0, error);
    for (size_t count = mails->len; !tree && count > 1; count--) {
        if (!has_mails(job, mails, count))
            continue;
        g_clear_error(error);
        return apply_from(job, mails, count, error);
    }
    return tree;
}

static char *tree_with(const PatchJob *job, const Patch *patch, GError **error)
{
    if (patch->kind == PATCH_PICK)
        return tree_pick(job->editor, job->tree, patch->commit, job->patcher->taken, error);
    if (patch->kind == PATCH_TAKE)
        return tree_take(job->editor, job->tree, patch->commit, patch->path, error);
    return apply_mails(job, patch->text, error);
}

/* A pick that a merge dropped is made again, or that merge would seem to undo what the pick does.
 */
static char *tree_with_held(const PatchJob *job, const Patch *patch)
{
    char *tree = tree_with(job, patch, NULL);
    if (tree && (g_str_equal(tree, job->tree) ||
                 backports_was_dropped(job->patcher->dir, job->commit, patch->commit)))
        return tree;
    g_free(tree);
    return g_strdup(job->tree);
}

static bool touches_own_path(const PatchJob *job, const Patch *patch, const char *after)
{
    g_auto(GStrv) changed = tree_differences(job->editor, job->tree, after, NULL);
    for (char **own = job->own_paths; *own; own++)
        if (patch->kind == PATCH_TAKE
                ? path_below(patch->path, *own) != NULL
                : changed && g_strv_contains((const char *const *)changed, *own))
            return true;
    return false;
}

/* Git's reason may quote the patch. */
static const char *obstacle_of(const Patch *patch, const char *reason)
{
    g_autofree char *text = g_strdup_printf("--%s %s does not apply: %s",
                                            patch_flags_by_kind[patch->kind], patch->name, reason);
    secrets_mask(text, strlen(text));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_intern_string(valid);
}

static bool add_patch(PatchJob *job, size_t index, Patched *patched, GError **error)
{
    const Patch *patch = patch_at(job->patcher->patches, index);
    bool is_held = false;
    if (patch->kind == PATCH_PICK &&
        !backports_find(job->patcher->dir, job->commit, patch->commit, &is_held, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autofree char *after = is_held ? tree_with_held(job, patch) : tree_with(job, patch, &cause);
    if (cause && (signals_caught() || strstr(cause->message, "No space left")))
        return fail(error, "%s", cause->message); /* no fault of the commit's */
    if (cause) {
        patched->obstacle = obstacle_of(patch, cause->message);
        return true;
    }
    patched->fates[index] = touches_own_path(job, patch, after) ? FATE_OVERLAPS
                            : g_str_equal(after, job->tree)     ? FATE_INCLUDED
                                                                : FATE_APPLIED;
    g_free(job->tree);
    job->tree = g_steal_pointer(&after);
    return true;
}

static bool add_patches(const Patcher *patcher, const char *commit, Patched *patched,
                        GError **error)
{
    g_autoptr(TreeEditor) editor = tree_editor_new(patcher->dir, error);
    g_autofree char *plain = editor ? tree_of_commit(editor, commit, error) : NULL;
    g_auto(GStrv) own_paths = plain ? repo_changed_paths(patcher->dir, commit, error) : NULL;
    PatchJob job = { patcher, editor, commit, own_paths, g_strdup(plain) };
    bool works = own_paths;
    for (size_t i = 0; works && !patched->obstacle && i < patcher->patches->len; i++)
        works = add_patch(&job, i, patched, error);
    g_autofree char *tree = job.tree;
    if (!works || patched->obstacle)
        return works;
    g_autofree char *message = g_strconcat("Patch ", commit, NULL);
    g_autofree char *id = g_str_equal(tree, plain)
                              ? g_strdup(commit)
                              : tree_commit(editor, tree, commit, message, error);
    patched->id = g_intern_string(id);
    return id;
}

const Patched *patcher_patch(Patcher *patcher, const char *commit, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&patcher->lock);
    const char *key = g_intern_string(commit);
    const Patched *known = g_hash_table_lookup(patcher->known, key);
    if (known)
        return known;
    size_t count = patcher->patches->len;
    g_autofree Patched *patched = g_malloc0(sizeof *patched + count * sizeof *patched->fates);
    if (!count)
        patched->id = key;
    else if (!add_patches(patcher, key, patched, error))
        return NULL;
    g_hash_table_insert(patcher->known, (char *)key, patched);
    return g_steal_pointer(&patched);
}

static bool have_same_files(const TreeEditor *editor, const char *one, const char *other)
{
    g_auto(GStrv) paths = tree_differences(editor, one, other, NULL);
    return paths && !*paths;
}

bool patcher_check_ends(Patcher *patcher, const char *old, const char *new, GError **error)
{
    const Patched *at_old = patcher_patch(patcher, old, error);
    const Patched *at_new = at_old ? patcher_patch(patcher, new, error) : NULL;
    if (!at_new)
        return false;
    if (at_old->obstacle && at_new->obstacle)
        return fail(error, "neither OLD nor NEW can be patched. At OLD, %s", at_old->obstacle);
    if (at_old->obstacle || at_new->obstacle)
        return true;
    g_autoptr(TreeEditor) editor = tree_editor_new(patcher->dir, error);
    return editor &&
           (!have_same_files(editor, at_old->id, at_new->id) || have_same_files(editor, old, new) ||
            fail(error, "with these patches OLD and NEW have the same files, so no "
                        "difference between them could show"));
}
