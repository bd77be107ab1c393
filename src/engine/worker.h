/* A worker runs one trial at a time, on a thread of its own, for one board or job slot. */
#pragma once
#include "src/base/lines.h"
#include "src/engine/session.h"
#include "src/lab/build_leftovers.h"
#include "src/lab/slurm.h"

/* The worker takes all that it holds. Every field may stay zero. */
typedef struct {
    const char *commit; /* interned; recorded. `once` steps run again when it changes. */
    bool dirty;
    char **env;      /* NAME=VALUE, for every step */
    char **argv;     /* replaces the command of test steps */
    json_t *data;    /* becomes the iteration's data */
    uint64_t number; /* the iteration's, if the driver numbers them all itself */
} Trial;

typedef struct Worker Worker;

typedef enum {
    NEXT_TRIAL,  /* the trial is filled in */
    NEXT_WAIT,   /* nothing for this worker until another result is in */
    NEXT_RETIRE, /* its board is dead, and the driver has said so */
    NEXT_DONE,   /* trials still running are awaited and recorded */
} Next;

typedef enum {
    PACE_FULL,
    PACE_HELD,      /* no trial starts for now, or ever again */
    PACE_CUT_SHORT, /* and those that have not really begun should end */
} LoopPace;

/* Workers besides the loop's own, which make no iterations. All of these run on the loop's thread.
 */
typedef struct {
    void *self; /* NULL if there are none */
    void (*start)(void *self, GAsyncQueue *finished);
    void (*tend)(void *self, LoopPace pace); /* before and after trials are given out */
    void (*collect)(void *self, Worker *worker);
    void (*stop)(void *self); /* once no trial runs */
} Helpers;

/* Each function gets `self`. `place` and `perform` run on the worker's thread, and the others on
 * that of the loop. Only `next` and `record` are required. */
typedef struct {
    void *self;
    Next (*next)(void *self, const Worker *worker, Trial *trial);
    /* Before each trial: readies a folder for it, such as a worktree at the trial's commit, and
     * returns its path. The worker's `commit` is still the previous one. Without this, steps run in
     * the session's folder. It is called again if the trial's Slurm job is lost. */
    char *(*place)(void *self, const Worker *worker, const Trial *trial, GError **error);
    /* Adds to a finished iteration, usually to its `data`, before it is stored. */
    bool (*annotate)(void *self, const Worker *worker, Iteration *iteration, GError **error);
    /* For every iteration once it is stored, aborted ones too. */
    void (*record)(void *self, const Iteration *iteration);
    /* After an abort: whether the worker should go on, rather than retire. */
    bool (*survives_abort)(void *self, const Worker *worker);
    /* Counts and time left, for the live line and the progress lines. */
    char *(*status)(void *self);
    bool is_finished; /* from the start, so no board is waited for and no trial asked for */
    bool setup_once;  /* build and flash steps run once per visit to a commit */
    /* After the steps, on the worker's thread: whether someone changed their folder. A trial that
     * is repeated starts again from `place`. */
    EditFinding (*find_edits)(void *self);
    /* Does what pipeline_run() does, for a session without a pipeline, or around the steps. */
    RunEnd (*perform)(void *self, const Site *site, Iteration *iteration, GError **error);
    int64_t began; /* the monotonic time from which --timeout counts; 0 for the loop's start */
    /* After `place`, on the worker's thread: which steps run, if not all. For none, `annotate` must
     * say why. */
    StepsPart (*part)(void *self, const Worker *worker);
    /* On the worker's thread, after each build step that runs on this machine. */
    void (*built)(void *self, const Worker *worker);
    Helpers helpers;
} Driver;

struct Worker {
    unsigned index;     /* from 0 */
    const char *target; /* interned; NULL without `targets:` */
    const char *commit; /* of its last trial; NULL before the first */
    bool busy, retired;
    SlurmWorker *slurm;        /* NULL: the steps run on this machine */
    atomic_bool is_called_off; /* set it to end the trial under way, as if interrupted */
    atomic_bool awaits_build;  /* its own, or a builder's */
    char *label;               /* before its lines of output; "" if it runs alone */

    /* The rest is private. */
    const Session *session;
    const Driver *driver;
    GAsyncQueue *finished;
    GThreadPool *thread;
    GHashTable *done_once;
    Leftovers *leftovers; /* NULL until it has run all the steps */
    char **env;
    const char *artifact_root;
    Lines output;
    /* The thread owns these while the worker is busy. */
    Trial trial;
    Iteration *iteration;
    RunEnd end;
    GError *error;
};

/* `finished` gets the worker whenever its trial is over. */
Worker *worker_new(const Session *session, const Driver *driver, unsigned index, bool is_alone,
                   GAsyncQueue *finished);
/* The same for a builder, which serves all targets. `number` counts the builders from 0. */
Worker *worker_new_builder(const Session *session, const Driver *driver, unsigned number,
                           unsigned index, GAsyncQueue *finished);
void worker_free(Worker *worker);

void worker_start(Worker *worker, Trial trial, uint64_t number, const char *origin);

/* The finished iteration. NULL with no error if it was interrupted. */
Iteration *worker_take(Worker *worker, GError **error);

/* For `perform`: runs the steps, here or in the Slurm job. */
RunEnd worker_run_steps(Worker *worker, const Site *site);

/* Of the trial under way, for `place`; it need not exist yet. */
char *worker_artifact_dir(const Worker *worker);

/* For `place`, while a builder works for it. */
void worker_note_waiting(const Worker *worker, bool awaits_build);

/* What the live line says of it, if it waits for a build; else NULL. */
char *worker_describe_wait(const Worker *worker);

/* Makes `once` steps run again. */
void worker_forget_setup(const Worker *worker);

/* NULL if there are none. */
static inline const json_t *session_targets(const Session *session)
{
    return session->pipeline ? session->pipeline->targets : NULL;
}

/* Where a report's iterations get their artifact folders. */
char *artifact_root_of(const char *report_path);
