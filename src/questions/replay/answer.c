#include "src/questions/replay/answer.h"

#include "reports/count/counts_json.h"
#include "src/questions/shared/comparison_json.h"

static bool add_batch(const Iteration *like, const Spans *numbers, void *context,
                      G_GNUC_UNUSED GError **error)
{
    ReplayAnswer *answer = context;
    const Selection *selection = answer->run->selection;
    g_autoptr(Spans) chosen = spans_chosen(numbers, selection->only);
    if (!chosen->len)
        return true;
    Verdict was;
    if (!verdict_from_name(json_get_text(like->data, "was"), &was))
        was = VERDICT_NA;
    Spans **changed = &answer->changes[was][iteration_verdict(like, &selection->filter)];
    *changed = *changed ? *changed : spans_new();
    spans_add_all(*changed, chosen);
    return true;
}

ReplayAnswer *replay_answer_new(const RunAnswer *run, GError **error)
{
    const json_t *stored = json_object_get(run->report->settings, "replay");
    Spans *lacking = spans_parse(json_get_text_or(stored, "lacking", ""), NULL);
    g_autoptr(ReplayAnswer) answer = g_new(ReplayAnswer, 1);
    *answer = (ReplayAnswer){ run, json_get_text(run->report->header, "original"),
                              .without_artifacts = lacking ? lacking : spans_new(),
                              .before = sample_from_json(json_object_get(stored, "before")),
                              .after = sample_new("replay", &run->selection->filter) };
    answer->after->only = run->selection->only;
    if (!sample_add_report(answer->after, run->report, NULL, NULL, error) ||
        !report_each_batch(run->report, add_batch, answer, error))
        return NULL;
    for (Verdict was = 0; was < VERDICT_COUNT; was++)
        for (Verdict now = 0; now < VERDICT_COUNT; now++)
            if (answer->changes[was][now])
                spans_sort(answer->changes[was][now]);
    CompareOptions options = { .alpha = DEFAULT_ALPHA };
    answer->comparison = comparison_new(answer->before, answer->after, &options, error);
    return answer->comparison ? g_steal_pointer(&answer) : NULL;
}

void replay_answer_free(ReplayAnswer *answer)
{
    for (Verdict was = 0; was < VERDICT_COUNT; was++)
        for (Verdict now = 0; now < VERDICT_COUNT; now++)
            g_clear_pointer(&answer->changes[was][now], g_array_unref);
    g_array_unref(answer->without_artifacts);
    g_clear_pointer(&answer->comparison, comparison_free);
    sample_free(answer->before);
    sample_free(answer->after);
    g_free(answer);
}

static json_t *changes_json(const ReplayAnswer *answer)
{
    json_t *rows = json_array();
    for (Verdict was = 0; was < VERDICT_COUNT; was++)
        for (Verdict now = 0; now < VERDICT_COUNT; now++) {
            const Spans *numbers = answer->changes[was][now];
            if (numbers)
                json_array_append_new(rows, json_pack("{sssssIso}", "was", verdict_name(was), "now",
                                                      verdict_name(now), "count",
                                                      (json_int_t)spans_count(numbers),
                                                      "iterations", spans_to_json(numbers)));
        }
    return rows;
}

json_t *replay_json(const void *data)
{
    const ReplayAnswer *answer = data;
    return run_json_as(answer->run, "replay",
                       json_pack("{sosososo}", "original", json_text(answer->original), "changes",
                                 changes_json(answer), "without_artifacts",
                                 spans_to_json(answer->without_artifacts), "comparison",
                                 comparison_to_json(answer->comparison)));
}
