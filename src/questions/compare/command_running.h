/* `compare OLD NEW --steps FILE -n N`, which runs the two revisions itself. */
#pragma once
#include "src/cli/command.h"

/* -n and --block */
extern const Option compare_running_flags[];

/* Whether the arguments give a pipeline, or ask to resume. */
bool compare_is_running(const Args *args);

/* Fails if they hold a flag that only running would use. */
bool compare_check_not_running(const Args *args, GError **error);

/* `flags` are all of the command's. Both return the exit status. */
int compare_running(const Args *args, OptionTables flags, GError **error);
int compare_running_show(const Report *report, const Args *args, GError **error);
