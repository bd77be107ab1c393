#include "src/questions/diverge/parts.h"

#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/space/revision.h"
#include "steps/languages/language.h"

/* These options make sense for one function only. */
static bool names_one_function(const json_t *options)
{
    static const char *const keys[] = { "function", "poi",      "types",     "adapter",
                                        "example",  "examples", "from-tests" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(options, keys[i]);
        if (json_is_string(value) || json_array_size(value))
            return true;
    }
    return false;
}

static void add_part(json_t *parts, const json_t *versions, const char *function, const char *error)
{
    json_t *part =
        json_pack("{soso}", "versions", json_deep_copy(versions), "function", json_text(function));
    if (error)
        json_object_set_new(part, "error", json_text(error));
    json_array_append_new(parts, part);
}

/* A function that nobody named gets no arbitrary arguments if it could do harm with them. */
static void add_functions(json_t *parts, const VersionPair *pair, const json_t *versions,
                          const GPtrArray *names)
{
    for (unsigned i = 0; i < names->len; i++) {
        const char *used = pair_find_risk(pair, names->pdata[i]);
        g_autofree char *why =
            used ? g_strdup_printf("it uses %s, so it is called only if --function names it", used)
                 : NULL;
        add_part(parts, versions, names->pdata[i], why);
    }
    const char *stray = outline_find_stray_change(pair->outlines[OLD], pair->outlines[NEW], names);
    stray =
        stray ? stray : outline_find_stray_change(pair->outlines[NEW], pair->outlines[OLD], names);
    if (stray)
        add_part(parts, versions, stray,
                 "it was added, removed or changed, and no checked function leads to it");
}

json_t *parts_of_pair(const VersionPair *pair, const json_t *versions, const json_t *options)
{
    if (pair->suite || pair->is_single || names_one_function(options) || !pair->outlines[OLD] ||
        !pair->outlines[NEW])
        return NULL;
    g_autoptr(GPtrArray) names =
        outlines_changed_functions(pair->outlines[OLD], pair->outlines[NEW]);
    bool is_whole = true;
    for (unsigned i = 0; i < names->len; i++)
        is_whole &= outline_reaches(pair->outlines[NEW], pair_function(pair, NEW), names->pdata[i]);
    if (is_whole)
        return NULL;
    json_t *parts = json_array();
    add_functions(parts, pair, versions, names);
    return parts;
}

bool parts_are_of_revisions(const json_t *versions)
{
    for (TraceSide side = OLD; side < SIDES; side++) {
        const char *name = json_text_value(json_array_get(versions, side));
        bool is_bare = *name && !strchr(name, ':') && !g_file_test(name, G_FILE_TEST_IS_REGULAR);
        g_autofree char *commit = is_bare ? revision_commit(name, NULL) : NULL;
        if (!commit)
            return false;
    }
    return true;
}

static json_t *versions_of(const json_t *revisions, const char *path)
{
    json_t *versions = json_array();
    for (TraceSide side = OLD; side < SIDES; side++) {
        g_autofree char *name =
            g_strconcat(json_text_value(json_array_get(revisions, side)), ":", path, NULL);
        json_array_append_new(versions, json_text(name));
    }
    return versions;
}

/* Adds to `reached` the base names of the files to which its changed functions lead. */
static void add_file(json_t *parts, const json_t *revisions, const char *path,
                     const json_t *options, GHashTable *reached)
{
    g_autoptr(json_t) versions = versions_of(revisions, path);
    g_autoptr(json_t) any =
        json_with(json_deep_copy(options), json_pack("{sssb}", "function", "*", "unasked", true));
    g_autoptr(GError) why = NULL;
    g_autoptr(VersionPair) pair = pair_start(versions, any, &why);
    g_autoptr(GPtrArray) names =
        pair && pair->outlines[OLD] && pair->outlines[NEW]
            ? outlines_changed_functions(pair->outlines[OLD], pair->outlines[NEW])
            : NULL;
    bool is_header = g_str_has_suffix(path, ".h") || g_str_has_suffix(path, ".hrl");
    for (unsigned i = 0; names && i < names->len; i++)
        outline_add_files_in_reach(pair->outlines[NEW], names->pdata[i], reached);
    if (names && names->len)
        add_functions(parts, pair, versions, names);
    else if (!names || is_header || outline_has_changes(pair->outlines[OLD]) ||
             outline_has_changes(pair->outlines[NEW]))
        add_part(parts, versions, "",
                 why ? why->message : "it changed, but in no function that both versions have");
}

/* New code has nothing to be compared with, but it may act by itself, as a plug-in does. */
static void add_new_file(json_t *parts, const json_t *revisions, const char *path,
                         GHashTable *reached)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autoptr(json_t) versions = versions_of(revisions, path);
    if (language_of(path) && !g_hash_table_contains(reached, base))
        add_part(parts, versions, "", "the file is new, and no checked function leads to it");
}

json_t *parts_of_revisions(const json_t *versions, const json_t *options, GError **error)
{
    if (names_one_function(options))
        return fail_null(error, "to check one function, give each version as REVISION:PATH");
    const char *old = json_text_value(json_array_get(versions, OLD));
    const char *new = json_text_value(json_array_get(versions, NEW));
    /* A file that is gone, perhaps renamed, is listed too, and so has no verdict. */
    g_auto(GStrv) paths = revision_differing_files(old, new, false, error);
    g_auto(GStrv) added = paths ? revision_differing_files(old, new, true, error) : NULL;
    if (!added)
        return NULL;
    g_autoptr(GHashTable) reached = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) parts = json_array();
    for (char **path = paths; *path && !signals_caught(); path++)
        if (language_of(*path))
            add_file(parts, versions, *path, options, reached);
    for (char **path = added; *path; path++)
        add_new_file(parts, versions, *path, reached);
    if (signals_caught())
        return fail_null(error, "interrupted");
    return json_array_size(parts)
               ? g_steal_pointer(&parts)
               : fail_null(error, "no function in C, Python or Erlang changed from %s to %s", old,
                           new);
}
