#include "src/questions/shared/failure_lead.h"

#include "reports/render/figure.h"
#include "src/questions/shared/next_command.h"

#include <inttypes.h>

static char *search_command(const Report *report, FailureLeadRequest request, const char *name)
{
    if (!request.bad || !json_array_size(json_object_get(report->header, "steps_given")))
        return NULL;
    g_autofree char *glob = name ? glob_of_name(name) : NULL;
    return next_command(report,
                        (const char *[]){ "bisect",
                                          request.good ? POINT_WORD(request.good) : "--bad",
                                          POINT_WORD(request.bad),
                                          glob             ? "--case"
                                          : request.metric ? "--metric"
                                                           : NULL,
                                          glob ? glob : request.metric, NULL },
                        request.metric ? "higher-is-better|in-place" : "in-place");
}

bool failure_lead_read(FailureLead *lead, const Report *report, FailureLeadRequest request,
                       GError **error)
{
    if (request.name &&
        !log_excerpt_of_case(&lead->log, report, request.name, request.bad, request.only, error))
        return false;
    bool follows_case = lead->log.failed_case && !request.is_one_of_many;
    lead->search_command = search_command(report, request, follows_case ? request.name : NULL);
    lead->folder = next_folder(report);
    /* Result files, and a test that is silent, have no log to show. */
    if (!lead->log.step || !*lead->log.cut.text) {
        log_excerpt_clear(&lead->log);
        return true;
    }
    g_autofree char *path = report_word(report);
    lead->log_command =
        g_strdup_printf("bisector report %s --log %" PRIu64, path, lead->log.iteration);
    return true;
}

void failure_lead_clear(FailureLead *lead)
{
    log_excerpt_clear(&lead->log);
    g_clear_pointer(&lead->log_command, g_free);
    g_clear_pointer(&lead->search_command, g_free);
}

void failure_lead_view_log(Document *doc, const FailureLead *lead)
{
    log_excerpt_view(doc, figure("A failure in iteration %" PRIu64, lead->log.iteration).text,
                     &lead->log);
    if (lead->log.cut.log_lines > LOG_CUT_BRIEF)
        doc_line(doc, INK_NOTE, "  For all of it: {%s}", lead->log_command);
}

void failure_lead_view_search(Document *doc, const FailureLead *lead)
{
    if (!lead->search_command)
        return;
    doc_card(doc);
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "To find the commit that caused this");
    next_command_add(doc, lead->folder, lead->search_command);
}

void failure_lead_write_json(const FailureLead *lead, json_t *answer)
{
    json_object_set_new(answer, "failing_log", log_excerpt_to_json(&lead->log));
    json_object_set_new(answer, "bisect_command", json_text(lead->search_command));
}
