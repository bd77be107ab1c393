/* Any runner, behind a command that runs the ids in the file $BISECT_TESTS. */
#include "steps/runners/words.h"

static char *reproduce(const TestSuite *suite, const TestPlan *plan, G_GNUC_UNUSED guint attempt)
{
    GPtrArray *words = words_new((const char *[]){ "printf", "%s\\n", NULL });
    words_add_all(words, (const char *const *)plan->ids);
    g_autofree char *print = words_finish(words), *run = words_finish(words_new(suite->argv));
    return g_strdup_printf("list=$(mktemp) && %s >\"$list\" && BISECT_TESTS=\"$list\" %s", print,
                           run);
}

const OrderRunner runner_list = { "list", false, false, 1, command_pass_plan, NULL, reproduce };
