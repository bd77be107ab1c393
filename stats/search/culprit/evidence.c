#include "stats/search/culprit/evidence.h"

#include "stats/search/culprit/untestable.h"

/* Between two commits that were given up for runs that said nothing, the same trouble is to be
 * expected, and this many such runs are enough. */
#define ENCLOSED_LIMIT 3

bool culprit_site_is_untestable(const CulpritSite *site)
{
    return site->is_given_up || (site->is_enclosed && site->set_aside >= ENCLOSED_LIMIT);
}

static size_t heavier(const CulpritHistory *history, size_t earlier, size_t later)
{
    return history->weight[later] > history->weight[earlier] ? later : earlier;
}

/* Appends the part of WHOLE from START to END, unless it has no candidate. */
static void add_piece(const CulpritHistory *history, GArray *segments, CulpritSegment whole,
                      size_t start, size_t end)
{
    CulpritSegment piece = { start, end, whole.heaviest, whole.group };
    if (whole.heaviest < start || whole.heaviest >= end) {
        piece.heaviest = start;
        for (size_t at = start; at < end; at++)
            piece.heaviest = heavier(history, piece.heaviest, at);
    }
    if (history->weight[piece.heaviest] > 0)
        g_array_append_val(segments, piece);
}

static void cut_segments(CulpritEvidence *evidence, const GArray *ranges)
{
    GArray *pieces =
        g_array_sized_new(FALSE, FALSE, sizeof(CulpritSegment), evidence->segments->len + 2);
    const CulpritRange *range = &g_array_index(ranges, CulpritRange, 0), *end = range + ranges->len;
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment whole = g_array_index(evidence->segments, CulpritSegment, i);
        for (size_t start = whole.start, cut; start < whole.end; start = cut) {
            while (range < end && range->end <= start)
                range++;
            cut = whole.end;
            if (range < end)
                cut = MIN(cut, range->start > start ? range->start : range->end);
            add_piece(evidence->history, pieces, whole, start, cut);
        }
    }
    g_array_unref(evidence->segments);
    evidence->segments = pieces;
}

static size_t copy_group(CulpritEvidence *evidence, size_t group)
{
    CulpritGroup copy = *culprit_group(evidence, group);
    copy.split_from = group;
    copy.after = g_memdup2(copy.after, evidence->n_boards * sizeof *copy.after);
    g_array_append_val(evidence->groups, copy);
    return evidence->groups->len - 1;
}

static void weigh_groups(CulpritEvidence *evidence)
{
    const CulpritHistory *history = evidence->history;
    for (size_t i = 0; i < evidence->groups->len; i++)
        culprit_group(evidence, i)->weight = 0;
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        CulpritGroup *group = culprit_group(evidence, segment.group);
        group->heaviest = group->weight > 0 ? heavier(history, group->heaviest, segment.heaviest)
                                            : segment.heaviest;
        group->weight += culprit_weight_between(history, segment.start, segment.end);
    }
}

/* Splits every group into the ancestors of POSITION and the rest. */
static void split_groups(CulpritEvidence *evidence, size_t position)
{
    const GArray *ancestors = culprit_ancestors(evidence->history, position);
    g_autofree size_t *offshoot = g_new0(size_t, evidence->groups->len);
    cut_segments(evidence, ancestors);
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment *segment = &g_array_index(evidence->segments, CulpritSegment, i);
        size_t stays = culprit_group(evidence, segment->group)->heaviest;
        if (culprit_ranges_hold(ancestors, segment->start) == culprit_ranges_hold(ancestors, stays))
            continue;
        if (!offshoot[segment->group])
            offshoot[segment->group] = copy_group(evidence, segment->group);
        segment->group = offshoot[segment->group];
    }
    weigh_groups(evidence);
}

static void free_site(void *data)
{
    CulpritSite *site = data;
    g_free(site->by_board);
    g_free(site->unsettled);
    g_free(site);
}

CulpritEvidence *culprit_evidence_new(CulpritHistory *history)
{
    CulpritEvidence *evidence = g_new0(CulpritEvidence, 1);
    evidence->history = history;
    evidence->site = g_new0(CulpritSite *, history->n);
    evidence->sites = g_ptr_array_new_with_free_func(free_site);
    evidence->unsettled = g_ptr_array_new();
    evidence->groups = g_array_new(FALSE, TRUE, sizeof(CulpritGroup));
    evidence->segments = g_array_new(FALSE, FALSE, sizeof(CulpritSegment));
    g_array_set_size(evidence->groups, 1);
    culprit_evidence_add_board(evidence, 0);
    add_piece(history, evidence->segments, (CulpritSegment){ .heaviest = NO_POINT }, 0, history->n);
    weigh_groups(evidence);
    split_groups(evidence, history->new_end);
    for (size_t i = 0; i < evidence->groups->len; i++) {
        CulpritGroup *group = culprit_group(evidence, i);
        group->on_old_side = group->heaviest > history->new_end;
    }
    return evidence;
}

