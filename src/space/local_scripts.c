#include "src/space/local_scripts.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/git/command.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { SCRIPT_SIZE_LIMIT = 64 << 20 };

static bool is_script(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    char start[3] = "";
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    read_all_at(fd, start, 2, 0);
    return g_str_equal(start, "#!") || g_regex_match_simple("\\.(sh|bash|py|pl|rb)$", path, 0, 0);
}

static bool is_tracked(const char *dir, const char *path)
{
    return command_succeeds(
        dir, GIT_ARGS("--literal-pathspecs", "ls-files", "--error-unmatch", "--", path), NULL);
}

char **local_scripts_argv(const Location *location, const json_t *words, GStrvBuilder *untracked)
{
    char **argv = json_to_strv(words);
    for (char **word = argv; *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, location->dir);
        bool is_looked_up = word == argv && !strchr(*word, '/');
        if (is_looked_up || g_path_is_absolute(*word) || !g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (!path_below(location->top, path) && (location->top || strchr(*word, '/'))) {
            g_free(*word);
            *word = g_steal_pointer(&path);
        } else if (untracked && is_script(path) && !is_tracked(location->dir, *word)) {
            g_strv_builder_add(untracked, *word);
        }
    }
    return argv;
}

/* Such a path may pin a test on purpose, or hide every change by accident. */
static void point_out_fixed_paths(const Location *location, const json_t *words)
{
    g_auto(GStrv) argv = json_to_strv(words);
    for (char **word = argv; *word; word++)
        if (path_below(location->top, *word) && g_file_test(*word, G_FILE_TEST_EXISTS) &&
            (is_tracked(location->dir, *word) || !is_script(*word)))
            console_notice("%s is in your own checkout, so it is the same at every commit. A "
                           "relative path names each commit's own",
                           *word);
}

LocalScripts *local_scripts_of_command(const Location *location, const Pipeline *pipeline,
                                       bool is_per_file)
{
    const GPtrArray *steps = pipeline->all;
    const json_t *words = json_object_get(((Step *)steps->pdata[0])->options, "argv");
    if (!words || (steps->len > 1 && !is_per_file))
        return NULL;
    point_out_fixed_paths(location, words);
    g_autoptr(GStrvBuilder) untracked = g_strv_builder_new();
    char **argv = local_scripts_argv(location, words, untracked);
    if (is_per_file) /* each step has its own words */
        g_clear_pointer(&argv, g_strfreev);
    LocalScripts *scripts = g_new(LocalScripts, 1);
    *scripts = (LocalScripts){ argv, g_strv_builder_end(untracked) };
    return scripts;
}

void local_scripts_free(LocalScripts *scripts)
{
    g_strfreev(scripts->argv);
    g_strfreev(scripts->untracked);
    g_free(scripts);
}

/* The copy is dated 1970, so that a build that generates this script makes it afresh. */
static bool copy_script(const char *source, const char *target, GError **error)
{
    size_t length = 0;
    g_autofree char *text = file_read(source, SCRIPT_SIZE_LIMIT, &length, error);
    return text && make_parent_dirs(target, error) &&
           g_file_set_contents_full(target, text, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                    0777, error) &&
           (utimensat(AT_FDCWD, target, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0) == 0 ||
            fail_errno(error, "cannot date %s", target));
}

bool local_scripts_copy(const LocalScripts *scripts, const char *from, const char *to,
                        GError **error)
{
    for (char **script = scripts->untracked; *script; script++) {
        g_autofree char *source = g_canonicalize_filename(*script, from);
        g_autofree char *target = g_canonicalize_filename(*script, to);
        if (!is_tracked(to, *script) && !copy_script(source, target, error))
            return false;
    }
    return true;
}

typedef struct {
    const json_t *env; /* the step's own */
    const char *dir;
} KnownVariables;

static const char *variable_value(const KnownVariables *known, const char *name)
{
    if (g_str_equal(name, "BISECT_ORIGINAL_DIR"))
        return known->dir;
    if (g_str_equal(name, "PWD")) /* ours is not that of a step in a worktree */
        return ".";
    const json_t *own = json_array_get(json_object_get(known->env, name), 0);
    return own ? json_string_value(own) : g_getenv(name);
}

static gboolean fill_variable(const GMatchInfo *match, GString *word, void *known)
{
    g_autofree char *typed = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    const char *value = variable_value(known, *typed == '~' ? "HOME" : name);
    g_string_append(word, value ? value : typed);
    return false;
}

char **local_scripts_words(const Step *step, const char *dir)
{
    const json_t *argv = json_object_get(step->options, "argv");
    g_auto(GStrv) given = json_to_strv(argv);
    bool has_script = given[0] && given[1] && given[2] &&
                      g_regex_match_simple("^-[a-z]*c$", given[1], G_REGEX_RAW, 0) &&
                      (given[1][1] == 'c' || g_str_has_suffix(given[0], "sh"));
    if (argv && !has_script)
        return g_steal_pointer(&given);
    g_autoptr(GString) command =
        g_string_new(has_script ? given[2] : json_get_text(step->options, "cmd"));
    g_string_replace(command, "\"", "", 0);
    g_string_replace(command, "'", "", 0);
    char **words = g_strsplit_set(command->str, " \t\n;&|()", -1);
    g_autoptr(GRegex) variable =
        g_regex_new("^~(?=/|$)|\\$(?|(\\w+)|\\{(\\w+)[^}]*\\})", G_REGEX_RAW, 0, NULL);
    KnownVariables known = { json_object_get(step->options, "env"), dir };
    for (char **word = words; *word; word++) {
        g_autofree char *typed = *word;
        *word = g_regex_replace_eval(variable, typed, -1, 0, 0, fill_variable, &known, NULL);
    }
    return words;
}

