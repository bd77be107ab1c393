#include "src/space/cached_settings.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/model/map.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

/* Two builds show whether a folder is reused. The others allow for several workers. */
enum { BUILDS_WATCHED = 16 };

/* In a build folder, each is made by the first configuration and left alone by later ones. */
static const char *const MARKS[] = { "CMakeFiles/*/CMakeSystem.cmake", "meson-private" };
static const char LOGGED_FOLDER[] = "(?:Build files have been written to|^Build dir): (.+)";

/* Nearly any line of a build file can reach the cache, if only through a variable. So this matches
 * each line of a patch but those that cannot: comments, lists of sources, and what sets up a
 * target. An added line counts too, since its setting stays when the search goes back. */
static const char UNSAFE_LINE[] =
    "^(?!\\+\\+\\+ |--- )[-+](?!\\h*+(?:"
    "(?:(?:add_)?(?:executable|library|test)|add_(?:compile_)?(?:definitions|options)|target_\\w+|"
    "include_directories|install|message)\\h*\\(.*|"
    "(?:['\"]?[-\\w/.${}]+\\.(?:[ch](?:pp|xx)?|cc|s|asm)\\b['\",\\h]*+)*+\\)?"
    ")\\h*(?:#(?!\\[).*)?\\r?$)";
/* A script's option for CMake or Meson, in the syntax of `git log -G`. */
static const char PASSED_SETTING[] = "-G^([^#]*[[:space:]\"'(=])?-D ?[[:alnum:]_:]+=";

struct CachedSettings {
    const Location *location;
    const Pipeline *pipeline;
    char *range; /* NULL unless the points are commits */
    GRegex *logged_folder;

    GMutex lock;      /* for what follows */
    GHashTable *seen; /* each mark's path with its time */
    unsigned builds;
    char *folder, *commit; /* the one that is reused, and one that may change it; or NULL */
};

typedef struct {
    const GRegex *logged_folder;
    GPtrArray *paths;
} FolderHints;

CachedSettings *cached_settings_new(const Location *location, const Pipeline *pipeline,
                                    const char *old, const char *new)
{
    char *range = old && new && location->top ? g_strconcat(old, "...", new, NULL) : NULL;
    CachedSettings *settings = g_new(CachedSettings, 1);
    *settings =
        (CachedSettings){ location, pipeline, range,
                          g_regex_new(LOGGED_FOLDER, G_REGEX_RAW, 0, NULL),
                          .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_mutex_init(&settings->lock);
    return settings;
}

void cached_settings_free(CachedSettings *settings)
{
    g_mutex_clear(&settings->lock);
    g_free(settings->range);
    g_free(settings->folder);
    g_free(settings->commit);
    g_regex_unref(settings->logged_folder);
    g_hash_table_unref(settings->seen);
    g_free(settings);
}

static bool hint_from_line(const char *line, size_t length, void *context,
                           GError **error G_GNUC_UNUSED)
{
    FolderHints *hints = context;
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match_full(hints->logged_folder, line, (gssize)length, 0, 0, &match, NULL))
        g_ptr_array_add(hints->paths, g_match_info_fetch(match, 1));
    return true;
}

static void hint_from_log(StepResult *step, const char *round G_GNUC_UNUSED, void *hints)
{
    const Attempt *attempt = step_result_last_attempt(step);
    if (attempt)
        log_read_lines(attempt->log, hint_from_line, hints, NULL);
}

static void hint_from_options(const Step *step, GPtrArray *paths)
{
    g_autofree char *text = json_serialise(step->options, 0);
    g_auto(GStrv) words =
        g_regex_split_simple("\\\\.|(?:(?<=[ \"])-[BC]|[\\s\"';&|()=])+", text, 0, 0);
    for (char **word = words; *word; word++)
        g_ptr_array_add(paths, g_str_has_prefix(*word, "~/")
                                   ? g_build_filename(g_get_home_dir(), *word + 1, NULL)
                                   : g_strdup(*word));
}

static void hint_from_checkout(const char *top, GPtrArray *paths)
{
    g_auto(GStrv) files = command_fields(
        top, GIT_ARGS("ls-files", "-z", "--others", "--", "*CMakeCache.txt", "*meson-info.json"),
        NULL);
    for (char **file = files; file && *file; file++)
        g_ptr_array_add(
            paths,
            g_build_filename(top, *file, g_str_has_suffix(*file, ".txt") ? ".." : "../..", NULL));
}

