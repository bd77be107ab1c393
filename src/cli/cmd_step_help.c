#include "reports/count/selection.h"
#include "src/cli/help.h"
#include "steps/step.h"

static void describe(const StepClass *step_class)
{
    g_autofree char *title = g_strdup_printf("%s (category %s)", step_class->name, step_class->cat);
    help_print_heading(title, step_class->summary);
    help_each_option(step_class->options, help_print_entry);
}

static int run(const Args *args, GError **error)
{
    for (char **name = args->operands; *name; name++)
        if (!step_class_find(*name, error))
            return STATUS_ERROR;
    puts("A step has a `class`, and may have a `name`, a `cat` (category) and these options.\n"
         "Write KEY: VALUE in a steps file, or -o [GLOB.]KEY=VALUE on the command line.");
    for (char **name = args->operands; *name; name++)
        describe(step_class_find(*name, NULL));
    if (!args->operand_count)
        help_each_class(help_print_heading, help_print_entry);
    help_print_heading("Report options, for `report -o`", NULL);
    help_each_option(report_option_tables, help_print_entry);
    return STATUS_GOOD;
}

const Command command_step_help = {
    .name = "step-help",
    .summary = "List the step classes and their options.",
    .page = "steps",
    .operands = "[CLASS...]",
    .most_operands = SIZE_MAX,
    .example = "bisector step-help test reboot",
    .run = run,
};
