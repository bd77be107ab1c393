#include "src/engine/session_pipeline.h"

#include "reports/count/selection.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/engine/session_secrets.h"
#include "steps/measure.h"

bool apply_overrides(Pipeline *pipeline, const json_t *overrides, json_t *view, GError **error)
{
    size_t i;
    json_t *text;
    json_array_foreach (overrides, i, text) {
        g_auto(Override) override = override_split(json_string_value(text));
        /* `iterations` means a macro's here; when showing a report it picks iterations. */
        bool is_for_view = view && option_find(report_option_tables, override.key) &&
                           !pipeline_has_option(pipeline, override.key) &&
                           !same_key(override.key, "iterations");
        if (is_for_view)
            json_array_append(view, text);
        if (is_for_view ? !pipeline_check_pattern(pipeline, override.pattern, error) ||
                              !report_option_check(json_string_value(text), error)
                        : !pipeline_override(pipeline, json_string_value(text), error))
            return false;
    }
    return true;
}

static Pipeline *inline_pipeline(const json_t *pairs, GError **error)
{
    g_autoptr(json_t) settings = json_pack("{s[]}", "steps");
    size_t i;
    json_t *pair;
    json_array_foreach (pairs, i, pair)
        json_array_append_new(
            json_object_get(settings, "steps"),
            json_pack("{sOsO}", "class", json_array_get(pair, 0), "name", json_array_get(pair, 1)));
    return pipeline_from_json("--inline", settings, error);
}

bool session_pipeline_load(Session *session, const SessionRequest *request, GError **error)
{
    const char *file = json_get_text(request->given, "steps");
    const json_t *pairs = json_object_get(request->given, "inline");
    int sources = !!file + !!pairs + !!request->command;
    if (request->without_pipeline || (!sources && !request->default_steps))
        return true;
    if (sources > 1)
        return fail(error, "give just one of --steps, --inline and -- COMMAND");
    if (file)
        session->pipeline = pipeline_load(file, error);
    else if (pairs)
        session->pipeline = inline_pipeline(pairs, error);
    else if (request->command)
        session->pipeline = pipeline_of_command(request->command, error);
    else
        session->pipeline = pipeline_from_json("the report's steps", request->default_steps, error);
    return session->pipeline;
}

char *session_pipeline_digest(const Pipeline *pipeline)
{
    g_autoptr(json_t) stored = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    if (!pipeline)
        return NULL;
    pipeline_store(pipeline, stored);
    json_append(text, stored, JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

bool session_pipeline_fits(const Session *session, const char *source, const json_t *header)
{
    const char *theirs = json_get_text(header, "source");
    return !source || g_strcmp0(theirs, source) == 0 ||
           g_strcmp0(theirs, session->source_in_clear) == 0;
}

static bool check_patterns(const Pipeline *pipeline, char **patterns, GError **error)
{
    for (; *patterns; patterns++)
        if (!pipeline_check_pattern(pipeline, *patterns, error))
            return false;
    return true;
}

bool session_pipeline_resolve(Session *session, const char *source, GError **error)
{
    if (session->resumed) {
        if (!session_pipeline_fits(session, source, session->resumed->header))
            console_notice("the steps given differ from the report's, and the report's are used; "
                           "change them with -o");
        pipeline_free(session->pipeline);
        session->pipeline = pipeline_from_json(session->path, session->resumed->settings, error);
        if (!session->pipeline)
            return false;
        pipeline_withhold(session->pipeline, false, session->secrets);
    }
    if (!session->pipeline)
        return fail(error, "%sgive --steps FILE, --inline CLASS NAME or -- COMMAND",
                    json_get_bool(session->options, "resume") ? "no report to resume; " : "");
    Pipeline *pipeline = session->pipeline;
    session->filter = step_filter_from_options(session->options);
    if (!apply_overrides(pipeline, json_object_get(session->options, "option"), session->view,
                         error) ||
        !pipeline_add_measures(pipeline, json_object_get(session->options, "measure"), error) ||
        !check_patterns(pipeline, session->filter.skip, error) ||
        !check_patterns(pipeline, session->filter.only, error) ||
        !pipeline_finish(pipeline, &session->filter, error))
        return false;
    size_t i;
    const json_t *metric;
    json_array_foreach (json_object_get(session->options, "metric"), i, metric)
        if (!pipeline_prepare_metric(pipeline, &session->filter, json_text_value(metric), error))
            return false;
    pipeline_withhold(pipeline, true, session->secrets);
    pipeline_store(pipeline, session->settings);
    return true;
}
