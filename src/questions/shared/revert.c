#include "src/questions/shared/revert.h"

#include "reports/count/counts_json.h"
#include "reports/render/figure.h"
#include "src/base/error.h"

enum { CONFLICTS_SHOWN = 20 };

void revert_check_clear(RevertCheck *revert)
{
    g_clear_pointer(&revert->state, search_state_free);
    json_decref(g_steal_pointer(&revert->record));
}

static char *make_commit(const Map *map, size_t culprit, Space *space, char ***conflicts,
                         GError **error)
{
    if (graph_end_with(&map->graph, culprit) != map->graph.new_end)
        return fail_null(error, "the culprit is not in the history of NEW");
    if (map->points[culprit].is_cut)
        return fail_null(error, "this shallow clone lacks the culprit's parent");
    return space->revert(space, map->points[map->graph.new_end].id, map->points[culprit].id,
                         conflicts, error);
}

json_t *revert_record(const Map *map, size_t culprit, size_t parent, Space *space)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) conflicts = NULL;
    g_autofree char *commit = make_commit(map, culprit, space, &conflicts, &cause);
    json_t *record = json_pack("{ss ss ss ss ss?}", "type", "revert", "culprit",
                               map->points[culprit].id, "parent", map->points[parent].id, "new",
                               map->points[map->graph.new_end].id, "commit", commit);
    if (conflicts && *conflicts)
        json_object_set_new(record, "conflicts", json_from_strv((const char *const *)conflicts));
    else if (cause)
        json_object_set_new(record, "problem", json_text(cause->message));
    return record;
}

Map *revert_map(const json_t *record)
{
    static const char *const keys[REVERSAL_POINTS] = { "parent", "commit", "new" };
    g_autoptr(Map) map = map_new();
    for (size_t i = 0; i < REVERSAL_POINTS; i++)
        if (!map_add(map, (MapPoint){ json_get_text(record, keys[i]), .subject = "" }, 1,
                     (size_t[]){ i - 1 }, i > 0))
            return NULL;
    map->graph.old_end = REVERSAL_PARENT;
    map->graph.new_end = REVERSAL_NEW;
    return g_steal_pointer(&map);
}

ReversalOutcome revert_outcome(const RevertCheck *revert)
{
    if (!revert)
        return REVERSAL_UNFINISHED;
    return revert->state ? reversal_outcome(revert->strategy) : REVERSAL_DOES_NOT_APPLY;
}

bool revert_is_settled(const RevertCheck *revert)
{
    ReversalOutcome outcome = revert_outcome(revert);
    return outcome != REVERSAL_UNFINISHED && outcome < REVERSAL_DOES_NOT_BUILD;
}

bool revert_goes_on(const RevertCheck *revert, const json_t *record)
{
    const char *commit = json_get_text(record, "commit");
    return revert && commit && g_strcmp0(commit, json_get_text(revert->record, "commit")) == 0;
}

static void add_obstacles(Document *doc, const json_t *record)
{
    const json_t *conflicts = json_object_get(record, "conflicts");
    size_t count = json_array_size(conflicts);
    for (size_t i = 0; i < MIN(count, CONFLICTS_SHOWN); i++)
        doc_line(doc, INK_NOTE, "  conflict in {%s}",
                 json_text_value(json_array_get(conflicts, i)));
    if (count > CONFLICTS_SHOWN)
        doc_line(doc, INK_NOTE, "  and %s", plural(count - CONFLICTS_SHOWN, "more file").text);
    if (json_get_text(record, "problem"))
        doc_line(doc, INK_NOTE, "  %s", json_get_text(record, "problem"));
}

void revert_view(Document *doc, const RevertCheck *revert, const char *culprit,
                 const char *new_name, const char *finding)
{
    static const char *const findings[] = {
        [REVERSAL_UNFINISHED] = "has not been judged yet",
        [REVERSAL_CURES] = "cures it",
        [REVERSAL_HELPS] = "moves the rate back, but was not seen to restore it",
        [REVERSAL_DOES_NOT_CURE] = "does not cure it",
        [REVERSAL_UNCLEAR] = "made no difference that these runs could show",
        [REVERSAL_DOES_NOT_BUILD] = "does not build",
        [REVERSAL_UNTESTABLE] = "cannot be judged, since one of the two cannot be tested",
        [REVERSAL_DOES_NOT_APPLY] = "does not apply",
    };
    ReversalOutcome outcome = revert_outcome(revert);
    doc_section(doc, "The revert", NULL);
    doc_gap(doc);
    doc_line(doc, outcome == REVERSAL_CURES ? INK_BOLD : INK_WARN, "Reverting {%s} on %s %s.",
             point_label(culprit).text, new_name, finding ? finding : findings[outcome]);
    if (revert && !revert->state)
        add_obstacles(doc, revert->record);
}

json_t *revert_to_json(const RevertCheck *revert)
{
    static const char *const outcomes[] = {
        [REVERSAL_UNFINISHED] = "unfinished", [REVERSAL_CURES] = "cures",
        [REVERSAL_HELPS] = "helps",           [REVERSAL_DOES_NOT_CURE] = "does-not-cure",
        [REVERSAL_UNCLEAR] = "unclear",       [REVERSAL_DOES_NOT_BUILD] = "does-not-build",
        [REVERSAL_UNTESTABLE] = "untestable", [REVERSAL_DOES_NOT_APPLY] = "does-not-apply",
    };
    const json_t *record = revert ? revert->record : NULL;
    ConfirmedPair runs =
        revert && revert->state ? reversal_runs(revert->strategy) : (ConfirmedPair){ .p = 1 };
    g_auto(GStrv) conflicts = json_to_strv(json_object_get(record, "conflicts"));
    return json_pack(
        "{ss ss? so ss? so so sI sf sI}", "outcome", outcomes[revert_outcome(revert)], "commit",
        json_get_text(record, "commit"), "conflicts",
        json_from_strv((const char *const *)conflicts), "problem", json_get_text(record, "problem"),
        "reverted", counts_to_json(runs.counts[0]), "new", counts_to_json(runs.counts[1]), "blocks",
        (json_int_t)runs.blocks, "p", runs.p, "runs",
        (json_int_t)(revert && revert->state ? search_runs(revert->state->search) : 0));
}
