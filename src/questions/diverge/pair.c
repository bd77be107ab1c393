#include "src/questions/diverge/pair.h"

#include "reports/render/figure.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/questions/diverge/starts.h"
#include "src/space/location.h"
#include "src/space/revision.h"
#include "steps/languages/language.h"

#include <string.h>

enum { MAX_SOURCE = 64 << 20, ANY_ARITY = -1 };

void pair_free(VersionPair *pair)
{
    for (TraceSide side = OLD; side < SIDES; side++) {
        adapter_free(pair->adapters[side]);
        outline_free(pair->outlines[side]);
        g_free(pair->names[side]);
        g_free(pair->sources[side]);
    }
    g_free(pair->outline_text);
    json_decref(pair->starts);
    if (pair->scratch)
        remove_tree(pair->scratch, NULL);
    g_free(pair->scratch);
    suite_free(pair->suite);
    json_decref(pair->facts);
    g_clear_pointer(&pair->draw, draw_free);
    g_clear_pointer(&pair->types, type_table_free);
    g_free(pair);
}

static bool may_be_needed(const char *other, const char *wanted)
{
    const char *slash = strrchr(wanted, '/');
    bool is_beside_or_below = !slash || strncmp(other, wanted, slash + 1 - wanted) == 0;
    const Language *language = language_of(wanted);
    return !strstr(other, "../") &&
           (is_beside_or_below || (language && language_of(other) == language));
}

/* The absolute path of FILE or REVISION:PATH. A revision's file is written below `folder`, with
 * its neighbours and the repository's other sources in that language, which it may need. */
static char *source_locate(const char *operand, const char *folder, GError **error)
{
    if (g_file_test(operand, G_FILE_TEST_IS_REGULAR))
        return g_canonicalize_filename(operand, NULL);
    const char *colon = strchr(operand, ':');
    if (!colon || colon == operand)
        return fail_null(error, "%s: neither a source file nor REVISION:PATH", operand);
    g_autofree char *revision = g_strndup(operand, colon - operand);
    return revision_extract_file(revision, colon + 1, may_be_needed, folder, error);
}

/* The absolute path of the file that a point names, looked for beside the source, then above. */
static char *source_locate_near(const char *source, const char *file, GError **error)
{
    g_autofree char *tail = g_strconcat("/", file, NULL);
    if (g_str_has_suffix(source, tail))
        return g_strdup(source);
    g_autofree char *folder = g_strdup(source);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_canonicalize_filename(file, *folder ? folder : "/");
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return fail_null(error, "a point names %s, which is not beside the source or above it", file);
}

/* From NAME[/ARITY], or OLD=NEW with each side so written. */
static char *function_name(const char *text, TraceSide side, int *arity)
{
    const char *equals = strchr(text, '=');
    char *name = !equals       ? g_strdup(text)
                 : side == OLD ? g_strndup(text, equals - text)
                               : g_strdup(equals + 1);
    char *slash = strrchr(name, '/');
    guint64 number;
    *arity = ANY_ARITY;
    if (slash && g_ascii_string_to_unsigned(slash + 1, 10, 0, 255, &number, NULL)) {
        *arity = (int)number;
        *slash = '\0';
    }
    return name;
}

static bool add_digest(VersionPair *pair, const char *path, GError **error)
{
    size_t length;
    g_autofree char *text = file_read(path, MAX_SOURCE, &length, error);
    if (!text)
        return false;
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length);
    json_array_append_new(json_object_get(pair->facts, "digests"), json_string(digest));
    return true;
}

static bool locate_points(VersionPair *pair, TraceSide side, TracedVersion *version, GError **error)
{
    g_auto(GStrv) texts =
        json_to_strv(json_array_get(json_object_get(pair->facts, "points"), side));
    for (char **text = texts; *text; text++) {
        TracePoint *point = point_parse(*text, NULL);
        g_ptr_array_add(version->points, point);
        g_autofree char *named = point->file;
        point->file =
            named ? source_locate_near(version->source, named, error) : g_strdup(version->source);
        if (!point->file || (named && !add_digest(pair, point->file, error)))
            return false;
    }
    return true;
}

