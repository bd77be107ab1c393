#include "reports/count/pair_test.h"

#include "src/base/error.h"
#include "stats/dispersion.h"
#include "stats/randomised.h"
#include "stats/unconditional.h"

#include <math.h>

bool pair_test_is_possible(const Comparison *comparison, const Pair *pair, GError **error)
{
    Stratum table = pair->strata[0];
    if (comparison->options.test == TEST_FISHER)
        return true;
    if (comparison->pairing->boards->len > 1)
        return fail(error, "only Fisher's test can compare board by board; use it, or add "
                           "--pool-boards");
    return MAX(counts_total(table.old), counts_total(table.new)) <= UNCONDITIONAL_MAX_RUNS ||
           fail(error,
                "Boschloo's and Barnard's tests take at most %d runs a side; at that "
                "size Fisher's is as powerful",
                UNCONDITIONAL_MAX_RUNS);
}

/* What each iteration of a batch had of a pair. */
typedef struct {
    Counts each;
    unsigned board; /* of the sample's */
} BatchCounts;

typedef struct {
    const Pair *pair;
    unsigned board;
    BatchCounts *batches;
} BatchCounting;

static void count_batch(size_t batch, SeriesValue value, void *context)
{
    const BatchCounting *counting = context;
    Counts each =
        pair_measure(counting->pair, (Counts){ value.failed, value.passed }, value.errors);
    counting->batches[batch] =
        (BatchCounts){ counts_add(counting->batches[batch].each, each), counting->board };
}

/* By the batches of the side's history. */
static BatchCounts *count_batches(const Comparison *comparison, const Pair *pair, Side side)
{
    const History *history = &comparison->sides[side]->history;
    BatchCounts *batches = g_new0(BatchCounts, history->batches->len + 1);
    for (const GSList *link = pair->sources; link; link = link->next) {
        const PairSource *source = link->data;
        if (source->side == side)
            series_each_batch(source->series, history, count_batch,
                              &(BatchCounting){ pair, source->own_board, batches });
    }
    return batches;
}

static Counts counts_times(Counts each, uint64_t count)
{
    return (Counts){ each.failed * count, each.passed * count };
}

static bool is_mixed(Counts counts)
{
    return counts.failed && counts.passed;
}

/* Of LikeIterations. A board on which every run went the same way says nothing of clustering. */
static GArray *list_in_order(const Comparison *comparison, const Pair *pair, Side side)
{
    GArray *order = g_array_new(false, false, sizeof(LikeIterations));
    if (!is_mixed(pair_counts(pair, side)))
        return order;
    const History *history = &comparison->sides[side]->history;
    g_autofree BatchCounts *batches = count_batches(comparison, pair, side);
    g_autofree Counts *boards = g_new0(Counts, comparison->sides[side]->boards->len);
    for (size_t i = 0; i < history->batches->len; i++) {
        Counts all =
            counts_times(batches[i].each, g_array_index(history->batches, HistoryBatch, i).count);
        boards[batches[i].board] = counts_add(boards[batches[i].board], all);
    }
    LikeIterations *last = NULL;
    for (size_t i = 0; i < history->stretches->len; i++) {
        HistoryStretch stretch = g_array_index(history->stretches, HistoryStretch, i);
        BatchCounts batch = batches[stretch.batch];
        LikeIterations like = { stretch.length, batch.each, counts_rate(boards[batch.board]),
                                batch.board };
        if (!counts_total(batch.each) || !is_mixed(boards[batch.board]))
            continue;
        if (last && last->board == like.board && last->each.failed == like.each.failed &&
            last->each.passed == like.each.passed) {
            last->length += like.length;
        } else {
            g_array_append_val(order, like);
            last = &g_array_index(order, LikeIterations, order->len - 1);
        }
    }
    return order;
}

static int by_board(const void *left, const void *right)
{
    const LikeIterations *a = left, *b = right;
    return (a->board > b->board) - (a->board < b->board);
}

/* Trouble that the boards share shows in the order of the iterations. That of one board shows best
 * when the boards are taken one after the other. */
typedef enum { IN_TIME, BY_BOARD } PairOrdering;

typedef struct {
    GArray *lists[SIDE_COUNT];
    SideOrder sides[SIDE_COUNT];
} PairOrder;

static void pair_order_clear(PairOrder *order)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_array_unref(order->lists[side]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairOrder, pair_order_clear)

static PairOrder pair_order(const Comparison *comparison, const Pair *pair, PairOrdering ordering)
{
    PairOrder order;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        GArray *list = order.lists[side] = list_in_order(comparison, pair, side);
        if (ordering == BY_BOARD)
            g_array_sort(list, by_board); /* it is stable */
        order.sides[side] = (SideOrder){ (void *)list->data, list->len };
    }
    return order;
}

static PairOrdering last_ordering(const Comparison *comparison)
{
    const Sample *const *sides = comparison->sides;
    return MAX(sides[SIDE_OLD]->boards->len, sides[SIDE_NEW]->boards->len) > 1 ? BY_BOARD : IN_TIME;
}

