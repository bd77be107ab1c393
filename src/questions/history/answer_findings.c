/* Puts changes that came together in one finding, and writes the command that follows one up. */
#include "src/questions/history/answer_parts.h"

#include "reports/count/judge.h"
#include "src/base/text.h"
#include "src/model/map.h"

void case_add_change(CaseHistory *item, const SeriesCut *cut, const uint32_t *points,
                     HistoryLevel before, HistoryLevel after, bool is_worse)
{
    CaseChange change = { item,
                          points[cut->earliest - 1],
                          points[cut->latest],
                          points[cut->at],
                          before,
                          after,
                          MIN(1, cut->p),
                          is_worse,
                          false };
    if (!item->changes)
        item->changes = g_array_new(false, false, sizeof change);
    g_array_append_val(item->changes, change);
}

char *change_command(const HistoryAnswer *answer, const CaseChange *change)
{
    const ResultHistory *history = answer->history;
    const Track *track = change->item->track;
    const char *older = history_point(history, change->older)->commit;
    const char *newer = history_point(history, change->newer)->commit;
    if (!older || !newer || older == newer)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *glob = glob_of_name(track->name);
    g_strv_builder_add_many(words, "bisector", "bisect", point_label(older).text,
                            point_label(newer).text, NULL);
    if (track->values)
        g_strv_builder_add_many(words, "--metric", track->name,
                                answer->options.higher_is_better ? "--higher-is-better" : NULL,
                                NULL);
    else if (!track->is_step)
        g_strv_builder_add_many(words, "--case", glob, NULL);
    char **steps = change->item->latest->steps_given;
    g_strv_builder_addv(words, steps ? (const char **)steps
                                     : (const char *[]){ "--steps", "steps.yml", NULL });
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return shell_join((const char *const *)argv);
}

static int narrowest_first(const void *a, const void *b)
{
    const CaseChange *left = *(CaseChange *const *)a, *right = *(CaseChange *const *)b;
    size_t ours = left->newer - left->older, theirs = right->newer - right->older;
    if (ours != theirs)
        return ours < theirs ? -1 : 1;
    return (left->p_adjusted > right->p_adjusted) - (left->p_adjusted < right->p_adjusted);
}

/* A wide range overlaps others by chance, so the likeliest places must be close as well. */
static bool came_together(const CaseChange *leader, const CaseChange *change)
{
    size_t apart =
        MAX(leader->likeliest, change->likeliest) - MIN(leader->likeliest, change->likeliest);
    return leader->is_worse == change->is_worse && leader->is_open == change->is_open &&
           MAX(leader->older, change->older) < MIN(leader->newer, change->newer) &&
           apart <= leader->newer - leader->older + 2;
}

static int open_and_latest_first(const void *a, const void *b)
{
    const HistoryFinding *left = *(HistoryFinding *const *)a, *right = *(HistoryFinding *const *)b;
    size_t ours = ((CaseChange *)left->changes->pdata[0])->likeliest;
    size_t theirs = ((CaseChange *)right->changes->pdata[0])->likeliest;
    if (left->is_open != right->is_open)
        return left->is_open ? -1 : 1;
    return (ours < theirs) - (ours > theirs);
}

static HistoryFinding *finding_for(HistoryAnswer *answer, const CaseChange *change)
{
    for (size_t i = 0; i < answer->findings->len; i++) {
        HistoryFinding *finding = answer->findings->pdata[i];
        if (came_together(finding->changes->pdata[0], change))
            return finding;
    }
    HistoryFinding *finding = g_new(HistoryFinding, 1);
    *finding =
        (HistoryFinding){ g_ptr_array_new(), change->is_open, change_command(answer, change) };
    g_ptr_array_add(answer->findings, finding);
    return finding;
}

void history_group_changes(HistoryAnswer *answer)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    for (size_t i = 0; i < answer->cases->len; i++) {
        const CaseHistory *item = answer->cases->pdata[i];
        for (size_t j = 0; !item->is_lab && j < case_changes(item); j++)
            g_ptr_array_add(changes, case_change(item, j));
    }
    g_ptr_array_sort(changes, narrowest_first);
    for (size_t i = 0; i < changes->len; i++)
        g_ptr_array_add(finding_for(answer, changes->pdata[i])->changes, changes->pdata[i]);
    g_ptr_array_sort(answer->findings, open_and_latest_first);
}
