/* Takes the secrets out of commands, and puts them back. An owner is an object that may hold
 * commands, as texts or lists of words: a step's options, the flags, or a report's header. `values`
 * maps each placeholder, such as "<withheld: step flash, cmd>", to a list of one text. */
#pragma once
#include "src/base/json.h"

#define PLACEHOLDER_START "<withheld: "

/* `owners` maps what placeholders call each owner to the owner. Also takes out any secret of
 * `values` or of our environment that is too distinctive to be there by chance. */
void commands_withhold(json_t *owners, json_t *values);

/* Adds the owner's placeholders to `keys`, each with null. */
void commands_list_withheld(const json_t *owner, json_t *keys);

/* Has the secrets of the owner's commands masked, as far as their values are known. */
void commands_mask(const json_t *owner, const json_t *values, const char *public_text);

/* Fails if a value is missing. */
bool commands_restore(json_t *owner, const json_t *values, GError **error);
