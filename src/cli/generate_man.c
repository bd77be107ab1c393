#include "reports/count/selection.h"
#include "src/cli/generate.h"
#include "src/cli/help.h"

/* One line of roff text, whatever it starts with. */
static void print_text(const char *text)
{
    static const char special[] = "\\-'`~\n";
    static const char *const escapes[] = { "\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\n\\&" };
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_entry(const char *label, const char *text)
{
    puts(".TP\n.B");
    print_text(label);
    print_text(text);
}

static void print_heading(const char *title, const char *text)
{
    puts(".PP\n.I");
    print_text(title);
    if (!text)
        return;
    puts(".br");
    print_text(text);
}

static void print_command(const Command *command)
{
    g_autofree char *usage = help_usage(command);
    printf(".SS %s\n.B\n", command->name);
    print_text(usage);
    puts(".PP");
    print_text(command->summary);
    if (command->details)
        print_text(command->details);
    puts(".PP\n.RS\n.EX");
    print_text(command->example);
    puts(".EE\n.RE");
    help_each_flag(command->flags, false, print_heading, print_entry);
    puts(".PP\nExit status:");
    print_text(command->exits ? command->exits : "0");
}

static void print_classes(void)
{
    puts(".SH STEP CLASSES\nA steps file is YAML with a list under\n.BR steps: .\n"
         "Each step has a\n.BR class ,\nperhaps a\n.B name\nand a\n.BR cat ,\nand these options.");
    help_each_class(print_heading, print_entry);
    puts(".SS Report options");
    help_each_option(report_option_tables, print_entry);
}

void generate_man(void)
{
    puts(
        ".TH BISECTOR 1 \"\" \"bisector " BISECTOR_VERSION "\" \"User Commands\"\n.ad l\n.nh\n"
        ".SH NAME\nbisector \\- find what changed the failure rate of a noisy test\n"
        ".SH SYNOPSIS\n.B bisector\n.I COMMAND\n.RI [ FLAGS ]\n.br\n"
        ".B git bisector\n.I COMMAND\n.RI [ FLAGS ]\n"
        ".SH DESCRIPTION\nRuns a pipeline many times, keeps the results in a report that survives\n"
        "any crash, and decides by exact tests whether a failure rate changed, and why.\n"
        "Answers go to standard output, and progress to standard error.\n"
        "Tool and usage errors exit 254.\n.PP\n"
        "A unique prefix of a flag is enough, and \\-\\-no\\-FLAG turns a switch off.\n"
        "@FILE stands for that file's lines, one argument each.\nEvery command takes these flags:");
    help_each_flag(NULL, true, NULL, print_entry);
    puts(".SH COMMANDS");
    g_autoptr(GPtrArray) listed = help_commands();
    for (size_t i = 0; i < listed->len; i++)
        print_command(listed->pdata[i]);
    print_classes();
    puts(".SH ENVIRONMENT");
    print_entry("NO_COLOR", "If set, a terminal gets no colour.");
    print_entry("BISECTOR_LOCK_DIR", "A folder for the locks on boards that machines share.");
    puts(".SH FILES\n.TP\n.IR .git/bisector/ \", \" .bisector/\n"
         "The store of reports, inside and outside a repository.\n"
         ".SH SEE ALSO\n.BR git\\-bisect (1),\nand the manual in\n.IR share/doc/bisector .\n"
         "Start with\n.IR docs/tutorial.md .");
}
