/* Lists the functions to check when the user named none. Each part is an object with "versions"
 * and "function", and with "error" if it cannot or must not be called. */
#pragma once
#include "src/questions/diverge/pair.h"

/* Whether the operands are two revisions, with no path. */
bool parts_are_of_revisions(const json_t *versions);

/* The changed functions of every source file that both revisions have. */
json_t *parts_of_revisions(const json_t *versions, const json_t *options, GError **error);

/* Those of a started pair; NULL if the function that its adapters chose is the whole question. */
json_t *parts_of_pair(const VersionPair *pair, const json_t *versions, const json_t *options);
