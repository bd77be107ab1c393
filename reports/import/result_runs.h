/* Tells which of a folder's files are copies, which belong to one run, and which are missing. It
 * goes by what was learnt of each file, and reads none. */
#pragma once
#include "reports/import/result_labels.h"
#include "steps/parsers/results.h"

#include <sys/stat.h>

typedef struct ResultFile ResultFile;
struct ResultFile {
    const char *path;
    const char *inner; /* the end of `path` that is below the folder */
    char *shape;       /* path_shape() of that */
    struct stat status;
    const ResultFormat *format; /* NULL if it shows none */
    bool is_damaged;            /* it shows none, but should */
    bool counts;                /* it holds results, or should */
    char *gap;                  /* a sign of missing results that its content does not give */
    Results *results;           /* if they were kept from the first reading */

    /* Known if it counts. */
    char *digest; /* of its start and its totals */
    bool is_stamped;
    ResultLabels labels;
    const char *first_case;    /* NULL if it has none */
    const ResultFile *repeats; /* an earlier file, if such files have most of its cases */

    /* Set by result_runs_find(). */
    bool is_copy;
    ResultFile *original; /* of a copy that its own timestamp gives away; else NULL */
    char *run; /* the start of `inner` that names its run, such as "ci/run12"; NULL if unknown */

    GPtrArray *copies; /* set by result_files_survey(): those whose `original` this is; or NULL */
};

void result_file_free(ResultFile *file);

/* The path without its numbers and hexadecimal ids: "run12/a.log" gives "run/a.log". */
char *path_shape(const char *path);

/* `files` are in natural order. A copy no longer `counts`. Each run that lacks
 * files gets a `gap` on one of those that it has, which then counts. */
void result_runs_find(GPtrArray *files);
