#include "src/questions/list/answer.h"

#include "reports/file/lock.h"
#include "reports/file/siblings.h"
#include "reports/file/store.h"
#include "src/base/files.h"
#include "src/questions/run/answer.h"

#include <sys/stat.h>
#include <unistd.h>

static void add_contents(json_t *entry, const Report *report)
{
    g_autoptr(Tally) tally = g_str_equal(report_kind(report), "run") && !report->damage
                                 ? tally_report(report, NULL, NULL, NULL)
                                 : NULL;
    double allowed_bad = json_get_number(report_options(report), "allowed-bad");
    uint64_t iterations = tally ? tally_iterations(tally) : spans_count(report->numbers);
    json_object_update_new(
        entry, json_pack("{sososososIss?sbso}", "kind", json_text(report_kind(report)), "created",
                         json_text(json_get_text(report->header, "created")), "commit",
                         json_text(json_get_text(report->header, "commit")), "description",
                         json_text(json_get_text(report_options(report), "desc")), "iterations",
                         (json_int_t)iterations, "verdict",
                         tally ? verdict_name(run_verdict(report, tally, allowed_bad, NULL)) : NULL,
                         "live", report->live, "problem", json_text(report->damage)));
}

static json_t *describe(const char *path, const struct stat *status)
{
    json_t *entry =
        json_pack("{sosI}", "path", json_text(path), "bytes", (json_int_t)status->st_size);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Report) report = report_salvage(path, &problem);
    if (report)
        add_contents(entry, report);
    else
        json_object_set_new(entry, "problem", json_text(problem->message));
    return entry;
}

/* The report goes last, under its lock, so that an interrupted pruning can be run again. */
static bool prune(const char *path, json_t *entry, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    siblings_list(path, builder);
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    int fd = json_get_bool(entry, "live") ? -1 : lock_open(path, 0, error);
    bool ok = fd >= 0;
    for (char **each = paths; ok && *each; each++)
        ok = remove_tree(*each, error);
    if (fd >= 0)
        close(fd);
    json_object_set_new(entry, "pruned", json_boolean(ok));
    return ok || json_get_bool(entry, "live");
}

json_t *inventory_answer(const char *store, ListRequest request, GError **error)
{
    g_autoptr(json_t) answer =
        json_pack("{sisssos[]}", "schema", 1, "kind", "list", "store", json_text(store), "reports");
    g_autoptr(GPtrArray) paths = store_list(store, NULL);
    double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    for (size_t i = request.keep; i < paths->len; i++) {
        struct stat status;
        if (stat(paths->pdata[i], &status) < 0 ||
            (request.older_than > 0 && now - (double)status.st_mtime < request.older_than))
            continue;
        json_t *entry = describe(paths->pdata[i], &status);
        json_array_append_new(json_object_get(answer, "reports"), entry);
        if (request.prune && !prune(paths->pdata[i], entry, error))
            return NULL;
    }
    return g_steal_pointer(&answer);
}
