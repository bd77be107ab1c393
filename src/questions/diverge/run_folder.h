/* The files that calls leave in the folder where they run. */
#pragma once
#include <stdbool.h>

typedef struct RunFolder RunFolder;

/* What the folder holds now is the start, to which each call is compared. */
RunFolder *run_folder_new(const char *folder);
void run_folder_free(RunFolder *files);

bool run_folder_has_changed(const RunFolder *files);

/* A line for each difference from the start, in order of name. Then it undoes them. */
char **run_folder_take_changes(const RunFolder *files);
