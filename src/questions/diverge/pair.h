/* The two versions that `diverge` compares, ready to be called in a scratch folder. */
#pragma once
#include "src/questions/diverge/adapter.h"
#include "src/questions/diverge/suite.h"
#include "stats/search/inputs/draw.h"
#include "stats/search/inputs/trace_compare.h"

typedef struct {
    char *scratch;
    char *names[SIDES];       /* the operands */
    Adapter *adapters[SIDES]; /* the old one is NULL if `suite` stands in for it */
    char *sources[SIDES];     /* absolute */
    Outline *outlines[SIDES]; /* compared with each other; NULL if an adapter gives none */
    char *outline_text;       /* of the new version */
    SavedSuite *suite;
    bool is_single; /* one version on both sides, to save a suite */
    PointPairing pairing;
    bool has_points;
    /* For the report's header: "function", "parameters", "points" (each side's), "groups",
     * and the "digests" of the sources and of their "outlines". */
    json_t *facts;
    TypeTable *types;
    const InputType *arguments; /* NULL with a suite */
    bool has_guessed_types;
    json_t *starts; /* see starts.h */
    Draw *draw;     /* seeded, and holding the constants of both sources */
} VersionPair;

/* `versions` holds one or two operands; `options` are the command's. Starts the adapters, so that
 * whatever is wrong with a source or a point is an error here. With the option "unasked", they can
 * write only in their scratch folders. */
VersionPair *pair_start(const json_t *versions, const json_t *options, GError **error);

/* Settles the inputs. `starts` are those of an earlier session; NULL: collect them. */
bool pair_prepare(VersionPair *pair, const json_t *options, json_t *starts, GError **error);

/* A name by which the function could change files or reach other programs; else NULL.
 * With `function` NULL, it is the one that the adapters chose. */
const char *pair_find_risk(const VersionPair *pair, const char *function);

/* Something that the calls so far did and that is not compared, to free; else NULL. */
char *pair_find_unseen(const VersionPair *pair);

/* The function that this side's adapter chose; "" if it chose none. */
const char *pair_function(const VersionPair *pair, TraceSide side);

void pair_free(VersionPair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VersionPair, pair_free)

/* Reads each --poi into the pairing, and into "points" and "groups" of the facts. */
bool pair_read_points(VersionPair *pair, const json_t *texts, GError **error);

/* Sets the types and constants from what the adapters said, and from the options. */
bool pair_read_types(VersionPair *pair, const json_t *options, GError **error);

/* How many values that side's adapter said it takes. */
unsigned pair_parameters(const VersionPair *pair, TraceSide side);
