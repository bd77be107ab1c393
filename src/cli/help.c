#include "src/cli/help.h"

#include "steps/step.h"

enum { HELP_COLUMN = 29, HELP_WIDTH = 100 };

static const char *const TOPIC_TITLES[TOPIC_COUNT] = {
    [TOPIC_OWN] = "Flags",
    [TOPIC_STEPS] = "What to run",
    [TOPIC_COMMITS] = "Which commits to test, and how to patch them",
    [TOPIC_METRICS] = "Times, sizes and other measurements",
    [TOPIC_CONDITIONS] = "Making a rare failure more common",
    [TOPIC_BUILDS] = "Checkouts and builds",
    [TOPIC_WORKERS] = "Many boards or machines",
    [TOPIC_REPORT] = "The report",
    [TOPIC_OUTPUT] = "Output, and other flags",
};

/* Wraps the text between `indent` and the width. The cursor is at `column`, before the indent. */
static void print_wrapped(const char *text, int column, int indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (word != words && column + (int)strlen(*word) >= HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", MAX(indent - column, column > 0), "", *word);
    }
    putchar('\n');
}

void help_print_entry(const char *label, const char *text)
{
    int column = printf("  %s", label);
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    print_wrapped(text, column, HELP_COLUMN);
}

void help_print_heading(const char *title, const char *text)
{
    printf("\n%s:\n", title);
    if (text)
        print_wrapped(text, 0, 0);
}

static void describe(const char *label, const Option *option, EntryFunc entry)
{
    g_autofree char *text =
        option->fallback ? g_strdup_printf("%s (default: %s)", option->help, option->fallback)
                         : g_strdup(option->help);
    entry(label, text);
}

GPtrArray *help_flags(OptionTables tables, bool with_global)
{
    GPtrArray *flags = g_ptr_array_new();
    const Option *flag;
    for (size_t i = 0; (flag = option_at(tables, i)); i++)
        if (option_find(tables, flag->name) == flag) /* a command's own hides a shared one */
            g_ptr_array_add(flags, (void *)flag);
    for (flag = global_flags; with_global && flag->name; flag++)
        g_ptr_array_add(flags, (void *)flag);
    return flags;
}

static FlagTopic topic_of(const Option *flag, OptionTables tables)
{
    for (; tables && *tables; tables++) {
        FlagTopic topic = TOPIC_OWN;
        for (const Option *row = *tables; row->name; row++) {
            topic = row->topic == TOPIC_OWN ? topic : row->topic;
            if (row == flag)
                return topic;
        }
    }
    return TOPIC_OUTPUT; /* a global flag */
}

static void describe_flag(const Option *flag, EntryFunc entry)
{
    char letter[] = { '-', flag->letter, ',', ' ', '\0' };
    g_autofree char *label = g_strconcat(flag->letter ? letter : "", "--", flag->name,
                                         flag->value ? " " : "", flag->value, NULL);
    describe(label, flag, entry);
}

void help_each_flag(OptionTables tables, bool with_global, HeadingFunc heading, EntryFunc entry)
{
    g_autoptr(GPtrArray) flags = help_flags(tables, with_global);
    for (FlagTopic topic = 0; topic < TOPIC_COUNT; topic++)
        for (size_t i = 0, shown = 0; i < flags->len; i++) {
            if (topic_of(flags->pdata[i], tables) != topic)
                continue;
            if (!shown++ && heading)
                heading(TOPIC_TITLES[topic], NULL);
            describe_flag(flags->pdata[i], entry);
        }
}

static void describe_option(const Option *option, EntryFunc entry)
{
    g_autofree char *label =
        g_strconcat(option->name, option->value ? "=" : "", option->value, NULL);
    describe(label, option, entry);
}

void help_each_option(OptionTables tables, EntryFunc entry)
{
    const Option *option;
    for (size_t i = 0; (option = option_at(tables, i)); i++)
        describe_option(option, entry);
}

void help_each_class(HeadingFunc heading, EntryFunc entry)
{
    OptionTables shared = step_class_find("flash", NULL)->options; /* it has none of its own */
    for (const StepClass *step_class = step_classes; step_class->name; step_class++) {
        g_autofree char *title =
            g_strdup_printf("%s (category %s)", step_class->name, step_class->cat);
        heading(title, step_class->summary);
        const Option *option;
        for (size_t i = 0; (option = option_at(step_class->options, i)); i++)
            if (option_find(shared, option->name) != option)
                describe_option(option, entry);
    }
    heading("Options of every class", "Of these, a macro takes only once, always and bail-out.");
    help_each_option(shared, entry);
}

char *help_usage(const Command *command)
{
    return g_strdup_printf("bisector %s [FLAGS]%s%s%s", command->name, command->operands ? " " : "",
                           command->operands ? command->operands : "",
                           command->takes_command ? " [-- COMMAND [ARG...]]" : "");
}

void help_command(const Command *command)
{
    g_autofree char *usage = help_usage(command);
    printf("Usage: %s\n\n%s\n", usage, command->summary);
    if (command->details)
        print_wrapped(command->details, 0, 0);
    help_print_heading("Examples", NULL);
    g_auto(GStrv) lines = g_strsplit(command->example, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
    help_each_flag(command->flags, true, help_print_heading, help_print_entry);
    printf("\nExit status: %s; 254 on an error.\nManual: docs/%s.md\n",
           command->exits ? command->exits : "0", command->page);
}

static int by_rank(const void *a, const void *b)
{
    unsigned left = (*(const Command *const *)a)->rank - 1; /* 0 wraps round to last */
    unsigned right = (*(const Command *const *)b)->rank - 1;
    return (left > right) - (left < right);
}

GPtrArray *help_commands(void)
{
    GPtrArray *listed = g_ptr_array_new();
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->hidden)
            g_ptr_array_add(listed, (void *)*command);
    g_ptr_array_sort(listed, by_rank);
    return listed;
}

void help_overview(FILE *out)
{
    g_autoptr(GPtrArray) listed = help_commands();
    fputs("Usage: bisector COMMAND [FLAGS]\n\n"
          "Runs a noisy test many times, and finds what changed its failure rate.\n\n"
          "Questions:\n",
          out);
    for (size_t i = 0; i < listed->len; i++) {
        const Command *command = listed->pdata[i];
        if (i && !command->rank && ((const Command *)listed->pdata[i - 1])->rank)
            fputs("\nSupporting commands:\n", out);
        fprintf(out, "  %-16s%s\n", command->name, command->summary);
    }
    fputs("\nExample:\n  bisector run -n 40 -- ./flaky-test\n\n"
          "`bisector COMMAND --help` gives a command's flags, and `man bisector` has them all.\n"
          "The manual is installed in share/doc/bisector. Start with docs/tutorial.md.\n",
          out);
}
