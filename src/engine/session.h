/* One invocation of a command that runs something: its report, fresh or resumed, its pipeline and
 * its settings. Open it, begin it, run the loop, end it. */
#pragma once
#include "reports/file/journal.h"
#include "src/model/patches.h"
#include "src/monitor/watch.h"
#include "src/space/location.h"
#include "steps/pipeline.h"

/* Flags that the session reads itself; commands list the tables that apply to them. */
extern const Option session_flags[];  /* --report, --resume, --overwrite, --log, --desc... */
extern const Option pipeline_flags[]; /* --steps, --inline, -o, --skip, --only, --jobs... */

typedef struct {
    const char *kind;            /* the command's name */
    OptionTables flags;          /* all of its flags */
    json_t *given;               /* those that the user typed */
    const char *const *command;  /* after `--`; or NULL */
    const json_t *default_steps; /* for pipeline_from_json(), if none are given; or NULL */
    /* Header keys that say what question the report answers. A report is
     * resumed only if it agrees on each, unless `allows_other`. May be NULL. */
    json_t *identity;
    bool is_about_head; /* HEAD is part of the identity, as "commit" */
    bool allows_other;
    bool without_pipeline; /* the command runs no steps */
    bool echo;             /* show the steps' output unless told otherwise */
    char **names;          /* the revisions as typed, for the header; may be NULL */
} SessionRequest;

typedef struct {
    char *path;
    Location *location; /* on resume, its folder is the one where the run began */
    Report *resumed;    /* as it stood; NULL for a fresh start */
    json_t *header;     /* the resumed one; or a fresh one, to add to before session_begin() */
    json_t *options;    /* every flag in force: typed, else kept, else its default */
    json_t *settings;   /* what the report keeps; may be added to before session_begin() */
    json_t *view;       /* the `-o` options that are for showing the report, not for steps */
    Pipeline *pipeline; /* NULL if without_pipeline */
    json_t *secrets;    /* see session_secrets.h */
    char
        *source_in_clear; /* the digest of the steps given, as taken before secrets were withheld */
    Patches *patches;     /* NULL but in a search: see session_patches.h */
    GHashTable *patches_noted; /* the Patched that this session has stored */
    StepFilter filter;
    char *log_path;
    bool repeats_output; /* set before session_begin(): the default log keeps only its end */
    Journal *journal;
    uint64_t last_number;
    struct Uploader *uploader; /* NULL if nothing is uploaded */
    Watch *watch;              /* from the first loop on */
    bool echo;
} Session;

/* Finds and locks the report to resume, loads the pipeline and checks everything. Writes
 * nothing. From here on, interruptions are caught. Call it before starting any thread. */
Session *session_open(const SessionRequest *request, GError **error);

/* Creates the report or stores the changed settings, and opens the log. */
bool session_begin(Session *session, GError **error);

/* By the options "slurm" and "srun". */
bool session_uses_slurm(const Session *session);

/* Whether the tests leave this machine free: with targets, a flash step or Slurm. */
bool session_tests_elsewhere(const Session *session);

/* From here on `monitor` finds the run. The loop calls it; `status` is the driver's. */
void session_start_watch(Session *session, const char *status);

/* Closes the report and opens it for reading. After an interruption, says how to go on. */
Report *session_end(Session *session, GError **error);

/* "bisector run --resume --report FILE" */
char *session_resume_command(const Session *session);

void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)
