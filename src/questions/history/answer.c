#include "src/questions/history/answer_parts.h"

#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "stats/fisher.h"
#include "stats/history/level_cuts.h"

enum {
    FEWEST = 3,        /* points, to call a case gone or new; runs, to call it broken */
    FEWEST_POINTS = 5, /* below this, one run a point could show no change at all */
    RECENT_SHARE = 4,  /* a case is new while it came in this part of the history */
};
static const double BROKEN_RATE = 0.95;
/* A measurement has recovered once it has come back by all but this part of its change. */
static const double RECOVERY_SLACK = 0.25;

const char *const trend_names[TREND_COUNT] = { "broken",   "got worse", "flaky", "recovered",
                                               "improved", "new",       "gone",  "steady" };

Figure history_time(int64_t time_ms)
{
    g_autoptr(GDateTime) time = time_ms ? g_date_time_new_from_unix_utc(time_ms / 1000) : NULL;
    g_autofree char *text = time ? g_date_time_format(time, "%F %H:%M") : NULL;
    return figure("%s", text ? text : "");
}

static void case_history_free(void *data)
{
    CaseHistory *item = data;
    g_free(item->label);
    g_clear_pointer(&item->changes, g_array_unref);
    g_free(item);
}

static void finding_free(void *data)
{
    HistoryFinding *finding = data;
    g_ptr_array_unref(finding->changes);
    g_free(finding->command);
    g_free(finding);
}

static char *label_of(const Track *track, bool has_namesake)
{
    if (track->is_step)
        return g_strdup_printf("%s (the step itself)", track->name);
    if (!has_namesake)
        return g_strdup(track->name);
    if (track->variant || track->values)
        return g_strdup_printf("%s (%s)", track->name,
                               track->variant ? track->variant : track->step);
    return g_strconcat(track->step, "/", track->name, NULL);
}

static void label_cases(GPtrArray *cases)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_steps = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_lanes = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < cases->len; i++) {
        const Track *track = ((CaseHistory *)cases->pdata[i])->track;
        const Track *first = g_hash_table_lookup(firsts, track->name);
        if (!first)
            g_hash_table_insert(firsts, (void *)track->name, (void *)track);
        if (first && (first->step != track->step || first->variant != track->variant))
            g_hash_table_add(in_steps, (void *)track->name);
        if (first && first->lane != track->lane)
            g_hash_table_add(in_lanes, (void *)track->name);
    }
    for (size_t i = 0; i < cases->len; i++) {
        CaseHistory *item = cases->pdata[i];
        const Track *track = item->track;
        item->label = label_of(track, g_hash_table_contains(in_steps, track->name));
        if (*track->lane->name && g_hash_table_contains(in_lanes, track->name))
            item->lane = track->lane->name;
    }
}

/* A case may go by its step's name too, and its time goes by the case's. */
static bool is_named_by(const Track *track, const char *glob)
{
    g_autofree char *long_name =
        track->values ? g_strdup(track->name) : g_strconcat(track->step, "/", track->name, NULL);
    return glob_matches(glob, track->name) || glob_matches(glob, long_name) ||
           secrets_may_hide_match(glob, track->name) || secrets_may_hide_match(glob, long_name) ||
           (track->values && g_str_has_prefix(track->name, "time:") &&
            glob_matches(glob, track->name + strlen("time:")));
}

static bool choose_cases(HistoryAnswer *answer, GError **error)
{
    const char *glob = answer->options.case_glob;
    const GPtrArray *tracks = answer->history->tracks;
    const Track *example = NULL;
    for (size_t i = 0; i < tracks->len; i++) {
        const Track *track = tracks->pdata[i];
        CaseHistory item = { .track = track, .first = SIZE_MAX };
        if (answer->options.metric && !track->values)
            continue;
        example = example ? example : track;
        if ((!track->is_step || track->has_failed) && (!glob || is_named_by(track, glob)))
            g_ptr_array_add(answer->cases, g_memdup2(&item, sizeof item));
    }
    if (answer->options.metric && answer->history->lanes->len && !example)
        return fail(error, "no result has the measurement '%s'", answer->options.metric);
    return !glob || !example || answer->cases->len ||
           fail(error, "--case '%s' matches no case; they have names such as '%s'", glob,
                example->name);
}

static void drop_unseen(GPtrArray *cases)
{
    for (size_t i = cases->len; i-- > 0;) {
        const CaseHistory *item = cases->pdata[i];
        if (!counts_total(item->total) || (item->track->is_step && !item->total.failed))
            g_ptr_array_remove_index_fast(cases, i);
    }
}

/* For each point and for the end: how many earlier points have whole, sound results in the lane. */
static uint32_t *count_points(const ResultHistory *history, const Lane *lane)
{
    uint32_t *before = g_new0(uint32_t, history->points->len + 1);
    for (size_t i = 0; i < lane->results->len; i++) {
        const HistoryResult *result = lane_result(lane, i);
        if (result->point != LEFT_OUT && result->cases && !result->is_lab && !result->is_partial)
            before[result->point + 1] = 1;
    }
    for (size_t i = 0; i < history->points->len; i++)
        before[i + 1] += before[i];
    return before;
}

