#include "src/questions/shared/condition_notes.h"

#include "src/base/text.h"
#include "src/model/condition.h"

static const double RARE = 0.05;

static void find_missed(StepResult *step, const char *round G_GNUC_UNUSED, void *missed)
{
    *(bool *)missed |= json_get_bool(step->data, NO_NAPS_KEY);
}

static bool find_in_batch(const Iteration *like, const Spans *numbers G_GNUC_UNUSED, void *missed,
                          GError **error G_GNUC_UNUSED)
{
    iteration_walk(like, NULL, find_missed, missed);
    return true;
}

ConditionNotes condition_notes_read(const Report *report)
{
    ConditionNotes notes = { g_intern_string(condition_of_settings(report->settings)),
                             g_intern_string(json_get_text(report->settings, "provoke_report")),
                             false };
    if (notes.condition)
        report_each_batch(report, find_in_batch, &notes.naps_missed, NULL);
    return notes;
}

void condition_notes_write_json(ConditionNotes notes, json_t *answer)
{
    if (notes.condition || notes.chosen_in)
        json_object_set_new(answer, "condition", json_text(notes.condition));
    if (notes.chosen_in)
        json_object_set_new(answer, "provoke_report", json_text(notes.chosen_in));
}

void condition_notes_view(Document *doc, ConditionNotes notes)
{
    if (notes.condition) {
        g_autofree char *quoted = shell_join((const char *[]){ notes.condition, NULL });
        doc_line(doc, INK_BOLD, "Provoked: every test ran under {--condition %s}.", quoted);
    } else if (notes.chosen_in) {
        doc_line(doc, INK_PLAIN,
                 "No condition was found to tell the ends apart better, so the tests ran plain.");
    }
    if (notes.chosen_in)
        doc_line(doc, INK_PLAIN, "To see the conditions tried: {bisector report %s}",
                 notes.chosen_in);
    if (notes.naps_missed)
        doc_line(doc, INK_WARN, "Some runs count only if they failed: %s.", NO_NAPS_REASON);
}

bool condition_notes_suggest(ConditionNotes notes, Counts counts)
{
    return !notes.condition && !notes.chosen_in && counts.failed && counts_rate(counts) < RARE;
}
