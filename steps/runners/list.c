/* Any runner, behind a command that runs the ids in the file $BISECT_TESTS. */
#include "steps/parsers/results.h"
#include "steps/runners/words.h"

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new((const char *[]){ "printf", "%s\\n", NULL });
    words_add_all(words, (const char *const *)plan->ids);
    g_autofree char *print = words_finish(words), *run = words_finish(words_new(suite->argv));
    return g_strdup_printf("list=$(mktemp) && %s >\"$list\" && BISECT_TESTS=\"$list\" %s", print,
                           run);
}

/* An empty list asks for all the tests, as no arguments would. */
static bool prepare_results(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                            GError **error)
{
    return plan ? command_pass_plan(suite, plan, command, error)
                : command_pass_file(command, "BISECT_TESTS", "tests.txt", "", error);
}

static TestState state_of(const Case *item)
{
    if (item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR])
        return TEST_FAILED;
    return item->counts[OUTCOME_PASSED] ? TEST_PASSED : TEST_SKIPPED;
}

bool results_transcribe(const TestSuite *suite, Log output, Transcript *transcript, GError **error)
{
    g_autoptr(Results) results = results_new();
    ResultInput input = { .path = suite->results, .log = output, .root = suite->dir };
    if (!results_read(results, NULL, &input, error))
        return false;
    transcript->runner = runner_results.name;
    for (size_t i = 0; i < case_set_size(results->cases); i++) {
        const Case *item = case_set_at(results->cases, i);
        const char *id = transcript_text(transcript, item->name, -1);
        /* Some runners list the tests that a filter left out as skipped. */
        if (state_of(item) == TEST_SKIPPED)
            continue;
        transcript_start(transcript, id);
        transcript_update(transcript, id, state_of(item), 0);
    }
    return true;
}

const OrderRunner runner_list = { "list", .attempts = 1, .prepare = command_pass_plan,
                                  .reproduce = reproduce };
const OrderRunner runner_results = { "results", .reports_tests = true, .attempts = 1,
                                     .prepare = prepare_results, .reproduce = reproduce };
