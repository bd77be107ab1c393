/* The real inputs that the search starts from: --example, --examples and --from-tests. */
#pragma once
#include "src/questions/diverge/pair.h"
#include "stats/search/inputs/given.h"

/* An object for each, with its encoded "input", and the "origin" of one that must fit the types. */
json_t *starts_collect(const VersionPair *pair, const json_t *options, GError **error);

/* Its arguments, with those left out at the end standing for their defaults. NULL if damaged. */
GivenValue *start_arguments(const json_t *start, unsigned arity);

/* Those that fit the types, as Inputs. */
GPtrArray *starts_fit(const json_t *starts, const InputType *arguments, GError **error);
