#include "src/space/naming.h"

#include "reports/file/store.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/git/repo.h"

char *expand_placeholders(const char *text, const char *commit, GError **error)
{
    if (!commit && strstr(text, "{commit}")) {
        error_set(error, "'%s': there is no {commit} outside a git repository", text);
        return NULL;
    }
    g_autofree char *date = date_for_filename();
    g_autofree char *short_commit = g_strndup(commit ? commit : "", 12);
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "{date}", date, 0);
    g_string_replace(expanded, "{commit}", short_commit, 0);
    return g_string_free(expanded, false);
}

char *current_store(void)
{
    g_autofree char *common_dir = repo_common_dir(NULL);
    return store_dir(common_dir);
}
