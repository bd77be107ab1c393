/* Result files, as a CI system leaves them, read as if they were a report of `run`. */
#pragma once
#include "reports/file/report.h"
#include "reports/import/result_runs.h"

/* Whether the path is a folder, a pipe, or any file that is not a report, whole or damaged. */
bool result_files_recognise(const char *path);

/* One test step, "results". Files are taken in natural order, and each joins the iteration before
 * it unless it repeats one of its cases or is of another run (result_runs.h). An iteration's id
 * follows from its files, so the same file never counts twice.
 *
 * Files in a folder that are of another kind are passed over. Reports are added to `reports` as
 * paths, and are an error if that is NULL. It is an error if no file holds results, unless
 * `reports` got one: then the result is NULL with no error. */
Report *result_files_read(const char *path, GPtrArray *reports, bool with_case_times,
                          GError **error);

static inline Report *result_files_open(const char *path, GPtrArray *reports, GError **error)
{
    return result_files_read(path, reports, false, error);
}

/* Several paths, as if they lay in one folder. The report is named after the first. */
Report *result_files_read_all(char *const *paths, GPtrArray *reports, bool with_case_times,
                              GError **error);

/* For a reader that takes files one by one: the ResultFiles in these files and folders that count,
 * so without copies. Reports are added to `reports`. The files borrow their paths from `names`, to
 * which it adds them. */
GPtrArray *result_files_survey(char *const *paths, GPtrArray *names, GPtrArray *reports,
                               bool with_case_times, GError **error);

/* Call it once for each of those. */
Results *result_file_take(ResultFile *file, bool with_case_times, GError **error);
