/* Which steps and iterations of a report are to be shown, and the report options of `-o`. */
#pragma once
#include "reports/count/tally.h"
#include "src/base/options.h"

extern const Option *const report_option_tables[];

typedef struct CaseRules CaseRules;

/* The report options in force for one step. Any text may be NULL. */
typedef struct {
    json_t *values; /* all of them by name, defaults included */
    bool verbose, basic, only_issues;
    bool rates, no_rates; /* `show-rates` may also be neither */
    bool pass_rate, dist, details, brief_details, artifact_dirs;
    bool download, upload_artifact;
    const char *export_logs, *export_db, *dump_artifact_dirs;
    CaseRules *case_rules; /* NULL unless some cases are left out */
} ShowOptions;

typedef struct {
    StepFilter filter;
    Spans *only; /* NULL: every iteration */
    double allowed_bad;
    json_t *overrides;   /* the `-o` texts, in order */
    GHashTable *by_step; /* private */
} Selection;

bool report_option_check(const char *text, GError **error);

/* `options` are the command's: "skip", "only" and "allowed-bad", which defaults to the run's.
 * Both they and `overrides` may be NULL. A pattern that matches no step is an error. */
Selection *selection_new(const Report *report, const json_t *options, json_t *overrides,
                         GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Worked out once for each step, and kept by the selection. */
const ShowOptions *selection_step_options(const Selection *selection, const char *name,
                                          const char *cat);

/* Whether any `-o` sets that option. */
bool selection_uses(const Selection *selection, const char *key);

/* Lists what leaves steps, iterations or cases out of the count, here or when the report was run,
 * as it was typed: "--skip=boot", "-otestcase=gpu*". Empty if nothing does. */
char **selection_describe(const Selection *selection, const Report *report);

/* The stored pipeline's steps, each macro before its own. The array borrows them. */
GPtrArray *report_stored_steps(const Report *report);