double pair_design_effect(const Comparison *comparison, const Pair *pair)
{
    bool varies = is_mixed(pair_counts(pair, SIDE_OLD)) || is_mixed(pair_counts(pair, SIDE_NEW));
    if (!varies || comparison->sides[SIDE_OLD]->is_format_1)
        return 1;
    double effect = 1;
    for (PairOrdering ordering = 0; ordering <= last_ordering(comparison); ordering++) {
        g_auto(PairOrder) order = pair_order(comparison, pair, ordering);
        effect = fmax(effect, design_effect(order.sides));
    }
    return effect;
}

static Counts at_worst(Counts counts, Side side)
{
    uint64_t total = counts_total(counts);
    return side == SIDE_NEW ? (Counts){ .failed = total } : (Counts){ .passed = total };
}

typedef struct {
    ShuffledBlock block;
    uint64_t number; /* among those of its side and round */
} NumberedBlock;

static int by_round_then_block(const void *left, const void *right)
{
    const NumberedBlock *a = left, *b = right;
    if (a->block.round != b->block.round)
        return a->block.round < b->block.round ? -1 : 1;
    if (a->block.is_new != b->block.is_new)
        return a->block.is_new - b->block.is_new;
    return (a->number > b->number) - (a->number < b->number);
}

static void list_parts_of_blocks(const Comparison *comparison, const Pair *pair, Side side,
                                 bool worst, GArray *parts)
{
    const GArray *history = comparison->sides[side]->history.batches;
    g_autofree BatchCounts *batches = count_batches(comparison, pair, side);
    for (size_t i = 0; i < history->len; i++) {
        HistoryBatch batch = g_array_index(history, HistoryBatch, i);
        Counts counts = counts_times(batches[i].each, batch.count);
        NumberedBlock part = {
            { batch.round, side == SIDE_NEW, worst ? at_worst(counts, side) : counts }, batch.block
        };
        if (batch.round && counts_total(counts))
            g_array_append_val(parts, part);
    }
}

static double difference(const Comparison *comparison, const Stratum *tables)
{
    return stratified_difference(tables, comparison->pairing->boards->len, 0, NULL);
}

static Hypothesis test_rounds(const Comparison *comparison, const Pair *pair, bool worst)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(NumberedBlock));
    for (Side side = 0; side < SIDE_COUNT; side++)
        list_parts_of_blocks(comparison, pair, side, worst, parts);
    g_array_sort(parts, by_round_then_block);
    g_autofree ShuffledBlock *blocks = g_new(ShuffledBlock, parts->len + 1);
    size_t count = 0;
    for (size_t i = 0; i < parts->len; i++) {
        const NumberedBlock *part = &g_array_index(parts, NumberedBlock, i);
        if (i && !by_round_then_block(part - 1, part))
            blocks[count - 1].counts = counts_add(blocks[count - 1].counts, part->block.counts);
        else
            blocks[count++] = part->block;
    }
    bool is_rise;
    Hypothesis hypothesis = randomised_test(blocks, count, &is_rise);
    /* Rounds of unequal sides may point one way while the totals, which are shown, point the other.
     */
    if (!worst && is_rise != (difference(comparison, pair->strata) > 0))
        hypothesis.p = hypothesis.adjusted = 1;
    return hypothesis;
}

static Hypothesis test_tables(const Comparison *comparison, const Stratum *tables)
{
    size_t boards = comparison->pairing->boards->len;
    double p, least;
    if (comparison->options.one_sided) {
        p = stratified_greater(tables, boards);
        least = stratified_greater_least(tables, boards);
    } else if (comparison->options.test == TEST_FISHER) {
        p = stratified_two_sided(tables, boards);
        least = stratified_two_sided_least(tables, boards);
    } else {
        bool boschloo = comparison->options.test == TEST_BOSCHLOO;
        p = (boschloo ? boschloo_two_sided : barnard_two_sided)(tables->old, tables->new);
        least = unconditional_least(tables->old, tables->new);
    }
    return (Hypothesis){ p, least, p };
}

/* As many independent runs as the counts are worth, at their rate. */
static Counts discounted(Counts counts, double design_effect)
{
    double total = ceil((double)counts_total(counts) / design_effect);
    uint64_t failed = (uint64_t)round(total * counts_rate(counts));
    return (Counts){ failed, (uint64_t)total - failed };
}

static Hypothesis test_discounted(const Comparison *comparison, const ComparedCase *item,
                                  bool worst)
{
    size_t boards = comparison->pairing->boards->len;
    g_autofree Stratum *tables = g_new(Stratum, boards);
    for (size_t i = 0; i < boards; i++) {
        Counts old = discounted(item->pair->strata[i].old, item->design_effect);
        Counts new = discounted(item->pair->strata[i].new, item->design_effect);
        /* A baseline has been run already, so it could not have gone otherwise. */
        tables[i] =
            (Stratum){ worst && !comparison->options.one_sided ? at_worst(old, SIDE_OLD) : old,
                       worst ? at_worst(new, SIDE_NEW) : new };
    }
    return test_tables(comparison, tables);
}

