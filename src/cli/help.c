#include "src/cli/help.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };

void help_print_entry(const char *label, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = printf("  %s", label);
    for (char **word = words; *word; word++) {
        bool overflows = column + (int)strlen(*word) >= HELP_WIDTH;
        if (overflows || (word == words && column >= HELP_COLUMN)) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s %s", MAX(HELP_COLUMN - column, 0), "", *word);
    }
    putchar('\n');
}

static void describe(const char *label, const Option *option, EntryFunc entry)
{
    g_autofree char *text = option->fallback
                                ? g_strdup_printf("%s (%s)", option->help, option->fallback)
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

void help_each_flag(OptionTables tables, bool with_global, EntryFunc entry)
{
    g_autoptr(GPtrArray) flags = help_flags(tables, with_global);
    for (size_t i = 0; i < flags->len; i++) {
        const Option *flag = flags->pdata[i];
        char letter[] = { '-', flag->letter, ',', ' ', '\0' };
        g_autofree char *label = g_strconcat(flag->letter ? letter : "", "--", flag->name,
                                             flag->value ? " " : "", flag->value, NULL);
        describe(label, flag, entry);
    }
}

void help_each_option(OptionTables tables, EntryFunc entry)
{
    const Option *option;
    for (size_t i = 0; (option = option_at(tables, i)); i++) {
        g_autofree char *label =
            g_strconcat(option->name, option->value ? "=" : "", option->value, NULL);
        describe(label, option, entry);
    }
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
    printf("Usage: %s\n\n%s\n\nFlags:\n", usage, command->summary);
    help_each_flag(command->flags, true, help_print_entry);
    printf("\nExit status: %s; 254 on an error.\n\nExample:\n",
           command->exits ? command->exits : "0");
    g_auto(GStrv) lines = g_strsplit(command->example, "\n", -1);
    for (char **line = lines; *line; line++)
        printf("  %s\n", *line);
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
    fputs(
        "\n`bisector COMMAND --help` gives a command's flags. @FILE stands for that file's lines.\n"
        "\nExample:\n  bisector run -n 40 -- ./flaky-test\n",
        out);
}
