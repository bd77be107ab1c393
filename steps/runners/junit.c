/* JUnit's console launcher. It runs methods in the order that they are selected, class by class.
 * The rounds of a parameterised or repeated method go together. */
#include "steps/runners/words.h"

#include <string.h>

static bool is_named(const char *const *argv)
{
    for (; *argv; argv++)
        if (strstr(*argv, "junit-platform-console") || g_str_has_suffix(*argv, ".ConsoleLauncher"))
            return true;
    return false;
}

static void read_source(Transcript *transcript, const char *source)
{
    g_auto(GStrv) parts = g_strsplit(source, "'", 7); /* class, method and parameters are quoted */
    if (g_strv_length(parts) < 7)
        return;
    g_autofree char *name = *parts[5] && !g_str_equal(parts[5], "null")
                                ? g_strdup_printf("%s#%s(%s)", parts[1], parts[3], parts[5])
                                : g_strdup_printf("%s#%s", parts[1], parts[3]);
    const char *id = transcript_text(transcript, name, -1);
    guint count = transcript->tests->len;
    if (!count || transcript_at(transcript, count - 1)->id != id)
        transcript_start(transcript, id);
}

/* A method has failed if any of its rounds has. */
static void read_status(Transcript *transcript, const char *status)
{
    if (!transcript->tests->len)
        return;
    TestRun *test = transcript_at(transcript, transcript->tests->len - 1);
    TestState state = g_str_has_suffix(status, "SUCCESSFUL") ? TEST_PASSED
                      : g_str_has_suffix(status, "FAILED")   ? TEST_FAILED
                                                             : TEST_SKIPPED;
    if (test->state == TEST_RUNNING)
        transcript_update(transcript, test->id, state, 0);
    else if (state == TEST_FAILED || test->state == TEST_SKIPPED)
        test->state = state;
    transcript->events++;
}

static void read_line(Transcript *transcript, const char *line)
{
    const char *text = line + strspn(line, "| ");
    transcript->runner = runner_junit.name;
    if (text > line && g_str_has_prefix(text, "source: MethodSource "))
        read_source(transcript, text);
    else if (text > line && g_str_has_prefix(text, "status: ["))
        read_status(transcript, text);
}

static void add_details(GPtrArray *words)
{
    words_drop_flag(words, "--details", true);
    words_drop_flag(words, "--details-theme", true);
    words_drop_flag(words, "--disable-ansi-colors", false);
    words_add_all(words, (const char *[]){ "--details=verbose", "--details-theme=ascii",
                                           "--disable-ansi-colors", NULL });
}

static bool selects_tests(const char *word)
{
    return g_str_has_prefix(word, "--scan-") || g_str_has_prefix(word, "--select") ||
           (word[0] == '-' && word[1] && strchr("cpmufdori", word[1]) &&
            (!word[2] || word[2] == '='));
}

/* Java's own -p and -m come before the launcher's name. */
static void drop_selectors(GPtrArray *words)
{
    guint at = words->len;
    while (at && !is_named((const char *[]){ words->pdata[at - 1], NULL }))
        at--;
    for (bool is_value = false; at < words->len;) {
        const char *word = words->pdata[at];
        is_value = selects_tests(word) || (is_value && word[0] != '-');
        if (is_value)
            g_ptr_array_remove_index(words, at);
        else
            at++;
    }
}

/* An orderer would sort or shuffle the selection again. The launcher passes over one that it cannot
 * find. */
static void select_nothing(GPtrArray *words)
{
    static const char *const settings[] = { "junit.jupiter.testmethod.order.default=none",
                                            "junit.jupiter.testclass.order.default=none",
                                            "junit.jupiter.execution.parallel.enabled=false" };
    drop_selectors(words);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *key = g_strndup(settings[i], strcspn(settings[i], "=") + 1);
        guint at = 1;
        while (at < words->len &&
               !(strstr(words->pdata[at], key) && !g_str_has_prefix(words->pdata[at], "-D")))
            at++;
        bool is_apart = at < words->len && *(char *)words->pdata[at] != '-';
        if (at < words->len) /* the launcher refuses a key that is given twice */
            g_ptr_array_remove_range(words, at - is_apart, 1 + is_apart);
        words_add(words, "--config=%s", settings[i]);
    }
}

static bool prepare(G_GNUC_UNUSED const TestSuite *suite, const TestPlan *plan,
                    RunnerCommand *command, GError **error)
{
    add_details(command->words);
    if (!plan)
        return true;
    select_nothing(command->words);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < plan->count; i++)
        g_string_append_printf(lines, "-m \"%s\"\n", plan->selectors[i]);
    g_autofree char *path = command_write(command, "methods.txt", lines->str, error);
    if (path)
        words_add(command->words, "@%s", path);
    return path;
}

/* The shorter line will do unless the project sets an order. */
static char *reproduce(const TestSuite *suite, const TestPlan *plan, guint attempt)
{
    GPtrArray *words = words_new(suite->argv);
    add_details(words);
    (attempt ? select_nothing : drop_selectors)(words);
    for (guint i = 0; i < plan->count; i++)
        words_add(words, "--select-method=%s", plan->selectors[i]);
    return words_finish(words);
}

const OrderRunner runner_junit = {
    .name = "junit",
    .reports_tests = true,
    .attempts = 2,
    .is_named = is_named,
    .prepare = prepare,
    .read_line = read_line,
    .reproduce = reproduce,
};
