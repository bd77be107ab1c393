#include "steps/pytest_reruns.h"

#include "src/base/screen.h"
#include "src/base/text.h"

static const char MESSAGE[] = "it failed, and was run again";

enum { MOST_RERUNS = 100000 };

/* "tests/test_a.py::Cart::test_b[x/y]" gives "tests.test_a.Cart.test_b[x/y]". */
static char *junit_name(const char *id)
{
    size_t length = strcspn(id, "[");
    g_autoptr(GString) name = g_string_new_len(id, (gssize)length);
    g_string_replace(name, ".py::", ".", 1);
    g_string_replace(name, "::", ".", 0);
    return g_strconcat(g_strdelimit(name->str, "/", '.'), id + length, NULL);
}

/* The results may put a suite's name or a prefix before it. */
static Case *find_case(CaseSet *cases, const char *name)
{
    Case *found = case_set_find(cases, case_name_intern(name));
    for (size_t i = 0; !found && i < case_set_size(cases); i++) {
        const char *whole = case_set_at(cases, i)->name;
        if (g_str_has_suffix(whole, name) && strchr("/.", whole[strlen(whole) - strlen(name) - 1]))
            found = case_set_at(cases, i);
    }
    return found;
}

/* Its attempts that went wrong and were not its last, which an error always is. */
static uint64_t shown_reruns(const Case *item)
{
    const uint32_t *counts = item->counts;
    bool ends_failing =
        !counts[OUTCOME_PASSED] && !counts[OUTCOME_SKIPPED] && !counts[OUTCOME_ERROR];
    return counts[OUTCOME_FAILED] - (counts[OUTCOME_FAILED] && ends_failing);
}

/* An attempt whose teardown failed is in the results after all, but as a pass. */
static bool take_back_a_pass(Case *item)
{
    bool has_spare = item->counts[OUTCOME_PASSED] > (item->counts[OUTCOME_ERROR] ? 0 : 1);
    item->counts[OUTCOME_PASSED] -= has_spare;
    return has_spare;
}

/* From the lines that `pytest -rR` adds. */
static void add_named(CaseSet *cases, const char *text)
{
    g_autoptr(CaseSet) named = case_set_new();
    g_autoptr(GRegex) regex = regex_compile("(?m)^RERUN (.+)", NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *id = g_match_info_fetch(match, 1), *name = junit_name(id);
        Case *item = find_case(cases, name);
        if (!item ||
            case_set_add(named, item->name, OUTCOME_FAILED, NULL)->counts[OUTCOME_FAILED] <=
                shown_reruns(item))
            continue;
        take_back_a_pass(item);
        case_set_add(cases, item->name, OUTCOME_FAILED, MESSAGE);
    }
}

/* From lines such as "=== 3 passed, 2 rerun in 0.03s ===". */
static uint64_t count_reruns(const char *text)
{
    g_autoptr(GRegex) regex =
        regex_compile("(?m)^(?:=+ )?(?:\\d+ [a-z ]+, )+(\\d{1,9}) rerun(?:, .*)? in \\d", NULL);
    g_autoptr(GMatchInfo) match = NULL;
    uint64_t count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        count += g_ascii_strtoull(number, NULL, 10);
    }
    return MIN(count, MOST_RERUNS);
}

void pytest_reruns_add(Results *results, Log output)
{
    g_autofree char *text = log_screen_end(output);
    uint64_t hidden = strstr(text, " rerun") ? count_reruns(text) : 0;
    if (!hidden)
        return;
    add_named(results->cases, text);
    for (size_t i = 0; i < case_set_size(results->cases); i++)
        hidden -= MIN(hidden, shown_reruns(case_set_at(results->cases, i)));
    for (size_t i = 0; i < case_set_size(results->cases); i++)
        for (; hidden && take_back_a_pass(case_set_at(results->cases, i)); hidden--)
            case_set_add(results->cases, case_set_at(results->cases, i)->name, OUTCOME_FAILED,
                         MESSAGE);
    if (hidden) /* any case that seems to have passed may be the one */
        results_note_gap(results,
                         "pytest ran failed tests again, and its results do not say which: "
                         "give it -rR, or upgrade pytest-rerunfailures");
    for (; hidden; hidden--)
        case_set_add(results->cases, "(rerun)", OUTCOME_FAILED, MESSAGE);
}
