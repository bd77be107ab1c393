/* What is the lab's doing: a night on which much of the suite failed, or one bad board. */
#include "src/questions/history/answer_parts.h"

#include "stats/fisher.h"
#include "stats/history/bad_runs.h"

enum {
    LASTING = 3,     /* points in a row: a case that fails so long is not a bad night's */
    BOARD_CASES = 5, /* that fail on one board alone */
};
static const double BOARD_P = 0.01;

/* The results of one lane that have a place, in order. */
typedef struct {
    const Lane *lane;
    GPtrArray *results;
    uint32_t *ranks; /* for each of the lane's results, its place in that list */
    uint32_t *steps; /* for each place, how many different points come before */
    SuiteRun *runs;
    GArray *failed; /* the places of one case's failures */
} LaneNights;

static int by_place(const void *a, const void *b)
{
    const HistoryResult *left = *(HistoryResult *const *)a, *right = *(HistoryResult *const *)b;
    if (left->point != right->point)
        return left->point < right->point ? -1 : 1;
    return (left->time_ms > right->time_ms) - (left->time_ms < right->time_ms);
}

static int ascending(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void note_failure(HistoryResult *result, const Streak *streak, void *context)
{
    LaneNights *nights = context;
    if (streak->failed)
        g_array_append_val(nights->failed, nights->ranks[result - lane_result(nights->lane, 0)]);
}

/* Counts the failures of a case that soon ended. */
static void count_brief_failures(LaneNights *nights, const Track *track)
{
    g_array_set_size(nights->failed, 0);
    track_walk(track, note_failure, nights);
    g_array_sort(nights->failed, ascending);
    const uint32_t *places = (uint32_t *)nights->failed->data;
    for (size_t from = 0, to; from < nights->failed->len; from = to) {
        for (to = from + 1; to < nights->failed->len &&
                            nights->steps[places[to]] <= nights->steps[places[to - 1]] + 1;)
            to++;
        if (nights->steps[places[to - 1]] - nights->steps[places[from]] + 1 < LASTING)
            for (size_t i = from; i < to; i++)
                nights->runs[places[i]].failed++;
    }
}

/* Whether another run of the same commit went well. A shard has the night of the others. */
static bool has_sound_twin(const LaneNights *nights, size_t at)
{
    const HistoryResult *bad = nights->results->pdata[at];
    size_t i = at;
    while (i && nights->steps[i - 1] == nights->steps[at])
        i--;
    for (; i < nights->results->len && nights->steps[i] == nights->steps[at]; i++) {
        const HistoryResult *other = nights->results->pdata[i];
        if (!nights->runs[i].is_bad && other->cases >= bad->cases &&
            (other->iteration || other->night != bad->night))
            return true;
    }
    return false;
}

static void find_bad_nights(HistoryAnswer *answer, const Lane *lane)
{
    size_t count = lane->results->len;
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    g_autoptr(GArray) failed = g_array_new(false, false, sizeof(uint32_t));
    g_autofree uint32_t *ranks = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *steps = g_new0(uint32_t, count + 1);
    g_autofree SuiteRun *runs = g_new0(SuiteRun, count + 1);
    LaneNights nights = { lane, results, ranks, steps, runs, failed };
    for (size_t i = 0; i < count; i++)
        if (lane_result(lane, i)->point != LEFT_OUT)
            g_ptr_array_add(results, lane_result(lane, i));
    g_ptr_array_sort(results, by_place);
    for (size_t i = 0; i < results->len; i++) {
        const HistoryResult *result = results->pdata[i];
        ranks[result - lane_result(lane, 0)] = i;
        runs[i].cases = result->cases;
        if (i)
            steps[i] =
                steps[i - 1] + (result->point != ((HistoryResult *)results->pdata[i - 1])->point);
    }
    if (!results->len || steps[results->len - 1] < LASTING) /* then nothing could show as lasting */
        return;
    for (size_t i = 0; i < answer->history->tracks->len; i++) {
        const Track *track = answer->history->tracks->pdata[i];
        if (track->lane == lane && track->has_failed)
            count_brief_failures(&nights, track);
    }
    bad_runs_find(runs, results->len);
    for (size_t i = 0; i < results->len; i++) {
        HistoryResult *result = results->pdata[i];
        result->is_lab = runs[i].is_bad;
        if (!result->is_lab)
            continue;
        LabTrouble trouble = { lane, result, runs[i].failed, !has_sound_twin(&nights, i) };
        g_array_append_val(answer->troubles, trouble);
    }
}

void history_find_bad_nights(HistoryAnswer *answer)
{
    for (size_t i = 0; i < answer->history->lanes->len; i++)
        find_bad_nights(answer, answer->history->lanes->pdata[i]);
}

/* A case that never passed on a board says something of the platform, and not of the lab. */
static bool fails_only_here(const CaseHistory *item, const GSList *namesakes)
{
    Counts elsewhere = { 0 };
    if (item->trend > TREND_FLAKY || !item->total.passed)
        return false;
    for (const GSList *at = namesakes; at; at = at->next) {
        const CaseHistory *other = at->data;
        if (other != item && other->trend < TREND_FLAKY)
            return false;
        if (other != item && other->trend != TREND_GONE)
            elsewhere = counts_add(elsewhere, other->now.counts);
    }
    return fisher_greater(elsewhere, item->now.counts) <= BOARD_P;
}

void history_find_bad_boards(HistoryAnswer *answer)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
    for (size_t i = 0; i < answer->cases->len; i++) {
        CaseHistory *item = answer->cases->pdata[i];
        if (item->track->lane->is_board)
            g_hash_table_insert(
                by_name, item->label,
                g_slist_prepend(g_slist_copy(g_hash_table_lookup(by_name, item->label)), item));
    }
    for (size_t i = 0; i < answer->history->lanes->len; i++) {
        const Lane *lane = answer->history->lanes->pdata[i];
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        for (size_t j = 0; lane->is_board && j < answer->cases->len; j++) {
            CaseHistory *item = answer->cases->pdata[j];
            if (item->track->lane == lane &&
                fails_only_here(item, g_hash_table_lookup(by_name, item->label)))
                g_ptr_array_add(alone, item);
        }
        if (alone->len < BOARD_CASES)
            continue;
        for (size_t j = 0; j < alone->len; j++)
            ((CaseHistory *)alone->pdata[j])->is_lab = true;
        g_array_append_vals(answer->troubles, &(LabTrouble){ lane, NULL, alone->len, false }, 1);
    }
}
