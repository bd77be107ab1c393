#include "reports/count/case_filter.h"

#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/model/case_order.h"

static json_t *parse_details(const Node *node, const Node **culprit, GError **error)
{
    static const Option as_switch = { .name = "show-details", .type = OPTION_SWITCH };
    return node->text && same_key(node->text, "msg")
               ? json_string("msg")
               : option_parse_node(&as_switch, node, culprit, error);
}

const Option case_report_options[] = {
    { "testcase", OPTION_TEXT, "GLOBS", .help = "take just these test cases (a list with commas)" },
    { "ignore-testcase", OPTION_TEXT, "GLOBS", .help = "leave out these test cases" },
    { "ignore-excep", OPTION_TEXT, "GLOBS",
      .help = "leave out errors raised as these exception classes" },
    { "ignore-non-error", OPTION_SWITCH, .help = "take just the errors" },
    { "result-uuid", OPTION_TEXT, "UUIDS", .help = "take just these exekall results" },
    { "show-rates", OPTION_SWITCH,
      .help = "list each case's rates (default: on where results are parsed)" },
    { "show-pass-rate", OPTION_SWITCH, .help = "list every case's pass rate too" },
    { "show-dist", OPTION_SWITCH,
      .help = "draw each case's attempts: . passed, F failed, # error, s skipped, u undecided" },
    { "show-details", OPTION_CUSTOM, "BOOL|msg",
      "list each result with its message; msg: one line each", .parse = parse_details },
    { "show-artifact-dirs", OPTION_SWITCH, .help = "list each iteration's artifacts" },
    { "dump-artifact-dirs", OPTION_TEXT, "FILE", .help = "append their paths to FILE" },
    { "export-db", OPTION_TEXT, "FILE",
      .help = "write the cases taken to a report for `compare`, or add them to an earlier one" },
    { 0 },
};

struct CaseRules {
    const char *step_name;                            /* interned */
    char **wanted, **unwanted, **exceptions, **uuids; /* each NULL if not given */
    bool errors_only;
    GHashTable *by_name; /* whether the globs take it, plus 1 */
};

/* A comma within brackets belongs to a name, as in "test[a,b]". */
static char **split_list(const char *text)
{
    if (!text || !*text)
        return NULL;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    g_strv_builder_add(items, text); /* one name may hold commas anywhere */
    int depth = 0;
    for (const char *at = text, *start = text;; at++) {
        depth += (*at == '[' || *at == '(') - (depth && (*at == ']' || *at == ')'));
        if (*at && (*at != ',' || depth))
            continue;
        g_autofree char *item = g_strndup(start, at - start);
        g_strv_builder_add(items, g_strstrip(item));
        start = at + 1;
        if (!*at)
            return g_strv_builder_end(items);
    }
}

void case_rules_free(CaseRules *rules)
{
    g_strfreev(rules->wanted);
    g_strfreev(rules->unwanted);
    g_strfreev(rules->exceptions);
    g_strfreev(rules->uuids);
    g_hash_table_unref(rules->by_name);
    g_free(rules);
}

CaseRules *case_rules_new(const char *step_name, const json_t *options)
{
    CaseRules rules = { .step_name = g_intern_string(step_name),
                        .wanted = split_list(json_get_text(options, "testcase")),
                        .unwanted = split_list(json_get_text(options, "ignore-testcase")),
                        .exceptions = split_list(json_get_text(options, "ignore-excep")),
                        .uuids = split_list(json_get_text(options, "result-uuid")),
                        .errors_only = json_get_bool(options, "ignore-non-error") };
    if (!rules.wanted && !rules.unwanted && !rules.exceptions && !rules.uuids && !rules.errors_only)
        return NULL;
    rules.by_name = g_hash_table_new(NULL, NULL);
    return g_memdup2(&rules, sizeof rules);
}

static bool any_glob_matches(char **globs, const char *text)
{
    for (; globs && *globs; globs++)
        if (glob_matches(*globs, text))
            return true;
    return false;
}

/* "Suite[board=juno]:test" gives "Suite:test". */
static char *without_tags(const char *name)
{
    GString *bare = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        size_t length = *at == '[' ? 1 + strcspn(at + 1, "[]") : 0;
        if (length && at[length] == ']')
            at += length;
        else
            g_string_append_c(bare, *at);
    }
    return g_string_free(bare, false);
}

static bool names_case(char **globs, const CaseRules *rules, const char *name)
{
    g_autofree char *bare = without_tags(name);
    g_autofree char *label = g_strconcat(rules->step_name, "/", name, NULL);
    for (char **glob = globs; glob && *glob; glob++)
        if (g_str_has_prefix(*glob, rules->step_name) && strchr(*glob, '/') &&
            glob_matches(*glob, label))
            return true;
    return any_glob_matches(globs, name) || any_glob_matches(globs, bare);
}

