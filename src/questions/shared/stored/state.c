#include "src/questions/shared/stored/state.h"

#include "src/model/message.h"

/* Stands for the step in the tracks of history_add_failure(). */
static const char FAILURES[] = "(failures)";

static void lane_free(void *data)
{
    Lane *lane = data;
    g_array_unref(lane->results);
    g_hash_table_unref(lane->by_key);
    g_free(lane);
}

static void track_free(void *data)
{
    Track *track = data;
    g_array_unref(track->streaks);
    g_clear_pointer(&track->values, g_array_unref);
    g_free(track);
}

ResultHistory *history_new(void)
{
    ResultHistory history = { g_ptr_array_new_with_free_func(lane_free),
                              g_ptr_array_new_with_free_func(track_free),
                              g_hash_table_new(NULL, NULL),
                              g_array_new(false, false, sizeof(HistoryPoint)),
                              .pipelines =
                                  g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                              .notes = g_ptr_array_new_with_free_func(g_free) };
    return g_memdup2(&history, sizeof history);
}

void history_free(ResultHistory *history)
{
    g_ptr_array_unref(history->lanes);
    g_ptr_array_unref(history->tracks);
    g_hash_table_unref(history->lanes_by_name);
    g_array_unref(history->points);
    g_ptr_array_unref(history->notes);
    g_free(history->doubt);
    g_ptr_array_unref(history->pipelines);
    g_free(history);
}

void history_note(ResultHistory *history, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(history->notes, g_strdup_vprintf(format, args));
    va_end(args);
}

Lane *history_lane(ResultHistory *history, const char *name, bool is_board)
{
    name = case_name_intern(name);
    Lane *lane = g_hash_table_lookup(history->lanes_by_name, name);
    if (lane)
        return lane;
    lane = g_new(Lane, 1);
    *lane =
        (Lane){ name, is_board, g_array_new(false, false, sizeof(HistoryResult)),
                g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref), NULL };
    g_ptr_array_add(history->lanes, lane);
    g_hash_table_insert(history->lanes_by_name, (void *)name, lane);
    return lane;
}

static void *key_of(const char *step, const char *variant)
{
    g_autofree char *both = variant ? g_strjoin("\n", step, variant, NULL) : NULL;
    return (void *)(both ? case_name_intern(both) : step);
}

Track *history_track(ResultHistory *history, Lane *lane, const char *step, const char *name,
                     const char *variant)
{
    void *key = key_of(step, variant);
    GHashTable *tracks = g_hash_table_lookup(lane->by_key, key);
    if (!tracks) {
        tracks = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(lane->by_key, key, tracks);
    }
    Track *track = g_hash_table_lookup(tracks, name);
    if (track)
        return track;
    track = g_new(Track, 1);
    *track = (Track){ name, step, variant ? case_name_intern(variant) : NULL, lane,
                      .streaks = g_array_new(false, false, sizeof(Streak)) };
    g_ptr_array_add(history->tracks, track);
    g_hash_table_insert(tracks, (void *)name, track);
    return track;
}

/* Its results now come after `offset` others. */
static void move_track(ResultHistory *history, const Track *track, Lane *lane, uint32_t offset)
{
    Track *heir = history_track(history, lane, track->step, track->name, track->variant);
    heir->is_step = track->is_step;
    heir->has_failed |= track->has_failed;
    heir->is_repeated |= track->is_repeated;
    for (size_t i = 0; i < track->streaks->len; i++) {
        Streak streak = g_array_index(track->streaks, Streak, i);
        streak.first += offset;
        g_array_append_val(heir->streaks, streak);
    }
    if (track->values && !heir->values)
        heir->values = g_array_new(false, false, sizeof(TrackValue));
    for (size_t i = 0; track->values && i < track->values->len; i++) {
        TrackValue value = g_array_index(track->values, TrackValue, i);
        value.result += offset;
        g_array_append_val(heir->values, value);
    }
}

