/* Iterations grouped by their result. A summary record is a frame's groups, and lets a reader
 * count the frame without decoding it. */
#pragma once
#include "reports/file/iteration_codec.h"
#include "src/base/spans.h"

typedef struct {
    char *result;
    const char *origin;
    uint64_t shift; /* serial minus number, modulo 2^64 */
    Spans *numbers; /* not always sorted */
    GArray *micros; /* summed */
    /* A line for each iteration that has values: its number, or "+N" from the line before, a
     * space and its stamp's values. NULL if there is none. */
    GString *values;
    uint64_t last_valued; /* the number on the last line; 0 if not known */
} Group;

typedef struct {
    GPtrArray *list; /* of Group, by first appearance */
    GHashTable *index;
} Groups;

Groups *groups_new(void);
void groups_free(Groups *groups);

void groups_add(Groups *groups, const char *result, const Stamp *stamp);

/* Moves past one line of a group's values, and returns that stamp's; NULL at the end. */
const char *group_next_values(const char **lines, uint64_t *number);

json_t *groups_to_json(const Groups *groups);

/* Also adds their numbers to `added`. False if malformed. */
bool groups_add_json(Groups *groups, const json_t *array, Spans *added);
