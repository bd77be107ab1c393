#include "src/space/mixes.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/checkout.h"
#include "src/git/trees.h"
#include "src/space/commits.h"
#include "src/space/products.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    TestSet *set;
    const char *commit, *obstacle; /* interned; for hunks, both are NULL until one is known */
    TestSet *built;
} Mix;

/* Only its worker's thread, and the main one while that is idle, use this. */
typedef struct {
    const char *id;
    char *built_path;
    struct timespec built_changed; /* when that file had last changed, as the visit began */
} MixVisit;

typedef struct {
    Space space;
    MixesSettings settings;
    char *home, *variant;
    MixVisit *visits; /* by worker */
    GMutex lock;
    GHashTable *mixes; /* from an interned id to its Mix */
    Checkout *folder;  /* at `home` */
} Mixes;

static void mix_free(void *data)
{
    Mix *mix = data;
    g_array_unref(mix->set);
    test_set_replace(&mix->built, NULL);
    g_free(mix);
}

static Mix *mix_at(Mixes *mixes, const char *id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mixes->lock);
    return g_hash_table_lookup(mixes->mixes, g_intern_string(id));
}

void mixes_add(Space *space, const char *id, const TestSet *set)
{
    Mixes *mixes = (Mixes *)space;
    const MixesSettings *settings = &mixes->settings;
    if (mix_at(mixes, id))
        return;
    Mix mix = { .set = test_set_copy(set) };
    if (settings->items->kind != ITEMS_HUNKS || !set->len)
        mix.commit = g_intern_string(settings->old);
    else if (set->len == settings->items->labels->len)
        mix.commit = g_intern_string(settings->new);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mixes->lock);
    g_hash_table_insert(mixes->mixes, (char *)g_intern_string(id), g_memdup2(&mix, sizeof mix));
}

static GBytes *file_for(const Mixes *mixes, const Mix *mix)
{
    GString *text = g_string_new(NULL);
    mixes->settings.items->write(mixes->settings.items, mix->set, text);
    return g_string_free_to_bytes(text);
}

/* Hunks may not apply together, as when a file is added where another's folder still stands. */
static void commit_hunks(const Mixes *mixes, Mix *mix, const char *id)
{
    const char *old = mixes->settings.old;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) patch = file_for(mixes, mix);
    g_autoptr(TreeEditor) editor = tree_editor_new(mixes->settings.location->top, &error);
    g_autofree char *tree = editor ? tree_apply(editor, old, patch, &error) : NULL;
    g_autofree char *message = g_strconcat("Some hunks of ", mixes->settings.new, ": ", id, NULL);
    g_autofree char *commit = tree ? tree_commit(editor, tree, old, message, &error) : NULL;
    g_autofree char *reason = commit ? NULL : g_utf8_make_valid(error->message, -1);
    mix->commit = g_intern_string(commit);
    mix->obstacle = g_intern_string(reason);
}

/* Every run asks for its variables before it enters, so only the main thread makes commits. */
const char *mixes_commit(Space *space, const char *id)
{
    Mixes *mixes = (Mixes *)space;
    Mix *mix = mix_at(mixes, id);
    if (mixes->settings.items->kind == ITEMS_HUNKS && !mix->commit && !mix->obstacle)
        commit_hunks(mixes, mix, id);
    return mix->commit;
}

/* A worker's file keeps its name, so that a makefile can depend on it. Where builds are kept, the
 * tests must see the file as its builder left it. */
static char *path_for(const Mixes *mixes, size_t worker, const char *id)
{
    const char *name = item_flags[mixes->settings.items->kind];
    return mixes->settings.n_builders && mixes->settings.items->read_back
               ? g_strdup_printf("%s/%s/%s", mixes->home, id, name)
               : g_strdup_printf("%s/%zu/%s", mixes->home, worker + 1, name);
}

static char **env_for(Space *space, size_t worker, const char *id)
{
    Mixes *mixes = (Mixes *)space;
    ItemKind kind = mixes->settings.items->kind;
    const char *commit = mixes_commit(space, id);
    g_autofree char *path = path_for(mixes, worker, id);
    char **env = g_environ_setenv(space_env(space->inner, worker, id), "BISECT_COMMIT",
                                  commit ? commit : "", true);
    return kind == ITEMS_HUNKS
               ? env
               : g_environ_setenv(env, kind == ITEMS_LINES ? "BISECT_ITEMS" : "BISECT_CONFIG", path,
                                  true);
}

static struct timespec changed_at(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ctim : (struct timespec){ 0 };
}

/* It is dated by the fine clock, since `make` takes a product of the same tick as up to date. */
static bool write_file(const Mixes *mixes, const Mix *mix, const char *path, GError **error)
{
    g_autoptr(GBytes) text = file_for(mixes, mix);
    struct timespec now[2];
    clock_gettime(CLOCK_REALTIME, &now[0]);
    now[1] = now[0];
    return make_parent_dirs(path, error) && remove_tree(path, error) &&
           file_write(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error) &&
           (utimensat(AT_FDCWD, path, now, 0) == 0 || fail_errno(error, "cannot date %s", path));
}

