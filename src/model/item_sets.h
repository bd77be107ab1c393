/* The sets of items that `reduce` runs, as reports and messages name them. */
#pragma once
#include "src/base/json.h"
#include "stats/search/subset/set.h"

enum { ITEM_LIMIT = 50000 };

typedef enum { ITEMS_LINES, ITEMS_OPTIONS, ITEMS_HUNKS, ITEM_KINDS } ItemKind;

/* The flag that gives them: "items", "config" or "hunks". And what one is called. */
extern const char *const item_flags[ITEM_KINDS];
extern const char *const item_nouns[ITEM_KINDS];

/* "none", "all", or "set-" and a digest. Interned. */
const char *item_set_id(const TestSet *set, guint n_items);

/* "1,3-5": the items are numbered from 1. */
json_t *item_set_to_json(const TestSet *set);
/* NULL unless it is such a text, and within the items. */
TestSet *item_set_from_json(const json_t *text, guint n_items);
