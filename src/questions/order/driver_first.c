#include "src/questions/order/driver_first.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

#include <string.h>

enum { ORDER_TEST_LIMIT = 200000, FAILING_LIMIT = 1000 };

static bool check_size(size_t count, GError **error)
{
    return count <= ORDER_TEST_LIMIT ||
           fail(error, "more than the limit of %d tests come before the victim", ORDER_TEST_LIMIT);
}

static bool find_listed(char **ids, const char *victim, size_t *position, GError **error)
{
    size_t found = 0;
    for (size_t i = 0; ids[i]; i++)
        if (g_str_equal(g_strstrip(ids[i]), victim) && !found++)
            *position = i;
    if (found == 1)
        return check_size(*position, error);
    if (found)
        return fail(error, "'%s' is listed %zu times; keep only the one that fails", victim, found);
    Nearest nearest = { .typed = victim };
    for (size_t i = 0; ids[i] && i < ORDER_TEST_LIMIT; i++)
        nearest_consider(&nearest, ids[i]);
    if (!nearest.best)
        return fail(error, "no test is listed");
    return fail(error, "the victim '%s' is not listed, one id a line; did you mean '%s'?", victim,
                nearest.best);
}

json_t *order_suite_from_list(const char *path, const char *victim, GError **error)
{
    g_auto(GStrv) ids = file_read_lines(path, error);
    g_autofree char *wanted = g_strstrip(g_strdup(victim));
    size_t position = 0;
    if (!ids)
        return NULL;
    if (!find_listed(ids, wanted, &position, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    json_t *tests = json_array();
    for (size_t i = 0; i <= position; i++)
        json_array_append_new(tests, json_text(ids[i]));
    return json_pack("{ssso}", "runner", runner_list.name, "tests", tests);
}

static bool has_failed(const TestRun *test)
{
    return test->state == TEST_FAILED || test->state == TEST_RUNNING;
}

/* 2 for its id, 1 for a part of its id or title. */
static int closeness(const TestRun *test, const char *typed)
{
    if (g_str_equal(test->id, typed) || g_strcmp0(test->title, typed) == 0)
        return 2;
    return strstr(test->id, typed) || (test->title && strstr(test->title, typed));
}

static const TestRun *explain_absence(const Transcript *transcript, const char *typed,
                                      GError **error)
{
    const TestRun *last = transcript_at(transcript, transcript->tests->len - 1);
    Nearest nearest = { .typed = typed };
    for (guint i = 0; i < transcript->tests->len; i++)
        nearest_consider(&nearest, transcript_at(transcript, i)->id);
    if (!has_failed(last))
        return fail_null(error, "--victim: no test '%s' ran; did you mean '%s'?", typed,
                         nearest.best);
    return fail_null(error,
                     "--victim: '%s' did not run before '%s' ended the run; the nearest id is '%s'",
                     typed, last->id, nearest.best);
}

/* Of tests that match equally well, one that failed is meant. */
static const TestRun *find_named(const Transcript *transcript, const char *typed, GError **error)
{
    const TestRun *best = NULL, *rival = NULL;
    int best_score = 1;
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        int score = 2 * closeness(test, typed) + has_failed(test);
        if (score > best_score) {
            best = test;
            best_score = score;
            rival = NULL;
        } else if (best && score == best_score && test->id != best->id) {
            rival = test;
        }
    }
    if (!best)
        return explain_absence(transcript, typed, error);
    if (rival)
        return fail_null(error, "--victim: '%s' could be '%s' or '%s'", typed, best->id, rival->id);
    if (best->state == TEST_SKIPPED || best->state == TEST_WAITING)
        return fail_null(error, "--victim: '%s' was skipped", best->id);
    return best;
}

static const TestRun *first_failure(const Transcript *transcript)
{
    for (guint i = 0; i < transcript->tests->len; i++)
        if (has_failed(transcript_at(transcript, i)))
            return transcript_at(transcript, i);
    return NULL;
}

static char *order_digest(const Transcript *transcript)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    for (guint i = 0; i < transcript->tests->len; i++) {
        const char *id = transcript_at(transcript, i)->id;
        g_checksum_update(sum, (const guchar *)id, (gssize)strlen(id) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static bool mentions(const char *const *words, const char *seed)
{
    g_autofree char *escaped = g_regex_escape_string(seed, -1);
    g_autofree char *pattern = g_strdup_printf("(seed|shuffle|rand(om)?|^-s)[ =:]?%s\\b", escaped);
    for (; *words; words++)
        if (g_str_equal(*words, seed) || g_regex_match_simple(pattern, *words, G_REGEX_CASELESS, 0))
            return true;
    return false;
}

static json_t *make_suite(const Transcript *transcript, const TestRun *victim,
                          const char *const *argv)
{
    g_auto(GStrv) env = g_get_environ();
    bool seed_given = victim->seed && (mentions(argv, victim->seed) ||
                                       mentions((const char *const *)env, victim->seed));
    json_t *suite = json_pack(
        "{ss sb ss? sb ss? sO sO s[] s[] s[] s[] s[]}", "runner", transcript->runner, "can_scan",
        runner_find(transcript->runner)->can_scan, "seed", victim->seed, "seed_given", seed_given,
        "scope", victim->scope, "operands", transcript->operands, "options", transcript->options,
        "tests", "selectors", "titles", "seconds", "failing");
    json_object_set_new(suite, "victim_subtests", json_integer(victim->subtests));
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        if (test->id != victim->id && has_failed(test) &&
            json_array_size(json_object_get(suite, "failing")) < FAILING_LIMIT)
            json_append_at(suite, "failing", json_text(test->id));
        if (test > victim || test->scope != victim->scope ||
            (test->id == victim->id && test != victim))
            continue;
        json_append_at(suite, "tests", json_text(test->id));
        json_append_at(suite, "selectors", json_text(test->selector));
        json_append_at(suite, "titles", json_text(test->title));
        json_append_at(suite, "seconds", json_real(test->seconds));
    }
    return suite;
}

bool order_read_first_run(const Transcript *transcript, const char *const *argv, const char *typed,
                          OrderRound *round, const TestRun **victim, GError **error)
{
    round->order = order_digest(transcript);
    *victim = typed ? find_named(transcript, typed, error) : first_failure(transcript);
    if (!*victim) {
        round->result = ORDER_PASS;
        return !typed;
    }
    round->suite = make_suite(transcript, *victim, argv);
    return check_size(*victim - transcript_at(transcript, 0), error);
}
