#include "reports/count/selection.h"
#include "src/cli/help.h"
#include "steps/step.h"

static void describe(const StepClass *step_class)
{
    printf("%s (category %s)\n%s\n", step_class->name, step_class->cat, step_class->summary);
    help_each_option(step_class->options, help_print_entry);
    putchar('\n');
}

static int run(const Args *args, GError **error)
{
    for (char **name = args->operands; *name; name++)
        if (!step_class_find(*name, error))
            return STATUS_ERROR;
    for (char **name = args->operands; *name; name++)
        describe(step_class_find(*name, NULL));
    for (const StepClass *step_class = step_classes; !args->operand_count && step_class->name;
         step_class++)
        describe(step_class);
    puts("Report options, for `report -o`");
    help_each_option(report_option_tables, help_print_entry);
    return STATUS_GOOD;
}

const Command command_step_help = {
    .name = "step-help",
    .summary = "List the step classes and their options.",
    .operands = "[CLASS...]",
    .most_operands = SIZE_MAX,
    .example = "bisector step-help test reboot",
    .run = run,
};
