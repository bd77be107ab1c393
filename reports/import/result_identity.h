/* Tells whether two result files are of the same run. */
#pragma once
#include "steps/parsers/results.h"

#include <sys/stat.h>

/* A text that a copy of the file shares, if the content tells exactly when it ran. Otherwise the
 * path and time stand in, as a passing TAP file is the same every time. `cases` are the file's. */
char *result_identity(const ResultInput *input, const struct stat *status, const CaseSet *cases);
