/* The code of one version, as its adapter outlines it (docs/diverge-adapters.md): definitions, the
 * names that they use, and the sites in them whose running is reported. No I/O. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *file;
    unsigned line;
    bool is_changed; /* set by outlines_compare() */
    bool has_run;
} CodeSite;

typedef struct Outline Outline;

/* Lines that it cannot read are passed over. */
Outline *outline_new(const char *text);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Marks the sites of each that the other lacks, and those that use data that differs. */
void outlines_compare(Outline *old, Outline *new);

/* NULL if there is none of that number. */
CodeSite *outline_site(const Outline *outline, unsigned number);

bool outline_has_global(const Outline *outline, const char *name);

/* The changed CodeSites, borrowed, that `function` or any function that ran may lead to. */
GPtrArray *outline_changes_in_reach(const Outline *outline, const char *function);

bool outline_reaches(const Outline *outline, const char *function, const char *other);

/* One of `names` that the function, or what it may lead to, uses; else NULL. */
const char *outline_find_use(const Outline *outline, const char *function, char *const *names);

/* The names, borrowed, of the functions in the first file that both versions have, and that changed
 * or lead to a change outside those. */
GPtrArray *outlines_changed_functions(const Outline *old, const Outline *new);

/* Whether anything in the first file has changed, be it only data. */
bool outline_has_changes(const Outline *outline);
