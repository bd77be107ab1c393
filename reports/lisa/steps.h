/* The steps of a LISA report, as our settings store them. */
#pragma once
#include "reports/lisa/graph.h"
#include "src/base/json.h"

enum { LISA_MACRO_DEPTH_LIMIT = 20 };

typedef struct LisaSteps LisaSteps;

LisaSteps *lisa_steps_new(void);
void lisa_steps_free(LisaSteps *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LisaSteps, lisa_steps_free)

/* Sets "steps" in the settings to those of the root macro. Keep the settings while finding. */
bool lisa_steps_store(LisaSteps *known, const Value *root, json_t *settings, GError **error);

/* The stored form of the step that gave this result; borrowed. */
const json_t *lisa_steps_find(LisaSteps *known, const Value *result, GError **error);
