#include "src/questions/bisect/state_history.h"

#include "reports/file/record.h"
#include "src/base/error.h"

enum { ROW_ID, ROW_SUBJECT, ROW_WEIGHT, ROW_PARENTS };

json_t *history_row(const char *id, const char *subject, double weight, const size_t *parents,
                    size_t n_parents)
{
    json_t *indices = json_array();
    for (size_t i = 0; i < n_parents; i++)
        json_array_append_new(indices, json_integer((json_int_t)parents[i]));
    return json_pack("[sofo]", id, json_text(subject), weight, indices);
}

static json_t *cell(const History *history, size_t commit, size_t column)
{
    return json_array_get(json_array_get(history->rows, commit), column);
}

const char *history_id(const History *history, size_t commit)
{
    return json_string_value(cell(history, commit, ROW_ID));
}

const char *history_subject(const History *history, size_t commit)
{
    return json_string_value(cell(history, commit, ROW_SUBJECT));
}

size_t history_find(const History *history, const char *id)
{
    void *commit = NULL;
    if (!id || !g_hash_table_lookup_extended(history->index, id, NULL, &commit))
        return CULPRIT_NONE;
    return GPOINTER_TO_SIZE(commit);
}

bool history_is_off_path(const History *history, size_t commit)
{
    const json_t *on_path = json_object_get(history->record, "on_path");
    for (size_t i = 0; i < json_array_size(on_path); i++)
        if ((size_t)json_integer_value(json_array_get(on_path, i)) == commit)
            return false;
    return json_array_size(on_path) > 0;
}

size_t history_candidates(const History *history)
{
    size_t count = 0;
    for (size_t i = 0; i < history->graph.n_commits; i++)
        count += history->graph.weights[i] > 0;
    return count;
}

static bool read_parents(const History *history, size_t commit, GArray *parents)
{
    size_t i;
    const json_t *item;
    json_array_foreach (cell(history, commit, ROW_PARENTS), i, item) {
        size_t parent = json_integer_value(item);
        if (parent >= commit)
            return false;
        g_array_append_val(parents, parent);
    }
    return true;
}

static bool read_graph(History *history)
{
    size_t n = json_array_size(history->rows);
    size_t *parent_start = g_new0(size_t, n + 1);
    double *weights = g_new0(double, n);
    GArray *parents = g_array_sized_new(false, false, sizeof(size_t), n + 1);
    bool sound = true;
    for (size_t i = 0; i < n && sound; i++) {
        const char *id = history_id(history, i);
        weights[i] = json_number_value(cell(history, i, ROW_WEIGHT));
        sound = id && history_subject(history, i) && weights[i] >= 0 &&
                g_hash_table_insert(history->index, (char *)id, GSIZE_TO_POINTER(i)) &&
                read_parents(history, i, parents);
        parent_start[i + 1] = parents->len;
    }
    history->graph = (CulpritGraph){ .n_commits = n,
                                     .parent_start = parent_start,
                                     .parents = (size_t *)g_array_free(parents, false),
                                     .old_end = json_get_int(history->record, "old_end"),
                                     .new_end = json_get_int(history->record, "new_end"),
                                     .weights = weights };
    return sound;
}

/* Whether some commit of weight is an ancestor of one end and not of the other. */
static bool ends_differ(const CulpritGraph *graph)
{
    enum { OF_OLD = 1, OF_NEW = 2 };
    if (graph->old_end >= graph->n_commits || graph->new_end >= graph->n_commits)
        return false;
    g_autofree guint8 *ancestry = g_new0(guint8, graph->n_commits);
    ancestry[graph->old_end] |= OF_OLD;
    ancestry[graph->new_end] |= OF_NEW;
    for (size_t i = graph->n_commits; i-- > 0;) {
        if ((ancestry[i] == OF_OLD || ancestry[i] == OF_NEW) && graph->weights[i] > 0)
            return true;
        for (size_t p = graph->parent_start[i]; p < graph->parent_start[i + 1]; p++)
            ancestry[graph->parents[p]] |= ancestry[i];
    }
    return false;
}

History *history_load(const json_t *records, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->rows = json_array();
    history->index = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *record;
    json_array_foreach (records, i, record) {
        if (record_is(record, "history")) { /* again, if a kill cut the first one short */
            json_decref(history->record);
            history->record = json_incref(record);
            json_array_clear(history->rows);
        } else if (record_is(record, "commits")) {
            json_array_extend(history->rows, json_object_get(record, "rows"));
        }
    }
    if (!read_graph(history) || !ends_differ(&history->graph) ||
        json_get_int(history->record, "commits") != (json_int_t)history->graph.n_commits) {
        error_set(error, "its list of commits is incomplete or damaged");
        return NULL;
    }
    return g_steal_pointer(&history);
}

void history_free(History *history)
{
    g_free((size_t *)history->graph.parent_start);
    g_free((size_t *)history->graph.parents);
    g_free((double *)history->graph.weights);
    g_hash_table_unref(history->index);
    json_decref(history->rows);
    json_decref(history->record);
    g_free(history);
}

size_t history_end_with(const History *history, size_t commit)
{
    const CulpritGraph *graph = &history->graph;
    g_autofree bool *leads_to_new = g_new0(bool, graph->n_commits);
    leads_to_new[graph->new_end] = true;
    for (size_t child = graph->new_end; child > commit; child--)
        for (size_t i = graph->parent_start[child]; i < graph->parent_start[child + 1]; i++)
            leads_to_new[graph->parents[i]] |= leads_to_new[child];
    return leads_to_new[commit] ? graph->new_end : graph->old_end;
}
