/* The notification server: relays the events of the user's runs to the desktop. */
#pragma once
#include "src/base/json.h"

/* Applies "enable|disable" and "state|iteration|all" to an object of switches. */
bool relay_choose(json_t *wanted, const char *action, const char *property, GError **error);

/* Runs until it is interrupted. What `wanted` lacks is relayed; a run's own choice wins. */
bool relay_run(json_t *wanted, GError **error);