void culprit_evidence_free(CulpritEvidence *evidence)
{
    for (size_t i = 0; i < evidence->groups->len; i++)
        g_free(culprit_group(evidence, i)->after);
    g_array_unref(evidence->groups);
    g_array_unref(evidence->segments);
    g_ptr_array_unref(evidence->sites);
    g_ptr_array_unref(evidence->unsettled);
    g_free(evidence->site);
    g_free(evidence->by_board);
    g_free(evidence->testable);
    g_free(evidence);
}

static void widen(Counts **counts, size_t from, size_t to)
{
    *counts = g_renew(Counts, *counts, to);
    for (size_t board = from; board < to; board++)
        (*counts)[board] = (Counts){ 0 };
}

void culprit_evidence_add_board(CulpritEvidence *evidence, size_t board)
{
    size_t from = evidence->n_boards, to = board + 1;
    if (to <= from)
        return;
    widen(&evidence->by_board, from, to);
    for (size_t i = 0; i < evidence->groups->len; i++)
        widen(&culprit_group(evidence, i)->after, from, to);
    for (size_t i = 0; i < evidence->sites->len; i++) {
        CulpritSite *site = evidence->sites->pdata[i];
        widen(&site->by_board, from, to);
        widen(&site->unsettled, from, to);
    }
    evidence->n_boards = to;
}

static CulpritSite *site_at(CulpritEvidence *evidence, size_t position)
{
    if (!evidence->site[position]) {
        CulpritSite *site = evidence->site[position] = g_new0(CulpritSite, 1);
        site->position = position;
        widen(&site->by_board, 0, evidence->n_boards);
        widen(&site->unsettled, 0, evidence->n_boards);
        g_ptr_array_add(evidence->sites, site);
        evidence->testable_is_stale = true;
    }
    return evidence->site[position];
}

void culprit_evidence_add(CulpritEvidence *evidence, size_t position, size_t board, Counts counts)
{
    if (!counts_total(counts))
        return;
    culprit_evidence_add_board(evidence, board);
    CulpritSite *site = site_at(evidence, position);
    evidence->testable_is_stale |= !counts_total(site->total);
    if (!counts_total(site->unsettled[board]))
        g_ptr_array_add(evidence->unsettled, site);
    site->unsettled[board] = counts_add(site->unsettled[board], counts);
    site->by_board[board] = counts_add(site->by_board[board], counts);
    site->total = counts_add(site->total, counts);
    evidence->by_board[board] = counts_add(evidence->by_board[board], counts);
}

void culprit_evidence_note(CulpritEvidence *evidence, size_t position, Reading reading,
                           bool is_given_up)
{
    CulpritSite *site = site_at(evidence, position);
    evidence->testable_is_stale |= !counts_total(site->total) || is_given_up != site->is_given_up;
    evidence->n_untestable += (int)is_given_up - (int)site->is_given_up;
    site->is_given_up = is_given_up;
    site->untestable += reading == READING_UNTESTABLE;
    site->set_aside += reading == READING_SET_ASIDE;
}

static void settle_site(CulpritEvidence *evidence, CulpritSite *site)
{
    if (!site->splits_groups)
        split_groups(evidence, site->position);
    site->splits_groups = true;

    const GArray *ancestors = culprit_ancestors(evidence->history, site->position);
    for (size_t board = 0; board < evidence->n_boards; board++) {
        Counts fresh = site->unsettled[board];
        for (size_t i = 0; counts_total(fresh) && i < evidence->groups->len; i++) {
            CulpritGroup *group = culprit_group(evidence, i);
            if (culprit_ranges_hold(ancestors, group->heaviest))
                group->after[board] = counts_add(group->after[board], fresh);
        }
        site->unsettled[board] = (Counts){ 0 };
    }
}

static void mark_enclosed(CulpritEvidence *evidence)
{
    for (size_t i = 0; i < evidence->sites->len; i++)
        ((CulpritSite *)evidence->sites->pdata[i])->is_enclosed = false;
    size_t wall = NO_POINT;
    for (size_t at = 0; evidence->n_untestable && at < evidence->history->n; at++) {
        const CulpritSite *site = evidence->site[at];
        if (site && counts_total(site->total)) {
            wall = NO_POINT;
        } else if (site && site->is_given_up && site->set_aside > site->untestable) {
            for (size_t inside = MIN(wall, at) + 1; inside < at; inside++)
                if (evidence->site[inside])
                    evidence->site[inside]->is_enclosed = true;
            wall = at;
        }
    }
}

size_t culprit_group_of(const CulpritEvidence *evidence, size_t position)
{
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        if (position >= segment.start && position < segment.end)
            return segment.group;
    }
    return NO_POINT;
}

void culprit_evidence_settle_runs(CulpritEvidence *evidence)
{
    for (size_t i = 0; i < evidence->unsettled->len; i++)
        settle_site(evidence, evidence->unsettled->pdata[i]);
    g_ptr_array_set_size(evidence->unsettled, 0);
}

void culprit_evidence_settle(CulpritEvidence *evidence)
{
    culprit_evidence_settle_runs(evidence);
    if (evidence->testable_is_stale) {
        mark_enclosed(evidence);
        g_free(evidence->testable);
        evidence->testable = evidence->n_untestable ? culprit_estimate_testable(evidence) : NULL;
        evidence->testable_is_stale = false;
    }
}
