/* What `report` and `compare` do with an artifact service. */
#pragma once
#include "reports/count/selection.h"

/* For a URL, the path of a download that lasts until the program ends; else the name itself. */
char *remote_report_fetch(const char *name, GError **error);

/* What to call such a name in an answer: a URL loses its password and any token. */
char *remote_report_label(const char *name);

/* For `export-logs`: puts each uploaded archive beside its step's logs or, without `download`, a
 * file with its URL. */
bool remote_report_export(const Report *report, const Selection *selection, GError **error);

/* For the report option `upload-artifact`: uploads what has not gone, and records where. */
bool remote_report_upload(const char *path, const Selection *selection, GError **error);
