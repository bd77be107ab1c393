#include "src/questions/shared/culprit_view.h"

#include "reports/count/counts_json.h"
#include "src/base/text.h"

void suspects_begin(Document *doc)
{
    doc_table(doc, "suspects", 0, "suspect|#probability|subject");
}

void suspects_add(Document *doc, const MapPoint *commit, double chance)
{
    doc_cells(doc, "{%s}|%s|%s", point_label(commit->id).text, probability(chance).text,
              commit->subject);
}

void suspects_end(Document *doc, size_t shown, size_t count)
{
    if (count > shown)
        doc_line(doc, INK_PLAIN, "and %zu more, which {--format json} lists", count - shown);
}

void culprit_cautions_view(Document *doc, const Map *map, size_t commit, bool is_named)
{
    const MapPoint *best = &map->points[commit];
    if (is_named && map->paths && !best->is_on_path)
        doc_line(doc, INK_WARN, "The culprit changes none of the paths given with --path.");
    if (best->is_cut)
        doc_line(doc, INK_WARN,
                 "This shallow clone ends at {%s}, so the change may lie before it: try `git "
                 "fetch --unshallow`.",
                 point_label(best->id).text);
}

void search_effort_view(Document *doc, const Search *search)
{
    uint64_t candidates = graph_candidates(search->graph);
    doc_fact(doc, "Commits", grouped(candidates).text);
    doc_fact(doc, "Runs", grouped(search_runs(search)).text);
    doc_fact(doc, "Builds", grouped(search->costs.builds).text);
    doc_fact(doc, "Rig time", duration(search->costs.seconds).text);
    doc_section(doc, "The search", NULL);
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "Searched %s with %s", plural(candidates, doc_noun(doc)).text,
             plural(search_runs(search), "run").text);
    if (search->costs.seconds > 0)
        doc_add(doc, INK_PLAIN, " and %s, in %s of rig time",
                plural(search->costs.builds, "build").text, duration(search->costs.seconds).text);
    doc_add(doc, INK_PLAIN, ".");
}

void search_resume_view(Document *doc, const char *command, const char *report, bool in_place,
                        bool lifts_budget)
{
    g_autofree char *path = shell_join((const char *const[]){ report, NULL });
    doc_line(doc, INK_PLAIN, "To go on: {bisector %s --resume%s%s --report %s}", command,
             in_place ? " --in-place" : "", lifts_budget ? " --max-runs inf" : "", path);
}

json_t *commit_to_json(const Map *map, size_t commit)
{
    const MapPoint *point = &map->points[commit];
    return json_pack("{sssssI}", "id", point->id, "subject", point->subject, "index",
                     (json_int_t)commit);
}

json_t *confirmation_to_json(const Map *map, const Confirmation *confirmation,
                             const ConfirmedPair *pair)
{
    if (!pair->blocks)
        return json_null();
    json_t *json =
        json_pack("{sI so sI}", "blocks", (json_int_t)pair->blocks, "p", json_finite(pair->p),
                  "suspects_tried", (json_int_t)confirmation_pairs(confirmation));
    for (int side = 0; side < 2; side++) {
        json_t *commit =
            json_with(commit_to_json(map, pair->points[side]), counts_to_json(pair->counts[side]));
        json_set_count(commit, "runs", counts_total(pair->counts[side]));
        json_object_set_new(json, side ? "culprit" : "parent", commit);
    }
    return json;
}

json_t *search_effort_to_json(const Search *search)
{
    json_t *json = json_pack("{so}", "rig_seconds", json_finite(search->costs.seconds));
    json_set_count(json, "runs", search_runs(search));
    json_set_count(json, "builds", search->costs.builds);
    json_set_count(json, "returns", search->costs.returns);
    json_set_count(json, "set_aside", search->readings[READING_SET_ASIDE]);
    json_set_count(json, "lab_faults", search->readings[READING_LAB_FAULT]);
    return json;
}
