/* Where a builder's tree stands while it builds. Outputs may name that path in a form that nobody
 * can see, as in compressed data, and the tree moves on to other commits. So between builds the
 * tree is back at its `home`, and the path is a link to nowhere. A test that follows it finds no
 * other commit's files, and the link's time of access shows that it tried. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* It is beside the home, as long, and ends alike. It is the same for every build, since
 * incremental builds need that. */
char *build_site_of(const char *home);

/* Moves the tree there. The home leads to it meanwhile, for git's sake. */
bool build_site_occupy(const char *home, GError **error);

/* Moves it back if it is there, even after a kill. */
bool build_site_vacate(const char *home, GError **error);

/* Makes a vacant site lead to `top`, which is beside it. That is right for as long as only one tree
 * runs tests, and no build runs meanwhile. */
bool build_site_lend(const char *site, const char *top, GError **error);

/* The sites of the builds that a command uses. Safe from any thread. */
typedef struct SiteWatch SiteWatch;
SiteWatch *site_watch_new(void);
void site_watch_free(SiteWatch *watch);

/* `site` is interned. False if a visit would leave no trace, as on a disk mounted `noatime`. */
bool site_watch_add(SiteWatch *watch, const char *site);

/* Whether one has been followed since it was added. Ask before occupying it, which ends the trace.
 */
bool site_watch_has_visit(SiteWatch *watch);
