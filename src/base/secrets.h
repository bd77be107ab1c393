/* The tokens of artifact services, and keeping them out of all that is stored or shown. */
#pragma once
#include "src/base/process.h"
#include "src/base/spool.h"

#define ARTIFACTORY_TOKEN "ARTIFACTORY_TOKEN"
#define ARTIFACTORIAL_TOKEN "ARTIFACTORIAL_TOKEN"

/* Takes an environment and returns it without the tokens; unless `all`, only without those too
 * short to be masked. */
char **secrets_withhold(char **env, bool all);

/* Whether there is any token to mask. */
bool secrets_exist(void);

/* The variable whose token stands in the text; or NULL. */
const char *secrets_find(const char *text);

/* Overwrites each token with as many asterisks. */
void secrets_mask(char *bytes, size_t length);

/* Masks a stream, holding back an end that may be the start of a token. */
typedef struct {
    OutputFunc receive;
    void *context;
    GString *held; /* start with NULL */
} Masker;

/* A BytesFunc whose context is the Masker. It never fails. */
bool masker_feed(const char *bytes, size_t length, void *context, GError **error);

/* A masker that appends to the spool. */
Masker masker_for_spool(Spool *spool);

/* Delivers what is held, and frees it. */
void masker_finish(Masker *masker);
