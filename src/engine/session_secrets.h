/* Keeps the secrets in commands, and in the `env` of steps and targets, out of the report. Until
 * the session begins, its pipeline holds a placeholder for each, such as "<withheld: step flash>",
 * and that is what is stored and compared. The settings also get "secret_digests", by which earlier
 * runs with other values are told apart, and "secrets_file", the steps file that a resume reads
 * again. */
#pragma once
#include "src/engine/session.h"

/* Moves the secrets to `values`. Those of `-o` get placeholders of their own, so that the steps
 * file never stands in for them. */
void pipeline_withhold(Pipeline *pipeline, bool are_from_options, json_t *values);

/* A copy of a header, or of part of one, with placeholders in its commands. Either may be NULL. */
json_t *header_withhold(const json_t *header, json_t *values);

void options_mask_description(json_t *options);

/* Notes the digests of `values` in the settings. */
void settings_note_secrets(json_t *settings, json_t *values);

/* Once the settings hold the pipeline: looks for the values that were not given this time, and has
 * all of them masked, with the secrets of our own environment. Fails if a flag lacks one. */
bool session_secrets_gather(Session *session, const SessionRequest *request, GError **error);

/* Puts the values back in the pipeline. Fails if a step that will run lacks one, or if the report
 * would hold one elsewhere, as in a pattern. */
bool session_secrets_restore(Session *session, GError **error);

/* Fails if a secret stands in the settings, where it cannot be withheld. */
bool session_secrets_check(const Session *session, GError **error);

/* A copy of the pipeline's targets with their secrets, for checks before the session begins. */
json_t *session_secrets_targets(const Session *session, GError **error);
