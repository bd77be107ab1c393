#include "src/questions/shared/culprit_view.h"

#include "reports/count/counts_json.h"
#include "src/base/text.h"
#include "stats/power.h"

#include <inttypes.h>
#include <math.h>

/* `compare` needs a few blocks a side to find anything. */
enum { FEWEST_RUNS = 20 };
static const double LIKELY = 0.8;
/* Below the 5% of `compare`, which also allows for the other cases and for a rough rig. */
static const double REPRODUCE_ALPHA = 0.01, REPRODUCE_POWER = 0.95;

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

void confirmation_chance_view(Document *doc, double p)
{
    doc_line(doc, INK_PLAIN,
             "If the two were alike, this would happen by chance with p = %.2g at most, even on an "
             "unsteady rig.",
             p);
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

char *search_resume_command(const Report *report, bool lifts_budget)
{
    return resume_command(report, lifts_budget ? "--max-runs inf" : NULL);
}

void search_resume_view(Document *doc, const Report *report, bool lifts_budget)
{
    g_autofree char *command = search_resume_command(report, lifts_budget);
    doc_line(doc, INK_PLAIN, "To go on: {%s}", command);
}

static const char QUESTION_FLAGS[] = "match|case|metric|higher-is-better|in-place";

char *search_again_command(const Report *report, const char *command, const char *older,
                           const char *newer)
{
    bool wants_rates =
        g_str_equal(command, "transitions") && !json_object_get(report_options(report), "metric");
    return next_command(report,
                        (const char *[]){ command, POINT_WORD(older), POINT_WORD(newer),
                                          wants_rates ? "--rates" : NULL, NULL },
                        QUESTION_FLAGS);
}

char *fixes_line(const Map *map, size_t commit)
{
    const MapPoint *point = &map->points[commit];
    g_autofree char *subject = printable(point->whole_subject);
    return map->has_versions ? NULL : g_strdup_printf("Fixes: %.12s (\"%s\")", point->id, subject);
}

/* `compare` has no --match. Its --case names no step, and it judges each of the cases alone. */
static bool can_compare(const json_t *options)
{
    return !json_object_get(options, "match") &&
           (!json_object_get(options, "case") || json_object_get(options, "metric"));
}

static char *reproduce_command(const Report *report, const Map *map, const size_t pair[2],
                               uint64_t runs)
{
    const char *older = map->points[pair[0]].id, *newer = map->points[pair[1]].id;
    bool compares = runs && !map->has_versions && can_compare(report_options(report));
    Figure count = figure("%" PRIu64, (MAX(runs, FEWEST_RUNS) + 9) / 10 * 10);
    return next_command(report,
                        (const char *[]){ compares ? "compare" : "bisect", POINT_WORD(older),
                                          POINT_WORD(newer), compares ? "-n" : "--no-reuse",
                                          compares ? count.text : NULL, NULL },
                        QUESTION_FLAGS);
}

CulpritActions culprit_actions_new(const Report *report, const Map *map, const size_t pair[2],
                                   bool is_regression, uint64_t runs)
{
    return (CulpritActions){ is_regression ? fixes_line(map, pair[1]) : NULL,
                             pair[0] != NO_POINT ? reproduce_command(report, map, pair, runs)
                                                 : NULL,
                             next_folder(report) };
}

/* A search tends to stop when its runs overstate the change. */
static double modest_rate(Counts counts)
{
    return counts_rate(counts_add(counts, (Counts){ 1, 1 }));
}

uint64_t runs_to_reproduce(Counts before, Counts after)
{
    return runs_for_two_sides(modest_rate(before), modest_rate(after), REPRODUCE_ALPHA,
                              REPRODUCE_POWER);
}

void culprit_actions_clear(CulpritActions *actions)
{
    g_clear_pointer(&actions->fixes, g_free);
    g_clear_pointer(&actions->reproduce, g_free);
}

void culprit_actions_view(Document *doc, const CulpritActions *actions)
{
    if (actions->fixes) {
        doc_gap(doc);
        doc_verbatim(doc, "", actions->fixes);
    }
    if (actions->reproduce) {
        doc_gap(doc);
        doc_line(doc, INK_PLAIN, "To reproduce, compare it with the commit before it");
        next_command_add(doc, actions->folder, actions->reproduce);
    }
}

void culprit_actions_view_brief(Document *doc, const CulpritActions *actions)
{
    if (actions->fixes)
        doc_verbatim(doc, "  ", actions->fixes);
    if (actions->reproduce) {
        doc_line(doc, INK_PLAIN, "  To reproduce:");
        doc_verbatim(doc, "    ", actions->reproduce);
    }
}

void culprit_actions_write_json(const CulpritActions *actions, json_t *answer)
{
    json_object_set_new(answer, "fixes", json_text(actions->fixes));
    json_object_set_new(answer, "reproduce", json_text(actions->reproduce));
}

LikelyRange likeliest_range(const double *chances, size_t n_points)
{
    double total = 0, held = 0;
    for (size_t i = 0; i < n_points; i++)
        total += chances[i];
    LikelyRange best = { 0, n_points - 1, total };
    for (size_t first = 0, last = 0; last < n_points; last++) {
        held += chances[last];
        while (first < last && held - chances[first] >= LIKELY)
            held -= chances[first++];
        size_t width = last - first, narrowest = best.last - best.first;
        if (held >= LIKELY &&
            (width < narrowest || (width == narrowest && held > best.probability)))
            best = (LikelyRange){ first, last, held };
    }
    return best;
}

void likeliest_range_view(Document *doc, const Map *map, LikelyRange range)
{
    const MapPoint *first = &map->points[range.first], *last = &map->points[range.last];
    if (first == last)
        doc_line(doc, INK_BOLD, "The likeliest commit is {%s}", point_label(first->id).text);
    else
        doc_line(doc, INK_BOLD, "The likeliest range is the %s from {%s} to {%s}",
                 counted(range.last - range.first + 1, doc_noun(doc)).text,
                 point_label(first->id).text, point_label(last->id).text);
    doc_add(doc, INK_BOLD, " (probability %s).", probability(range.probability).text);
}

json_t *likely_range_to_json(const Map *map, LikelyRange range)
{
    return json_pack("{sososf}", "first", commit_to_json(map, range.first), "last",
                     commit_to_json(map, range.last), "probability", range.probability);
}

uint64_t runs_to_name(double open_bits, const ConfirmedPair *so_far, double alpha,
                      double bits_a_run)
{
    double bits = open_bits + fmax(log2((so_far->blocks ? so_far->p : 1) / alpha), 0) + 1;
    double runs = ceil(bits / bits_a_run);
    return runs > 0 && runs < POWER_MAX_RUNS ? (uint64_t)runs : 0;
}

static double entropy(double rate)
{
    return rate > 0 && rate < 1 ? -rate * log2(rate) - (1 - rate) * log2(1 - rate) : 0;
}

double bits_of_a_run(double one_rate, double other_rate)
{
    return entropy((one_rate + other_rate) / 2) - (entropy(one_rate) + entropy(other_rate)) / 2;
}

double search_seconds_for(const Search *search, uint64_t runs)
{
    return (double)runs * search->costs.seconds / (double)MAX(search_runs(search), 1);
}

void runs_needed_view(Document *doc, uint64_t runs, double seconds)
{
    doc_line(doc, INK_PLAIN, "About %s needed", plural(runs, "more run").text);
    if (seconds > 0)
        doc_add(doc, INK_PLAIN, " (%s of rig time)", duration(seconds).text);
    doc_add(doc, INK_PLAIN, ".");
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
