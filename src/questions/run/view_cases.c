#include "src/questions/run/view_cases.h"

#include "src/model/cases.h"
#include "src/questions/run/answer.h"

enum { GROUPS_SHOWN = 10, GROUP_CASES_SHOWN = 3 };

static const char *const words[OUTCOME_COUNT] = { "passed", "FAILED", "ERROR", "skipped",
                                                  "undecided" };
static const Ink inks[OUTCOME_COUNT] = { INK_PLAIN, INK_BAD, INK_BAD, INK_WARN, INK_WARN };

static json_int_t count_of(const json_t *item, Outcome outcome)
{
    return json_get_int(item, outcome_name(outcome));
}

static double attempts_of(const json_t *item)
{
    double total = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        total += (double)count_of(item, outcome);
    return total;
}

static bool is_issue(Outcome outcome)
{
    return outcome == OUTCOME_FAILED || outcome == OUTCOME_ERROR;
}

static void add_details(const json_t *details, bool is_brief, Page *page)
{
    const char *uuid = json_get_text(details, "uuid");
    const char *message = json_get_text_or(details, "message", "");
    g_autofree char *list = iterations_in_brief(text_in(details, "iterations"));
    g_auto(GStrv) lines = g_strsplit(json_get_text_or(details, "text", message), "\n", -1);
    page_line(page, INK_PLAIN, "        #%s)%s%s%s%.*s", list, uuid ? " UUID=" : "",
              uuid ? uuid : "", *message ? " " : "", (int)strcspn(message, "\n"), message);
    for (size_t i = 0; !is_brief && lines[i]; i++)
        if (*lines[i] && (i || !g_str_has_prefix(message, lines[0])))
            page_line(page, INK_PLAIN, "            %s", g_strdelimit(lines[i], "\t", ' '));
}

static void add_rate(const json_t *item, Outcome outcome, const json_t *show, Page *page)
{
    json_int_t count = count_of(item, outcome);
    double total = attempts_of(item);
    const json_t *all_details = json_object_get(item, "details");
    bool is_shown = outcome != OUTCOME_PASSED
                        ? count > 0
                        : json_get_bool(show, "show-pass-rate") ||
                              (count && (all_details || (double)count == total));
    if (!is_shown || (!is_issue(outcome) && json_get_bool(show, "ignore-non-issue")))
        return;
    if (!json_is_false(json_object_get(show, "show-rates")) || all_details)
        page_line(page, inks[outcome], "    %s: %s %lld/%.0f (%.1f%%)", json_get_text(item, "name"),
                  words[outcome], count, total, 100 * (double)count / MAX(total, 1));
    for (size_t i = 0; i < json_array_size(all_details); i++) {
        const json_t *details = json_array_get(all_details, i);
        if (g_str_equal(json_get_text(details, "outcome"), outcome_name(outcome)))
            add_details(details, json_get_text(show, "show-details"), page);
    }
}

static void add_case(const json_t *item, const json_t *show, bool is_crowded, Page *page)
{
    bool has_issue = count_of(item, OUTCOME_FAILED) || count_of(item, OUTCOME_ERROR);
    if (!has_issue && (json_get_bool(show, "ignore-non-issue") || is_crowded))
        return;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        add_rate(item, outcome, show, page);
    if (json_object_get(item, "dist") && json_is_false(json_object_get(show, "show-rates")))
        page_line(page, INK_PLAIN, "    %s:", json_get_text(item, "name"));
    if (json_object_get(item, "dist"))
        page_line(page, INK_PLAIN, "        %s", json_get_text(item, "dist"));
}

static void add_totals(const GPtrArray *cases, Page *page)
{
    size_t with[OUTCOME_COUNT] = { 0 }, all = cases->len;
    for (size_t i = 0; i < all; i++) {
        const json_t *item = cases->pdata[i];
        with[OUTCOME_PASSED] += (double)count_of(item, OUTCOME_PASSED) == attempts_of(item);
        for (Outcome outcome = OUTCOME_FAILED; outcome < OUTCOME_COUNT; outcome++)
            with[outcome] += count_of(item, outcome) > 0;
    }
    page_line(page, INK_PLAIN,
              "    Error: %zu/%zu, Failed: %zu/%zu, Undecided: %zu/%zu, Skipped: %zu/%zu, Passed: "
              "%zu/%zu",
              with[OUTCOME_ERROR], all, with[OUTCOME_FAILED], all, with[OUTCOME_UNDECIDED], all,
              with[OUTCOME_SKIPPED], all, with[OUTCOME_PASSED], all);
}

