#include "src/git/checkout_kind.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/model/map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { NOTE_SIZE = 4096 };

Checkout *checkout_new(const char *top, const char *note_path, GError **error)
{
    if (!make_parent_dirs(note_path, error))
        return NULL;
    g_autoptr(Checkout) checkout = g_new0(Checkout, 1);
    checkout->top = g_strdup(top);
    checkout->note_path = g_strdup(note_path);
    checkout->note = open(note_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (checkout->note >= 0 && flock(checkout->note, LOCK_EX | LOCK_NB) == 0)
        return g_steal_pointer(&checkout);
    if (errno != EWOULDBLOCK)
        error_set_errno(error, "cannot lock %s", note_path);
    return NULL;
}

void checkout_free(Checkout *checkout)
{
    fd_close(&checkout->note);
    g_free(checkout->top);
    g_free(checkout->source);
    g_free(checkout->source_top);
    g_free(checkout->origin);
    g_free(checkout->note_path);
    g_free(checkout->commit);
    g_free(checkout);
}

char **checkout_read_note(const Checkout *checkout)
{
    char note[NOTE_SIZE] = "";
    if (pread(checkout->note, note, sizeof note - 1, 0) < 0)
        note[0] = '\0';
    note[strcspn(note, "\n")] = '\0';
    return g_strsplit(note, " ", -1);
}

bool checkout_write_note(const Checkout *checkout, const char *words, GError **error)
{
    /* One write, so that a kill leaves the old first line or the new one. */
    g_autofree char *line = g_strconcat(words, "\n", NULL);
    ssize_t length = strlen(line);
    return pwrite(checkout->note, line, length, 0) == length ||
           fail_errno(error, "cannot write %s", checkout->note_path);
}

const char *checkout_top(const Checkout *checkout)
{
    return checkout->top;
}

static void remove_bytecode(const char *top, const char *source)
{
    g_autofree char *folder = g_path_get_dirname(source);
    g_autofree char *cache = g_build_filename(top, folder, "__pycache__", NULL);
    g_autofree char *stem = g_path_get_basename(source);
    stem[strlen(stem) - strlen("py")] = '\0';
    g_autoptr(GDir) entries = g_dir_open(cache, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(cache, name, NULL);
        if (g_str_has_prefix(name, stem))
            unlink(path);
    }
}

/* Python trusts its bytecode while a source keeps its size and its time in whole seconds, so two
 * moves within one second would have it run the earlier commit's code. */
static void drop_stale_bytecode(const Checkout *checkout, const char *from, const char *to)
{
    g_auto(GStrv) sources = command_fields(
        checkout->top, GIT_ARGS("diff-tree", "-r", "-z", "--name-only", from, to, "--", "*.py"),
        NULL);
    for (char **source = sources; source && *source; source++)
        remove_bytecode(checkout->top, *source);
}

bool checkout_move(Checkout *checkout, const char *commit, GError **error)
{
    bool is_soon = g_get_real_time() - checkout->moved_at < G_USEC_PER_SEC;
    bool moved = checkout->move(checkout, commit, error);
    if (!moved)
        g_prefix_error(error, "cannot check out %s: ", point_label(commit).text);
    else if (checkout->commit && is_soon)
        drop_stale_bytecode(checkout, checkout->commit, commit);
    g_free(checkout->commit);
    checkout->commit = moved ? g_strdup(commit) : NULL;
    checkout->moved_at = g_get_real_time();
    return moved;
}

bool checkout_close(Checkout *checkout, bool keep, GError **error)
{
    bool closed = checkout->close(checkout, keep, error);
    checkout_free(checkout);
    return closed;
}
