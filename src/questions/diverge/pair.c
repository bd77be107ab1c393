#include "src/questions/diverge/pair.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/questions/diverge/source.h"
#include "src/space/location.h"
#include "steps/languages/language.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SOURCE = 64 << 20, ANY_ARITY = -1 };

/* How one side's adapter is started. The arity comes between the two lists of words. */
typedef struct {
    const char *name;
    char *dir;
    char **before, **after;
    int arity;
    unsigned n_points;
} AdapterLaunch;

static void launch_clear(AdapterLaunch *launch)
{
    g_free(launch->dir);
    g_strfreev(launch->before);
    g_strfreev(launch->after);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AdapterLaunch, launch_clear)

void pair_free(VersionPair *pair)
{
    adapter_free(pair->adapters[OLD]);
    adapter_free(pair->adapters[NEW]);
    if (pair->scratch)
        remove_tree(pair->scratch, NULL);
    g_free(pair->scratch);
    suite_free(pair->suite);
    json_decref(pair->facts);
    g_clear_pointer(&pair->draw, draw_free);
    g_clear_pointer(&pair->types, type_table_free);
    g_free(pair);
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

static bool locate_points(VersionPair *pair, TraceSide side, TracedVersion *version,
                          GStrvBuilder *words, GError **error)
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
        g_autofree char *line = g_strdup_printf("%d", point->line);
        g_autofree char *occurrence = g_strdup_printf("%d", point->occurrence);
        g_strv_builder_add_many(words, point->file, line, point->name, occurrence, NULL);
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

static bool plan_launch(VersionPair *pair, TraceSide side, const json_t *options,
                        AdapterLaunch *launch, GError **error)
{
    g_autofree char *folder = g_build_filename(pair->scratch, side == OLD ? "old" : "new", NULL);
    g_autofree char *tree = g_build_filename(folder, "tree", NULL);
    launch->dir = g_build_filename(folder, "run", NULL);
    if (g_mkdir_with_parents(launch->dir, 0700) != 0)
        return fail_errno(error, "cannot make %s", launch->dir);
    g_autofree char *source = source_locate(launch->name, tree, error);
    if (!source || !add_digest(pair, source, error))
        return false;
    const char *saved = pair->suite ? json_get_text(pair->suite->header, "function") : NULL;
    g_autofree char *function = function_name(
        json_get_text_or(options, "function", saved ? saved : ""), side, &launch->arity);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(Location) here = g_str_has_prefix(source, tree) ? location_here() : NULL;
    TracedVersion version = { source,
                              function,
                              points,
                              folder,
                              json_get_text(options, "cflags"),
                              here && here->top ? here->top : "",
                              g_str_has_prefix(source, tree) ? tree : "" };
    g_autoptr(GStrvBuilder) before = g_strv_builder_new();
    g_autoptr(GStrvBuilder) after = g_strv_builder_new();
    if (!locate_points(pair, side, &version, after, error) ||
        !add_adapter(before, &version, options, error)) {
        g_prefix_error(error, "%s: ", launch->name);
        return false;
    }
    g_strv_builder_add_many(before, source, function, NULL);
    launch->before = g_strv_builder_end(before);
    launch->after = g_strv_builder_end(after);
    launch->n_points = points->len;
    return true;
}

static void make_adapter(VersionPair *pair, TraceSide side, const AdapterLaunch *launch,
                         const json_t *options)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *arity = g_strdup_printf("%d", launch->arity);
    g_strv_builder_addv(words, (const char **)launch->before);
    g_strv_builder_add(words, arity);
    g_strv_builder_addv(words, (const char **)launch->after);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    size_t memory = (size_t)MIN(json_get_int(options, "memory"), 1 << 24) << 20;
    adapter_free(pair->adapters[side]);
    pair->adapters[side] =
        adapter_new(&(AdapterSpec){ launch->name, argv, launch->dir, memory, launch->n_points });
}

static bool start_adapters(const VersionPair *pair, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    return adapters_ask(pair->adapters, &(AdapterRequest){ .verb = "", .inputs = none },
                        (GPtrArray *[]){ none, none }, error);
}

/* An adapter that expects another number of values than the inputs have is told how many. */
static bool agree_on_arity(VersionPair *pair, AdapterLaunch *const launches[SIDES],
                           const json_t *options, GError **error)
{
    int arity = (int)json_get_int(pair->facts, "arity");
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++) {
        if ((int)pair_parameters(pair, side) != arity) {
            launches[side]->arity = arity;
            make_adapter(pair, side, launches[side], options);
        }
    }
    if (!start_adapters(pair, error))
        return false;
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++)
        if ((int)pair_parameters(pair, side) != arity)
            return fail(error, "%s: the function takes %u values, but the inputs have %d",
                        launches[side]->name, pair_parameters(pair, side), arity);
    return true;
}

VersionPair *pair_open(const json_t *versions, const json_t *options, GError **error)
{
    g_autoptr(VersionPair) pair = g_new0(VersionPair, 1);
    pair->facts = json_pack("{s[]}", "digests");
    g_auto(GStrv) names = json_to_strv(versions);
    pair->is_single = !names[1];
    g_auto(AdapterLaunch) old = { .name = names[0] };
    g_auto(AdapterLaunch) new = { .name = names[!pair->is_single] };
    AdapterLaunch *const launches[SIDES] = { &old, &new };
    if (!pair->is_single && !language_of(old.name) && report_recognise(old.name)) {
        pair->suite = suite_load(old.name, error);
        if (!pair->suite || !add_digest(pair, old.name, error))
            return NULL;
    }
    if (!pair_read_points(pair, json_object_get(options, "poi"), error) ||
        !(pair->scratch = g_dir_make_tmp("bisector-diverge-XXXXXX", error)))
        return NULL;
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++) {
        if (!plan_launch(pair, side, options, launches[side], error))
            return NULL;
        make_adapter(pair, side, launches[side], options);
    }
    return start_adapters(pair, error) && pair_read_types(pair, options, error) &&
                   agree_on_arity(pair, launches, options, error)
               ? g_steal_pointer(&pair)
               : NULL;
}
