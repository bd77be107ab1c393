#include "reports/file/siblings.h"

static const char *const suffixes[SIBLING_COUNT] = {
    [SIBLING_ARTIFACTS] = ".artifacts",
    [SIBLING_REPRODUCE] = ".reproduce",
    [SIBLING_LOG] = ".log",
    [SIBLING_DRAFT] = ".part",
};

char *sibling_path(const char *report, Sibling sibling)
{
    return g_strconcat(report, suffixes[sibling], NULL);
}

void siblings_list(const char *report, GStrvBuilder *paths)
{
    for (Sibling sibling = 0; sibling < SIBLING_COUNT; sibling++) {
        g_autofree char *path = sibling_path(report, sibling);
        g_strv_builder_add(paths, path);
    }
    g_strv_builder_add(paths, report);
}

bool is_sibling_of_any(const char *path, GHashTable *reports)
{
    for (Sibling sibling = 0; sibling < SIBLING_COUNT; sibling++) {
        const char *suffix = g_strrstr(path, suffixes[sibling]);
        if (!suffix)
            continue;
        char next = suffix[strlen(suffixes[sibling])];
        g_autofree char *owner = g_strndup(path, suffix - path);
        if ((!next || next == '/') && g_hash_table_contains(reports, owner))
            return true;
    }
    return false;
}
