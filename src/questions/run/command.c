#include "src/cli/command.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/run/command_baseline.h"
#include "src/questions/run/command_show.h"
#include "src/questions/run/driver.h"

static const Option run_flags[] = {
    { "iterations", OPTION_LIMIT, "N", "how many iterations the report should hold", "inf",
      FLAG_KEPT, .letter = 'n' },
    { "allowed-bad", OPTION_PERCENT, "PERCENT", "share of bad iterations that is still good", "0",
      .traits = FLAG_KEPT },
    { "git-clean", OPTION_SWITCH,
      .help = "hard-reset the checkout and delete untracked files, before and after",
      .traits = FLAG_KEPT },
    { "sweep", OPTION_TEXT, "VAR START STOP STEP",
      "give VAR each value in turn, or those of VAR=A,B,C; -n counts them all",
      .traits = FLAG_REPEATED | FLAG_KEPT | FLAG_OR_LIST },
    { "worktrees", OPTION_SWITCH,
      .help = "give each worker a copy of the checkout (when several of them build)",
      .traits = FLAG_KEPT },
    { "mix-commits", OPTION_SWITCH, .help = "resume a report that another commit began" },
    { "dry-run", OPTION_SWITCH, .help = "check everything, print the resolved steps, run nothing" },
    { 0 },
};

static const Option *const flags[] = { run_flags,     baseline_flags,    pipeline_flags,
                                       session_flags, case_format_flags, NULL };

static int show(const Report *report, const Args *args, GError **error)
{
    g_autoptr(Selection) selection =
        selection_new(report, args->options, json_object_get(args->options, "option"), error);
    return selection ? run_show(report, selection, NULL, args, error) : STATUS_ERROR;
}

static void list_steps(const json_t *steps, int indent, Page *page)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *bullet = "- ";
        const char *key;
        json_t *value;
        json_object_foreach (json_array_get(steps, i), key, value) {
            g_autoptr(GString) text = g_string_new(NULL);
            bool is_nested = g_str_equal(key, "steps");
            if (!is_nested)
                json_append(g_string_append_c(text, ' '), value, JSON_REAL_PRECISION(15));
            page_line(page, INK_PLAIN, "%*s%s%s:%s", indent, "", bullet, key, text->str);
            if (is_nested)
                list_steps(value, indent + 4, page);
            bullet = "  ";
        }
    }
}

/* The text is itself a steps file. */
static void text_dry_run(const json_t *answer, Page *page)
{
    const char *const sections[] = { "steps", "targets" };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (json_object_get(answer, sections[i]))
            page_line(page, INK_BOLD, "%s:", sections[i]);
        list_steps(json_object_get(answer, sections[i]), 2, page);
    }
}

static int dry_run(const Session *session, const Args *args, GError **error)
{
    g_autoptr(json_t) answer = json_pack("{si}", "schema", 1);
    json_object_update(answer, session->settings);
    return answer_print(answer, args, (const Renderer[]){ { "text", text_dry_run }, { 0 } }, error)
               ? STATUS_GOOD
               : STATUS_ERROR;
}

static int conclude(Session *session, LoopEnd end, const Args *args, GError **error)
{
    g_autoptr(Report) report = session_end(session, error);
    g_autoptr(Selection) selection =
        report ? selection_new(report, NULL, session->view, error) : NULL;
    int status = selection ? run_show(report, selection, NULL, args, error) : STATUS_ERROR;
    if (status == STATUS_ERROR)
        return status;
    g_autofree char *command = session_resume_command(session);
    if (end == LOOP_YIELDED || end == LOOP_ABORTED)
        console_notice(
            "%s: %s", end == LOOP_YIELDED ? "yielded. To go on" : "aborted. Once that is put right",
            command);
    if (end == LOOP_ABORTED)
        return STATUS_ABORT;
    return end == LOOP_YIELDED ? STATUS_YIELD : status;
}

static int run(const Args *args, GError **error)
{
    SessionRequest request = { .kind = "run",
                               .flags = flags,
                               .given = args->given,
                               .command = (const char *const *)args->command,
                               .is_about_head = true,
                               .allows_other = json_get_bool(args->given, "mix-commits"),
                               .echo = true };
    g_autoptr(Session) session = session_open(&request, error);
    if (!session || !baseline_attach(session, args->given, error))
        return STATUS_ERROR;
    if (json_get_bool(args->given, "dry-run"))
        return dry_run(session, args, error);
    g_autofree char *program = args->command ? g_find_program_in_path(args->command[0]) : NULL;
    if (args->command && !program && !session->resumed) {
        error_set(error, "command not found, or not executable: %s", args->command[0]);
        return STATUS_ERROR;
    }
    LoopEnd end = repeat_run(session, error);
    return end == LOOP_FAILED ? STATUS_ERROR : conclude(session, end, args, error);
}

const Command command_run = {
    .name = "run",
    .summary = "How often does this commit fail?",
    .takes_command = true,
    .flags = flags,
    .exits = "0 good, 1 bad, 125 untestable, 252 yield, 253 abort",
    .example = "bisector run --steps steps.yml -n 40\n"
               "bisector run --resume -n 80\n"
               "bisector run -n 100 -- ./flaky-test --fast",
    .rank = 1,
    .run = run,
    .show = show,
};