/* It will run elsewhere, so the files that it names become absolute. */
static bool add_user_adapter(GStrvBuilder *argv, const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, error))
        return false;
    for (char **word = words; *word; word++) {
        g_autofree char *absolute = g_canonicalize_filename(*word, NULL);
        g_strv_builder_add(argv, g_file_test(*word, G_FILE_TEST_IS_REGULAR) ? absolute : *word);
    }
    return true;
}

static bool add_adapter(GStrvBuilder *argv, const TracedVersion *version, const json_t *options,
                        GError **error)
{
    const Language *language = language_of(version->source);
    if (json_get_text(options, "adapter"))
        return add_user_adapter(argv, json_get_text(options, "adapter"), error);
    if (!language)
        return fail(error, "not Erlang (.erl), Python (.py) or C (.c); for others, give --adapter");
    return language->prepare(version, argv, error);
}

static void add_arguments(GStrvBuilder *argv, const TracedVersion *version, int arity)
{
    g_strv_builder_add_many(argv, version->source, version->function, figure("%d", arity).text,
                            NULL);
    for (unsigned i = 0; i < version->points->len; i++) {
        const TracePoint *point = version->points->pdata[i];
        g_strv_builder_add_many(argv, point->file, figure("%d", point->line).text, point->name,
                                figure("%d", point->occurrence).text, NULL);
    }
}

static bool make_adapter(VersionPair *pair, TraceSide side, const char *name, const json_t *options,
                         GError **error)
{
    g_autofree char *folder = g_build_filename(pair->scratch, side_names[side], NULL);
    g_autofree char *tree = g_build_filename(folder, "tree", NULL);
    g_autofree char *dir = g_build_filename(folder, "run", NULL);
    g_autofree char *source = make_dirs(dir, error) ? source_locate(name, tree, error) : NULL;
    if (!source || !add_digest(pair, source, error))
        return false;
    pair->sources[side] = g_strdup(source);
    g_auto(GStrv) constructors = json_to_strv(json_object_get(options, "constructor"));
    const char *saved = pair->suite ? json_get_text(pair->suite->header, "function") : NULL;
    int arity;
    g_autofree char *function =
        function_name(json_get_text_or(options, "function", saved ? saved : ""), side, &arity);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    bool is_revision = g_str_has_prefix(source, tree);
    g_autoptr(Location) here = is_revision ? location_here() : NULL;
    TracedVersion version = { source,
                              function,
                              points,
                              folder,
                              json_get_text(options, "cflags"),
                              here && here->top ? here->top : "",
                              is_revision ? tree : "",
                              constructors };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (!locate_points(pair, side, &version, error) ||
        !add_adapter(words, &version, options, error))
        return fail_prefixed(error, "%s: ", name);
    add_arguments(words, &version, arity);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    size_t memory = (size_t)MIN(json_get_int(options, "memory"), 1 << 24) << 20;
    const char *confined_to = json_get_bool(options, "unasked") ? folder : NULL;
    pair->adapters[side] =
        adapter_new(&(AdapterSpec){ name, argv, dir, memory, points->len, confined_to,
                                    .compares_files = !json_get_text(options, "adapter") });
    return true;
}

static bool start_adapters(const VersionPair *pair, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    return adapters_ask(pair->adapters, &(AdapterRequest){ .verb = "", .inputs = none },
                        (GPtrArray *[]){ none, none }, error);
}

/* An adapter that expects another number of values than the inputs have is told how many. */
static bool agree_on_arity(VersionPair *pair, GError **error)
{
    int arity = (int)json_get_int(pair->facts, "arity");
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++)
        if ((int)pair_parameters(pair, side) != arity)
            adapter_set_arity(pair->adapters[side], arity);
    if (!start_adapters(pair, error))
        return false;
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++)
        if ((int)pair_parameters(pair, side) != arity)
            return fail(error, "%s: the function takes %u values, but the inputs have %d",
                        pair->names[side], pair_parameters(pair, side), arity);
    return true;
}

