#include "reports/count/fault_counts.h"

#include "stats/stratified.h"

enum { ABORTS_BEFORE_CONTROL = 4, ENOUGH_TRIES = 20 };

static const double LEAD_P = 0.05;

typedef struct {
    size_t point, board;
    Counts counts;
} FaultCell;

typedef struct {
    StepFault fault;
    GArray *cells; /* of FaultCell */
} FaultRow;

typedef struct {
    size_t point;
    GArray *faults;
} AbortedRun;

struct FaultCounts {
    const Search *search;
    GArray *rows;       /* of FaultRow */
    GPtrArray *streaks; /* by board: its AbortedRuns since it last worked */
    Counts *aborts;     /* by point: of any step, streaks included */
};

static void clear_row(void *row)
{
    g_array_unref(((FaultRow *)row)->cells);
}

static void clear_aborted(void *run)
{
    g_array_unref(((AbortedRun *)run)->faults);
}

FaultCounts *fault_counts_new(const Search *search)
{
    FaultCounts *counts = g_new(FaultCounts, 1);
    *counts = (FaultCounts){ search, g_array_new(false, false, sizeof(FaultRow)),
                             g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                             .aborts = g_new0(Counts, search->graph->n_points) };
    g_array_set_clear_func(counts->rows, clear_row);
    return counts;
}

void fault_counts_free(FaultCounts *counts)
{
    g_array_unref(counts->rows);
    g_ptr_array_unref(counts->streaks);
    g_free(counts->aborts);
    g_free(counts);
}

static GArray *cells_of(FaultCounts *counts, StepFault fault)
{
    for (size_t i = 0; i < counts->rows->len; i++) {
        const FaultRow *row = &g_array_index(counts->rows, FaultRow, i);
        if (step_fault_is(row->fault, fault))
            return row->cells;
    }
    FaultRow row = { fault, g_array_new(false, false, sizeof(FaultCell)) };
    g_array_append_val(counts->rows, row);
    return row.cells;
}

/* Cells are kept in the order of their points. */
static FaultCell *cell_at(GArray *cells, size_t point, size_t board)
{
    size_t i = 0;
    for (; i < cells->len && g_array_index(cells, FaultCell, i).point <= point; i++) {
        FaultCell *cell = &g_array_index(cells, FaultCell, i);
        if (cell->point == point && cell->board == board)
            return cell;
    }
    g_array_insert_val(cells, i, ((FaultCell){ point, .board = board }));
    return &g_array_index(cells, FaultCell, i);
}

static void count(FaultCounts *counts, size_t point, size_t board, const GArray *faults)
{
    for (size_t i = 0; i < faults->len; i++) {
        StepFault fault = g_array_index(faults, StepFault, i);
        FaultCell *cell = cell_at(cells_of(counts, fault), point, board);
        cell->counts = counts_add(cell->counts, (Counts){ fault.happened, !fault.happened });
    }
}

void fault_counts_add(FaultCounts *counts, const SearchRun *run, bool aborted, GArray *faults)
{
    while (counts->streaks->len <= run->board) {
        GArray *added = g_array_new(false, false, sizeof(AbortedRun));
        g_array_set_clear_func(added, clear_aborted);
        g_ptr_array_add(counts->streaks, added);
    }
    GArray *streak = counts->streaks->pdata[run->board];
    Counts *aborts = &counts->aborts[run->point];
    *aborts = counts_add(*aborts, (Counts){ aborted, !aborted });
    if (aborted) {
        g_array_append_val(streak, ((AbortedRun){ run->point, g_array_ref(faults) }));
    } else {
        count(counts, run->point, run->board, faults);
        for (size_t i = 0; i < streak->len; i++) {
            const AbortedRun *earlier = &g_array_index(streak, AbortedRun, i);
            count(counts, earlier->point, run->board, earlier->faults);
        }
    }
    if (!aborted || run->retires)
        g_array_set_size(streak, 0);
}

size_t fault_counts_control(const FaultCounts *counts, size_t board, size_t *at)
{
    const GArray *streak = board < counts->streaks->len ? counts->streaks->pdata[board] : NULL;
    if (!streak || streak->len < ABORTS_BEFORE_CONTROL)
        return NO_POINT;
    *at = g_array_index(streak, AbortedRun, streak->len - 1).point;
    const Graph *graph = counts->search->graph;
    size_t best = NO_POINT;
    double best_chance = 0;
    for (size_t point = 0; point < graph->n_points; point++) {
        Counts seen = counts->aborts[point];
        double chance = ((double)seen.passed + 1) / ((double)counts_total(seen) + 2);
        bool is_known = seen.passed || point == graph->old_end || point == graph->new_end;
        if (is_known && chance > best_chance &&
            !policy_is_untestable(counts->search->policy, point)) {
            best = point;
            best_chance = chance;
        }
    }
    return best;
}

