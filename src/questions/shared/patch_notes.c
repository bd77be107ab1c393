#include "src/questions/shared/patch_notes.h"

#include "reports/file/record.h"
#include "reports/render/figure.h"
#include "src/base/error.h"
#include "src/model/map.h"
#include "src/model/patches.h"

enum { OBSTACLES_SHOWN = 10 };

typedef enum { CAUTION_STOPS, CAUTION_STARTS, CAUTION_OVERLAPS } CautionKind;

typedef struct {
    const char *commit; /* interned */
    const Patch *patch;
    CautionKind kind;
} PatchCaution;

struct PatchNotes {
    Patches *patches;
    bool is_clean;
    json_t *records;  /* from each commit to its latest "patched" record */
    GArray *cautions; /* of PatchCaution */
    char *flags;
};

/* Revisions go by id, since the other search has another NEW and names move. */
static char *flags_of(const PatchNotes *notes, const char *versions)
{
    GString *flags = g_string_new(notes->is_clean ? " --clean" : "");
    g_autofree char *file = versions ? shell_join((const char *[]){ versions, NULL }) : NULL;
    if (file)
        g_string_append_printf(flags, " --versions %s", file);
    for (size_t i = 0; i < notes->patches->len; i++) {
        const Patch *patch = patch_at(notes->patches, i);
        g_autofree char *value =
            patch->kind == PATCH_FILE
                ? g_strdup(patch->name)
                : g_strjoin(":", point_label(patch->commit).text,
                            patch->kind == PATCH_TAKE ? patch->path : NULL, NULL);
        g_autofree char *quoted = shell_join((const char *[]){ value, NULL });
        g_string_append_printf(flags, " --%s %s", patch_flags_by_kind[patch->kind], quoted);
    }
    return g_string_free(flags, false);
}

PatchNotes *patch_notes_read(const Report *report, GError **error)
{
    Patches *patches = patches_from_settings(report->settings, error);
    if (!patches) {
        g_prefix_error(error, "%s: ", report->path);
        return NULL;
    }
    PatchNotes *notes = g_new(PatchNotes, 1);
    *notes = (PatchNotes){ patches, json_get_bool(report_options(report), "clean"), json_object(),
                           .cautions = g_array_new(false, false, sizeof(PatchCaution)) };
    notes->flags = flags_of(notes, json_get_text(report_options(report), "versions"));
    size_t i;
    json_t *record;
    json_array_foreach (report->records, i, record)
        if (record_is(record, "patched"))
            json_object_set(notes->records, json_get_text_or(record, "commit", ""), record);
    return notes;
}

void patch_notes_free(PatchNotes *notes)
{
    if (!notes)
        return;
    g_array_unref(notes->patches);
    json_decref(notes->records);
    g_array_unref(notes->cautions);
    g_free(notes->flags);
    g_free(notes);
}

/* FATE_COUNT if it is not known. */
static PatchFate fate_at(const PatchNotes *notes, const char *commit, size_t patch)
{
    const json_t *fates = json_object_get(json_object_get(notes->records, commit), "fates");
    PatchFate fate = 0;
    while (fate < FATE_COUNT &&
           !g_str_equal(json_text_value(json_array_get(fates, patch)), patch_fate_names[fate]))
        fate++;
    return fate;
}

void patch_notes_check_change(PatchNotes *notes, const char *older, const char *newer)
{
    for (size_t i = 0; i < notes->patches->len; i++) {
        PatchCaution caution = { g_intern_string(newer), patch_at(notes->patches, i),
                                 CAUTION_OVERLAPS };
        PatchFate before = fate_at(notes, older, i), after = fate_at(notes, newer, i);
        bool is_known = caution.patch->kind != PATCH_TAKE && MAX(before, after) < FATE_COUNT;
        if (is_known && (before == FATE_INCLUDED) != (after == FATE_INCLUDED))
            caution.kind = after == FATE_INCLUDED ? CAUTION_STOPS : CAUTION_STARTS;
        else if (after != FATE_OVERLAPS)
            continue;
        g_array_append_val(notes->cautions, caution);
    }
}

const char *patch_notes_obstacle(const PatchNotes *notes, const char *commit)
{
    return json_get_text(json_object_get(notes->records, commit), "obstacle");
}

const char *patch_notes_stand_in(const PatchNotes *notes, const char *commit)
{
    return notes->patches->len ? json_get_text(json_object_get(notes->records, commit), "as")
                               : commit;
}

const char *patch_notes_flags(const PatchNotes *notes)
{
    return notes->flags;
}

/* The ids of the commits tried that had the patch already, or of those that were given it. */
static json_t *commits_where(const PatchNotes *notes, size_t patch, bool is_included)
{
    json_t *commits = json_array(), *record;
    const char *commit;
    json_object_foreach (notes->records, commit, record) {
        PatchFate fate = fate_at(notes, commit, patch);
        if (fate != FATE_COUNT && (fate == FATE_INCLUDED) == is_included)
            json_array_append_new(commits, json_string(commit));
    }
    return commits;
}

