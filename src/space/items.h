/* What `reduce` chooses among: the lines of a file, the options in which two configurations differ,
 * or the hunks of a difference. Once made, it is safe to read from any thread. */
#pragma once
#include "src/model/item_sets.h"

typedef struct Items Items;

struct Items {
    ItemKind kind;
    GPtrArray *labels; /* one line of UTF-8 for each item */
    GArray *groups;    /* of guint, by item: the number of a hunk's file; else NULL */

    /* Appends the file for a set: its lines, the whole mixed configuration, or its patch. */
    void (*write)(const Items *items, const TestSet *set, GString *out);
    /* The set that a file like that holds, after a build has rewritten it. NULL if the file cannot
     * be read. The function is NULL for kinds that builds leave alone. */
    TestSet *(*read_back)(const Items *items, const TestSet *asked, const char *path);

    GPtrArray *parts; /* private */
};

/* Each fails if there is no item, or more than ITEM_LIMIT. */
Items *items_of_lines(const char *path, GError **error);
Items *items_of_configs(const char *good, const char *bad, GError **error);
/* `top` is that of the checkout, and the others are commits. */
Items *items_of_hunks(const char *top, const char *old, const char *new, GError **error);

void items_free(Items *items);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Items, items_free)

/* The files for no items and for all, which is all that the items hold. */
GBytes *items_contents(const Items *items);

/* For those three. The second takes the items, and returns them if they pass. */
Items *items_new(ItemKind kind, GDestroyNotify free_part);
Items *items_checked(Items *items, const char *if_none, GError **error);
