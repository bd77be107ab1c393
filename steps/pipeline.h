/* A pipeline: its steps and boards. Load it, apply overrides, then finish it. */
#pragma once
#include "src/model/iteration.h"
#include "steps/step.h"

enum { PIPELINE_STEP_LIMIT = 10000, PIPELINE_TARGET_LIMIT = 1024 };

typedef struct {
    char *source;     /* what errors call it */
    GPtrArray *steps; /* of Step: the top level */
    GPtrArray *all;   /* of Step: every one, each macro before its own */
    json_t *targets;  /* an array of {"name", "env"}; empty without `targets:` */
} Pipeline;

/* Errors name the file and line. */
Pipeline *pipeline_load(const char *path, GError **error);
Pipeline *pipeline_parse(const char *source, const Node *root, GError **error);

/* From an object with "steps" and perhaps "targets", as pipeline_store() writes them. */
Pipeline *pipeline_from_json(const char *source, const json_t *settings, GError **error);

/* One test step that runs these words with no shell. */
Pipeline *pipeline_of_command(const char *const *argv, GError **error);

void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* Whether any step's class has the option. */
bool pipeline_has_option(const Pipeline *pipeline, const char *key);

bool pipeline_has_class(const Pipeline *pipeline, const char *name);
bool pipeline_has_test(const Pipeline *pipeline);

/* The same, among the steps that the filter admits. */
bool pipeline_runs_class(const Pipeline *pipeline, const StepFilter *filter, const char *name);

/* Applies one `-o`. It is an error if no step takes it. */
bool pipeline_override(Pipeline *pipeline, const char *text, GError **error);

/* An error, with the nearest name, unless some step matches. */
bool pipeline_check_pattern(const Pipeline *pipeline, const char *pattern, GError **error);

/* The steps with a command that the filter admits, in order and at any depth. */
GPtrArray *pipeline_admitted(const Pipeline *pipeline, const StepFilter *filter);

/* Fills in defaults, and checks that each step the filter admits can run. */
bool pipeline_finish(Pipeline *pipeline, const StepFilter *filter, GError **error);

/* Sets "steps" and "targets". */
void pipeline_store(const Pipeline *pipeline, json_t *settings);