static bool may_name_masked_case(char **globs, const CaseRules *rules, const char *name)
{
    g_autofree char *bare = without_tags(name);
    g_autofree char *label = g_strconcat(rules->step_name, "/", name, NULL);
    for (char **glob = globs; *glob; glob++)
        if (secrets_may_hide_match(*glob, name) || secrets_may_hide_match(*glob, bare) ||
            secrets_may_hide_match(*glob, label))
            return true;
    return false;
}

static bool takes_name(CaseRules *rules, const char *name)
{
    int known = GPOINTER_TO_INT(g_hash_table_lookup(rules->by_name, name));
    if (!known) {
        /* One that died unnamed may be any of those wanted. */
        bool is_wanted = !rules->wanted || case_is_unnamed(name) ||
                         names_case(rules->wanted, rules, name) ||
                         may_name_masked_case(rules->wanted, rules, name);
        known = 1 + (is_wanted && !names_case(rules->unwanted, rules, name));
        g_hash_table_insert(rules->by_name, (void *)name, GINT_TO_POINTER(known));
    }
    return known - 1;
}

static bool class_matches(char **globs, const char *class_name)
{
    const char *dot = strrchr(class_name, '.');
    return any_glob_matches(globs, class_name) || (dot && any_glob_matches(globs, dot + 1));
}

/* Where the format gives no class, the message names it: `failed on setup with "OSError: ...`. */
static bool raised_one_of(char **globs, const Case *item)
{
    g_auto(GStrv) classes = json_to_strv(json_object_get(item->details, "types"));
    for (char **class_name = classes; *class_name; class_name++)
        if (class_matches(globs, *class_name))
            return true;
    if (*classes || !item->message)
        return false;
    const char *quoted =
        g_str_has_prefix(item->message, "failed on ") ? strchr(item->message, '"') : NULL;
    const char *start = quoted ? quoted + 1 : item->message;
    g_autofree char *first_word = g_strndup(start, strcspn(start, ":( \"\n"));
    return class_matches(globs, first_word);
}

static bool keeps_case(Case *item, void *context)
{
    CaseRules *rules = context;
    if (!takes_name(rules, item->name) ||
        (rules->uuids &&
         !any_glob_matches(rules->uuids, json_get_text_or(item->details, "uuid", ""))))
        return false;
    if (rules->exceptions && item->counts[OUTCOME_ERROR] && raised_one_of(rules->exceptions, item))
        item->counts[OUTCOME_ERROR] = 0;
    bool any = false;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (rules->errors_only && outcome != OUTCOME_ERROR)
            item->counts[outcome] = 0;
        any |= item->counts[outcome];
    }
    return any;
}

/* A step with no parsed cases is itself one. If its results went missing, it stands for them. */
static void filter_bare_step(CaseRules *rules, StepResult *step)
{
    Case itself = { .name = step->name, .message = (char *)json_get_text(step->data, "message") };
    itself.counts[step->outcome] = 1;
    if (step_result_besides_cases(step) != VERDICT_NA || step->verdict > VERDICT_BAD ||
        keeps_case(&itself, rules))
        return;
    step->cases = case_set_new();
    step_result_set_verdict(step, VERDICT_NA);
}

static void filter_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    CaseRules *rules = selection_step_options(context, step->name, step->cat)->case_rules;
    if (!step->is_test || !rules)
        return;
    if (!step->cases) {
        filter_bare_step(rules, step);
        return;
    }
    case_set_filter(step->cases, keeps_case, rules);
    Verdict by_cases = case_set_verdict(step->cases), besides = step_result_besides_cases(step);
    if (step->verdict <= VERDICT_UNTESTABLE)
        step_result_set_verdict(step, by_cases == VERDICT_BAD || besides == VERDICT_NA ? by_cases
                                                                                       : besides);
}

static void count_judging_tests(StepResult *step, G_GNUC_UNUSED const char *round, void *count)
{
    *(size_t *)count += step->is_test && step->verdict != VERDICT_NA;
}

static void drop_good_verdict(StepResult *step, G_GNUC_UNUSED const char *round,
                              G_GNUC_UNUSED void *context)
{
    if (step->verdict == VERDICT_GOOD)
        step->verdict = VERDICT_NA;
}

void case_filter_apply(Selection *selection, Iteration *iteration)
{
    size_t before = 0, after = 0;
    iteration_walk(iteration, NULL, count_judging_tests, &before);
    iteration_walk(iteration, NULL, filter_step, selection);
    iteration_walk(iteration, NULL, count_judging_tests, &after);
    /* With no case left, a build that went well does not make the commit good. */
    if (before && !after)
        iteration_walk(iteration, NULL, drop_good_verdict, NULL);
}

static bool adjust(Iteration *iteration, void *selection)
{
    case_filter_apply(selection, iteration);
    return true;
}

Report case_filter_report(const Report *report, Selection *selection)
{
    Report filtered = *report;
    filtered.adjust = json_array_size(selection->overrides) ? adjust : NULL;
    filtered.adjust_context = selection;
    return filtered;
}
