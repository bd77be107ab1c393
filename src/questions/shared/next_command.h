/* Commands that an answer offers its reader. Each is one line for a POSIX shell. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"
#include "src/base/options.h"
#include "src/model/map.h"

/* Adds the words that give a flag the value that a report keeps for it. */
void flag_add_words(GStrvBuilder *words, const char *name, OptionType type, const json_t *value);

/* The flags for the report's patches and versions, each after a space. */
char *next_patch_flags(const Report *report);

/* "bisector" and `start`, then those of the `carried` flags ("match|case") that the report has, and
 * its condition, patches and steps. NULL if it has no steps. */
char *next_command(const Report *report, const char *const *start, const char *carried);

/* The report's path as a word of a command, from the current folder if it lies below that. */
char *report_word(const Report *report);

/* Goes on with a report. `more` are flags that need no quotes; or NULL. */
char *resume_command(const Report *report, const char *more);

/* Where the report's steps started, borrowed from it. NULL at the top of the repository. */
const char *next_folder(const Report *report);

/* Ends the sentence that was begun with the folder to run the command in, which may be NULL. Then
 * come the command, and what its reader must fill in. */
void next_command_add(Document *doc, const char *folder, const char *command);

/* A sentence, and under it the command. Nothing if that is NULL. */
void next_command_view(Document *doc, const char *sentence, const char *command);

/* How a command names a point. As with point_label(), it lasts until its statement ends. */
#define POINT_WORD(id) (point_is_hash(id) ? point_label(id).text : (id))