static bool read_outlines(VersionPair *pair, GError **error)
{
    for (TraceSide side = OLD; side < SIDES; side++) {
        g_autofree char *path = g_build_filename(pair->scratch, side_names[side], "outline", NULL);
        g_free(pair->outline_text);
        pair->outline_text = pair->adapters[side]
                                 ? file_read(path, MAX_SOURCE, NULL, NULL)
                                 : g_strdup(json_get_text(pair->suite->header, "outline"));
        pair->outlines[side] = pair->outline_text ? outline_new(pair->outline_text) : NULL;
        g_autofree char *digest = g_compute_checksum_for_string(
            G_CHECKSUM_SHA256, pair->outline_text ? pair->outline_text : "", -1);
        json_append_at(pair->facts, "outlines", json_string(digest));
    }
    if (!pair->outlines[OLD] || !pair->outlines[NEW])
        return true;
    outlines_compare(pair->outlines[OLD], pair->outlines[NEW]);
    g_autofree char *callees = outlines_shared_callees(pair->outlines[OLD], pair->outlines[NEW]);
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++) {
        adapter_set_other(pair->adapters[side], pair->outlines[!side]);
        g_autofree char *path = g_build_filename(pair->scratch, side_names[side], "callees", NULL);
        if (!file_write(path, callees, strlen(callees), error))
            return false;
    }
    return true;
}

const char *pair_function(const VersionPair *pair, TraceSide side)
{
    g_autoptr(GPtrArray) names = adapter_said(pair->adapters[pair->suite ? NEW : side], "function");
    return names->len ? names->pdata[0] : "";
}

const char *pair_find_risk(const VersionPair *pair, const char *function)
{
    const Language *language = language_of(pair->sources[NEW]);
    g_auto(GStrv) risky = g_strsplit(language ? language->risky_names : "", " ", 0);
    const char *used = NULL;
    for (TraceSide side = OLD; side < SIDES && !used; side++)
        if (pair->outlines[side])
            used = outline_find_use(pair->outlines[side],
                                    function ? function : pair_function(pair, side), risky);
    return used;
}

/* A new cache is no effect, but a global is one if other code reads it, or may rely on it. */
static char *find_lone_global(const VersionPair *pair, TraceSide side)
{
    const Outline *outline = pair->outlines[side];
    g_autoptr(GList) names = g_hash_table_get_keys(adapter_lone_globals(pair->adapters[side]));
    names = g_list_sort(names, (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        if ((side == OLD && outline_global_is_public(outline, name->data)) ||
            outline_global_is_shared(outline, pair_function(pair, side), name->data))
            return g_strdup_printf("changes %s, a global that only the %s version has",
                                   (char *)name->data, side_names[side]);
    return NULL;
}

char *pair_find_unseen(const VersionPair *pair)
{
    char *found = pair->suite ? g_strdup(pair->suite->unseen) : NULL;
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES && !found; side++) {
        const char *told = adapter_unseen(pair->adapters[side]);
        found = told ? g_strdup(told) : find_lone_global(pair, side);
    }
    return found;
}

bool pair_prepare(VersionPair *pair, const json_t *options, json_t *starts, GError **error)
{
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++) {
        g_autoptr(GPtrArray) choices = adapter_said(pair->adapters[side], "choices");
        if (choices->len)
            return fail(error, "%s: choose a function with --function: %s", pair->names[side],
                        (char *)choices->pdata[0]);
    }
    pair->starts = starts ? json_incref(starts) : starts_collect(pair, options, error);
    return pair->starts && pair_read_types(pair, options, error) && agree_on_arity(pair, error);
}

VersionPair *pair_start(const json_t *versions, const json_t *options, GError **error)
{
    g_autoptr(VersionPair) pair = g_new0(VersionPair, 1);
    pair->facts = json_pack("{s[]}", "digests");
    g_auto(GStrv) given = json_to_strv(versions);
    pair->is_single = !given[1];
    const char *const names[SIDES] = { given[0], given[!pair->is_single] };
    pair->names[OLD] = g_strdup(names[OLD]);
    pair->names[NEW] = g_strdup(names[NEW]);
    if (!pair->is_single && !language_of(names[OLD]) && report_recognise(names[OLD])) {
        pair->suite = suite_load(names[OLD], error);
        if (!pair->suite || !add_digest(pair, names[OLD], error))
            return NULL;
    }
    if (!pair_read_points(pair, json_object_get(options, "poi"), error) ||
        !(pair->scratch = g_dir_make_tmp("bisector-diverge-XXXXXX", error)))
        return NULL;
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++)
        if (!make_adapter(pair, side, names[side], options, error))
            return NULL;
    if (!start_adapters(pair, error) || !read_outlines(pair, error))
        return NULL;
    return g_steal_pointer(&pair);
}
