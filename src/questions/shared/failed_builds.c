#include "src/questions/shared/failed_builds.h"

#include "reports/count/tally.h"
#include "reports/render/table.h"
#include "src/model/map.h"

#include <inttypes.h>

enum { BUILDS_SHOWN = 10 };

static bool count_failures(const Iteration *like, const Spans *numbers, void *by_commit,
                           GError **error G_GNUC_UNUSED)
{
    const StepResult *step = iteration_failed_build(like);
    if (!step || !like->commit)
        return true;
    FailedBuild *build = g_hash_table_lookup(by_commit, like->commit);
    if (!build)
        g_hash_table_insert(by_commit, (char *)like->commit, build = g_new0(FailedBuild, 1));
    build->failures += spans_count(numbers);
    if (reading_from_name(json_get_text(like->data, "result")) == READING_RETRY)
        build->retried += spans_count(numbers);
    if (spans_last(numbers) >= build->latest) {
        g_free(build->what);
        *build = (FailedBuild){ like->commit,        step->name,      step_result_describe(step),
                                spans_last(numbers), build->failures, .retried = build->retried };
    }
    return true;
}

static bool note_later_builds(const Iteration *like, const Spans *numbers, void *by_commit,
                              GError **error G_GNUC_UNUSED)
{
    FailedBuild *build = g_hash_table_lookup(by_commit, like->commit);
    if (!build || spans_last(numbers) <= build->latest)
        return true;
    g_autoptr(GPtrArray) steps = iteration_steps(like, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        build->built |= step->name == build->step && step->outcome == OUTCOME_PASSED;
    }
    return true;
}

static bool keep_log(Iteration *iteration, void *by_commit, GError **error)
{
    FailedBuild *build = g_hash_table_lookup(by_commit, iteration->commit);
    return !build || log_excerpt_of_step(&build->log, iteration, iteration_failed_build(iteration),
                                         (LogFocus){ 0 }, error);
}

static bool read_logs(const Report *report, const FailedBuilds *builds, GHashTable *by_commit,
                      GError **error)
{
    g_autoptr(Spans) only = spans_new();
    for (size_t i = 0; i < builds->len; i++) {
        const FailedBuild *build = builds->pdata[i];
        if (i == 0 || !build->built)
            spans_add(only, build->latest, build->latest);
        if (!build->built)
            break;
    }
    spans_sort(only);
    Replay replay = {
        .with_logs = true, .only = only, .iteration = keep_log, .context = by_commit
    };
    return report_replay(report, &replay, error);
}

static int latest_first(const void *a, const void *b)
{
    const FailedBuild *first = *(FailedBuild *const *)a, *second = *(FailedBuild *const *)b;
    return (first->latest < second->latest) - (first->latest > second->latest);
}

static void failed_build_free(void *data)
{
    FailedBuild *build = data;
    log_excerpt_clear(&build->log);
    g_free(build->what);
    g_free(build);
}

FailedBuilds *failed_builds_read(const Report *report, GError **error)
{
    g_autoptr(GHashTable) by_commit = g_hash_table_new(NULL, NULL);
    bool read = report_each_batch(report, count_failures, by_commit, error);
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func(failed_build_free);
    g_autoptr(GList) found = g_hash_table_get_values(by_commit);
    for (const GList *each = found; each; each = each->next)
        g_ptr_array_add(builds, each->data);
    g_ptr_array_sort(builds, latest_first);
    if (read && builds->len)
        read = report_each_batch(report, note_later_builds, by_commit, error) &&
               read_logs(report, builds, by_commit, error);
    return read ? g_steal_pointer(&builds) : NULL;
}

void failed_builds_free(FailedBuilds *builds)
{
    g_clear_pointer(&builds, g_ptr_array_unref);
}

void failed_builds_write_json(const FailedBuilds *builds, json_t *answer)
{
    json_object_set_new(answer, "failed_builds", json_array());
    for (size_t i = 0; i < builds->len; i++) {
        const FailedBuild *build = builds->pdata[i];
        json_append_at(answer, "failed_builds",
                       json_pack("{sosososIsIsbso}", "commit", json_text(build->commit), "step",
                                 json_text(build->step), "what", json_text(build->what), "failures",
                                 (json_int_t)build->failures, "retried", (json_int_t)build->retried,
                                 "built", build->built, "log", log_excerpt_to_json(&build->log)));
    }
}

static void add_table(Document *doc, const FailedBuilds *builds)
{
    doc_table(doc, "failed-builds", 0, "commit|step|&ending|#failures|built in the end");
    for (size_t i = 0; i < MIN(builds->len, BUILDS_SHOWN); i++) {
        const FailedBuild *build = builds->pdata[i];
        doc_cells(doc, "{%s}|%s|%s|%" PRIu64, point_label(build->commit).text, build->step,
                  build->what, build->failures);
        doc_badge_cell(doc, build->built ? INK_GOOD : INK_WARN, build->built ? "yes" : "no");
    }
    if (builds->len > BUILDS_SHOWN)
        doc_line(doc, INK_PLAIN, "and %u more, which {--format json} lists",
                 builds->len - BUILDS_SHOWN);
}

void failed_builds_view(Document *doc, const FailedBuilds *builds, const LogExcerpt *shown)
{
    if (!builds->len)
        return;
    size_t cured = 0;
    for (size_t i = 0; i < builds->len; i++) {
        const FailedBuild *build = builds->pdata[i];
        cured += build->built && build->retried == build->failures;
    }
    doc_heading(doc, INK_BOLD, "The build failed at %s:", plural(builds->len, doc_noun(doc)).text);
    if (cured)
        doc_line(doc, INK_PLAIN,
                 "%s worked once the tree was cleaned, so what an earlier build left behind may "
                 "break it.",
                 cured == builds->len ? "It" : figure("At %zu of them it", cured).text);
    add_table(doc, builds);
    const char *given = shown ? shown->cut.text : NULL, *previous = NULL;
    for (size_t i = 0; i < builds->len; i++) {
        const LogExcerpt *log = &((const FailedBuild *)builds->pdata[i])->log;
        if (log->step && *log->cut.text && g_strcmp0(log->cut.text, given) != 0 &&
            g_strcmp0(log->cut.text, previous) != 0) {
            log_excerpt_view(doc, "A failed build", log);
            previous = log->cut.text;
        }
    }
}
