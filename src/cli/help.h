/* Help, from the command and option tables. */
#pragma once
#include "src/cli/command.h"

#include <stdio.h>

void help_overview(FILE *out);
void help_command(const Command *command);

/* The commands that are not hidden: questions by rank, then the others. */
GPtrArray *help_commands(void);
char *help_usage(const Command *command);

typedef void (*EntryFunc)(const char *label, const char *text);
/* `text` may be NULL. */
typedef void (*HeadingFunc)(const char *title, const char *text);
void help_print_entry(const char *label, const char *text);
void help_print_heading(const char *title, const char *text);

/* Each name once, and the global flags last. */
GPtrArray *help_flags(OptionTables tables, bool with_global);

/* The same flags by topic, with a call of `heading` before each topic that has any. */
void help_each_flag(OptionTables tables, bool with_global, HeadingFunc heading, EntryFunc entry);

/* Each step class with the options of its own, and then those that the classes share. */
void help_each_class(HeadingFunc heading, EntryFunc entry);

/* Step and report options, which are written KEY=VALUE. */
void help_each_option(OptionTables tables, EntryFunc entry);
