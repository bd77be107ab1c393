#include "src/git/edit_watch.h"

#include "src/base/console.h"
#include "src/git/command.h"
#include "src/git/head_watch.h"

/* For each file, over the whole search. A test may change a file only when it fails, and dropping
 * more of those runs would hide the failure. */
enum { MOST_REPEATS = 2 };

struct EditWatch {
    char *top;
    HeadWatch *head;
    GHashTable *repeats; /* from a path, or "HEAD", to how many runs it has cost */
};

EditWatch *edit_watch_new(const char *top)
{
    EditWatch *watch = g_new(EditWatch, 1);
    *watch = (EditWatch){ g_strdup(top), head_watch_new(top),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    return watch;
}

void edit_watch_free(EditWatch *watch)
{
    g_hash_table_unref(watch->repeats);
    head_watch_free(watch->head);
    g_free(watch->top);
    g_free(watch);
}

static bool costs_a_repeat(EditWatch *watch, const char *name)
{
    int repeats = GPOINTER_TO_INT(g_hash_table_lookup(watch->repeats, name));
    if (repeats < MOST_REPEATS)
        g_hash_table_insert(watch->repeats, g_strdup(name), GINT_TO_POINTER(repeats + 1));
    return repeats < MOST_REPEATS;
}

bool edit_watch_suspects(EditWatch *watch, const char *commit)
{
    bool dirty;
    bool has_moved = g_strcmp0(head_watch_look(watch->head, &dirty), commit) != 0;
    const char *suspect = has_moved && costs_a_repeat(watch, "HEAD") ? "HEAD" : NULL;
    g_auto(GStrv) entries =
        dirty ? command_fields(watch->top,
                               GIT_ARGS("--no-optional-locks", "status", "--porcelain", "-z",
                                        "--no-renames", "--untracked-files=no"),
                               NULL)
              : NULL;
    for (char **entry = entries; entry && *entry; entry++)
        if (costs_a_repeat(watch, *entry + strlen("XY ")))
            suspect = *entry + strlen("XY ");
    if (suspect)
        console_notice("%s changed during a run, so the checkout is reset and the run repeated. A "
                       "change that keeps coming back is taken for the steps' own",
                       suspect);
    return suspect;
}