/* The points before `point` against the rest, within each board. */
static FaultLead split_at(const FaultCounts *counts, const FaultRow *row, size_t point)
{
    g_autofree Stratum *boards = g_new0(Stratum, counts->streaks->len);
    FaultLead lead = { row->fault, .point = point };
    for (size_t i = 0; i < row->cells->len; i++) {
        FaultCell cell = g_array_index(row->cells, FaultCell, i);
        bool is_later = cell.point >= point;
        Counts *side = is_later ? &boards[cell.board].new : &boards[cell.board].old;
        *side = counts_add(*side, cell.counts);
        lead.counts[is_later] = counts_add(lead.counts[is_later], cell.counts);
    }
    lead.p = stratified_two_sided(boards, counts->streaks->len);
    return lead;
}

static Counts counts_at(const FaultRow *row, size_t point)
{
    Counts sum = { 0 };
    for (size_t i = 0; i < row->cells->len; i++)
        if (point == NO_POINT || g_array_index(row->cells, FaultCell, i).point == point)
            sum = counts_add(sum, g_array_index(row->cells, FaultCell, i).counts);
    return sum;
}

/* An end that is given up has too few tries for any test, as when its build always times out. */
static bool stops_one_end(const FaultCounts *counts, const FaultRow *row)
{
    const Graph *graph = counts->search->graph;
    const size_t ends[] = { graph->old_end, graph->new_end };
    for (int side = 0; side < 2; side++) {
        Counts own = counts_at(row, ends[side]), other = counts_at(row, ends[!side]);
        if (policy_is_untestable(counts->search->policy, ends[side]) && own.failed > own.passed &&
            other.passed > other.failed)
            return true;
    }
    return false;
}

/* A step that runs once a visit may get a handful of tries in hundreds of runs. */
static bool has_few_tries(const FaultCounts *counts, const FaultRow *row)
{
    const Graph *graph = counts->search->graph;
    return 2 * counts_total(counts_at(row, NO_POINT)) < search_runs(counts->search) &&
           MIN(counts_total(counts_at(row, graph->old_end)),
               counts_total(counts_at(row, graph->new_end))) < ENOUGH_TRIES;
}

static FaultLead best_split(const FaultCounts *counts, const FaultRow *row)
{
    FaultLead best = { row->fault, .p = 1 };
    double splits = 0;
    for (size_t i = 1; i < row->cells->len; i++) {
        size_t point = g_array_index(row->cells, FaultCell, i).point;
        if (point == g_array_index(row->cells, FaultCell, i - 1).point)
            continue;
        FaultLead lead = split_at(counts, row, point);
        best = lead.p < best.p ? lead : best;
        splits++;
    }
    best.p *= MAX(splits, 1);
    return best;
}

/* A hang is both a timeout and an abort, and the first says more. */
static int strongest_first(const void *a, const void *b)
{
    const FaultLead *first = a, *second = b;
    if (first->p != second->p)
        return first->p < second->p ? -1 : 1;
    return (second->fault.kind == STEP_FAULT_TIMEOUT) - (first->fault.kind == STEP_FAULT_TIMEOUT);
}

GArray *fault_counts_leads(const FaultCounts *counts)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (size_t i = 0; i < counts->rows->len; i++)
        if (counts_at(&g_array_index(counts->rows, FaultRow, i), NO_POINT).failed)
            g_ptr_array_add(seen, &g_array_index(counts->rows, FaultRow, i));
    GArray *leads = g_array_new(false, false, sizeof(FaultLead));
    for (size_t i = 0; i < seen->len; i++) {
        FaultLead lead = best_split(counts, seen->pdata[i]);
        lead.p = MIN(lead.p * seen->len, 1);
        lead.is_sparse = lead.p >= LEAD_P && !stops_one_end(counts, seen->pdata[i]);
        if (!lead.is_sparse || has_few_tries(counts, seen->pdata[i]))
            g_array_append_val(leads, lead);
    }
    g_array_sort(leads, strongest_first);
    return leads;
}
