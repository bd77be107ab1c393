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
        LikeIterations like = { stretch.length, batch.each, counts_rate(boards[batch.board]) };
        if (!counts_total(batch.each) || !is_mixed(boards[batch.board]))
            continue;
        if (last && last->rate == like.rate && last->each.failed == like.each.failed &&
            last->each.passed == like.each.passed) {
            last->length += like.length;
        } else {
            g_array_append_val(order, like);
            last = &g_array_index(order, LikeIterations, order->len - 1);
        }
    }
    return order;
}

double pair_design_effect(const Comparison *comparison, const Pair *pair)
{
    bool varies = is_mixed(pair_counts(pair, SIDE_OLD)) || is_mixed(pair_counts(pair, SIDE_NEW));
    if (!varies || comparison->sides[SIDE_OLD]->is_format_1)
        return 1;
    g_autoptr(GArray) old = list_in_order(comparison, pair, SIDE_OLD);
    g_autoptr(GArray) new = list_in_order(comparison, pair, SIDE_NEW);
    return design_effect(
        (SideOrder[]){ { (void *)old->data, old->len }, { (void *)new->data, new->len } });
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
    double delta = stratified_difference(pair->strata, comparison->pairing->boards->len, 0, NULL);
    if (!worst && is_rise != (delta > 0))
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

Hypothesis pair_test(const Comparison *comparison, const ComparedCase *item)
{
    const Pair *pair = item->pair;
    if (comparison->is_randomised &&
        is_mixed(counts_add(pair_counts(pair, SIDE_OLD), pair_counts(pair, SIDE_NEW))))
        return test_rounds(comparison, pair, false);
    Hypothesis plain = test_tables(comparison, pair->strata);
    if (item->design_effect == 1)
        return plain;
    /* Rounding the counts must not add to the evidence. */
    Hypothesis careful = test_discounted(comparison, item, false);
    careful.p = careful.adjusted = fmax(careful.p, plain.p);
    return careful;
}

double pair_test_worst_case(const Comparison *comparison, const ComparedCase *item)
{
    return comparison->is_randomised ? test_rounds(comparison, item->pair, true).p
                                     : test_discounted(comparison, item, true).p;
}