/* Whether the case has come back to where it was before that change. */
static bool is_undone(const HistoryAnswer *answer, const CaseChange *change)
{
    const CaseHistory *item = change->item;
    if (change == case_change(item, case_changes(item) - 1))
        return false;
    if (item->track->values)
        return (item->now.value - change->before.value) /
                   (change->after.value - change->before.value) <=
               RECOVERY_SLACK;
    return item->now.value < change->after.value &&
           fisher_greater(change->before.counts, item->now.counts) > answer->options.alpha;
}

static CaseTrend trend_of(const CaseHistory *item, bool is_worse, bool was_worse)
{
    Counts now = item->now.counts;
    if (item->track->values && item->failing_since >= FEWEST)
        return TREND_BROKEN;
    if (item->track->values && case_changes(item))
        return is_worse ? TREND_WORSE : was_worse ? TREND_RECOVERED : TREND_IMPROVED;
    if (!item->track->values && item->now.value >= BROKEN_RATE && !item->passes_on_retry &&
        (now.failed >= FEWEST || is_worse || !item->is_new))
        return TREND_BROKEN;
    if (is_worse)
        return TREND_WORSE;
    if (item->broke_once || (case_changes(item) && (was_worse || !now.failed)))
        return TREND_RECOVERED;
    if (now.failed && (now.passed || item->passes_on_retry))
        return TREND_FLAKY;
    return item->is_new ? TREND_NEW : TREND_STEADY;
}

static void judge_case(const HistoryAnswer *answer, CaseHistory *item, const uint32_t *before)
{
    size_t all = before[answer->history->points->len];
    size_t missed = all - before[item->last + 1], span = all - missed - before[item->first];
    bool is_worse = false, was_worse = false;
    /* One that runs only now and then must stay away for longer. */
    bool is_gone = missed >= FEWEST &&
                   missed * MIN(counts_total(item->total), span) >= (uint64_t)FEWEST * span;
    item->is_overdue = missed && missed * MIN(counts_total(item->total), span) >= span;
    item->came_late = before[item->first] >= FEWEST ||
                      item->first >= FEWEST * (size_t)answer->history->lanes->len;
    item->is_new = before[item->first] >= FEWEST && (span + missed) * RECENT_SHARE <= all;
    for (size_t i = 0; i < case_changes(item); i++) {
        CaseChange *change = case_change(item, i);
        change->is_open = change->is_worse && !is_gone && !is_undone(answer, change);
        is_worse |= change->is_open;
        was_worse |= change->is_worse;
    }
    item->trend = is_gone ? TREND_GONE : trend_of(item, is_worse, was_worse);
}

static void judge_cases(HistoryAnswer *answer)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < answer->cases->len; i++) {
        CaseHistory *item = answer->cases->pdata[i];
        Lane *lane = item->track->lane;
        if (!g_hash_table_contains(counts, lane))
            g_hash_table_insert(counts, lane, count_points(answer->history, lane));
        judge_case(answer, item, g_hash_table_lookup(counts, lane));
    }
}

/* A case that came broken makes the suite worse. One that always was does not. */
static bool has_got_worse(const CaseHistory *item)
{
    for (size_t i = 0; i < case_changes(item); i++)
        if (case_change(item, i)->is_open)
            return true;
    return item->trend == TREND_BROKEN && item->came_late && !item->track->values;
}

static int worst_first(const void *a, const void *b)
{
    const CaseHistory *left = *(CaseHistory *const *)a, *right = *(CaseHistory *const *)b;
    if (left->trend != right->trend)
        return left->trend < right->trend ? -1 : 1;
    if (has_got_worse(left) != has_got_worse(right))
        return has_got_worse(left) ? -1 : 1;
    if (!left->track->values && left->now.value != right->now.value)
        return left->now.value > right->now.value ? -1 : 1;
    int by_name = strcmp(left->label, right->label);
    return by_name ? by_name : g_strcmp0(left->lane, right->lane);
}

/* Why the lane's last point does not show that all is well; or NULL. */
static char *doubt_of_lane(const HistoryAnswer *answer, const Lane *lane)
{
    const HistoryResult *latest = NULL;
    bool is_wanted = !answer->options.metric;
    for (size_t i = 0; !is_wanted && i < lane->results->len; i++)
        is_wanted = lane_result(lane, i)->cases > 0;
    for (size_t i = 0; is_wanted && i < lane->results->len; i++) {
        const HistoryResult *result = lane_result(lane, i);
        bool is_sound = result->cases && !result->is_lab && !result->is_partial;
        /* One sound iteration speaks for its commit, but one shard not for the others. */
        bool tells_more = result->iteration ? is_sound : !is_sound;
        if (result->point != LEFT_OUT && !result->is_stale &&
            (!latest || result->point > latest->point ||
             (result->point == latest->point && tells_more)))
            latest = result;
    }
    /* A lane that has long been idle says nothing of today. */
    if (!latest || latest->point + answer->history->lanes->len < answer->history->points->len)
        return NULL;
    if (latest->is_lab)
        return g_strdup_printf("much of the suite failed in %s, and no later result shows that it "
                               "was the lab",
                               latest->path);
    if (latest->is_partial || !latest->cases)
        return g_strdup_printf("results are missing from the latest run, %s", latest->path);
    return NULL;
}

