/* Writing a report: append-only, locked against other writers, and readable after any crash.
 * After one failure every later call fails too, so nothing follows a torn record. */
#pragma once
#include "reports/file/report.h"

typedef struct Journal Journal;

/* A header for a new report of this kind, to which the caller may add. */
json_t *journal_header(const char *kind, json_t *settings);

/* Starts a report that stays out of sight, and is written without syncing, until
 * journal_publish() or journal_close(). An existing file is an error unless `overwrite`. */
Journal *journal_create(const char *path, json_t *header, bool overwrite, GError **error);
bool journal_publish(Journal *journal, GError **error);

/* For results that come in another format: a report with no name on disk, which is gone once the
 * journal, and the report read back from it, are freed. Reading back closes the journal. */
Journal *journal_create_temporary(json_t *header, GError **error);
Report *journal_read_back(Journal *journal, const char *shown_path, GError **error);

/* Locks an existing report and gives it as it stands. The file is not touched until the first
 * append, which mends a torn end. Keep the report until then. */
Journal *journal_resume(const char *path, Report **report, GError **error);

/* Mends a torn end now rather than at the first append, whose iteration a failure would lose. */
bool journal_mend(Journal *journal, GError **error);

/* In a published report, each is on disk when it returns. */
bool journal_append(Journal *journal, const Iteration *iteration, GError **error);
/* An object whose first key is "type". */
bool journal_append_record(Journal *journal, json_t *record, GError **error);
bool journal_append_settings(Journal *journal, json_t *settings, GError **error);
bool journal_set_aside(Journal *journal, const Spans *numbers, bool aside, GError **error);

/* Ends the last frame and publishes. The lock stays until journal_free(). */
bool journal_close(Journal *journal, GError **error);

/* Discards a report that was never published. */
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* Copies a whole report, into the container that the new name picks. */
bool journal_export(const Report *report, const char *path, bool overwrite, GError **error);