static bool begin_visit(Mixes *mixes, const SearchRun *run, const char *id, const Stand *stand,
                        GError **error)
{
    const MixesSettings *settings = &mixes->settings;
    MixVisit *visit = &mixes->visits[run->worker];
    if (visit->id == id && run->times.arrival == ARRIVAL_STAYED && !stand->repeats_setup)
        return true;
    g_free(visit->built_path);
    visit->id = id;
    visit->built_path = g_canonicalize_filename(settings->built_config, stand->dir);
    visit->built_changed = changed_at(visit->built_path);
    g_autofree char *path = path_for(mixes, run->worker, id);
    bool is_shared = settings->n_builders && settings->items->read_back &&
                     run->worker < settings->n_workers - settings->n_builders;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mixes->lock);
    return (is_shared && g_file_test(path, G_FILE_TEST_EXISTS)) ||
           write_file(mixes, g_hash_table_lookup(mixes->mixes, id), path, error);
}

/* In the user's own folder nothing may be deleted, so a clean build is one from newer sources. */
static bool outdate_in_place(const Mixes *mixes, const SearchRun *run, const Stand *stand,
                             GError **error)
{
    const char *top = mixes->settings.location->top;
    return stand->top || !run->clean || !top || products_outdate(top, error);
}

static bool enter(Space *space, const SearchRun *run, const char *id, Stand *stand, GError **error)
{
    Mixes *mixes = (Mixes *)space;
    const Mix *mix = mix_at(mixes, id);
    if (mix->obstacle) {
        g_set_error_literal(error, UNPATCHABLE_ERROR, 0, mix->obstacle);
        return false;
    }
    if (mix->commit ? !commits_enter_as(space->inner, run, mix->commit, id, stand, error)
                    : !space->inner->enter(space->inner, run, id, stand, error))
        return false;
    if (mixes->settings.items->kind == ITEMS_HUNKS ||
        (outdate_in_place(mixes, run, stand, error) && begin_visit(mixes, run, id, stand, error)))
        return true;
    g_free(stand->dir);
    return false;
}

const TestSet *mixes_built(Space *space, size_t worker)
{
    Mixes *mixes = (Mixes *)space;
    const Items *items = mixes->settings.items;
    const MixVisit *visit = &mixes->visits[worker];
    if (!items->read_back || !visit->id)
        return NULL;
    Mix *mix = mix_at(mixes, visit->id);
    struct timespec now = changed_at(visit->built_path);
    bool is_written = now.tv_sec && (now.tv_sec != visit->built_changed.tv_sec ||
                                     now.tv_nsec != visit->built_changed.tv_nsec);
    g_autofree char *own = path_for(mixes, worker, visit->id);
    TestSet *built = is_written ? items->read_back(items, mix->set, visit->built_path) : NULL;
    if (built || !mix->built)
        test_set_replace(&mix->built, built ? built : items->read_back(items, mix->set, own));
    return mix->built && !test_set_equal(mix->built, mix->set) ? mix->built : NULL;
}

static EditFinding find_edits(Space *space)
{
    return space->inner->find_edits(space->inner);
}

static Rebuild note_build(Space *space, const SearchRun *run, int64_t built_ms)
{
    return space->inner->note_build(space->inner, run, built_ms);
}

static const Patched *patch(Space *space, const char *id, GError **error)
{
    return space->inner->patch(space->inner, id, error);
}

static bool close_all(Space *space, bool keep, GError **error)
{
    Mixes *mixes = (Mixes *)space;
    bool closed = space->inner->close(space->inner, keep, error);
    g_autoptr(GError) cause = NULL;
    if (!checkout_close(mixes->folder, false, &cause))
        console_notice("%s", cause->message);
    for (size_t i = 0; i < mixes->settings.n_workers; i++)
        g_free(mixes->visits[i].built_path);
    g_hash_table_unref(mixes->mixes);
    g_mutex_clear(&mixes->lock);
    g_free(mixes->visits);
    g_free(mixes->home);
    g_free(mixes->variant);
    g_free(mixes);
    return closed;
}

/* A rewritten file does not outlast its command, so neither may the build that goes with it. */
static char *variant_of(const Space *inner, const MixesSettings *settings)
{
    if (settings->items->read_back)
        return g_uuid_string_random();
    g_autoptr(GBytes) contents = items_contents(settings->items);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
    return g_strconcat(digest, inner->variant, settings->old, NULL);
}

/* The folder is named after the report, so that a resume removes what a kill left. */
Space *mixes_open(Space *inner, const MixesSettings *settings, GError **error)
{
    g_autofree char *report = g_canonicalize_filename(settings->report, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, report, -1);
    g_autofree char *folder =
        g_strdup_printf("%s/worktrees/sets-%.8s", settings->location->store, digest);
    Checkout *held = checkout_open_folder(folder, error); /* private: the items may hold secrets */
    if (!held)
        return NULL;
    Mixes *mixes = g_new(Mixes, 1);
    *mixes = (Mixes){ { .enter = enter,
                        .close = close_all,
                        .find_edits = find_edits,
                        .note_build = note_build,
                        .patch = patch,
                        .env = env_for,
                        .inner = inner },
                      *settings,
                      g_canonicalize_filename(folder, NULL),
                      variant_of(inner, settings),
                      g_new0(MixVisit, settings->n_workers),
                      .mixes = g_hash_table_new_full(NULL, NULL, NULL, mix_free) };
    mixes->folder = held;
    g_mutex_init(&mixes->lock);
    mixes->space.variant = mixes->variant;
    return &mixes->space;
}
