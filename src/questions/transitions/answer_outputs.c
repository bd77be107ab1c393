#include "src/questions/transitions/answer_outputs.h"

#include "src/questions/transitions/outputs/diff.h"

#include <string.h>

enum { DIFF_LINES = 8 };

/* Positions on a strand whose states differ, or of which one is unknown. */
typedef struct {
    size_t strand, older, newer;
} Step;

/* A commit's output, ready to be compared. */
typedef struct {
    size_t commit;
    const Capture *capture; /* NULL if its state is unknown */
    GString *text;
    GHashTable *cases; /* NULL unless they were parsed */
} Shown;

typedef struct {
    const Survey *survey;
    json_t *answer;
    GTree *pairs;   /* from each Step to its entry in "transitions" or "unlocated" */
    bool *searched; /* per strand */
    /* For the channel in hand. */
    const Channel *channel;
    json_t *targets; /* by name */
} Builder;

Survey *survey_of_report(const Report *report, GError **error)
{
    SearchOptions options = search_options_from(NULL);
    return survey_new(report->header, report_options(report), report->settings, &options, report,
                      error);
}

static void shown_clear(Shown *shown)
{
    if (shown->text)
        g_string_free(shown->text, true);
    g_clear_pointer(&shown->cases, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shown, shown_clear)

static bool show(const Channel *channel, size_t commit, Shown *shown, GError **error)
{
    *shown = (Shown){ .commit = commit };
    if (channel_state(channel, commit) == STATE_UNKNOWN)
        return true;
    shown->capture = channel_capture(channel, commit);
    shown->text = channel_normalise(channel, shown->capture, error);
    if (shown->text && shown->capture->kind == CAPTURE_CASES)
        shown->cases = cases_of_text(shown->text);
    return shown->text;
}

/* Of the whole step if `name` is NULL. */
static const char *result_of(const Builder *builder, const Shown *shown, const char *name)
{
    if (!shown->capture) {
        const Capture *capture = channel_capture(builder->channel, shown->commit);
        return !capture ? "not run" : builder->channel->problem ? "unknown" : capture->status;
    }
    if (!name || !shown->cases)
        return shown->capture->status;
    const char *result = g_hash_table_lookup(shown->cases, name);
    return result ? result : "absent";
}

/* A case's result without its message. */
static json_t *state_name(const char *result, const char *name)
{
    g_autofree char *state = g_strndup(result, name ? strcspn(result, ":") : strlen(result));
    return json_text(state);
}

static GString *text_to_compare(const Builder *builder, const Shown *shown, const Shown *other,
                                const char *name)
{
    if (name) {
        const char *message = shown->cases ? strstr(result_of(builder, shown, name), ": ") : NULL;
        return g_string_new(message ? message + 2 : "");
    }
    /* The build's errors say more than the output that they took away. */
    bool left_out = !shown->capture || !other->capture ||
                    (other->capture->kind == CAPTURE_NOT_BUILT && other->commit != shown->commit &&
                     other->text->len > 0);
    return left_out ? g_string_new(NULL) : g_string_new_len(shown->text->str, shown->text->len);
}

static json_t *target_of(Builder *builder, const char *name)
{
    json_t *target = json_object_get(builder->targets, name ? name : "");
    if (target)
        return target;
    target = json_pack(
        "{so so sb s[] s[]}", "name", json_text(name ? name : builder->channel->name), "step",
        json_text(builder->channel->name), "is_case", name != NULL, "transitions", "unlocated");
    json_object_set_new_nocheck(builder->targets, name ? name : "", target);
    return target;
}

static const Strand *strand_of(const Builder *builder, size_t index)
{
    return &g_array_index(builder->survey->map->strands, Strand, index);
}

static json_t *pair_new(const Builder *builder, Step step)
{
    return search_range_pair(builder->survey->map, strand_of(builder, step.strand), step.older,
                             step.newer);
}

static void add_change(Builder *builder, Step step, const Shown sides[2], const char *name)
{
    bool located = step.newer == step.older + 1 && sides[0].capture && sides[1].capture;
    json_t *target = target_of(builder, name);
    g_autoptr(GString) older = text_to_compare(builder, &sides[0], &sides[1], name);
    g_autoptr(GString) newer = text_to_compare(builder, &sides[1], &sides[0], name);
    g_autoptr(json_t) change =
        json_pack("{sO so so so}", "target", json_object_get(target, "name"), "from",
                  state_name(result_of(builder, &sides[0], name), name), "to",
                  state_name(result_of(builder, &sides[1], name), name), "diff",
                  output_diff(older, newer, DIFF_LINES));
    json_t *own = pair_new(builder, step);
    json_object_update(own, change);
    json_array_append_new(json_object_get(target, located ? "transitions" : "unlocated"), own);

    json_t *pair = g_tree_lookup(builder->pairs, &step);
    if (!pair) {
        pair = pair_new(builder, step);
        json_object_set_new(pair, "changes", json_array());
        g_tree_insert(builder->pairs, g_memdup2(&step, sizeof step), pair);
    }
    json_object_set_new(pair, "located", json_boolean(located || json_get_bool(pair, "located")));
    json_array_append(json_object_get(pair, "changes"), change);
}

static GList *case_names(const Shown sides[2])
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GList) own = sides[i].cases ? g_hash_table_get_keys(sides[i].cases) : NULL;
        for (GList *name = own; name; name = name->next)
            g_hash_table_add(names, name->data);
    }
    return g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
}

