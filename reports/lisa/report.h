/* Reports that LISA's bisector wrote. */
#pragma once
#include "reports/file/report.h"

typedef enum { LISA_NONE, LISA_YAML, LISA_PICKLE } LisaFormat;

/* By the first bytes, once decompressed. */
LisaFormat lisa_format(const char *start, size_t length);

/* Converts the open file, whose first bytes were LISA's, to a temporary report of kind "run". */
Report *lisa_import(const char *path, int fd, LisaFormat format, GError **error);
