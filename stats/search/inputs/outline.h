/* The code of one version, as its adapter outlines it (docs/diverge-adapters.md): definitions, the
 * names that they use, and the sites in them whose running is reported. No I/O. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* What has happened once a site has run. */
typedef enum {
    SITE_STATEMENT, /* a statement, or an operand, began */
    SITE_TRUE,      /* a condition held */
    SITE_FALSE,
    SITE_VARIES, /* a call gave more than one fixed answer */
    SITE_KINDS,
} SiteKind;

typedef struct {
    const char *file;
    unsigned line;
    SiteKind kind;
    /* Set by outlines_compare(): */
    bool is_changed;
    bool is_tuned; /* its function, or data that it uses, differs only in constants or limits */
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

/* Whether other modules may read that global. */
bool outline_global_is_public(const Outline *outline, const char *name);

/* Whether code to which `function` does not lead uses that global. */
bool outline_global_is_shared(const Outline *outline, const char *function, const char *name);

/* The changed CodeSites, borrowed, that `function` or any function that ran may lead to. */
GPtrArray *outline_changes_in_reach(const Outline *outline, const char *function);

bool outline_reaches(const Outline *outline, const char *function, const char *other);

/* One of `names` that the function, or what it may lead to, uses; else NULL. */
const char *outline_find_use(const Outline *outline, const char *function, char *const *names);

/* The names, borrowed, of the functions in the first file that both versions have, and that changed
 * or lead to a change outside those. */
GPtrArray *outlines_changed_functions(const Outline *old, const Outline *new);

/* The name, borrowed, of something in the first file that none of `functions` leads to: a function
 * that `other` lacks, or data that it defines differently. NULL if there is none. */
const char *outline_find_stray_change(const Outline *outline, const Outline *other,
                                      const GPtrArray *functions);

/* The names, a line for each, by which changed statements of both versions call functions that have
 * not changed. */
char *outlines_shared_callees(const Outline *old, const Outline *new);

/* Adds to the set `files` the base name of each file with code to which the function leads. */
void outline_add_files_in_reach(const Outline *outline, const char *function, GHashTable *files);

/* Whether anything in the first file has changed, be it only data. */
bool outline_has_changes(const Outline *outline);