static void add_if_script(GStrvBuilder *paths, const Location *location, const char *name,
                          ScriptKinds kinds)
{
    g_autofree char *path = g_canonicalize_filename(name, location->dir);
    if (is_script(path) &&
        (g_path_is_absolute(name) || (kinds & SCRIPTS_TRACKED) || !is_tracked(location->dir, path)))
        g_strv_builder_add(paths, path);
}

/* A word may name one from the step's folder, from that of the last `cd`, or through $PATH. */
static void add_scripts_of_step(GStrvBuilder *paths, const Location *location, const Step *step,
                                ScriptKinds kinds)
{
    g_auto(GStrv) words = local_scripts_words(step, location->dir);
    const char *folder = NULL;
    for (char **word = words; *word; word++) {
        if (word > words && g_str_equal(word[-1], "cd"))
            folder = *word;
        g_autofree char *moved =
            folder && !g_path_is_absolute(*word) ? g_build_filename(folder, *word, NULL) : NULL;
        g_autofree char *program = (kinds & SCRIPTS_ON_PATH) && **word && !strchr(*word, '/')
                                       ? g_find_program_in_path(*word)
                                       : NULL;
        add_if_script(paths, location, *word, kinds);
        if (moved)
            add_if_script(paths, location, moved, kinds);
        if (program)
            add_if_script(paths, location, program, kinds);
    }
}

/* Absolute paths. Ignored ones are always among them. */
static char **named_scripts(const Location *location, const Pipeline *pipeline, ScriptKinds kinds)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (size_t i = 0; i < pipeline->all->len; i++)
        add_scripts_of_step(paths, location, pipeline->all->pdata[i], kinds);
    return g_strv_builder_end(paths);
}

int64_t local_scripts_changed_at(const Location *location, const Pipeline *pipeline)
{
    int64_t latest = 0;
    g_auto(GStrv) paths = named_scripts(location, pipeline, SCRIPTS_IGNORED);
    for (char **path = paths; *path; path++) {
        struct stat status;
        if (stat(*path, &status) == 0)
            latest = MAX(latest, status.st_mtim.tv_sec * 1000LL + status.st_mtim.tv_nsec / 1000000);
    }
    return latest;
}

/* An ignored one, or one outside the checkout, may be a build's product. */
static bool is_hand_made(const Location *location, const char *path)
{
    g_autofree char *listed = command_line(
        location->dir,
        GIT_ARGS("--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "--", path),
        NULL);
    return listed && *listed;
}

static bool is_ignored(const Location *location, const char *path)
{
    return path_below(location->top, path) &&
           command_succeeds(location->dir, GIT_ARGS("check-ignore", "-q", "--", path), NULL);
}

json_t *local_scripts_digests(const Location *location, const Pipeline *pipeline, ScriptKinds kinds)
{
    json_t *digests = json_object();
    g_auto(GStrv) paths = named_scripts(location, pipeline, kinds);
    for (char **path = paths; *path; path++) {
        size_t length = 0;
        g_autofree char *text = file_read(*path, SCRIPT_SIZE_LIMIT, &length, NULL);
        if (!text || (!(kinds & SCRIPTS_IGNORED) && is_ignored(location, *path)))
            continue;
        const char *inside = path_below(location->top ? location->top : location->dir, *path);
        g_autofree char *name = g_utf8_make_valid(inside ? inside : *path, -1);
        secrets_mask(name, strlen(name));
        g_autofree char *digest =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, (gssize)length);
        json_object_set_new(digests, name, json_stringn(digest, SCRIPT_DIGEST_LENGTH));
    }
    return digests;
}

const char *local_scripts_first_edited(json_t *now, const json_t *before)
{
    const char *path;
    json_t *digest;
    json_object_foreach (now, path, digest)
        if (json_object_get(before, path) && !json_equal(digest, json_object_get(before, path)))
            return path;
    return NULL;
}

struct ScriptWatch {
    GHashTable *texts; /* from each path to what it held at first */
    int has_told;
};

ScriptWatch *script_watch_new(const Location *location, const Pipeline *pipeline)
{
    ScriptWatch watch = { .texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    g_auto(GStrv) paths = named_scripts(location, pipeline, SCRIPTS_IGNORED);
    for (char **path = paths; *path; path++) {
        char *text;
        if (!g_hash_table_contains(watch.texts, *path) && is_hand_made(location, *path) &&
            g_file_get_contents(*path, &text, NULL, NULL))
            g_hash_table_insert(watch.texts, g_strdup(*path), text);
    }
    return g_memdup2(&watch, sizeof watch);
}

void script_watch_free(ScriptWatch *watch)
{
    g_hash_table_unref(watch->texts);
    g_free(watch);
}

bool script_watch_has_change(ScriptWatch *watch)
{
    GHashTableIter texts;
    g_hash_table_iter_init(&texts, watch->texts);
    for (void *path, *first; g_hash_table_iter_next(&texts, &path, &first);) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(text, first))
            continue;
        if (g_atomic_int_compare_and_exchange(&watch->has_told, false, true))
            console_notice("%s has changed, so runs are marked dirty. If it now tests something "
                           "else, start again",
                           (const char *)path);
        return true;
    }
    return false;
}
