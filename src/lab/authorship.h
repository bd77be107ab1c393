/* Whether this user wrote a report's settings, and so may trust its commands and paths. The owner
 * of the file does not tell: a download is the user's too. Settings carry a "seal", an HMAC with a
 * key in $XDG_STATE_HOME/bisector/key. */
#pragma once
#include "src/base/json.h"

/* Where no key can be kept, they stay without a seal. */
void authorship_seal(json_t *settings);

bool authorship_is_ours(const json_t *settings);

/* After a change: seals them again if the earlier ones were ours. */
void authorship_carry(const json_t *earlier, json_t *settings);

/* Lets this user tell later whether an array is the same, and tells others nothing of it. Where no
 * key can be kept, no two digests agree. */
char *authorship_digest(const json_t *array);