/* Takes the stretch out of the side's counts in `tables`, and returns what it held. */
static Counts leave_out(const Comparison *comparison, Side side, SideOrder order,
                        OddStretch stretch, Stratum *tables)
{
    Counts all = { 0 };
    uint64_t start = 0;
    for (size_t i = 0; i < order.count; start += order.items[i++].length) {
        const LikeIterations *like = &order.items[i];
        uint64_t first = MAX(start, stretch.first);
        uint64_t end = MIN(start + like->length, stretch.first + stretch.length);
        if (first >= end)
            continue;
        const SampleBoard *board = comparison->sides[side]->boards->pdata[like->board];
        unsigned table = 0;
        g_ptr_array_find(comparison->pairing->boards, board->name, &table);
        Counts *cell = side == SIDE_OLD ? &tables[table].old : &tables[table].new;
        Counts part = counts_times(like->each, end - first);
        /* In a damaged baseline, the order may not agree with the counts. */
        part = (Counts){ MIN(part.failed, cell->failed), MIN(part.passed, cell->passed) };
        *cell = counts_minus(*cell, part);
        all = counts_add(all, part);
    }
    return all;
}

/* Takes the first board's iterations off `rest`, or all of them. */
static SideOrder take_part(SideOrder *rest, PairOrdering ordering)
{
    SideOrder part = { rest->items, 0 };
    while (part.count < rest->count &&
           (ordering == IN_TIME || part.items[part.count].board == part.items[0].board))
        part.count++;
    *rest = (SideOrder){ part.items + part.count, rest->count - part.count };
    return part;
}

/* A commit changes the whole of its side. So where a part of a side stands out from the rest, the
 * difference must hold without that part. */
static void test_without_stretches(const Comparison *comparison, const Pair *pair,
                                   PairOrdering ordering, RigDoubt *doubt)
{
    g_auto(PairOrder) order = pair_order(comparison, pair, ordering);
    g_autofree Stratum *tables =
        g_memdup2(pair->strata, comparison->pairing->boards->len * sizeof(Stratum));
    bool rose = difference(comparison, tables) > 0;
    RigDoubt found = { .kind = DOUBT_STRETCH };
    double largest = 0, of_attempts = attempts_effect(order.sides);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Counts inside = { 0 };
        size_t parts = ordering == BY_BOARD ? comparison->sides[side]->boards->len : 1;
        for (SideOrder rest = order.sides[side]; rest.count;) {
            SideOrder part = take_part(&rest, ordering);
            OddStretch stretch = odd_stretch(part, rose == (side == SIDE_NEW), of_attempts, parts);
            inside = counts_add(inside, leave_out(comparison, side, part, stretch, tables));
        }
        if (!counts_total(inside))
            continue;
        double share = (double)counts_total(inside) / (double)counts_total(pair_counts(pair, side));
        if (share > largest) {
            largest = share;
            found.side = side;
            found.stretch = inside;
        }
    }
    if (largest == 0)
        return;
    found.p = rose == (difference(comparison, tables) > 0) ? test_tables(comparison, tables).p : 1;
    if (found.p > doubt->p)
        *doubt = found;
}

/* A commit may harm some boards and spare others. But where one board clearly went the other way,
 * each has had its own luck, as with a flash, and counts as one observation. */
static void test_across_boards(const Comparison *comparison, const Pair *pair, RigDoubt *doubt)
{
    size_t boards = comparison->pairing->boards->len;
    if (!stratified_disagree(pair->strata, boards))
        return;
    double p = stratified_across(pair->strata, boards) * (comparison->options.one_sided ? 1 : 2);
    if (p > doubt->p)
        *doubt = (RigDoubt){ DOUBT_BOARDS, .p = fmin(p, 1) };
}

Hypothesis pair_test(const Comparison *comparison, ComparedCase *item)
{
    const Pair *pair = item->pair;
    if (comparison->is_randomised &&
        is_mixed(counts_add(pair_counts(pair, SIDE_OLD), pair_counts(pair, SIDE_NEW))))
        return test_rounds(comparison, pair, false);
    Hypothesis plain = test_tables(comparison, pair->strata);
    Hypothesis careful =
        item->design_effect == 1 ? plain : test_discounted(comparison, item, false);
    item->plain_p = plain.p;
    RigDoubt doubt = { .p = plain.p };
    if (plain.p <= comparison->options.alpha && !comparison->sides[SIDE_OLD]->is_format_1) {
        for (PairOrdering ordering = 0; ordering <= last_ordering(comparison); ordering++)
            test_without_stretches(comparison, pair, ordering, &doubt);
        test_across_boards(comparison, pair, &doubt);
    }
    item->doubt = doubt;
    /* Neither that nor rounding the counts may add to the evidence. */
    careful.p = careful.adjusted = fmax(careful.p, doubt.p);
    return careful;
}

double pair_test_worst_case(const Comparison *comparison, const ComparedCase *item)
{
    return comparison->is_randomised ? test_rounds(comparison, item->pair, true).p
                                     : test_discounted(comparison, item, true).p;
}
