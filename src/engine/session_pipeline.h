/* Which steps a session runs: the command line's or the resumed report's, with `-o` applied. */
#pragma once
#include "src/engine/session.h"

/* Leaves the pipeline NULL if the command line gives none. */
bool session_pipeline_load(Session *session, const SessionRequest *request, GError **error);

/* Of the steps as written, so that a later `-o` does not make a report look like another's. NULL
 * for no pipeline. */
char *session_pipeline_digest(const Pipeline *pipeline);

/* Whether the report began with the steps of that digest. NULL fits any. */
bool session_pipeline_fits(const Session *session, const char *source, const json_t *header);

/* Once the report and options are known: settles the pipeline, and stores it in the settings.
 * `source` is the digest of the steps given, or NULL. */
bool session_pipeline_resolve(Session *session, const char *source, GError **error);

/* Applies each `-o` of the array to the pipeline. Report options go to `view`, if not NULL. */
bool apply_overrides(Pipeline *pipeline, const json_t *overrides, json_t *view, GError **error);
