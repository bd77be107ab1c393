/* Reading and masking large logs is slow, so a search of them stores the answer that it ended with.
 * The record has the keys of the JSON answer, and is used only while nothing has been added. */
#include "src/questions/transitions/answer.h"

#include "src/base/error.h"

enum { LARGE_LOGS = 1 << 20, LARGEST_RECORD = 4 << 20 };

static const char RECORD_TYPE[] = "outputs-answer";

json_t *answer_to_record(const TransitionsAnswer *answer, json_t *flags)
{
    const OutputSearch *outputs = answer->state->outputs;
    if (spool_length(outputs->spool) < LARGE_LOGS)
        return NULL;
    g_autoptr(json_t) record = json_pack("{ss sO so}", "type", RECORD_TYPE, "flags", flags,
                                         "answer", transitions_answer_to_json(answer));
    return json_dumpb(record, NULL, 0, JSON_COMPACT) <= LARGEST_RECORD ? g_steal_pointer(&record)
                                                                       : NULL;
}

json_t *stored_answer_find(const Report *report)
{
    for (size_t i = json_array_size(report->records); i-- > 0;) {
        const json_t *record = json_array_get(report->records, i);
        if (g_strcmp0(json_get_text(record, "type"), RECORD_TYPE) != 0)
            continue;
        json_t *stored = json_object_get(record, "answer");
        bool is_current = json_equal(json_object_get(record, "flags"), report_options(report)) &&
                          (uint64_t)json_get_int(stored, "runs") == spans_count(report->numbers) &&
                          report->aside->len == 0 && !json_get_bool(report->header, "rates");
        return is_current ? stored : NULL;
    }
    return NULL;
}

typedef struct {
    TransitionsAnswer *answer;
    bool is_damaged;
} AnswerReader;

static const char *text_at(const json_t *object, const char *key)
{
    return json_get_text_or(object, key, "");
}

static const MapPoint *point_at(AnswerReader *reader, const json_t *object, const char *key)
{
    const Map *map = reader->answer->map;
    size_t point = map_find(map, text_at(object, key));
    reader->is_damaged |= point == NO_POINT;
    return &map->points[point == NO_POINT ? 0 : point];
}

static OutputDiff read_diff(const json_t *json)
{
    return (OutputDiff){ json_to_strv(json_object_get(json, "lines")),
                         json_get_int(json, "removed"), json_get_int(json, "added"),
                         json_get_int(json, "omitted") };
}

static CommitPair read_pair(AnswerReader *reader, PairKind kind, const json_t *json)
{
    const json_t *blocks = json_object_get(json, "confirmation");
    CommitPair pair = {
        kind,
        point_at(reader, json, "older"),
        point_at(reader, json, "newer"),
        json_object_get(json, "merged_by") ? point_at(reader, json, "merged_by") : NULL,
        json_get_int(json, "between"),
        .confirmation = { .blocks = json_get_int(blocks, "blocks"),
                          .p = json_get_number(blocks, "p") },
        .is_unconfirmed = json_get_bool(json, "unconfirmed"),
    };
    for (int side = 0; side < 2; side++) {
        const json_t *own = json_object_get(blocks, side ? "newer" : "older");
        pair.confirmation.counts[side] = (Counts){ .passed = json_get_int(own, "other"),
                                                   .failed = json_get_int(own, "like_newer") };
    }
    return pair;
}

static TargetChange *read_change(CommitPair pair, const json_t *json)
{
    TargetChange change = { text_at(json, "target"),
                            pair,
                            { text_at(json, "from"), text_at(json, "to") },
                            read_diff(json_object_get(json, "diff")) };
    return g_memdup2(&change, sizeof change);
}

static void read_pairs(AnswerReader *reader, PairKind kind, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i), *changes = json_object_get(json, "changes");
        CommitPair pair = read_pair(reader, kind, json);
        GPtrArray *own = g_ptr_array_new_with_free_func((GDestroyNotify)target_change_free);
        for (size_t k = 0; k < json_array_size(changes); k++)
            g_ptr_array_add(own, read_change(pair, json_array_get(changes, k)));
        pair.changes = own;
        g_array_append_val(reader->answer->pairs[kind], pair);
    }
}

