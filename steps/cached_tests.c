#include "steps/cached_tests.h"

#include "src/base/files.h"
#include "src/base/screen.h"
#include "steps/parsers/slice.h"

enum { SEARCHED_LENGTH = 1 << 20 }; /* bytes */

/* What `go env -w GOFLAGS=...` stored, which the variable would hide; or NULL. */
static char *stored_go_flags(char **env)
{
    const char *named = g_environ_getenv(env, "GOENV"), *home = g_environ_getenv(env, "HOME");
    const char *config = g_environ_getenv(env, "XDG_CONFIG_HOME");
    g_autofree char *path = named && *named ? g_strdup(named)
                            : config && *config
                                ? g_build_filename(config, "go/env", NULL)
                                : g_build_filename(home ? home : "/", ".config/go/env", NULL);
    g_autofree char *text = file_read(path, SEARCHED_LENGTH, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    return g_strdup(g_environ_getenv(lines, "GOFLAGS"));
}

/* Only `go test` heeds -count, and a later one, such as the command's own, wins. */
char **cached_tests_prevent(char **env)
{
    const char *given = g_environ_getenv(env, "GOFLAGS");
    g_autofree char *flags = given && *given ? g_strdup(given) : stored_go_flags(env);
    g_autofree char *value = g_strjoin(" ", "-count=1", flags, NULL);
    return g_environ_setenv(env, "GOFLAGS", value, true);
}

/* "> Task :app:test UP-TO-DATE", or in older Gradle just ":app:test UP-TO-DATE". Tasks that only
 * compile tests are rightly cached. */
static bool is_cached_gradle_test(Slice line)
{
    if (!slice_take(&line, "> Task ") && !slice_starts(line, ":"))
        return false;
    Slice path = slice_take_word(&line), state = slice_take_word(&line);
    bool is_test = slice_ends(path, ":test") || slice_ends(path, ":integrationTest") ||
                   slice_ends(path, ":functionalTest") || slice_ends(path, ":jvmTest") ||
                   (slice_find(path, ":test") && slice_ends(path, "UnitTest"));
    return is_test && !slice_starts(path, ":buildSrc:") &&
           (slice_is(state, "UP-TO-DATE") || slice_is(state, "FROM-CACHE"));
}

static bool check_line(const char *bytes, size_t length, void *context,
                       GError **error G_GNUC_UNUSED)
{
    const char **reason = context;
    Slice line = { bytes, bytes + length };
    if (slice_starts(line, "ok  \t") && slice_find(line, "\t(cached)"))
        *reason = "the results are cached, so tests did not run: give go test -count=1";
    else if (slice_find(line, "(cached) PASSED in "))
        *reason = "the results are cached, so tests did not run: give bazel "
                  "--nocache_test_results";
    else if (is_cached_gradle_test(line))
        *reason = "the results are cached, so tests did not run: give Gradle's test task --rerun, "
                  "or run cleanTest first with --no-build-cache";
    else if (slice_is(line, "No tests were found!!!"))
        *reason = "ctest found no test to run";
    return !*reason;
}

const char *cached_tests_find(Log output)
{
    const char *reason = NULL;
    uint64_t length = MIN(output.length, SEARCHED_LENGTH);
    if (length)
        log_read_screen_lines((Log){ output.spool, output.offset + output.length - length, length },
                              check_line, &reason, NULL);
    return reason;
}
