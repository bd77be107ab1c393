#include "src/questions/history/answer.h"

#include "src/base/text.h"

static json_t *time_json(int64_t time_ms)
{
    g_autoptr(GDateTime) time = time_ms ? g_date_time_new_from_unix_utc(time_ms / 1000) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    return json_text(text);
}

static json_t *counts_json(Counts counts)
{
    return json_pack("{sIsI}", "failed", (json_int_t)counts.failed, "passed",
                     (json_int_t)counts.passed);
}

/* The commit, or for a run without one its file. */
static json_t *point_name(const HistoryAnswer *answer, size_t index)
{
    const HistoryPoint *point = history_point(answer->history, index);
    return json_text(point->commit ? point->commit : point->path);
}

static json_t *range_json(const HistoryAnswer *answer, const CaseChange *change)
{
    g_autofree char *command = change_command(answer, change);
    return json_pack("{sosososbsbso}", "older", point_name(answer, change->older), "newer",
                     point_name(answer, change->newer), "likeliest",
                     point_name(answer, change->likeliest), "worse", change->is_worse, "open",
                     change->is_open, "command", json_text(command));
}

static json_t *change_json(const HistoryAnswer *answer, const CaseChange *change)
{
    json_t *json = range_json(answer, change);
    json_object_update_new(json, json_pack("{sososo}", "before", json_finite(change->before.value),
                                           "after", json_finite(change->after.value), "p_adjusted",
                                           json_finite(change->p_adjusted)));
    if (!answer->options.metric) {
        json_object_set_new(json, "before_counts", counts_json(change->before.counts));
        json_object_set_new(json, "after_counts", counts_json(change->after.counts));
    }
    return json;
}

static json_t *result_json(const HistoryAnswer *answer, const HistoryResult *result)
{
    if (!result)
        return json_null();
    return json_pack("{sososo}", "path", json_text(result->path), "iteration",
                     result->iteration ? json_integer((json_int_t)result->iteration) : json_null(),
                     "commit", json_text(history_point(answer->history, result->point)->commit));
}

static json_t *rates_json(const HistoryAnswer *answer, const CaseHistory *item)
{
    Rate rate = rate_estimate(item->now.counts, answer->options.confidence);
    json_t *json = counts_json(item->total);
    json_object_update_new(json, json_pack("{sfs[ff]sososbsb}", "rate", rate.rate, "interval",
                                           rate.interval.low, rate.interval.high, "message",
                                           json_text(item->message), "last_failure",
                                           result_json(answer, item->failure), "just_failed",
                                           case_just_failed(item), "lab", item->is_lab));
    return json;
}

static json_t *case_json(const HistoryAnswer *answer, const CaseHistory *item)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < case_changes(item); i++)
        json_array_append_new(changes, change_json(answer, case_change(item, i)));
    json_t *json =
        json_pack("{sososssb}", "name", json_text(item->label), "platform", json_text(item->lane),
                  "state", trend_names[item->trend], "new", item->is_new);
    json_object_update_new(json, answer->options.metric
                                     ? json_pack("{sososI}", "median", json_finite(item->now.value),
                                                 "unit", json_text(item->track->step), "n",
                                                 (json_int_t)item->total.passed)
                                     : rates_json(answer, item));
    json_object_set_new(json, "changes", changes);
    return json;
}

static json_t *finding_json(const HistoryAnswer *answer, const HistoryFinding *finding)
{
    json_t *json = range_json(answer, finding->changes->pdata[0]);
    for (size_t i = 0; i < finding->changes->len; i++) {
        const CaseHistory *item = ((CaseChange *)finding->changes->pdata[i])->item;
        json_append_at(
            json, "cases",
            json_pack("{soso}", "name", json_text(item->label), "platform", json_text(item->lane)));
    }
    return json;
}

static json_t *trouble_json(const HistoryAnswer *answer, const LabTrouble *trouble)
{
    return json_pack("{sssososIsb}", "kind", trouble->result ? "night" : "board", "platform",
                     json_text(*trouble->lane->name ? trouble->lane->name : NULL), "result",
                     result_json(answer, trouble->result), "cases", (json_int_t)trouble->cases,
                     "may_be_code", trouble->may_be_code);
}

json_t *history_json(const void *data)
{
    static const char *const orders[] = { "git", "time", "number" };
    static const char *const ways[BY_NOTHING] = { "report", "path", "tag", "property", "pattern" };
    const HistoryAnswer *answer = data;
    const ResultHistory *history = answer->history;
    json_t *json = json_pack(
        "{sisssssosososssIs{}sfs[]s[]s[]s[]s[]}", "schema", 1, "kind", "history", "verdict",
        verdict_name(history_verdict(answer)), "doubt", json_text(answer->doubt), "metric",
        json_text(answer->options.metric), "confidence", json_real(answer->options.confidence),
        "order", orders[history->order], "results", (json_int_t)answer->results, "commits_from",
        "burstiness", answer->burstiness, "findings", "lab", "notes", "cases", "points");
    for (size_t i = 0; i < BY_NOTHING; i++)
        if (answer->placed_by[i])
            json_set_count(json_object_get(json, "commits_from"), ways[i], answer->placed_by[i]);
    for (size_t i = 0; i < answer->findings->len; i++)
        json_append_at(json, "findings", finding_json(answer, answer->findings->pdata[i]));
    for (size_t i = 0; i < answer->troubles->len; i++)
        json_append_at(json, "lab",
                       trouble_json(answer, &g_array_index(answer->troubles, LabTrouble, i)));
    for (size_t i = 0; i < history->notes->len; i++)
        json_append_at(json, "notes", json_text(history->notes->pdata[i]));
    for (size_t i = 0; i < answer->cases->len; i++)
        json_append_at(json, "cases", case_json(answer, answer->cases->pdata[i]));
    for (size_t i = 0; i < history->points->len; i++) {
        const HistoryPoint *point = history_point(history, i);
        json_append_at(json, "points",
                       json_pack("{sososo}", "commit", json_text(point->commit), "time",
                                 time_json(point->time_ms), "path", json_text(point->path)));
    }
    return json;
}

void history_flaky_list(const void *data, GString *out)
{
    const HistoryAnswer *answer = data;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < answer->cases->len; i++) {
        const CaseHistory *item = answer->cases->pdata[i];
        if (!case_is_for_quarantine(item) || !g_hash_table_add(listed, (void *)item->track->name))
            continue;
        append_printable(out, item->track->name, -1, false);
        g_string_append_c(out, '\n');
    }
}