/* Whether the folder has a mark that was there after an earlier build. Adds its marks to `now`. */
static bool was_seen(const CachedSettings *settings, const char *folder, GPtrArray *now)
{
    bool is_old = false;
    for (size_t i = 0; i < G_N_ELEMENTS(MARKS); i++) {
        g_autofree char *pattern = g_build_filename(folder, MARKS[i], NULL);
        glob_t found = { 0 };
        struct statx info;
        if (glob(pattern, 0, NULL, &found) == 0 &&
            statx(AT_FDCWD, found.gl_pathv[0], 0, STATX_BTIME | STATX_MTIME, &info) == 0) {
            struct statx_timestamp made =
                info.stx_mask & STATX_BTIME ? info.stx_btime : info.stx_mtime;
            char *mark =
                g_strdup_printf("%s %lld.%u", pattern, (long long)made.tv_sec, made.tv_nsec);
            is_old |= g_hash_table_contains(settings->seen, mark);
            g_ptr_array_add(now, mark);
        }
        globfree(&found);
    }
    return is_old;
}

/* A build folder that this build took over from an earlier one, outside the private worktree. */
static char *reused_folder(CachedSettings *settings, const char *top, const Iteration *iteration)
{
    const Location *location = settings->location;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    iteration_walk(iteration, NULL, hint_from_log,
                   &(FolderHints){ settings->logged_folder, paths });
    for (size_t i = 0; i < settings->pipeline->all->len; i++)
        hint_from_options(settings->pipeline->all->pdata[i], paths);
    if (!top)
        hint_from_checkout(location->top, paths);

    g_autofree char *dir = g_build_filename(top ? top : location->top, location->subdir, NULL);
    g_autofree char *real_top = top ? realpath(top, NULL) : NULL;
    g_autoptr(GPtrArray) now = g_ptr_array_new();
    char *reused = NULL;
    for (size_t i = 0; i < paths->len && !reused; i++) {
        g_autofree char *path = g_canonicalize_filename(paths->pdata[i], dir);
        g_autofree char *folder = realpath(path, NULL);
        if (folder && !path_below(real_top, folder) && was_seen(settings, folder, now))
            reused = g_steal_pointer(&folder);
    }
    for (size_t i = 0; i < now->len; i++)
        g_hash_table_add(settings->seen, now->pdata[i]);
    return reused;
}

static char *commit_that_changes_build_file(const char *dir, const char *range)
{
    g_auto(GStrv) commits = command_fields(
        dir,
        GIT_ARGS("log", "-z", "--format=%H", "--no-show-signature", "-U0", "--no-color",
                 "--no-ext-diff", "--no-textconv", "--full-history", range, "--",
                 ":/*CMakeLists.txt", ":/*.cmake", ":/*CMakePresets.json", ":/*meson.build",
                 ":/*meson_options.txt", ":/*meson.options"),
        NULL);
    g_autoptr(GRegex) unsafe =
        g_regex_new(UNSAFE_LINE, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    /* Each id but the first follows the patch of the commit before it. */
    const char *id = commits ? commits[0] : NULL;
    for (size_t i = 1; id && commits[i]; i++) {
        if (g_regex_match(unsafe, commits[i], 0, NULL))
            return g_strdup(id);
        const char *last_line = strrchr(commits[i], '\n');
        id = last_line ? last_line + 1 : commits[i];
    }
    return NULL;
}

static char *commit_that_changes_script(const char *dir, const char *range)
{
    g_auto(GStrv) commits = command_fields(
        dir,
        GIT_ARGS("log", "-1", "-z", "--format=%H", "--no-show-signature", "--no-patch",
                 "--no-textconv", "--full-history", PASSED_SETTING, range, "--", ":/", ":/!*.txt",
                 ":/!*.cmake", ":/!*.md", ":/!*.rst", ":/!*.yml", ":/!*.yaml"),
        NULL);
    return commits ? g_strdup(commits[0]) : NULL;
}

static char *commit_that_changes_setting(const char *dir, const char *range)
{
    char *commit = commit_that_changes_build_file(dir, range);
    return commit ? commit : commit_that_changes_script(dir, range);
}

bool cached_settings_check(CachedSettings *settings, const char *top, const Iteration *iteration,
                           GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&settings->lock);
    if (settings->range && !settings->folder && settings->builds++ < BUILDS_WATCHED) {
        settings->folder = reused_folder(settings, top, iteration);
        if (settings->folder)
            settings->commit =
                commit_that_changes_setting(settings->location->dir, settings->range);
    }
    return !settings->commit ||
           fail(error,
                "the builds could be stale: %s may change a setting of CMake or Meson, but %s "
                "keeps its old settings from one build to the next. Have the build step first "
                "delete that folder, or just its CMakeCache.txt",
                point_label(settings->commit).text, settings->folder);
}
