/* Uploads a report and its artifacts beside the run, and keeps their URLs in the report. Every call
 * but the first takes NULL, and then does nothing. */
#pragma once
#include "reports/file/journal.h"

/* `steps` is an object with the options of each step whose artifacts go, and is taken. `options`
 * are the command's: "upload-report" and "upload-wait". */
typedef struct Uploader Uploader;
Uploader *uploader_new(const char *report_path, json_t *steps, const json_t *options);
void uploader_free(Uploader *uploader);

void uploader_add(Uploader *uploader, const Iteration *iteration);

/* Adds what the report's earlier iterations left that has not been uploaded. */
bool uploader_add_earlier(Uploader *uploader, const Report *report, GError **error);

/* Records what has arrived, and sends the report again if it has grown enough. Never waits. */
bool uploader_collect(Uploader *uploader, Journal *journal, GError **error);

/* Waits for the artifacts, closes the journal, sends the report, and says what did not go. With no
 * uploader, it only closes the journal. Only the journal can make it fail. */
bool uploader_close(Uploader *uploader, Journal *journal, GError **error);

/* How many files did not go, once it is closed. */
unsigned uploader_failures(const Uploader *uploader);