static OutputProblem *read_problem(const json_t *json)
{
    OutputProblem *problem = g_new(OutputProblem, 1);
    *problem = (OutputProblem){
        g_str_equal(text_at(json, "reason"), "too large") ? PROBLEM_TOO_LARGE : PROBLEM_UNSTABLE,
        .diff = read_diff(json_object_get(json, "diff")), .agreed = json_get_int(json, "agreed")
    };
    for (size_t i = 0; i < 2; i++) {
        problem->states[i] = json_text_value(json_array_get(json_object_get(json, "states"), i));
        problem->runs[i] = (Capture){
            .commit = text_at(json, "commit"),
            .board = json_string_value(json_array_get(json_object_get(json, "boards"), i)),
            .arrival = json_get_bool(json, "between_builds") ? ARRIVAL_FRESH : ARRIVAL_STAYED,
            .clock.from = json_get_int(json, "differed_at"),
        };
    }
    return problem;
}

static void read_target(AnswerReader *reader, const json_t *json)
{
    OutputTarget *target =
        answer_add_target(reader->answer, text_at(json, "name"), text_at(json, "step"));
    for (int side = 0; side < 2; side++)
        target->states[side] = text_at(json_object_get(json, side ? "newest" : "oldest"), "state");
    for (PairKind kind = PAIR_LOCATED; kind <= PAIR_UNLOCATED; kind++) {
        const json_t *list = json_object_get(json, PAIR_KEYS[kind]);
        for (size_t i = 0; i < json_array_size(list); i++) {
            const json_t *change = json_array_get(list, i);
            g_ptr_array_add(target->changes, read_change(read_pair(reader, kind, change), change));
            target->n_located += kind == PAIR_LOCATED;
        }
    }
    if (json_object_get(json, "problem"))
        target->problem = target->own_problem = read_problem(json_object_get(json, "problem"));
}

static MaskExample read_mask(const json_t *json)
{
    return (MaskExample){
        text_at(json, "kind"),
        .line = json_get_text(json, "line"),
        .values = { json_text_value(json_array_get(json_object_get(json, "values"), 0)) },
        .pattern = json_get_text(json, "pattern"),
        .has_matched = json_get_bool(json, "matched"),
    };
}

bool answer_add_stored(TransitionsAnswer *answer, GError **error)
{
    AnswerReader reader = { .answer = answer };
    const json_t *stored = answer->stored, *rig = json_object_get(stored, "rig");
    json_t *item;
    size_t i;
    for (PairKind kind = 0; kind < PAIR_KINDS; kind++)
        read_pairs(&reader, kind, json_object_get(stored, PAIR_KEYS[kind]));
    json_array_foreach (json_object_get(stored, "targets"), i, item)
        read_target(&reader, item);
    json_array_foreach (json_object_get(stored, "masks"), i, item) {
        MaskExample mask = read_mask(item);
        g_array_append_val(answer->masks, mask);
    }
    json_array_foreach (json_object_get(stored, "visited"), i, item)
        answer->was_run[point_at(&reader, item, "commit") - answer->map->points] = true;
    answer->n_visited = json_array_size(json_object_get(stored, "visited"));
    answer->elapsed = json_get_number(json_object_get(stored, "timings"), "elapsed");
    answer->is_finished = json_get_bool(stored, "finished");
    answer->all_located = json_get_bool(stored, "all_located");
    answer->nothing_builds = json_get_bool(stored, "nothing_builds");
    answer->only_clean = json_get_bool(rig, "only_clean");
    answer->varies_by_build = json_get_bool(rig, "varies_by_build");
    return !reader.is_damaged ||
           fail(error, "%s: its stored answer names an unknown commit", answer->path);
}
