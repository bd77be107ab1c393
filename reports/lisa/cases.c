#include "reports/lisa/cases.h"

#include "src/base/parse.h"

enum { NESTING_LIMIT = 64 };

static bool is_absent(const Value *value)
{
    return !value || strstr(value->tag, "NoValue") ||
           (!value->text && !value->items && !*value->tag);
}

/* Python writes an object's attributes in place, or under "state". */
static const Value *attribute(const Value *object, const char *name)
{
    const Value *value = value_get(object, name);
    return value ? value : value_get(value_get(object, "state"), name);
}

/* By name from Python 3.11 on, and by number before. */
static Outcome outcome_of_enum(const Value *result)
{
    static const Outcome outcomes[] = { OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_UNDECIDED,
                                        OUTCOME_SKIPPED };
    const Value *last = value_at(result, value_length(result) - 1);
    int index = last && last->text
                    ? parse_choice(last->text, "PASSED|FAILED|UNDECIDED|SKIPPED|1|2|3|4", NULL)
                    : -1;
    return index < 0 ? OUTCOME_UNDECIDED : outcomes[index % G_N_ELEMENTS(outcomes)];
}

static bool is_bundle(const Value *value)
{
    return attribute(value, "result_bundles") ||
           (attribute(value, "result") && attribute(value, "metrics"));
}

static Outcome outcome_of_bundle(LisaGraph *graph, const Value *bundle, unsigned depth)
{
    const Value *parts = attribute(bundle, "result_bundles");
    const Value *result = attribute(bundle, parts ? "_forced_result" : "result");
    if (!is_absent(result))
        return outcome_of_enum(result);
    Outcome outcome = OUTCOME_UNDECIDED;
    for (size_t i = 0; i < value_length(parts) && depth < NESTING_LIMIT &&
                       lisa_graph_spend(graph, LISA_OBJECT_WORK);
         i++) {
        Outcome part = outcome_of_bundle(graph, value_at(parts, i), depth + 1);
        if (part == OUTCOME_FAILED)
            return part;
        outcome = part == OUTCOME_PASSED ? part : outcome;
    }
    return outcome;
}

/* The value, or the first of those it was computed from, that raised. */
static const Value *find_raiser(LisaGraph *graph, const Value *frozen, GHashTable *seen,
                                unsigned depth)
{
    if (depth > NESTING_LIMIT || !g_hash_table_add(seen, (void *)frozen) ||
        !lisa_graph_spend(graph, 64))
        return NULL;
    if (!is_absent(value_get(frozen, "excep")))
        return frozen;
    const Value *parameters = value_get(frozen, "param_map");
    const Value *raiser = NULL;
    for (size_t i = 1; !raiser && i < value_length(parameters); i += 2)
        raiser = find_raiser(graph, value_at(parameters, i), seen, depth + 1);
    return raiser;
}

/* The id is recorded under each choice of (full_qual, qual, with_tags); LISA shows the one with
 * tags alone. */
static const char *name_of(const Value *frozen)
{
    const Value *ids = value_get(frozen, "recorded_id_map");
    for (size_t i = 0; i + 1 < value_length(ids); i += 2) {
        const Value *choice = value_at(ids, i);
        bool fits = value_length(choice) == 3;
        for (size_t j = 0; fits && j < 3; j++) {
            const Value *flag = value_at(value_at(choice, j), 1);
            fits = flag && g_strcmp0(flag->text, j == 2 ? "true" : "false") == 0;
        }
        if (fits)
            return value_at(ids, i + 1)->text;
    }
    return value_text(frozen, "callable_name");
}

static void add_error(CaseSet *cases, const char *name, const Value *raiser)
{
    const char *traceback = value_text(raiser, "excep_tb");
    g_autofree char *text = g_strchomp(g_strdup(traceback ? traceback : ""));
    const char *last_line = strrchr(text, '\n');
    const char *type = strrchr(value_get(raiser, "excep")->tag, ':');
    Case *item = case_set_add(cases, name, OUTCOME_ERROR, last_line ? last_line + 1 : text);
    if (!item->details)
        item->details = json_pack("{s[o]so}", "types", json_text(type ? type + 1 : "Exception"),
                                  "text", json_text(text));
}

static void add_case(LisaGraph *graph, const Value *frozen, CaseSet *cases)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const char *name = name_of(frozen) ? name_of(frozen) : "unnamed";
    const Value *raiser = find_raiser(graph, frozen, seen, 0);
    const Value *value = value_get(raiser ? raiser : frozen, raiser ? "excep" : "value");
    int truth = value && value->text ? parse_choice(value->text, "true|false", NULL) : -1;
    if (is_bundle(value))
        case_set_add(cases, name, outcome_of_bundle(graph, value, 0), NULL);
    else if (raiser)
        add_error(cases, name, raiser);
    else if (truth >= 0)
        case_set_add(cases, name, truth ? OUTCOME_FAILED : OUTCOME_PASSED, NULL);
    else /* its truth is known only to the code that made it */
        case_set_add(cases, name, is_absent(value) ? OUTCOME_ERROR : OUTCOME_UNDECIDED, NULL);
}

CaseSet *lisa_cases(LisaGraph *graph, const Value *database)
{
    CaseSet *cases = case_set_new();
    const Value *state = database && !database->is_map ? value_at(database, 0) : database;
    const Value *sequences = attribute(state, "froz_val_seq_list");
    for (size_t i = 0; i < value_length(sequences) && lisa_graph_spend(graph, 64); i++) {
        const Value *values = value_get(value_at(sequences, i), "froz_val_list");
        for (size_t j = 0; j < value_length(values) && lisa_graph_spend(graph, LISA_OBJECT_WORK);
             j++)
            add_case(graph, value_at(values, j), cases);
    }
    return cases;
}
