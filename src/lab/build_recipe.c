#include "src/lab/build_recipe.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/base/walk.h"
#include "src/space/local_scripts.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { READ_LIMIT = 1 << 20 };

static const char VARIES[] = "differs-between-targets";

/* To leave out too little only costs a build, so the list is short. */
static const char PASSING[] =
    "^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|DISPLAY|WAYLAND_DISPLAY|WINDOWID|XAUTHORITY|STY|WINDOW|"
    "TERM.*|COLORTERM|LS_COLORS|PS[0-4]|TMUX.*|SSH_.*|GPG_TTY|XDG_SESSION_.*|DBUS_.*|VTE_.*|"
    "GNOME_TERMINAL_.*|KONSOLE_.*|KITTY_.*|VSCODE_.*|INVOCATION_ID|JOURNAL_STREAM|SLURM_.*|"
    "BISECTOR_.*|ARTIFACTOR(Y|IAL)_.*)=";

static const char COMPILER[] = "(^|-)(g?cc|[cg]\\+\\+|clang(\\+\\+)?|gfortran|nvcc|rustc|go|javac|"
                               "zig|as|ld(\\.\\w+)?)(-[\\d.]+)?$";

static const json_t *value_at(const json_t *targets, size_t index, const char *name)
{
    return json_array_get(
        json_object_get(json_object_get(json_array_get(targets, index), "env"), name), 0);
}

/* From each variable of a target to the value that all have, or to null. */
static json_t *target_variables(const json_t *targets)
{
    json_t *variables = json_object();
    for (size_t i = 0; i < json_array_size(targets); i++)
        json_object_update(variables, json_object_get(json_array_get(targets, i), "env"));
    const char *name;
    json_t *values;
    json_object_foreach (variables, name, values) {
        json_t *value = json_array_get(values, 0);
        for (size_t i = 0; i < json_array_size(targets); i++)
            value = json_equal(value, value_at(targets, i, name)) ? value : json_null();
        json_object_set(variables, name, value);
    }
    if (json_array_size(targets))
        json_object_set_new(variables, "BISECT_TARGET", json_null());
    return variables;
}

char **build_recipe_env(char **env, const json_t *targets)
{
    g_autoptr(json_t) variables = target_variables(targets);
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        env = g_environ_setenv(env, name, json_is_null(value) ? VARIES : json_string_value(value),
                               true);
    return env;
}

/* Absolute paths of regular files. What the command redirects its output to is no input. */
static GPtrArray *named_files(const Step *step, const Location *location)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = local_scripts_words(step, location->dir);
    for (char **word = words; *word; word++) {
        const char *path = *word + strcspn(*word, "=<");
        path = *path ? path + 1 : *word;
        bool is_written = word > words && g_str_has_suffix(word[-1], ">");
        g_autofree char *file = g_path_is_absolute(path) ? g_strdup(path)
                                : strchr(path, '/')      ? NULL
                                                         : g_find_program_in_path(path);
        if (file && !is_written && g_file_test(file, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    return files;
}

static bool uses_variable(const Step *step, const char *name)
{
    g_autofree char *options = json_serialise(step->options, 0);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\$\\{?%s\\b", escaped);
    return g_regex_match_simple(pattern, options, G_REGEX_RAW, 0) &&
           !json_object_get(json_object_get(step->options, "env"), name);
}

bool build_recipe_check(const Pipeline *pipeline, const json_t *targets, const GPtrArray *steps,
                        GError **error)
{
    g_autoptr(json_t) variables = target_variables(targets);
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        for (size_t i = 0; json_is_null(value) && i < steps->len; i++) {
            const Step *step = steps->pdata[i];
            g_autofree char *line = step->line ? g_strdup_printf(":%u", step->line) : g_strdup("");
            if (uses_variable(step, name))
                return fail(error,
                            "%s%s: a build with 'outputs' serves all targets, so step '%s' cannot "
                            "use $%s; do that part in a later build step, without 'outputs'",
                            pipeline->source, line, step->name, name);
        }
    return true;
}

static bool takes_secret(const Step *step, char **env)
{
    g_autofree char *options = json_serialise(step->options, 0);
    if (secrets_find(options))
        return true;
    for (char **entry = env; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (secrets_find(*entry) && uses_variable(step, name))
            return true;
    }
    return false;
}

bool build_recipe_takes_secret(const GPtrArray *steps, char **env)
{
    for (size_t i = 0; i < steps->len; i++)
        if (takes_secret(steps->pdata[i], env))
            return true;
    return false;
}

bool build_recipe_offers_secret(char **env)
{
    for (char **entry = env; *entry; entry++)
        if (secrets_find(*entry))
            return true;
    return false;
}

static void add_text(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_json(GChecksum *digest, const json_t *value)
{
    g_autofree char *text = json_serialise(value, JSON_SORT_KEYS);
    add_text(digest, text);
}

char *build_recipe_digest(const GPtrArray *steps, char **env, const json_t *more)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    add_json(digest, more);
    for (size_t i = 0; i < steps->len; i++)
        add_json(digest, ((const Step *)steps->pdata[i])->options);
    g_auto(GStrv) sorted = g_strdupv(env);
    qsort(sorted, g_strv_length(sorted), sizeof *sorted, compare_naturally);
    g_autoptr(GRegex) passing = g_regex_new(PASSING, G_REGEX_RAW, 0, NULL);
    for (char **entry = sorted; *entry; entry++)
        if (!g_regex_match(passing, *entry, 0, NULL))
            add_text(digest, *entry);
    return g_strndup(g_checksum_get_string(digest), 32);
}

/* A large one goes by its size and date. An empty one, such as a lock, is as good as none. */
static void add_file(GChecksum *digest, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !status.st_size)
        return;
    size_t length;
    g_autofree char *text =
        status.st_size <= READ_LIMIT ? file_read(path, READ_LIMIT, &length, NULL) : NULL;
    g_autofree char *stamp =
        g_strdup_printf("%s %" PRId64 " %" PRId64, path, (int64_t)status.st_size,
                        text ? 0 : (int64_t)status.st_mtime);
    add_text(digest, stamp);
    if (text)
        g_checksum_update(digest, (const guchar *)text, (gssize)length);
}

char *build_recipe_files(const GPtrArray *steps, const Location *location)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    for (size_t i = 0; i < steps->len; i++) {
        g_autoptr(GPtrArray) files = named_files(steps->pdata[i], location);
        for (size_t j = 0; j < files->len; j++)
            add_file(digest, files->pdata[j]);
    }
    return g_strdup(g_checksum_get_string(digest));
}

json_t *build_recipe_compilers(void)
{
    g_autoptr(GRegex) compiler = g_regex_new(COMPILER, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    json_t *stamps = json_object();
    for (char **folder = folders; *folder; folder++) {
        g_autoptr(GDir) dir = g_path_is_absolute(*folder) ? g_dir_open(*folder, 0, NULL) : NULL;
        for (const char *name; dir && (name = g_dir_read_name(dir));) {
            g_autofree char *path = g_build_filename(*folder, name, NULL);
            g_autofree char *key = g_uri_escape_string(path, "/", false);
            struct stat status;
            if (g_regex_match(compiler, name, 0, NULL) && stat(path, &status) == 0)
                json_object_set_new(
                    stamps, key,
                    json_pack("[II]", (json_int_t)status.st_size, (json_int_t)status.st_mtime));
        }
    }
    return stamps;
}
