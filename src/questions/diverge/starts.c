#include "src/questions/diverge/starts.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "steps/languages/language.h"

static void add_start(json_t *starts, const GivenValue *arguments, const char *origin)
{
    g_autofree char *encoded = given_encode(arguments);
    json_array_append_new(starts,
                          json_pack("{ssso}", "input", encoded, "origin", json_text(origin)));
}

static bool add_typed(json_t *starts, const json_t *texts, GError **error)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_text_value(json_array_get(texts, i));
        g_autofree char *origin = g_strdup_printf("--example '%.60s'", text);
        g_autoptr(GivenValue) arguments = given_parse(text, error);
        if (!arguments)
            return fail_prefixed(error, "%s: ", origin);
        add_start(starts, arguments, origin);
    }
    return true;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_file(json_t *starts, const char *path, GError **error)
{
    size_t length;
    g_autofree char *bytes = file_read(path, INPUT_MAX_LENGTH, &length, error);
    if (!bytes)
        return false;
    g_autoptr(GivenValue) arguments = given_new('t', 0);
    g_ptr_array_add(arguments->items, given_text('u', bytes, length));
    add_start(starts, arguments, path);
    return true;
}

static bool add_folder(json_t *starts, const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_text);
    for (unsigned i = 0; i < paths->len; i++)
        if (!add_file(starts, paths->pdata[i], error))
            return false;
    return dir && (paths->len || fail(error, "%s holds no file", folder));
}

static bool add_recorded(json_t *starts, const VersionPair *pair, const char *command,
                         GError **error)
{
    g_auto(GStrv) lines = language_record_calls(command, pair->sources[NEW],
                                                pair_function(pair, NEW), pair->scratch, error);
    for (char **line = lines; lines && *line; line++)
        json_array_append_new(starts, json_pack("{ss}", "input", *line));
    return lines || fail_prefixed(error, "--from-tests: ");
}

json_t *starts_collect(const VersionPair *pair, const json_t *options, GError **error)
{
    g_autoptr(json_t) starts = json_array();
    const char *folder = json_get_text(options, "examples");
    const char *command = json_get_text(options, "from-tests");
    bool is_read = add_typed(starts, json_object_get(options, "example"), error) &&
                   (!folder || add_folder(starts, folder, error)) &&
                   (!command || add_recorded(starts, pair, command, error));
    if (is_read && pair->suite && json_array_size(starts))
        return fail_null(error, "a suite has its own inputs: give examples when you save it");
    return is_read ? g_steal_pointer(&starts) : NULL;
}

GivenValue *start_arguments(const json_t *start, unsigned arity)
{
    const char *words = json_get_text_or(start, "input", "");
    GivenValue *arguments = *words == 't' ? given_decode(&words) : NULL;
    while (arguments && arguments->items->len < arity)
        g_ptr_array_add(arguments->items, given_text('a', "()", 2));
    /* A recorded call has a value for a parameter that only the new version has. */
    if (arguments && !json_get_text(start, "origin"))
        g_ptr_array_set_size(arguments->items, (int)arity);
    return arguments;
}

/* An argument that is left out and has no default takes the simplest value. */
static Input *fit_arguments(const GivenValue *given, const InputType *type)
{
    if (!given || given->items->len != type->parts->len)
        return NULL;
    g_autoptr(Input) input = input_simplest(type);
    for (unsigned i = 0; i < given->items->len; i++) {
        Input *argument = given_fit(given_item(given, i), type_part(type, i));
        if (argument)
            input_replace(input_item(input, i), argument);
        else if (!given_is_left_out(given_item(given, i)))
            return NULL;
    }
    return g_steal_pointer(&input);
}

GPtrArray *starts_fit(const json_t *starts, const InputType *arguments, GError **error)
{
    g_autoptr(GPtrArray) inputs = input_array_new();
    for (size_t i = 0; i < json_array_size(starts); i++) {
        const json_t *start = json_array_get(starts, i);
        g_autoptr(GivenValue) given = start_arguments(start, arguments->parts->len);
        Input *input = fit_arguments(given, arguments);
        if (input)
            g_ptr_array_add(inputs, input);
        else if (json_get_text(start, "origin"))
            return fail_null(error, "%s does not fit", json_get_text(start, "origin"));
    }
    if (json_array_size(starts) && !inputs->len)
        return fail_null(error, "--from-tests: no call fits");
    return g_steal_pointer(&inputs);
}
