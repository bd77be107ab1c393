/* How a report is to be shown: which steps and iterations, and the report options of `-o`. */
#pragma once
#include "reports/count/tally.h"
#include "src/base/options.h"

extern const Option *const view_options[];

typedef struct {
    StepFilter filter;
    Spans *only; /* NULL: every iteration */
    double allowed_bad;
    json_t *overrides; /* the `-o` texts, in order */
} View;

bool view_check_option(const char *text, GError **error);

/* `options` are the command's: "skip", "only" and "allowed-bad", which defaults to the run's.
 * Both they and `overrides` may be NULL. A pattern that matches no step is an error. */
View *view_new(const Report *report, const json_t *options, json_t *overrides, GError **error);
void view_free(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

/* The report options in force for a step, defaults included. */
json_t *view_step_options(const View *view, const char *name, const char *cat);

/* Whether any `-o` sets that option. */
bool view_uses(const View *view, const char *key);

/* The stored pipeline's steps, each macro before its own. The array borrows them. */
GPtrArray *report_stored_steps(const Report *report);