static json_t *unpatchable(const PatchNotes *notes)
{
    json_t *list = json_array(), *record;
    const char *commit;
    json_object_foreach (notes->records, commit, record)
        if (patch_notes_obstacle(notes, commit))
            json_array_append_new(list, json_pack("{ssss}", "commit", commit, "reason",
                                                  patch_notes_obstacle(notes, commit)));
    return list;
}

void patch_notes_write_json(const PatchNotes *notes, json_t *answer)
{
    static const char *const kinds[] = { "stops", "starts", "overlaps" };
    json_object_update_new(answer, json_pack("{s[] sb so s[]}", "patches", "clean", notes->is_clean,
                                             "unpatchable", unpatchable(notes), "patch_cautions"));
    for (size_t i = 0; i < notes->patches->len; i++) {
        json_t *patch = patch_to_json(patch_at(notes->patches, i));
        json_object_set_new(patch, "applied", commits_where(notes, i, false));
        json_object_set_new(patch, "included", commits_where(notes, i, true));
        json_append_at(answer, "patches", patch);
    }
    for (size_t i = 0; i < notes->cautions->len; i++) {
        PatchCaution caution = g_array_index(notes->cautions, PatchCaution, i);
        json_append_at(answer, "patch_cautions",
                       json_pack("{sossss}", "commit", json_text(caution.commit), "patch",
                                 caution.patch->name, "kind", kinds[caution.kind]));
    }
}

static void add_commits(Document *doc, const char *what, json_t *taken)
{
    g_autoptr(json_t) commits = taken;
    if (json_array_size(commits) == 1)
        doc_add(doc, INK_PLAIN, "; %s {%s}", what,
                point_label(json_text_value(json_array_get(commits, 0))).text);
    else if (json_array_size(commits))
        doc_add(doc, INK_PLAIN, "; %s %zu commits", what, json_array_size(commits));
}

static void add_patch(Document *doc, const PatchNotes *notes, size_t index)
{
    const Patch *patch = patch_at(notes->patches, index);
    doc_item(doc, INK_PLAIN, "  {--%s %s}", patch_flags_by_kind[patch->kind], patch->name);
    if (patch->kind == PATCH_TAKE) {
        doc_add(doc, INK_PLAIN, " (as in {%s})", point_label(patch->commit).text);
        return;
    }
    if (patch->kind == PATCH_PICK)
        doc_add(doc, INK_PLAIN, " ({%s} %s)", point_label(patch->commit).text, patch->subject);
    add_commits(doc, "applied to", commits_where(notes, index, false));
    add_commits(doc, "already in", commits_where(notes, index, true));
}

static void add_obstacles(Document *doc, const PatchNotes *notes)
{
    g_autoptr(json_t) list = unpatchable(notes);
    size_t count = json_array_size(list);
    if (count)
        doc_line(doc, INK_WARN,
                 "%s could not be patched, and so not tested:", plural(count, "commit").text);
    for (size_t i = 0; i < MIN(count, OBSTACLES_SHOWN); i++)
        doc_item(doc, INK_PLAIN, "  {%s}: %s",
                 point_label(json_get_text(json_array_get(list, i), "commit")).text,
                 json_get_text(json_array_get(list, i), "reason"));
    if (count > OBSTACLES_SHOWN)
        doc_line(doc, INK_PLAIN, "  and %zu more, which {--format json} lists",
                 count - OBSTACLES_SHOWN);
}

static void add_caution(Document *doc, PatchCaution caution)
{
    static const char *const findings[] = {
        [CAUTION_STOPS] = "is the first commit that does not need",
        [CAUTION_STARTS] = "is the first commit that needs",
        [CAUTION_OVERLAPS] = "changes some of the same files as",
    };
    if (caution.patch->kind == PATCH_TAKE) {
        doc_line(doc, INK_WARN,
                 "{%s} itself changes what {--take %s} replaces, so the taken files may just need "
                 "this commit.",
                 point_label(caution.commit).text, caution.patch->name);
        return;
    }
    doc_line(doc, INK_WARN,
             "{%s} %s {--%s %s}. The change seen there may come from that patch, and not from the "
             "commit alone.",
             point_label(caution.commit).text, findings[caution.kind],
             patch_flags_by_kind[caution.patch->kind], caution.patch->name);
}

void patch_notes_view(Document *doc, const PatchNotes *notes)
{
    if (notes->patches->len || notes->is_clean)
        doc_heading(doc, INK_BOLD, "Before each build:");
    for (size_t i = 0; i < notes->patches->len; i++)
        add_patch(doc, notes, i);
    if (notes->is_clean)
        doc_item(doc, INK_PLAIN, "  {--clean}");
    add_obstacles(doc, notes);
    if (notes->cautions->len)
        doc_card(doc);
    for (size_t i = 0; i < notes->cautions->len; i++)
        add_caution(doc, g_array_index(notes->cautions, PatchCaution, i));
}
