#include "reports/file/merge.h"

#include "reports/file/dead_boards.h"
#include "reports/file/id_set.h"
#include "reports/file/journal.h"
#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/model/condition.h"
#include "src/model/map.h"

/* The code that the first iteration ran, which all others must have run too. */
typedef struct {
    const char *path, *first_path;
    const char *commit;
    bool dirty;
} Code;

static char *describe_code(const char *commit, bool dirty)
{
    return g_strdup_printf("%s%s%s", commit ? "commit " : "no commit", point_label(commit).text,
                           dirty ? " with uncommitted changes" : "");
}

static bool check_code(const Iteration *like, G_GNUC_UNUSED const Spans *numbers, void *context,
                       GError **error)
{
    Code *code = context;
    if (!code->first_path)
        *code = (Code){ code->path, code->path, like->commit, like->dirty };
    if (like->commit == code->commit && like->dirty == code->dirty)
        return true;
    g_autofree char *first = describe_code(code->commit, code->dirty);
    g_autofree char *other = describe_code(like->commit, like->dirty);
    return fail(error, "%s ran %s, but %s ran %s; --mix-commits joins them anyway",
                code->first_path, first, code->path, other);
}

bool merge_check(const GPtrArray *reports, bool mix_commits, GError **error)
{
    Code code = { 0 };
    for (size_t i = 0; i < reports->len; i++) {
        const Report *report = reports->pdata[i];
        code.path = report->path;
        if (!g_str_equal(report_kind(report), "run"))
            return fail(error, "%s is a report of `%s`; only those of `run` can be merged",
                        report->path, report_kind(report));
        const Report *first = reports->pdata[0];
        if (g_strcmp0(condition_of_settings(report->settings),
                      condition_of_settings(first->settings)) != 0)
            return fail(error, "%s and %s were made under different conditions", first->path,
                        report->path);
        if (!mix_commits && !report_each_batch(report, check_code, &code, error))
            return false;
    }
    return true;
}

typedef struct {
    Journal *journal;
    IdSet *seen, *aside;
    Spans *aside_numbers;
    Merged *merged;
    GArray *dead_boards;     /* of the report being copied */
    GPtrArray *dead_numbers; /* of Spans: the new numbers of each one's iterations */
} Merging;

static bool note_aside(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    id_set_claim_one(((Merging *)context)->aside, iteration);
    return true;
}

static bool copy_once(Iteration *iteration, void *context, GError **error)
{
    Merging *merging = context;
    if (!id_set_claim_one(merging->seen, iteration)) {
        merging->merged->duplicates++;
        return true;
    }
    uint64_t number = ++merging->merged->iterations;
    for (size_t i = 0; i < merging->dead_boards->len; i++)
        if (spans_contain(g_array_index(merging->dead_boards, DeadBoard, i).numbers,
                          iteration->number))
            spans_add(merging->dead_numbers->pdata[i], number, number);
    iteration->number = number;
    if (id_set_has(merging->aside, iteration))
        spans_add(merging->aside_numbers, iteration->number, iteration->number);
    return journal_append(merging->journal, iteration, error);
}

/* They say where artifacts are, by paths that merging leaves as they were. */
static bool copy_uploads(json_t *record, void *context, GError **error)
{
    const Merging *merging = context;
    return !record_is(record, "upload") || journal_append_record(merging->journal, record, error);
}

static bool copy_report(Merging *merging, const Report *report, GError **error)
{
    g_autoptr(GArray) dead = merging->dead_boards = report_dead_boards(report);
    g_autoptr(GPtrArray) numbers = merging->dead_numbers =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (numbers->len < dead->len)
        g_ptr_array_add(numbers, spans_new());
    Replay replay = { .with_logs = true,
                      .with_aside = true,
                      .iteration = copy_once,
                      .record = copy_uploads,
                      .context = merging };
    bool ok = report_replay(report, &replay, error);
    for (size_t i = 0; ok && i < dead->len; i++)
        ok = !spans_count(numbers->pdata[i]) ||
             journal_add_dead_board(merging->journal, g_array_index(dead, DeadBoard, i).name,
                                    numbers->pdata[i], error);
    return ok;
}

static bool copy_all(Merging *merging, const GPtrArray *reports, GError **error)
{
    for (size_t i = 0; i < reports->len; i++) {
        const Report *report = reports->pdata[i];
        Replay replay = {
            .with_aside = true, .only = report->aside, .iteration = note_aside, .context = merging
        };
        if (report->aside->len && !report_replay(report, &replay, error))
            return false;
    }
    id_set_settle(merging->aside);
    for (size_t i = 0; i < reports->len; i++) {
        if (!copy_report(merging, reports->pdata[i], error))
            return false;
        id_set_settle(merging->seen);
    }
    return !merging->aside_numbers->len ||
           journal_set_aside(merging->journal, merging->aside_numbers, true, error);
}

/* That of the first report that holds anything. */
static json_t *merged_header(const GPtrArray *reports)
{
    const Report *first = reports->pdata[0];
    for (size_t i = 1; i < reports->len && !first->numbers->len; i++)
        first = reports->pdata[i];
    g_autoptr(json_t) settings = json_copy(first->settings);
    /* A report that was not judged against the baseline may be the baseline itself. */
    for (size_t i = 0; i < reports->len; i++)
        if (!json_equal(json_object_get(settings, "baseline"),
                        json_object_get(((Report *)reports->pdata[i])->settings, "baseline")))
            json_object_del(settings, "baseline");
    json_t *header = journal_header("run", settings);
    json_object_update_missing(header, first->header);
    json_object_del(header, "crc");
    return header;
}

static bool merge_into(Journal *journal, const GPtrArray *reports, Merged *merged, GError **error)
{
    g_autoptr(IdSet) seen = id_set_new();
    g_autoptr(IdSet) aside = id_set_new();
    g_autoptr(Spans) aside_numbers = spans_new();
    *merged = (Merged){ 0 };
    return journal && copy_all(&(Merging){ journal, seen, aside, aside_numbers, .merged = merged },
                               reports, error);
}

Report *merge_temporarily(const GPtrArray *reports, GError **error)
{
    g_autoptr(json_t) header = merged_header(reports);
    g_autoptr(Journal) journal = journal_create_temporary(header, error);
    return merge_into(journal, reports, &(Merged){ 0 }, error)
               ? journal_read_back(journal, ((Report *)reports->pdata[0])->path, error)
               : NULL;
}

bool merge_reports(const GPtrArray *reports, const char *path, bool overwrite, Merged *merged,
                   GError **error)
{
    g_autoptr(json_t) header = merged_header(reports);
    g_autoptr(Journal) journal = journal_create(path, header, overwrite, error);
    return merge_into(journal, reports, merged, error) && journal_close(journal, error);
}
