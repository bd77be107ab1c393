/* The commits of a bisection as its report holds them, so that reading it needs no repository. */
#pragma once
#include "src/base/json.h"
#include "stats/search/culprit/culprit.h"

/* One "history" record names the ends and gives their indices. "commits" records follow, each with
 * a "rows" array of at most this many [id, subject, weight, [parent index...]]. */
enum { HISTORY_ROWS_PER_RECORD = 10000 };

typedef struct {
    json_t *record;     /* "old", "new" (as typed), "old_end", "new_end", "paths", "cut"... */
    json_t *rows;       /* of every commit */
    CulpritGraph graph; /* owns its arrays */
    GHashTable *index;
} History;

json_t *history_row(const char *id, const char *subject, double weight, const size_t *parents,
                    size_t n_parents);

/* Picks those two types out of `records`, and checks that they make a graph. */
History *history_load(const json_t *records, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

const char *history_id(const History *history, size_t commit);
const char *history_subject(const History *history, size_t commit);

/* CULPRIT_NONE for NULL, or an id that is not there. */
size_t history_find(const History *history, const char *id);

/* Whether there is a path filter, and the commit changes none of its paths. */
bool history_is_off_path(const History *history, size_t commit);

/* How many commits can be blamed. */
size_t history_candidates(const History *history);

/* The end whose history holds a candidate. */
size_t history_end_with(const History *history, size_t commit);
