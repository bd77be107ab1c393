/* The points that a search looks through, with their names. A space makes it and the report keeps
 * it, so reading a report needs no repository. */
#pragma once
#include "stats/search/strands.h"

#include <stdbool.h>

typedef struct {
    const char *id;      /* for a commit, its full id */
    const char *subject; /* in a map, cut to a length that suits a table */
    bool is_merge;
    bool is_cut;               /* its parents are missing, so it stands for all that came before */
    bool is_on_path;           /* it passes the filter `paths` */
    const char *whole_subject; /* set by map_add() */
} MapPoint;

typedef struct {
    Graph graph;
    MapPoint *points;
    /* Only for `transitions`. The trunk's points come first, in order, and `graph` is their line.
     */
    GArray *strands;

    /* How the user asked for it. */
    char *names[2]; /* of OLD and NEW; or NULL */
    char **paths;   /* NULL for no filter */
    bool first_parent;
    bool has_versions; /* its points are the lines of --versions, and no commits */

    struct MapStorage *storage;
} Map;

/* Add its points, and then set the ends of its graph. */
Map *map_new(void);
void map_free(Map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Map, map_free)

/* Copies the point. False if it lacks a text, or its id is there already. */
bool map_add(Map *map, MapPoint point, double weight, const size_t *parents, size_t n_parents);

/* NO_POINT for NULL, or an id that is not there. */
size_t map_find(const Map *map, const char *id);

/* The same points, ends and parents under other ids. NULL unless each gets one of its own. */
Map *map_with_ids(const Map *map, char **ids);

static inline const char *map_noun(const Map *map)
{
    return map->has_versions ? "version" : "commit";
}

/* Whether an id is like a commit's, and not a name. */
bool point_is_hash(const char *id);

/* A point's id as messages show it. `point_label(id).text` lasts until its statement ends. */
typedef struct {
    char text[64];
} PointLabel;

PointLabel point_label(const char *id);

/* The same for a line of progress, where a commit's is shorter. */
PointLabel map_brief(const Map *map, size_t point);
