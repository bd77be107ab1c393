/* Puts commits that have results in git's order, in the repository of the current folder. Outside
 * a repository nothing is known, and that is no error. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *id; /* interned */
    char *subject;
    int64_t time_ms;
} KnownCommit;

typedef struct Lineage Lineage;

Lineage *lineage_new(void);
void lineage_free(Lineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)

/* Looks up many interned names at once: tags, branches, and ids that may be short. */
bool lineage_learn(Lineage *lineage, const GPtrArray *names, GError **error);

/* Of a name that it has learnt; NULL if that is no commit here. */
const KnownCommit *lineage_find(const Lineage *lineage, const char *name);

/* The longest tag among the words of a path, interned; or NULL. */
const char *lineage_tag_in(Lineage *lineage, const char *path);

/* One line of descent through the set of KnownCommits, oldest first. `range` is NEW or OLD..NEW,
 * with both ends. If it is NULL, the line leads to the current branch or its upstream, or failing
 * that is the longest. `beyond` gets the commits that descend from the line's last. */
GPtrArray *lineage_line(GHashTable *commits, const char *range, GHashTable *beyond, GError **error);
