/* Passwords and tokens, and keeping them out of all that is stored or shown. The tokens of the
 * artifact services are always known; others are added. */
#pragma once
#include "src/base/process.h"
#include "src/base/spool.h"

#define ARTIFACTORY_TOKEN "ARTIFACTORY_TOKEN"
#define ARTIFACTORIAL_TOKEN "ARTIFACTORIAL_TOKEN"

/* Whether the variable is named like a secret, or its value holds one as a command would: see
 * secrets_spot.h. Main thread only. */
bool secrets_recognise(const char *name, const char *value);

/* Masks those secrets from now on, also in their usual encodings. Masking ordinary text would
 * change results, so a path is left out. A short value is masked only after its name or flag, and
 * so is a plain word that its name or `public_text` holds anyway, as with DB_PASSWORD=postgres.
 * Call it before starting any thread. */
void secrets_add(const char *name, const char *value, const char *public_text);

/* The same for those that a command writes out. `name` is what messages call them. */
void secrets_add_written(const char *name, const char *value, const char *public_text);

/* Whether the value is a secret wherever it stands, being neither short nor a plain word. */
bool secrets_is_distinctive(const char *name, const char *value);

/* A copy with asterisks for the secrets that were added, those in our environment, and any other
 * that it writes out. One thread at a time. */
char *secrets_masked(const char *command);

/* For messages that quote what the user typed: strikes from the text the secrets that `word` holds,
 * whether added or not. A value runs from NAME= to the end of the word. Main thread only. */
void secrets_hide(GString *text, const char *word);

/* Takes an environment and returns it without the services' tokens; unless `all`, only without
 * those too short to be masked. */
char **secrets_withhold(char **env, bool all);

/* Whether there is any secret to mask. */
bool secrets_exist(void);

/* The variable whose secret stands in the text; or NULL. */
const char *secrets_find(const char *text);
const char *secrets_find_in(const char *bytes, size_t length);

/* Overwrites each secret with as many asterisks. */
void secrets_mask(char *bytes, size_t length);

/* Whether the text has a row of asterisks that may stand for a secret. */
bool secrets_seem_masked(const char *text, size_t length);

/* Whether the glob would match some name of which this is the masked form. */
bool secrets_may_hide_match(const char *glob, const char *name);

/* Masks a stream, holding back an end that may be the start of a secret. */
typedef struct {
    OutputFunc receive;
    void *context;
    Spool *spool;          /* that `receive` appends to, to be told what was masked; or NULL */
    GString *held, *plain; /* start with NULL */
} Masker;

/* A BytesFunc whose context is the Masker. It never fails. */
bool masker_feed(const char *bytes, size_t length, void *context, GError **error);

/* A masker that appends to the spool. */
Masker masker_for_spool(Spool *spool);

/* Delivers what is held, and frees it. */
void masker_finish(Masker *masker);