static char *doubt_of_case(const CaseHistory *item)
{
    if (item->is_lab && has_got_worse(item))
        return g_strdup_printf("cases got worse on %s alone, which may be the board or the code",
                               item->track->lane->name);
    if (item->trend == TREND_GONE || has_got_worse(item))
        return NULL;
    if (item->track->values && item->failing_since > 1)
        return g_strdup_printf("%s has no value since its runs began to fail; without --metric, "
                               "history tells when",
                               item->label);
    if (item->may_have_risen)
        return g_strdup_printf("%s has failed more often of late, which may be a burst or a change",
                               item->label);
    if (item->failing_since > 1 || (item->trend == TREND_NEW && item->total.failed))
        return g_strdup_printf("%s has begun to fail, too lately to tell from chance", item->label);
    return NULL;
}

static char *find_doubt(const HistoryAnswer *answer)
{
    const ResultHistory *history = answer->history;
    char *doubt = g_strdup(history->doubt);
    size_t longest = 0;
    bool has_power = false, is_current = false;
    for (size_t i = 0; !doubt && i < history->lanes->len; i++)
        doubt = doubt_of_lane(answer, history->lanes->pdata[i]);
    for (size_t i = 0; !doubt && i < answer->cases->len; i++) {
        const CaseHistory *item = answer->cases->pdata[i];
        doubt = doubt_of_case(item);
        longest = MAX(longest, counts_total(item->total));
        is_current |= !item->is_overdue && !(item->track->values && item->failing_since);
        has_power |=
            item->first < item->last &&
            counts_total(item->total) >= (item->track->values ? LEVEL_CUTS_FEWEST : FEWEST_POINTS);
    }
    if (!doubt && answer->cases->len && !is_current)
        return g_strdup_printf("%s is missing from the latest results",
                               ((const CaseHistory *)answer->cases->pdata[0])->label);
    if (doubt || has_power)
        return doubt;
    return g_strdup(longest ? "there are too few results to show a change"
                            : "there are no results");
}

static void count_up(HistoryAnswer *answer)
{
    for (size_t i = 0; i < answer->cases->len; i++) {
        const CaseHistory *item = answer->cases->pdata[i];
        answer->trends[item->trend]++;
        answer->worse += !item->is_lab && has_got_worse(item);
    }
    for (size_t i = 0; i < answer->history->lanes->len; i++) {
        const Lane *lane = answer->history->lanes->pdata[i];
        for (size_t j = 0; j < lane->results->len; j++) {
            const HistoryResult *result = lane_result(lane, j);
            bool counts = result->point != LEFT_OUT && !result->is_stale;
            answer->results += counts;
            answer->placed_by[result->placed_by] += counts;
        }
    }
}

HistoryAnswer *history_answer_new(ResultHistory *history, HistoryOptions options, GError **error)
{
    g_autoptr(HistoryAnswer) answer = g_new(HistoryAnswer, 1);
    *answer = (HistoryAnswer){ history,
                               options,
                               g_ptr_array_new_with_free_func(case_history_free),
                               g_ptr_array_new_with_free_func(finding_free),
                               g_array_new(false, false, sizeof(LabTrouble)),
                               .burstiness = 1 };
    if (!choose_cases(answer, error))
        return NULL;
    if (options.metric) {
        history_trace_levels(answer);
    } else {
        history_find_bad_nights(answer);
        history_trace_rates(answer);
    }
    drop_unseen(answer->cases);
    label_cases(answer->cases);
    judge_cases(answer);
    if (!options.metric)
        history_find_bad_boards(answer);
    g_ptr_array_sort(answer->cases, worst_first);
    history_group_changes(answer);
    count_up(answer);
    answer->doubt = find_doubt(answer);
    return g_steal_pointer(&answer);
}

void history_answer_free(HistoryAnswer *answer)
{
    g_ptr_array_unref(answer->cases);
    g_ptr_array_unref(answer->findings);
    g_array_unref(answer->troubles);
    g_free(answer->doubt);
    g_free(answer);
}

Verdict history_verdict(const HistoryAnswer *answer)
{
    return answer->worse ? VERDICT_BAD : answer->doubt ? VERDICT_UNTESTABLE : VERDICT_GOOD;
}

bool case_is_for_quarantine(const CaseHistory *item)
{
    return (item->trend == TREND_FLAKY || item->trend == TREND_RECOVERED) &&
           item->now.counts.failed && !item->broke_once && !item->is_lab &&
           !case_just_failed(item) && !item->track->is_step;
}
