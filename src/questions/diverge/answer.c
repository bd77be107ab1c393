#include "src/questions/diverge/answer.h"

const char *const diverge_outcome_names[] = { "mismatch",         "same",       "saved",
                                              "nondeterministic", "unfinished", "opaque",
                                              "failing",          "unreached",  "uncovered",
                                              "unchecked" };

void case_result_append(GString *results, CaseResult result)
{
    g_string_append_c(results, (result.is_new ? 'A' : 'a') + result.kind);
    if (result.is_costly)
        g_string_append_c(results, '!');
}

bool case_result_read(const char **results, CaseResult *result)
{
    const char *at = *results;
    int kind = g_ascii_tolower(*at) - 'a';
    if (kind < 0 || kind >= CASE_KINDS)
        return false;
    *result = (CaseResult){ kind, g_ascii_isupper(*at), at[1] == '!' };
    *results += 1 + result->is_costly;
    return true;
}

const char *example_value(const ExampleTrace *trace, int64_t position)
{
    return json_text_value(json_array_get(trace->values, position - trace->omitted));
}

const char *example_point(const ExampleTrace *trace, int64_t position)
{
    return json_text_value(json_array_get(trace->points, position - trace->omitted));
}

/* A damaged report may hold any number or name. */
static int64_t read_position(const json_t *value)
{
    return CLAMP(json_integer_value(value), 0, G_MAXINT);
}

static int read_name(const json_t *value, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (g_str_equal(names[i], json_text_value(value)))
            return i;
    return 0;
}

static const json_t *of_side(const json_t *example, const char *side, const char *key)
{
    g_autofree char *name = g_strconcat(side, "_", key, NULL);
    return json_object_get(example, name);
}

static const char *join(GStringChunk *texts, const json_t *list, const char *separator)
{
    g_auto(GStrv) strings = json_to_strv(list);
    g_autofree char *text = g_strjoinv(separator, strings);
    return g_string_chunk_insert(texts, text);
}

static ExampleTrace read_trace(const json_t *example, const char *side, GStringChunk *texts)
{
    return (ExampleTrace){
        .values = of_side(example, side, "trace"),
        .points = of_side(example, side, "points"),
        .stack = join(texts, of_side(example, side, "stack"), " < "),
        .omitted = read_position(json_object_get(example, "omitted")),
        .length = read_position(of_side(example, side, "length")),
        .arguments = json_string_value(of_side(example, side, "arguments")),
        .ending = read_name(of_side(example, side, "ending"), ending_names, ENDINGS),
        .detail = json_text_value(of_side(example, side, "detail")),
        .effects = json_text_value(of_side(example, side, "effects")),
    };
}

static void read_examples(DivergeAnswer *answer)
{
    const json_t *options = report_options(answer->report);
    bool must_be_equal = g_str_equal(json_get_text_or(options, "compare", "equal"), "equal") &&
                         !json_get_text(options, "compare-with");
    answer->n_examples = json_array_size(answer->stored_examples);
    answer->examples = g_new(DivergeExample, answer->n_examples);
    for (size_t i = 0; i < answer->n_examples; i++) {
        const json_t *stored = json_array_get(answer->stored_examples, i);
        int kind = read_name(json_object_get(stored, "kind"), case_kind_names, CASE_KINDS);
        answer->examples[i] = (DivergeExample){
            .kind = MAX(kind, CASE_VALUE),
            .call = json_get_text_or(stored, "call", ""),
            .unsteady = json_get_text(stored, "version"),
            .has_position = json_is_integer(json_object_get(stored, "position")),
            .position = read_position(json_object_get(stored, "position")),
            .traces = { read_trace(stored, "old", answer->texts),
                        read_trace(stored, "new", answer->texts) },
            .tolerance = json_get_number(options, "tolerance"),
            .must_be_equal = must_be_equal,
        };
    }
}

static void read_groups(DivergeAnswer *answer, const json_t *groups)
{
    answer->n_groups = json_array_size(groups);
    answer->groups = g_new0(PointGroup, answer->n_groups);
    for (size_t i = 0; i < answer->n_groups; i++) {
        const json_t *group = json_array_get(groups, i);
        answer->groups[i].old = join(answer->texts, json_object_get(group, "old"), ",");
        answer->groups[i].new = join(answer->texts, json_object_get(group, "new"), ",");
    }
}

