#include "src/questions/shared/condition_notes.h"

#include "reports/render/figure.h"
#include "src/base/text.h"
#include "src/model/condition.h"
#include "src/model/lapse.h"

static const double RARE = 0.05;

static void find_missed(StepResult *step, const char *round G_GNUC_UNUSED, void *names)
{
    json_t *own = json_object_get(step->data, NO_NAPS_KEY);
    if (own && json_object_size(names) < MOST_UNREACHED)
        json_object_update(names, own);
}

static bool find_in_batch(const Iteration *like, const Spans *numbers G_GNUC_UNUSED, void *missed,
                          GError **error G_GNUC_UNUSED)
{
    iteration_walk(like, NULL, find_missed, missed);
    return true;
}

static bool count_deaths(const Iteration *like, const Spans *numbers, void *context,
                         GError **error G_GNUC_UNUSED)
{
    ConditionNotes *notes = context;
    const char *dead = iteration_failed_without(like);
    notes->dead_step = notes->dead_step ? notes->dead_step : dead;
    notes->failed += iteration_verdict(like, NULL) == VERDICT_BAD ? spans_count(numbers) : 0;
    notes->failed_without_it += dead && dead == notes->dead_step ? spans_count(numbers) : 0;
    return true;
}

ConditionNotes condition_notes_read(const Report *report)
{
    ConditionNotes notes = { g_intern_string(condition_of_settings(report->settings)),
                             g_intern_string(json_get_text(report->settings, "provoke_report")),
                             .unreached = NULL };
    if (report_may_have_key(report, DIED_KEY))
        report_each_batch(report, count_deaths, &notes, NULL);
    g_autoptr(json_t) names = json_object();
    if (notes.condition)
        report_each_batch(report, find_in_batch, names, NULL);
    g_autofree char *parts = condition_unreached_parts(names);
    notes.unreached = *parts ? g_intern_string(parts) : NULL;
    return notes;
}

void condition_notes_write_json(ConditionNotes notes, json_t *answer)
{
    if (notes.condition || notes.chosen_in)
        json_object_set_new(answer, "condition", json_text(notes.condition));
    if (notes.chosen_in)
        json_object_set_new(answer, "provoke_report", json_text(notes.chosen_in));
    if (notes.dead_step)
        json_object_set_new(answer, "background_died",
                            json_pack("{so sI}", "step", json_text(notes.dead_step), "failed_runs",
                                      (json_int_t)notes.failed_without_it));
}

void condition_notes_view_reach(Document *doc)
{
    doc_line(doc, INK_PLAIN,
             "Load, pauses, cores and priority act only where the test step starts. A board or "
             "another machine needs a step with {background: true}.");
}

void condition_notes_view(Document *doc, ConditionNotes notes)
{
    if (notes.condition) {
        g_autofree char *quoted = shell_join((const char *[]){ notes.condition, NULL });
        doc_line(doc, INK_BOLD, "Provoked: every test ran under {--condition %s}.", quoted);
    } else if (notes.chosen_in) {
        doc_line(doc, INK_PLAIN, "No condition was shown to help, so the tests ran plain.");
    }
    if (notes.condition && condition_is_local(notes.condition))
        condition_notes_view_reach(doc);
    if (notes.dead_step)
        doc_line(doc, INK_WARN,
                 "The background step {%s} died in %s of the %s. That may be why the test failed; "
                 "the step's log is in the report.",
                 notes.dead_step, grouped(notes.failed_without_it).text,
                 counted(notes.failed, "failed run").text);
    g_autofree char *report = shell_join((const char *[]){ notes.chosen_in, NULL });
    if (notes.chosen_in)
        doc_line(doc, INK_PLAIN, "To see the conditions tried: {bisector report %s}", report);
    if (notes.unreached)
        doc_line(doc, INK_WARN,
                 "Some passes do not count: %s. A program is static, is written in Go, runs in "
                 "another environment, or hands work to a server or another machine. If the race "
                 "is not there, add {%s} to the condition.",
                 NO_NAPS_REASON, notes.unreached);
}

bool condition_notes_suggest(ConditionNotes notes, Counts counts)
{
    return !notes.condition && !notes.chosen_in && counts.failed && counts_rate(counts) < RARE;
}
