/* Scripts that a pipeline names but history does not hold: untracked ones, and those outside the
 * repository. */
#pragma once
#include "src/space/location.h"
#include "steps/pipeline.h"

/* What makes `-- COMMAND` mean in a private worktree what it would mean in the user's checkout. */
typedef struct {
    char **argv;      /* with paths that lead out of the checkout made absolute */
    char **untracked; /* the scripts that it names inside the checkout, as typed */
} LocalScripts;

/* The words with such paths made absolute. `untracked` gets those scripts, unless NULL. */
char **local_scripts_argv(const Location *location, const json_t *words, GStrvBuilder *untracked);

/* NULL unless the pipeline is a single command. With `is_per_file`, it is one that
 * runs once for each of some files, and `argv` is NULL. */
LocalScripts *local_scripts_of_command(const Location *location, const Pipeline *pipeline,
                                       bool is_per_file);
void local_scripts_free(LocalScripts *scripts);

/* Copies the untracked ones, but never over a file that the commit has. */
bool local_scripts_copy(const LocalScripts *scripts, const char *from, const char *to,
                        GError **error);

/* A guess that needs no shell: the command's words, without quotes, and with `~` and the variables
 * that are known now filled in. `dir` is $BISECT_ORIGINAL_DIR. */
char **local_scripts_words(const Step *step, const char *dir);

/* When one that any step names was last changed, in ms since the epoch; 0 if there is none. */
int64_t local_scripts_changed_at(const Location *location, const Pipeline *pipeline);

/* Scripts that may count as well. */
typedef enum { SCRIPTS_IGNORED = 1, SCRIPTS_TRACKED = 2, SCRIPTS_ON_PATH = 4 } ScriptKinds;

/* Enough to notice an edit. No more is kept, since a script may hold a password. */
enum { SCRIPT_DIGEST_LENGTH = 8 };

/* From the path of each that any step names to a digest of its text. Paths in the checkout are
 * from its top, so that another checkout has the same. */
json_t *local_scripts_digests(const Location *location, const Pipeline *pipeline,
                              ScriptKinds kinds);

/* The first path that has another digest in each; or NULL. Either may be NULL. */
const char *local_scripts_first_edited(json_t *now, const json_t *before);

/* Notices an edit to one that is untracked and not ignored, which no reset can undo. */
typedef struct ScriptWatch ScriptWatch;
ScriptWatch *script_watch_new(const Location *location, const Pipeline *pipeline);
void script_watch_free(ScriptWatch *watch);

/* Whether one differs from what it was at first. It says so once. Safe from any thread. */
bool script_watch_has_change(ScriptWatch *watch);
