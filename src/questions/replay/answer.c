#include "src/questions/replay/answer.h"

#include "src/questions/shared/comparison_json.h"

typedef struct {
    const Selection *selection;
    Spans *numbers[VERDICT_COUNT][VERDICT_COUNT]; /* by the old verdict, then the new */
} Changes;

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    Changes *changes = context;
    const Selection *selection = changes->selection;
    Verdict was;
    if (!verdict_from_name(json_get_text(like->data, "was"), &was))
        was = VERDICT_NA;
    Spans **cell = &changes->numbers[was][iteration_verdict(like, &selection->filter)];
    g_autoptr(Spans) chosen = selection->only ? spans_within(numbers, selection->only) : NULL;
    *cell = *cell ? *cell : spans_new();
    spans_add_all(*cell, chosen ? chosen : numbers);
    return true;
}

static json_t *changes_answer(const Report *report, const Selection *selection)
{
    Changes changes = { .selection = selection };
    json_t *rows = json_array();
    report_each_batch(report, add_batch, &changes, NULL); /* the tally has read the same */
    for (Verdict was = 0; was < VERDICT_COUNT; was++) {
        for (Verdict now = 0; now < VERDICT_COUNT; now++) {
            g_autoptr(Spans) numbers = changes.numbers[was][now];
            if (!numbers || !numbers->len)
                continue;
            spans_sort(numbers);
            g_autofree char *list = spans_format(numbers, SIZE_MAX);
            json_array_append_new(
                rows, json_pack("{sssssIss}", "was", verdict_name(was), "now", verdict_name(now),
                                "count", (json_int_t)spans_count(numbers), "iterations", list));
        }
    }
    return rows;
}

bool replay_answer_add(json_t *answer, const Report *report, const Selection *selection,
                       GError **error)
{
    const json_t *kept = json_object_get(report->settings, "replay");
    g_autoptr(Sample) before = sample_from_json(json_object_get(kept, "before"));
    g_autoptr(Sample) after = sample_new("replay", &selection->filter);
    after->only = selection->only;
    if (!sample_add_report(after, report, NULL, NULL, error))
        return false;
    CompareOptions options = { .alpha = DEFAULT_ALPHA };
    g_autoptr(Comparison) comparison = comparison_new(before, after, &options, error);
    if (!comparison)
        return false;
    json_object_set_new(answer, "kind", json_string("replay"));
    json_object_set_new(answer, "replay",
                        json_pack("{sosososo}", "original",
                                  json_text(json_get_text(report->header, "original")), "changes",
                                  changes_answer(report, selection), "without_artifacts",
                                  json_text(json_get_text_or(kept, "lacking", "")), "comparison",
                                  comparison_to_json(comparison)));
    return true;
}