void history_join_lane(ResultHistory *history, Lane *old, Lane *new)
{
    uint32_t offset = new->results->len;
    g_array_append_vals(new->results, old->results->data, old->results->len);
    for (size_t i = history->tracks->len; i-- > 0;) {
        const Track *track = history->tracks->pdata[i];
        if (track->lane != old)
            continue;
        move_track(history, track, new, offset);
        g_ptr_array_remove_index_fast(history->tracks, i);
    }
    g_hash_table_remove(history->lanes_by_name, old->name);
    g_ptr_array_remove(history->lanes, old);
}

static Streak *last_streak(const Track *track)
{
    size_t count = track->streaks->len;
    return count ? &g_array_index(track->streaks, Streak, count - 1) : NULL;
}

void track_add_case(Track *track, const Case *item)
{
    Streak added = { track->lane->results->len - 1, 1,
                     item->counts[OUTCOME_FAILED] + item->counts[OUTCOME_ERROR],
                     item->counts[OUTCOME_PASSED], NULL };
    if (!added.failed && !added.passed)
        return;
    g_autofree char *masked = added.failed && item->message ? message_mask(item->message) : NULL;
    added.message = masked ? case_name_intern(masked) : NULL;
    Streak *last = last_streak(track);
    if (last && last->first + last->length > added.first) { /* another round of a macro */
        added.failed += last->failed;
        added.passed += last->passed;
        added.message = last->message ? last->message : added.message;
        if (!--last->length)
            g_array_set_size(track->streaks, track->streaks->len - 1);
        last = last_streak(track);
    } else {
        lane_result(track->lane, added.first)->cases += !track->is_step;
    }
    track->has_failed |= added.failed > 0;
    track->is_repeated |= added.passed > 1;
    if (last && last->first + last->length == added.first && last->failed == added.failed &&
        last->passed == added.passed && last->message == added.message)
        last->length++;
    else
        g_array_append_val(track->streaks, added);
}

void track_add_value(Track *track, double number)
{
    TrackValue value = { track->lane->results->len - 1, number };
    if (!track->values)
        track->values = g_array_new(false, false, sizeof value);
    g_array_append_val(track->values, value);
    lane_result(track->lane, value.result)->cases++;
}

void history_add_failure(ResultHistory *history, Lane *lane, const char *name, const char *variant)
{
    Track *track = history_track(history, lane, FAILURES, name ? name : FAILURES, variant);
    track->is_step = true;
    track_add_case(track, &(Case){ .counts[OUTCOME_FAILED] = 1 });
}

Counts track_counts(const Track *track, const Streak *streak)
{
    return track->is_repeated ? (Counts){ streak->failed, streak->passed }
                              : (Counts){ streak->failed > 0, !streak->failed };
}

void track_walk(const Track *track, TrackVisitor visit, void *context)
{
    for (size_t i = 0; i < track->streaks->len; i++) {
        const Streak *streak = &g_array_index(track->streaks, Streak, i);
        HistoryResult *result = lane_result(track->lane, streak->first);
        for (const HistoryResult *end = result + streak->length; result < end; result++)
            if (result->point != LEFT_OUT)
                visit(result, streak, context);
    }
}

/* "time:pkg/BenchmarkA-8" is lost when "BenchmarkA" fails, and "time:mod.test" when "mod" does. */
static bool is_part_of(const char *part, const char *name)
{
    static const char edges[] = ":/.-";
    for (const char *at = name; *part && (at = strstr(at, part)); at++)
        if ((at == name || strchr(edges, at[-1])) && strchr(edges, at[strlen(part)]))
            return true;
    return false;
}

void track_walk_failures(const Track *measurement, TrackVisitor visit, void *context)
{
    GHashTable *tracks =
        g_hash_table_lookup(measurement->lane->by_key, key_of(FAILURES, measurement->variant));
    GHashTableIter iter;
    if (!tracks)
        return;
    g_hash_table_iter_init(&iter, tracks);
    for (void *name, *track; g_hash_table_iter_next(&iter, &name, &track);)
        if (name == FAILURES ? !strchr(measurement->name, ':')
                             : is_part_of(name, measurement->name))
            track_walk(track, visit, context);
}
