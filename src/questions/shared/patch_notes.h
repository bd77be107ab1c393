/* What an answer says about --cherry-pick, --take, --apply and --clean. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"

typedef struct PatchNotes PatchNotes;

/* Reads no iteration. It has nothing to say of a search without those flags. */
PatchNotes *patch_notes_read(const Report *report, GError **error);
/* Takes NULL too. */
void patch_notes_free(PatchNotes *notes);

/* For each change that the answer names: adds a caution if a patch may be its cause. */
void patch_notes_check_change(PatchNotes *notes, const char *older, const char *newer);

/* Why the commit cannot be patched; or NULL. */
const char *patch_notes_obstacle(const PatchNotes *notes, const char *commit);

/* In a search by hand: the id to check out in place of the commit. That is the commit itself if
 * there are no patches, and NULL if it is not known yet. */
const char *patch_notes_stand_in(const PatchNotes *notes, const char *commit);

/* The flags for another search with the same patches, each after a space. */
const char *patch_notes_flags(const PatchNotes *notes);

/* Sets "patches", "clean", "unpatchable" and "patch_cautions" in an answer. */
void patch_notes_write_json(const PatchNotes *notes, json_t *answer);

/* A section, if there is anything to say. */
void patch_notes_view(Document *doc, const PatchNotes *notes);