static void add_record(DivergeAnswer *answer, const json_t *record, const char *results)
{
    for (CaseResult result; case_result_read(&results, &result); answer->cases++) {
        answer->kinds[result.kind]++;
        answer->mismatches += case_is_mismatch(result.kind);
        answer->reached += result.kind != CASE_UNREACHED && result.kind != CASE_STOPPED;
    }
    answer->reached -= json_get_int(record, "unreached_mismatches");
    answer->raised += json_get_int(record, "raised");
    answer->raised_later += json_get_int(record, "raised_later");
    answer->crashed += json_get_int(record, "crashed");
    answer->cut += json_get_int(record, "cut");
    answer->opaque += json_get_int(record, "opaque");
    answer->unseen = json_get_text_or(record, "unseen", answer->unseen);
    answer->seconds = json_get_number(record, "seconds");
    if (json_object_get(record, "changed_lines")) {
        answer->changed_lines = read_position(json_object_get(record, "changed_lines"));
        answer->missed_lines = json_object_get(record, "missed_lines");
    }
    for (size_t i = 0; i < answer->n_groups; i++) {
        g_autofree char *key = g_strdup_printf("%zu", i);
        answer->groups[i].mismatches += json_get_int(json_object_get(record, "groups"), key);
    }
    json_array_extend(answer->stored_examples, json_object_get(record, "examples"));
}

static DivergeOutcome outcome_of(const DivergeAnswer *answer, bool has_ended)
{
    uint64_t same = answer->kinds[CASE_SAME];
    if (answer->mismatches)
        return DIVERGE_MISMATCH;
    if (answer->error)
        return DIVERGE_UNCHECKED;
    if (answer->kinds[CASE_NONDETERMINISTIC])
        return DIVERGE_NONDETERMINISTIC;
    if (!has_ended || answer->cases < (uint64_t)json_get_int(answer->header, "suite_cases"))
        return DIVERGE_UNFINISHED;
    if (answer->opaque)
        return DIVERGE_OPAQUE;
    /* Calls that all fail alike, for want of a module or of fitting inputs, show nothing. Many
     * random inputs are rightly rejected, but they should not crash. */
    if (!answer->n_groups && ((same && answer->raised == same) || answer->crashed / 10 > same))
        return DIVERGE_FAILING;
    if (!same)
        return DIVERGE_UNREACHED;
    /* With points, the user has said what to compare in its place. */
    if (answer->unseen && answer->changed_lines && answer->new && !answer->n_groups)
        return DIVERGE_OPAQUE;
    if (json_array_size(answer->missed_lines))
        return DIVERGE_UNCOVERED;
    return answer->new ? DIVERGE_SAME : DIVERGE_SAVED;
}

const json_t *diverge_part_record(const Report *report, int part)
{
    for (size_t i = json_array_size(report->records); i--;) {
        const json_t *record = json_array_get(report->records, i);
        if (!g_strcmp0(json_get_text(record, "type"), "part") &&
            json_get_int(record, "part") == part)
            return record;
    }
    return NULL;
}

/* Takes the header. With `part` -1, it counts the cases of every function. */
static DivergeAnswer read_answer(const Report *report, json_t *header, int part)
{
    const json_t *versions = json_object_get(header, "versions");
    DivergeAnswer answer = { .report = report,
                             .header = header,
                             .changed_lines = -1,
                             .error = json_get_text(header, "error"),
                             .function = json_get_text_or(header, "function", ""),
                             .old = json_text_value(json_array_get(versions, OLD)),
                             .new = json_string_value(json_array_get(versions, NEW)),
                             .seed = json_get_int(report_options(report), "seed"),
                             .texts = g_string_chunk_new(256),
                             .stored_examples = json_array() };
    read_groups(&answer, json_object_get(header, "groups"));
    const char *end = NULL; /* why the last session ended, if it did */
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        if (!json_get_text(record, "results") ||
            (part >= 0 && json_get_int(record, "part") != part))
            continue;
        add_record(&answer, record, json_get_text(record, "results"));
        end = json_get_text(record, "end");
    }
    read_examples(&answer);
    answer.inputs_used_up = g_strcmp0(end, "inputs") == 0;
    answer.saved = answer.new ? 0 : answer.kinds[CASE_SAME] + answer.kinds[CASE_UNREACHED];
    answer.outcome = outcome_of(&answer, end != NULL);
    return answer;
}

