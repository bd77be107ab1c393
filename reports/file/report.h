/* Reading a report. It is seen as it was when opened, even while a run appends to it. Opening
 * reads summaries where it can, so it costs little more than reading the compressed bytes. */
#pragma once
#include "reports/file/container.h"
#include "reports/file/groups.h"
#include "reports/file/memory_budget.h"

typedef struct {
    char *path;
    /* "kind" (the command that made it), "created", "commit", "dirty"... Empty, like the
     * settings, if the file was cut before its first line ended. */
    json_t *header;
    json_t *settings; /* the latest: "options", and a pipeline's "steps" and "targets" */
    json_t *records;  /* those of types that the report does not use itself, in order */
    Spans *numbers;   /* of every iteration */
    Spans *aside;     /* of those set aside */
    bool live;        /* a run holds it */
    bool torn;        /* it ends part-way, as after a crash or while live */
    bool converted;   /* the file is LISA's, and this is a temporary copy in our format */
    char *damage;     /* where it cannot be read; NULL if it is sound */
    json_t *sources;  /* of result files: each one's "iteration", "start" and "paths"; else NULL */

    /* In a copy of this struct: changes each iteration as it is read, or drops it. May be NULL. */
    bool (*adjust)(Iteration *iteration, void *context);
    void *adjust_context;

    /* For the journal. */
    int fd;
    Container container;
    GArray *frames;
    GPtrArray *frame_numbers; /* of Spans, for each frame; NULL where no summary tells */
    CaseNames *names;
    size_t names_before_last_frame;
    Groups *groups;
    MemoryBudget budget;
} Report;

/* Damage is an error. */
Report *report_open(const char *path, GError **error);

/* Damage is noted, and what it spared is read. */
Report *report_salvage(const char *path, GError **error);

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* By its first bytes, once decompressed. */
bool report_recognise(const char *path);

/* The header alone, with the first "settings" in it: cheap, for looking through a store. */
json_t *report_read_header(const char *path, GError **error);

const char *report_kind(const Report *report);

/* The kept flags of the command that made it. */
json_t *report_options(const Report *report);

/* The words of a command that give its steps as they now are. There are none in format 1. */
char **report_steps_words(const Report *report);

/* Iterations with the same result, at a cost that does not grow with their count. `like` stands
 * for them all: it has the first one's number and serial (the others' serials rise with their
 * numbers), mean times, and no logs or start. Those set aside are left out. */
typedef bool (*BatchFunc)(const Iteration *like, const Spans *numbers, void *context,
                          GError **error);
bool report_each_batch(const Report *report, BatchFunc visit, void *context, GError **error);

/* False if no step's result has that key at any depth. It costs far less than a walk. */
bool report_may_have_key(const Report *report, const char *key);

/* As report_each_batch(), for a report that has measurements, with each batch's lines for
 * group_next_values(). `numbers` is sorted. What is malformed is passed over. */
typedef void (*MeasuredFunc)(Iteration *like, const Spans *numbers, const char *values,
                             void *context);
void report_each_measured(const Report *report, MeasuredFunc visit, void *context);

/* Decodes the whole file, in the order written. Either function may be NULL. */
typedef struct {
    bool with_logs;
    bool with_aside;
    const Spans *only; /* just these iterations; NULL: all */
    bool (*iteration)(Iteration *iteration, void *context, GError **error);
    bool (*record)(json_t *record, void *context, GError **error); /* all but header and names */
    void *context;
    size_t first_frame;
} Replay;

bool report_replay(const Report *report, const Replay *replay, GError **error);
