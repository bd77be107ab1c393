#include "steps/cached_tests.h"

#include "src/base/files.h"
#include "src/base/screen.h"
#include "src/base/text.h"

enum { GO_ENV_LIMIT = 1 << 20 }; /* bytes */

/* What `go env -w GOFLAGS=...` stored, which the variable would hide; or NULL. */
static char *stored_go_flags(char **env)
{
    const char *named = g_environ_getenv(env, "GOENV"), *home = g_environ_getenv(env, "HOME");
    const char *config = g_environ_getenv(env, "XDG_CONFIG_HOME");
    g_autofree char *path = named && *named ? g_strdup(named)
                            : config && *config
                                ? g_build_filename(config, "go/env", NULL)
                                : g_build_filename(home ? home : "/", ".config/go/env", NULL);
    g_autofree char *text = file_read(path, GO_ENV_LIMIT, NULL, NULL);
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

#define CACHED "the results are cached, so tests did not run: "

/* Tasks that only build are rightly cached, so where a tool has tasks, their names must be those of
 * tests. This is such a name in a package.json. */
#define TEST_SCRIPT "(?:test|e2e)(?![-:_](?:build|compile))(?:[-:_][-\\w:]+)?"

/* "> Task :app:test ", or in older Gradle just ":app:test ". */
#define GRADLE_TEST                                                                                \
    "(?m)^(?:> Task "                                                                              \
    ")?(?!:buildSrc:)(?::[^\\s:]+)*:(?:test|(?:integration|functional|jvm|test\\w*Unit)Test) +"
#define GRADLE_CURE                                                                                \
    CACHED "give Gradle's test task --rerun, or run cleanTest first with --no-build-cache"

static const struct {
    const char *hint; /* in any output that matches, and quicker to look for */
    const char *pattern, *reason;
} signs[] = {
    { "(cached)", "ok  (\\t|\\\\t)\\S+\\1\\(cached\\)", CACHED "give go test -count=1" },
    { "cached) PASSED in ", "\\((?:\\d+/\\d+ )?cached\\) PASSED in ",
      CACHED "give bazel --nocache_test_results" },
    { "Executed 0 out of ", "Executed 0 out of \\d+ tests?: \\d+ tests? pass",
      CACHED "give bazel --nocache_test_results" },
    { "UP-TO-DATE", GRADLE_TEST "UP-TO-DATE", GRADLE_CURE },
    { "FROM-CACHE", GRADLE_TEST "FROM-CACHE", GRADLE_CURE },
    { "(cached): ", "plugin execution \\(cached\\): (?:surefire:test|failsafe:integration-test)",
      CACHED "give Maven -Dmaven.build.cache.enabled=false" },
    { "cache hit",
      "(?m)^(?:(?:[^\\s:]+:" TEST_SCRIPT "|test): |::group::(?:[^\\s:]+:)?" TEST_SCRIPT
      "\\n)cache hit",
      CACHED "give turbo --force" },
    { "FULL TURBO",
      "(?m)Running (?:\\S+, )*" TEST_SCRIPT
      "(?:[, ].*)?\\n(?:(?! Tasks: ).*\\n)*+.*\\n.*\\n.*FULL TURBO",
      CACHED "give turbo --force" },
    { "nx run ",
      "nx run [^\\s:]+:" TEST_SCRIPT " .*\\[(?:local cache|remote cache|existing outputs match)",
      CACHED "give nx --skip-nx-cache" },
    { "No tests were found!!!", "(?m)^No tests were found!!!$", "ctest found no test to run" },
};

const char *cached_tests_find(Log output)
{
    g_autofree char *text = log_screen_end(output);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(text, signs[i].hint) &&
            g_regex_match_simple(signs[i].pattern, text, G_REGEX_RAW, 0))
            return signs[i].reason;
    return NULL;
}