static DivergeAnswer read_part(const Report *report, const json_t *part, int index)
{
    const json_t *record = diverge_part_record(report, index);
    json_t *header = json_object();
    json_object_update(header, json_object_get(record, "facts"));
    json_object_update(header, (json_t *)part);
    json_object_set(header, "error", json_object_get(record, "error"));
    return read_answer(report, header, index);
}

DivergeAnswer diverge_answer(const Report *report)
{
    DivergeAnswer answer = read_answer(report, json_incref(report->header), -1);
    const json_t *parts = json_object_get(report->header, "parts");
    answer.n_parts = json_array_size(parts);
    if (!answer.n_parts)
        return answer;
    answer.parts = g_new(DivergeAnswer, answer.n_parts);
    answer.outcome = answer.mismatches ? DIVERGE_MISMATCH : DIVERGE_SAME;
    answer.seconds = 0;
    answer.changed_lines = -1;
    answer.missed_lines = NULL;
    answer.unseen = NULL;
    answer.inputs_used_up = false;
    for (size_t i = 0; i < answer.n_parts; i++) {
        answer.parts[i] = read_part(report, json_array_get(parts, i), (int)i);
        answer.seconds += answer.parts[i].seconds;
        if (answer.outcome == DIVERGE_SAME)
            answer.outcome = answer.parts[i].outcome;
    }
    return answer;
}

void diverge_answer_clear(DivergeAnswer *answer)
{
    for (size_t i = 0; i < answer->n_parts; i++)
        diverge_answer_clear(&answer->parts[i]);
    g_free(answer->parts);
    json_decref(answer->header);
    g_free(answer->groups);
    g_free(answer->examples);
    g_string_chunk_free(answer->texts);
    json_decref(answer->stored_examples);
}

json_t *diverge_answer_to_json(const void *data)
{
    const DivergeAnswer *answer = data;
    const json_t *header = answer->header;
    json_t *json = json_pack(
        "{sisssssosssosssO?sI}", "schema", 1, "kind", "diverge", "outcome",
        diverge_outcome_names[answer->outcome], "report", json_text(answer->report->path), "old",
        answer->old, "new", json_text(answer->new), "function", answer->function, "parameters",
        json_object_get(header, "parameters"), "seed", (json_int_t)answer->seed);
    json_set_count(json, "cases", answer->cases);
    json_set_count(json, "reached", answer->reached);
    json_set_count(json, "mismatches", answer->mismatches);
    json_set_count(json, "nondeterministic", answer->kinds[CASE_NONDETERMINISTIC]);
    json_set_count(json, "stopped", answer->kinds[CASE_STOPPED]);
    json_set_count(json, "raised", answer->raised);
    json_set_count(json, "raised_later", answer->raised_later);
    json_set_count(json, "crashed", answer->crashed);
    json_set_count(json, "cut", answer->cut);
    json_set_count(json, "opaque", answer->opaque);
    if (!answer->new)
        json_set_count(json, "saved", answer->saved);
    json_object_set(json, "suite_cases", json_object_get(header, "suite_cases"));
    json_object_update_new(json, json_pack("{sbsfs[]s[]sO}", "inputs_used_up",
                                           answer->inputs_used_up, "seconds", answer->seconds,
                                           "kinds", "points", "examples", answer->stored_examples));
    if (answer->changed_lines >= 0) {
        json_set_count(json, "changed_lines", answer->changed_lines);
        json_object_set_new(json, "missed_lines", json_deep_copy(answer->missed_lines));
    }
    if (answer->unseen)
        json_object_set_new(json, "unseen", json_text(answer->unseen));
    if (answer->error)
        json_object_set_new(json, "error", json_text(answer->error));
    for (size_t i = 0; i < answer->n_parts; i++)
        json_append_at(json, "functions", diverge_answer_to_json(&answer->parts[i]));
    for (CaseKind kind = CASE_VALUE; kind < CASE_KINDS; kind++)
        if (answer->kinds[kind])
            json_append_at(json, "kinds",
                           json_pack("{sssIsf}", "kind", case_kind_names[kind], "count",
                                     (json_int_t)answer->kinds[kind], "share",
                                     (double)answer->kinds[kind] / answer->cases));
    for (size_t i = 0; i < answer->n_groups; i++) {
        json_t *group = json_copy(json_array_get(json_object_get(header, "groups"), i));
        json_set_count(group, "mismatches", answer->groups[i].mismatches);
        json_append_at(json, "points", group);
    }
    return json;
}
