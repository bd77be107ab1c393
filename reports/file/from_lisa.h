/* Opens LISA's reports as if they were ours. */
#pragma once
#include "reports/file/report.h"
#include "reports/lisa/report.h"

/* Converts the open file, whose first bytes were LISA's, to a temporary report of kind "run". */
Report *lisa_import(const char *path, int fd, LisaFormat format, GError **error);
