/* The two versions that `diverge` compares, ready to be called in a scratch folder. */
#pragma once
#include "src/questions/diverge/adapter.h"
#include "src/questions/diverge/suite.h"
#include "stats/search/inputs/draw.h"
#include "stats/search/inputs/trace_compare.h"

typedef struct {
    char *scratch;
    Adapter *adapters[SIDES]; /* the old one is NULL if `suite` stands in for it */
    SavedSuite *suite;
    bool is_single; /* one version on both sides, to save a suite */
    PointPairing pairing;
    bool has_points;
    /* For the report's header: "function", "parameters", "points" (each side's), "groups" and
     * "digests". */
    json_t *facts;
    TypeTable *types;
    const InputType *arguments; /* NULL with a suite */
    Draw *draw;                 /* seeded, and holding the constants of both sources */
} VersionPair;

/* `versions` holds one or two operands; `options` are the command's. Starts the adapters, so that
 * whatever is wrong with a source, a point or a type is an error here. */
VersionPair *pair_open(const json_t *versions, const json_t *options, GError **error);
void pair_free(VersionPair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VersionPair, pair_free)

/* Reads each --poi into the pairing, and into "points" and "groups" of the facts. */
bool pair_read_points(VersionPair *pair, const json_t *texts, GError **error);

/* Sets the types and constants from what the adapters said, and from the options. */
bool pair_read_types(VersionPair *pair, const json_t *options, GError **error);

/* How many values that side's adapter said it takes. */
unsigned pair_parameters(const VersionPair *pair, TraceSide side);
