#include "src/model/patches.h"

#include "src/base/clock.h"
#include "src/base/error.h"

const char *const patch_flags_by_kind[PATCH_KINDS] = { "cherry-pick", "take", "apply" };
const char *const patch_fate_names[FATE_COUNT] = { "applied", "overlaps", "included" };

/* No pipeline has a step of this class. */
static const char STEP_CLASS[] = "patches";

static void patch_clear(void *patch)
{
    g_bytes_unref(((Patch *)patch)->text);
}

Patches *patches_new(void)
{
    Patches *patches = g_array_new(false, false, sizeof(Patch));
    g_array_set_clear_func(patches, patch_clear);
    return patches;
}

const char *patches_variant(const Patches *patches)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < patches->len; i++)
        g_string_append_printf(all, "%s %s\n", patch_flags_by_kind[patch_at(patches, i)->kind],
                               patch_at(patches, i)->digest);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
    return g_intern_string(patches->len ? digest : "");
}

json_t *patch_to_json(const Patch *patch)
{
    return json_pack("{ss so ss? so so ss sb}", "kind", patch_flags_by_kind[patch->kind], "name",
                     json_text(patch->name), "commit", patch->commit, "subject",
                     json_text(patch->subject), "path", json_text(patch->path), "digest",
                     patch->digest, "withheld", patch->is_withheld);
}

static void store_text(GBytes *bytes, json_t *stored)
{
    gsize length = 0;
    const char *text = g_bytes_get_data(bytes, &length);
    if (g_utf8_validate_len(text, length, NULL)) {
        json_object_set_new(stored, "text", json_stringn(text, length));
        return;
    }
    g_autofree char *encoded = g_base64_encode((const guchar *)text, length);
    json_object_set_new(stored, "base64", json_string(encoded));
}

void patches_store(const Patches *patches, json_t *settings)
{
    for (size_t i = 0; i < patches->len; i++) {
        const Patch *patch = patch_at(patches, i);
        json_t *stored = patch_to_json(patch);
        if (patch->text && !patch->is_withheld)
            store_text(patch->text, stored);
        json_append_at(settings, "patches", stored);
    }
    if (patches->len)
        json_object_set_new(settings, "variant", json_string(patches_variant(patches)));
}

static GBytes *text_in(const json_t *stored)
{
    const char *text = json_get_text(stored, "text"), *encoded = json_get_text(stored, "base64");
    if (!encoded)
        return text ? g_bytes_new(text, strlen(text)) : NULL;
    gsize length = 0;
    guchar *bytes = g_base64_decode(encoded, &length);
    return g_bytes_new_take(bytes, length);
}

static const char *interned_at(const json_t *stored, const char *key)
{
    return g_intern_string(json_get_text(stored, key));
}

static bool is_whole(const Patch *patch)
{
    if (patch->kind == PATCH_KINDS || !patch->name || !patch->digest)
        return false;
    if (patch->kind == PATCH_FILE)
        return patch->is_withheld ? patch->path != NULL : patch->text != NULL;
    return patch->commit && (patch->kind == PATCH_TAKE ? patch->path : patch->subject);
}

Patches *patches_from_settings(const json_t *settings, GError **error)
{
    g_autoptr(Patches) patches = patches_new();
    size_t i;
    json_t *stored;
    json_array_foreach (json_object_get(settings, "patches"), i, stored) {
        Patch patch = { .name = interned_at(stored, "name"),
                        .commit = interned_at(stored, "commit"),
                        .subject = interned_at(stored, "subject"),
                        .path = interned_at(stored, "path"),
                        .digest = interned_at(stored, "digest"),
                        .text = text_in(stored),
                        .is_withheld = json_get_bool(stored, "withheld") };
        while (patch.kind < PATCH_KINDS &&
               g_strcmp0(json_get_text(stored, "kind"), patch_flags_by_kind[patch.kind]) != 0)
            patch.kind++;
        g_array_append_val(patches, patch);
        if (!is_whole(&patch))
            return fail_null(error, "patch %zu of the report is damaged", i + 1);
    }
    return g_steal_pointer(&patches);
}

json_t *patched_to_record(const Patched *patched, size_t n_patches, const char *commit)
{
    json_t *record = json_pack("{ssss}", "type", "patched", "commit", commit);
    if (patched->obstacle)
        json_object_set_new(record, "obstacle", json_text(patched->obstacle));
    for (size_t i = 0; patched->id && i < n_patches; i++)
        json_append_at(record, "fates", json_string(patch_fate_names[patched->fates[i]]));
    return record;
}

void iteration_set_unpatchable(Iteration *iteration, const char *obstacle)
{
    StepResult *step = step_result_new(STEP_CLASS, STEP_CLASS, STEP_CLASS);
    step->verdict = VERDICT_UNTESTABLE;
    step->outcome = OUTCOME_FAILED;
    step->reason = g_strdup(obstacle);
    g_ptr_array_add(iteration->steps, step);
    iteration->start_ms = epoch_ms();
}

bool iteration_is_unpatchable(const Iteration *iteration)
{
    return iteration->steps->len == 1 &&
           g_str_equal(((const StepResult *)iteration->steps->pdata[0])->class_name, STEP_CLASS);
}