static bool add_step(Builder *builder, Step step, GError **error)
{
    const Strand *strand = strand_of(builder, step.strand);
    g_auto(Shown) older = { 0 };
    g_auto(Shown) newer = { 0 };
    if (!show(builder->channel, strand_at(strand, step.older), &older, error) ||
        !show(builder->channel, strand_at(strand, step.newer), &newer, error))
        return false;
    const Shown sides[] = { older, newer };
    g_autoptr(GList) names = case_names(sides);
    if (!names)
        add_change(builder, step, sides, NULL);
    for (GList *name = names; name; name = name->next)
        if (!g_str_equal(result_of(builder, &older, name->data),
                         result_of(builder, &newer, name->data)))
            add_change(builder, step, sides, name->data);
    return true;
}

static bool walk_strand(Builder *builder, size_t index, GError **error)
{
    const Strand *strand = strand_of(builder, index);
    size_t last = strand->commits->len - 1, older = 0;
    builder->searched[index] = true;
    for (size_t i = 1; i <= last; i++) {
        OutputState state = channel_state(builder->channel, strand_at(strand, i));
        if (state == STATE_UNKNOWN && i < last)
            continue;
        if ((state == STATE_UNKNOWN ||
             state != channel_state(builder->channel, strand_at(strand, older))) &&
            !add_step(builder, (Step){ index, older, i }, error))
            return false;
        older = i;
    }
    return true;
}

static json_t *describe_end(const Builder *builder, const Shown *shown, const char *name)
{
    const Channel *channel = builder->channel;
    const StateInfo *state = channel_state_info(channel, channel_state(channel, shown->commit));
    const char *result = result_of(builder, shown, name);
    g_autofree char *own =
        name ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, result, -1) : NULL;
    return json_pack("{ss so so}", "commit", builder->survey->map->points[shown->commit].id,
                     "state", state_name(result, name), "fingerprint",
                     json_text(!state ? NULL
                               : name ? own
                                      : state->fingerprint));
}

/* Adds the targets that never changed, and gives each its oldest and newest states. */
static bool finish_targets(Builder *builder, GError **error)
{
    const Channel *channel = builder->channel;
    g_auto(Shown) oldest = { 0 };
    g_auto(Shown) newest = { 0 };
    if (!show(channel, 0, &oldest, error) ||
        !show(channel, builder->survey->map->graph.new_end, &newest, error))
        return false;
    g_autoptr(GList) names = case_names((const Shown[]){ oldest, newest });
    for (GList *name = names; name; name = name->next)
        target_of(builder, name->data);
    const char *name;
    json_t *value;
    json_object_foreach (channel->unstable_cases, name, value)
        json_object_set(target_of(builder, name), "problem", value);
    if (json_object_size(builder->targets) == 0 || channel->problem)
        json_object_set(target_of(builder, NULL), "problem", channel->problem);

    json_object_foreach (builder->targets, name, value) {
        if (!json_object_get(value, "problem")) {
            json_object_set_new(value, "oldest",
                                describe_end(builder, &oldest, *name ? name : NULL));
            json_object_set_new(value, "newest",
                                describe_end(builder, &newest, *name ? name : NULL));
        }
        json_array_append(json_object_get(builder->answer, "targets"), value);
    }
    return true;
}

static bool add_channel(Builder *builder, size_t index, GError **error)
{
    g_autoptr(json_t) targets = json_object();
    builder->channel = builder->survey->channels->pdata[index];
    builder->targets = targets;
    g_autofree bool *matters = transition_search_strands(builder->survey->search, index);
    for (size_t i = 0; !builder->channel->problem && i < builder->survey->map->strands->len; i++)
        if (matters[i] && !walk_strand(builder, i, error))
            return false;

    g_autoptr(json_t) masks = masks_describe(builder->channel->masks);
    for (size_t i = 0; i < json_array_size(masks); i++)
        json_object_set_new(json_array_get(masks, i), "step", json_text(builder->channel->name));
    json_array_extend(json_object_get(builder->answer, "masks"), masks);
    return finish_targets(builder, error);
}

static int compare_steps(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    const Step *a = first, *b = second;
    if (a->strand != b->strand)
        return a->strand < b->strand ? -1 : 1;
    if (a->newer != b->newer)
        return a->newer < b->newer ? -1 : 1;
    return (a->older > b->older) - (a->older < b->older);
}

static gboolean list_pair(G_GNUC_UNUSED void *step, void *pair, void *answer)
{
    bool located = json_get_bool(pair, "located");
    json_object_del(pair, "located");
    json_array_append(json_object_get(answer, located ? "transitions" : "unlocated"), pair);
    return false;
}

