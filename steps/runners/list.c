/* Any runner, behind a command that runs the ids in the file $BISECT_TESTS. */
#include "steps/runners/words.h"

static bool prepare(const TestSuite *suite, const TestPlan *plan, RunnerCommand *command,
                    GError **error)
{
    (void)suite;
    return !plan || command_list_tests(command, plan, error);
}

static char *reproduce(const TestSuite *suite, const TestPlan *plan, guint attempt)
{
    if (attempt)
        return NULL;
    GPtrArray *words = words_new((const char *[]){ "printf", "%s\\n", NULL });
    for (guint i = 0; i < plan->tests->len; i++)
        words_add(words, "%s", plan_at(plan, i)->id);
    g_autofree char *print = words_finish(words), *run = words_finish(words_new(suite->argv));
    return g_strdup_printf("list=$(mktemp) && %s >\"$list\" && BISECT_TESTS=\"$list\" %s", print,
                           run);
}

const OrderRunner runner_list = { .name = "list", .prepare = prepare, .reproduce = reproduce };
