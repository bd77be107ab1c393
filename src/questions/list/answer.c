#include "src/questions/list/answer.h"

#include "reports/file/lock.h"
#include "reports/file/siblings.h"
#include "reports/file/store.h"
#include "src/base/files.h"
#include "src/questions/run/answer.h"

#include <sys/stat.h>
#include <unistd.h>

static ListedReport describe(const char *path, uint64_t bytes, ListRequest request)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Report) report = report_salvage(path, &problem);
    if (!report)
        return (ListedReport){ g_strdup(path), bytes, .problem = g_strdup(problem->message) };
    g_autoptr(Tally) tally = g_str_equal(report_kind(report), "run") && !report->damage
                                 ? tally_report(report, NULL, NULL, NULL)
                                 : NULL;
    return (ListedReport){
        g_strdup(path),
        bytes,
        g_strdup(report->damage),
        .opened = true,
        .kind = g_strdup(report_kind(report)),
        .created = g_strdup(json_get_text(report->header, "created")),
        .commit = g_strdup(json_get_text(report->header, "commit")),
        .description = g_strdup(json_get_text(report_options(report), "desc")),
        .iterations = tally ? tally_iterations(tally) : spans_count(report->numbers),
        .verdict = tally ? run_verdict(report, tally) : VERDICT_NA,
        .counts = { tally ? tally->verdicts[VERDICT_BAD] : 0,
                    tally ? tally->verdicts[VERDICT_GOOD] : 0 },
        .answer = tally || report->damage || request.prune ? NULL : request.answer_of(report),
        .live = report->live
    };
}

/* The report goes last, under its lock, so that an interrupted pruning can be run again. */
static bool prune(const char *path, GError **error)
{
    int fd = lock_open(path, 0, error);
    if (fd < 0)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    siblings_list(path, builder);
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    bool ok = true;
    for (char **each = paths; ok && *each; each++)
        ok = remove_tree(*each, error);
    close(fd);
    return ok;
}

static bool select_builds(GArray *builds, ListRequest request, double now, GError **error)
{
    for (size_t i = builds->len; i-- > 0;) {
        const StoredBuild *build = &g_array_index(builds, StoredBuild, i);
        double age = now - (double)build->used_us / G_USEC_PER_SEC;
        if (i < request.keep || (request.older_than > 0 && age < request.older_than))
            g_array_remove_index(builds, i);
        else if (request.prune && !remove_tree(build->path, error))
            return false;
    }
    return true;
}

ListAnswer *list_answer_new(const char *store, ListRequest request, GError **error)
{
    g_autoptr(ListAnswer) answer = g_new(ListAnswer, 1);
    *answer = (ListAnswer){ store, request.prune, g_array_new(false, false, sizeof(ListedReport)),
                            request.only_builds, build_cache_list(store) };
    g_autoptr(GPtrArray) paths = store_list(store, NULL);
    double now = (double)g_get_real_time() / G_USEC_PER_SEC;
    if (request.prune)
        build_cache_sweep(store);
    if (!select_builds(answer->builds, request, now, error))
        return NULL;
    for (size_t i = request.keep; i < paths->len && !request.only_builds; i++) {
        struct stat status;
        if (stat(paths->pdata[i], &status) < 0 ||
            (request.older_than > 0 && now - (double)status.st_mtime < request.older_than))
            continue;
        ListedReport report = describe(paths->pdata[i], status.st_size, request);
        report.pruned = request.prune && !report.live;
        g_array_append_val(answer->reports, report);
        if (report.pruned && !prune(report.path, error))
            return NULL;
    }
    return g_steal_pointer(&answer);
}

void list_answer_free(ListAnswer *answer)
{
    for (size_t i = 0; i < answer->reports->len; i++) {
        ListedReport *report = &g_array_index(answer->reports, ListedReport, i);
        g_free(report->path);
        g_free(report->problem);
        g_free(report->kind);
        g_free(report->answer);
        g_free(report->created);
        g_free(report->commit);
        g_free(report->description);
    }
    g_array_unref(answer->reports);
    g_array_unref(answer->builds);
    g_free(answer);
}

static json_t *contents_json(const ListedReport *report)
{
    const char *verdict = report->verdict == VERDICT_NA ? NULL : verdict_name(report->verdict);
    return json_pack("{sososososIss?sb}", "kind", json_text(report->kind), "created",
                     json_text(report->created), "commit", json_text(report->commit), "description",
                     json_text(report->description), "iterations", (json_int_t)report->iterations,
                     "verdict", verdict, "live", report->live);
}

static json_t *builds_json(const ListAnswer *answer)
{
    json_t *builds = json_array();
    for (size_t i = 0; i < answer->builds->len; i++) {
        const StoredBuild *build = &g_array_index(answer->builds, StoredBuild, i);
        json_array_append_new(builds, json_pack("{so so sI sI so*}", "path", json_text(build->path),
                                                "commit", json_text(build->id), "bytes",
                                                (json_int_t)build->bytes, "used",
                                                (json_int_t)build->used_us / 1000, "pruned",
                                                answer->prunes ? json_true() : NULL));
    }
    return builds;
}

json_t *list_json(const void *data)
{
    const ListAnswer *answer = data;
    json_t *reports = json_array();
    for (size_t i = 0; i < answer->reports->len; i++) {
        const ListedReport *report = &g_array_index(answer->reports, ListedReport, i);
        json_t *json = json_pack("{sosI}", "path", json_text(report->path), "bytes",
                                 (json_int_t)report->bytes);
        if (report->opened)
            json_object_update_new(json, contents_json(report));
        if (counts_total(report->counts))
            json_object_set_new(json, "rate", json_real(counts_rate(report->counts)));
        if (report->answer)
            json_object_set_new(json, "answer", json_text(report->answer));
        json_object_set_new(json, "problem", json_text(report->problem));
        if (answer->prunes)
            json_object_set_new(json, "pruned", json_boolean(report->pruned));
        json_array_append_new(reports, json);
    }
    return json_pack("{sisssososo}", "schema", 1, "kind", "list", "store", json_text(answer->store),
                     "reports", reports, "builds", builds_json(answer));
}