/* Whether some channel is known, and equal, at both. */
static bool ends_agree(const Builder *builder, Step step)
{
    const Strand *strand = strand_of(builder, step.strand);
    if (g_tree_lookup(builder->pairs, &step))
        return false;
    for (size_t i = 0; i < builder->survey->channels->len; i++) {
        const Channel *channel = builder->survey->channels->pdata[i];
        OutputState state = channel_state(channel, strand_at(strand, step.older));
        if (state != STATE_UNKNOWN &&
            state == channel_state(channel, strand_at(strand, step.newer)))
            return true;
    }
    return false;
}

static bool was_tested(const Survey *survey, size_t commit)
{
    for (size_t i = 0; survey->commits[commit].runs > 0 && i < survey->channels->len; i++)
        if (channel_state(survey->channels->pdata[i], commit) != STATE_UNKNOWN)
            return true;
    return false;
}

static void add_inferred(const Builder *builder, size_t index)
{
    const Strand *strand = strand_of(builder, index);
    for (size_t i = 1, older = 0; i < strand->commits->len; i++) {
        if (!was_tested(builder->survey, strand_at(strand, i)))
            continue;
        Step step = { index, older, i };
        if (i > older + 1 && ends_agree(builder, step))
            json_array_append_new(json_object_get(builder->answer, "inferred"),
                                  pair_new(builder, step));
        older = i;
    }
}

static json_t *describe_visit(const Survey *survey, size_t commit)
{
    json_t *states = json_object();
    uint64_t iteration = 0;
    for (size_t i = 0; i < survey->channels->len; i++) {
        const Channel *channel = survey->channels->pdata[i];
        const Capture *capture = channel_capture(channel, commit);
        const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
        json_object_set_new(states, channel->name,
                            json_pack("{so so}", "state", json_text(capture->status), "fingerprint",
                                      json_text(state ? state->fingerprint : NULL)));
        iteration = MAX(iteration, capture->iteration);
    }
    return json_pack(
        "{ss ss so sI sI so so}", "commit", survey->map->points[commit].id, "subject",
        survey->map->points[commit].subject, "index",
        commit < (survey->map->graph.new_end + 1) ? json_integer((json_int_t)commit) : json_null(),
        "iteration", (json_int_t)iteration, "runs", (json_int_t)survey->commits[commit].runs,
        "seconds", json_finite(survey->commits[commit].seconds), "steps", states);
}

static bool is_finished(Survey *survey)
{
    g_autoptr(GArray) unconfirmed = survey_unconfirmed(survey);
    Visit visit;
    return survey_is_hopeless(survey) ||
           (unconfirmed->len == 0 && !transition_search_next(survey->search, 1, &visit));
}

static bool has_problem(const Survey *survey)
{
    for (size_t i = 0; i < survey->channels->len; i++) {
        const Channel *channel = survey->channels->pdata[i];
        if (channel->problem || json_object_size(channel->unstable_cases) > 0)
            return true;
    }
    return false;
}

/* Then no test has run, which is likelier a fault of the steps than an answer. */
static bool nothing_builds(const Survey *survey)
{
    for (size_t i = 0; i < survey->channels->len; i++) {
        for (size_t k = 0; k < survey->visited->len; k++) {
            size_t commit = g_array_index(survey->visited, size_t, k);
            if (channel_capture(survey->channels->pdata[i], commit)->kind != CAPTURE_NOT_BUILT)
                return false;
        }
    }
    return survey->visited->len > 0;
}

static bool has_unlocated(const json_t *targets)
{
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (json_array_size(json_object_get(json_array_get(targets, i), "unlocated")) > 0)
            return true;
    return false;
}

json_t *output_answer(const Report *report, Survey *survey, GError **error)
{
    const Map *map = survey->map;
    g_autoptr(json_t) answer = search_answer_new(report, survey->state, survey->busy);
    g_autoptr(GTree) pairs =
        g_tree_new_full(compare_steps, NULL, g_free, (GDestroyNotify)json_decref);
    g_autofree bool *searched = g_new0(bool, map->strands->len);
    Builder builder = { survey, answer, pairs, .searched = searched };
    json_object_set_new(answer, "compared",
                        json_string(json_get_text_or(report->header, "build", "output")));
    json_object_set_new(answer, "targets", json_array());
    json_object_set_new(answer, "masks", scrubber_describe(survey->scrubber));
    for (size_t i = 0; i < survey->channels->len; i++)
        if (!add_channel(&builder, i, error))
            return NULL;

    g_tree_foreach(pairs, list_pair, answer);
    for (size_t i = 0; i < map->strands->len; i++)
        if (searched[i])
            add_inferred(&builder, i);
    for (size_t i = 0; i < map->graph.n_points; i++)
        if (survey->commits[i].runs > 0)
            json_array_append_new(json_object_get(answer, "visited"), describe_visit(survey, i));
    bool finished = is_finished(survey);
    json_object_set_new(answer, "finished", json_boolean(finished));
    json_object_set_new(answer, "nothing_builds", json_boolean(nothing_builds(survey)));
    json_object_set_new(answer, "all_located",
                        json_boolean(finished && !nothing_builds(survey) && !has_problem(survey) &&
                                     !has_unlocated(json_object_get(answer, "targets"))));
    return g_steal_pointer(&answer);
}
