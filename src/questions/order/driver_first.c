#include "src/questions/order/driver_first.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

#include <string.h>

enum { ORDER_TEST_LIMIT = 200000, FAILING_LIMIT = 1000, VICTIM_LIMIT = 100 };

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
    return json_pack("{sssosb}", "runner", runner_list.name, "tests", tests, "needs_controls",
                     true);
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

static bool lies_below(const TestRun *test, const TestRun *above)
{
    return g_str_has_prefix(test->id, above->id) && test->id[strlen(above->id)] == '/' &&
           g_strcmp0(test->scope, above->scope) == 0;
}

/* The first that failed, and the first within that, and so on. If none did, the last one to start
 * may have hung or crashed. NULL if there is none. */
static const TestRun *failed_subtest(const Transcript *subtests, const TestRun *above)
{
    const TestRun *last = NULL;
    for (guint i = 0; i < subtests->tests->len; i++) {
        const TestRun *test = transcript_at(subtests, i);
        if (!lies_below(test, above))
            continue;
        if (test->state == TEST_FAILED) {
            const TestRun *inner = failed_subtest(subtests, test);
            return inner ? inner : test;
        }
        last = test->subtests ? last : test;
    }
    return last && has_failed(last) ? last : NULL;
}

/* The victim's innermost subtests, up to the one that failed; or NULL. */
static json_t *encode_subtests(const Transcript *subtests, const TestRun *victim)
{
    const TestRun *failed = subtests ? failed_subtest(subtests, victim) : NULL;
    if (!failed)
        return NULL;
    json_t *ids = json_array();
    for (const TestRun *test = transcript_at(subtests, 0); test < failed; test++)
        if (lies_below(test, victim) && !test->subtests && !lies_below(test, failed))
            json_array_append_new(ids, json_text(test->id));
    json_array_append_new(ids, json_text(failed->id));
    return json_pack("{so si}", "tests", ids, "victim_subtests", failed->subtests);
}

static json_t *encode_victim(const Transcript *transcript, guint at)
{
    const TestRun *victim = transcript_at(transcript, at);
    return json_pack("{si ss* ss* ss* si so*}", "at", at, "seed", victim->seed, "scope",
                     victim->scope, "file", victim->file, "victim_subtests", victim->subtests,
                     "subtests",
                     victim->subtests > 1 ? encode_subtests(transcript->subtests, victim) : NULL);
}

/* Unless one is `named`, any failure may become the victim. Returns the place of the last. */
static guint add_victims(json_t *suite, const Transcript *transcript, const TestRun *named)
{
    guint last = 0, count = 0;
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        if (named ? test == named : has_failed(test) && count++ < VICTIM_LIMIT)
            json_append_at(suite, "victims", encode_victim(transcript, last = i));
        else if (has_failed(test) && !(named && test->id == named->id) &&
                 json_array_size(json_object_get(suite, "failing")) < FAILING_LIMIT)
            json_append_at(suite, "failing", json_text(test->id));
    }
    return last;
}

static json_t *make_suite(const Transcript *transcript, const TestRun *victim, bool is_named,
                          const char *const *argv)
{
    g_auto(GStrv) env = g_get_environ();
    bool seed_given = victim->seed && (mentions(argv, victim->seed) ||
                                       mentions((const char *const *)env, victim->seed));
    json_t *suite =
        json_pack("{ss sb sb sO sO sO}", "runner", transcript->runner, "can_scan",
                  runner_find(transcript->runner)->can_scan, "seed_given", seed_given, "operands",
                  transcript->operands, "options", transcript->options, "files", transcript->files);
    if (runner_find(transcript->runner)->crosses_scopes)
        json_object_set_new(suite, "crosses_scopes", json_true());
    guint last = add_victims(suite, transcript, is_named ? victim : NULL);
    for (guint i = 0; i <= last; i++) {
        const TestRun *test = transcript_at(transcript, i);
        json_append_at(suite, "tests", json_text(test->id));
        json_append_at(suite, "selectors", json_text(test->selector));
        json_append_at(suite, "titles", json_text(test->title));
        json_append_at(suite, "scopes", json_text(test->scope));
        json_append_at(suite, "seconds", json_real(test->seconds));
    }
    return suite;
}

static bool may_be_victim(const TestRun *test, void *typed)
{
    return has_failed(test) || (typed && closeness(test, typed));
}

bool order_read_first_run(Transcript *transcript, const char *const *argv, const char *typed,
                          OrderRound *round, const TestRun **victim, GError **error)
{
    round->order = order_digest(transcript);
    transcript_defer(transcript, may_be_victim, (char *)typed);
    *victim = typed ? find_named(transcript, typed, error) : first_failure(transcript);
    if (!*victim) {
        round->result = ORDER_PASS;
        return !typed;
    }
    round->suite = make_suite(transcript, *victim, typed, argv);
    return check_size(*victim - transcript_at(transcript, 0), error);
}
