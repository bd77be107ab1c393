#include "src/questions/shared/log_view.h"

#include "reports/render/figure.h"
#include "src/base/text.h"
#include "src/model/map.h"

void log_cut_view(Document *doc, const LogCut *cut)
{
    uint64_t shown = line_at(cut->text, strlen(cut->text)) - 1, last = cut->first_line + shown - 1;
    if (!*cut->text) {
        doc_line(doc, INK_NOTE, "  It printed nothing.");
        return;
    }
    doc_marked_log(doc, cut->text, cut->marked_line ? cut->marked_line - cut->first_line + 1 : 0);
    if (shown < cut->log_lines)
        doc_line(doc, INK_NOTE, "  Lines %s to %s of %s.%s", grouped(cut->first_line).text,
                 grouped(last).text, grouped(cut->log_lines).text,
                 cut->ending ? " The log ends:" : "");
    if (cut->ending)
        doc_marked_log(doc, cut->ending, 0);
}

void log_excerpt_view(Document *doc, const char *title, const LogExcerpt *log)
{
    if (!log->step)
        return;
    doc_heading(doc, INK_BOLD, "%s", title);
    if (log->commit && *log->commit)
        doc_add(doc, INK_BOLD, ", at {%s}", point_label(log->commit).text);
    doc_add(doc, INK_BOLD, ": %s %s%s", log->step, log->failed_case ? "failed in " : "",
            log->failed_case ? log->failed_case : log->what);
    /* A result file may say what the log does not. */
    g_autofree char *message =
        log->message ? g_strndup(log->message, strcspn(log->message, "\n")) : NULL;
    if (message && !strstr(log->cut.text, message))
        doc_line(doc, INK_PLAIN, "  Its message: %s", message);
    log_cut_view(doc, &log->cut);
}