/* A step that is its own only case has been shown already, unless more is asked for. */
static bool is_worth_listing(const json_t *step, const GPtrArray *cases)
{
    const json_t *show = json_object_get(step, "show"), *first = cases->pdata[0];
    return cases->len > 1 ||
           !g_str_equal(json_get_text(first, "name"), json_get_text(step, "name")) ||
           json_get_bool(show, "show-rates") || json_get_bool(show, "show-pass-rate") ||
           json_object_get(first, "dist") || json_object_get(first, "details");
}

static void add_step(const json_t *step, const GPtrArray *cases, Page *page)
{
    if (cases && !is_worth_listing(step, cases))
        return;
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_BOLD, "Cases of %s", json_get_text(step, "name"));
    if (!cases) {
        page_line(page, INK_WARN, "    There are none, or the report options leave none.");
        return;
    }
    const json_t *show = json_object_get(step, "show");
    bool is_crowded = quiet_cases_are_counted(show, cases->len);
    for (size_t i = 0; i < cases->len; i++)
        add_case(cases->pdata[i], show, is_crowded, page);
    add_totals(cases, page);
}

static void add_steps(const json_t *answer, Page *page)
{
    g_autoptr(GHashTable) by_step =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item) {
        const char *step = json_get_text(item, "step");
        if (!g_hash_table_contains(by_step, step))
            g_hash_table_insert(by_step, (void *)step, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_step, step), item);
    }
    json_array_foreach (json_object_get(answer, "steps"), i, item)
        if (json_get_bool(item, "test"))
            add_step(item, g_hash_table_lookup(by_step, json_get_text(item, "name")), page);
}

static void add_group(const json_t *group, Page *page)
{
    const char *message = json_get_text(group, "message");
    json_int_t case_count = json_get_int(group, "case_count");
    g_autofree char *list = iterations_in_brief(text_in(group, "iterations"));
    g_autoptr(GString) cases = g_string_new(NULL);
    for (json_int_t i = 0; i < MIN(case_count, GROUP_CASES_SHOWN); i++)
        g_string_append_printf(
            cases, "%s%s", i ? ", " : "",
            json_string_value(json_array_get(json_object_get(group, "cases"), i)));
    if (case_count > GROUP_CASES_SHOWN)
        g_string_append_printf(cases, " and %lld more", case_count - GROUP_CASES_SHOWN);
    page_line(page, INK_PLAIN, "    %lld x %s", json_get_int(group, "count"),
              *message ? message : "(no message)");
    page_line(page, INK_PLAIN, "        #%s in %s", list, cases->str);
}

static void add_groups(const json_t *groups, Page *page)
{
    size_t count = json_array_size(groups);
    if (!count || (count == 1 && !*json_get_text(json_array_get(groups, 0), "message")))
        return;
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_BOLD, "Failures by message");
    for (size_t i = 0; i < MIN(count, GROUPS_SHOWN); i++)
        add_group(json_array_get(groups, i), page);
    if (count > GROUPS_SHOWN)
        page_line(page, INK_PLAIN, "    and %zu other messages", count - GROUPS_SHOWN);
}

void text_cluster(const json_t *cluster, Page *page)
{
    g_autofree char *first = g_strndup(json_get_text_or(cluster, "first_started", ""), 19);
    g_autofree char *last = g_strndup(json_get_text_or(cluster, "last_started", ""), 19);
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_WARN,
              "Failures cluster in time: %lld of the %lld iterations from #%lld to #%lld, against "
              "%lld of the other %lld (p < %.1g).",
              json_get_int(cluster, "failed"), json_get_int(cluster, "runs"),
              json_get_int(cluster, "first"), json_get_int(cluster, "last"),
              json_get_int(cluster, "failed_elsewhere"), json_get_int(cluster, "runs_elsewhere"),
              MAX(json_get_number(cluster, "p"), 1e-9));
    if (json_get_text(cluster, "message"))
        page_line(page, INK_PLAIN, "    message: %s", json_get_text(cluster, "message"));
    if (*first && *last)
        page_line(page, INK_PLAIN, "    from %s to %s; check what else changed then",
                  g_strdelimit(first, "T", ' '), g_strdelimit(last, "T", ' '));
}

void text_cases(const json_t *answer, Page *page)
{
    size_t i;
    json_t *item;
    add_steps(answer, page);
    json_array_foreach (json_object_get(answer, "artifacts"), i, item) {
        if (i == 0) {
            page_add(page, INK_PLAIN, "\n");
            page_line(page, INK_BOLD, "Artifacts");
        }
        page_line(page, INK_PLAIN, "    #%lld %s: %s", json_get_int(item, "iteration"),
                  json_get_text(item, "step"), json_get_text(item, "path"));
    }
    add_groups(json_object_get(answer, "failure_groups"), page);
    json_array_foreach (json_object_get(answer, "clusters"), i, item)
        text_cluster(item, page);
}
