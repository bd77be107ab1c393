/* The steps of a LISA report, as our settings store them. */
#pragma once
#include "reports/lisa/graph.h"
#include "src/base/json.h"

enum { LISA_MACRO_DEPTH_LIMIT = 20 };

/* The steps met so far. All start empty. */
typedef struct {
    GHashTable *stored; /* a step's Value to its stored form, which the settings own */
    json_t *name_uses;  /* an object of counts */
    json_t *unlisted;   /* an array that owns those which the settings lack */
} LisaSteps;

/* Sets "steps" in the settings to those of the root macro. Keep the settings while finding. */
bool lisa_steps_store(LisaSteps *known, const Value *root, json_t *settings, GError **error);

/* The stored form of the step that gave this result; borrowed. */
const json_t *lisa_steps_find(LisaSteps *known, const Value *result, GError **error);
