#include "stats/search/blocks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_WORKERS = 6 };

typedef struct {
    size_t n_workers;
    uint64_t runs[MOST_WORKERS][BLOCK_SIDES];
} Rig;

/* Workers finish in random order, until `budget` runs are made or nobody has any left. */
static void work(Blocks *blocks, Rig *rig, uint64_t budget, GRand *chance)
{
    for (size_t idle = 0, worker = 0; budget && idle < rig->n_workers;) {
        worker = idle ? (worker + 1) % rig->n_workers : g_rand_int(chance) % rig->n_workers;
        int side = blocks_next(blocks, worker);
        idle = side == BLOCK_NO_SIDE ? idle + 1 : 0;
        if (side == BLOCK_NO_SIDE)
            continue;
        blocks_record(blocks, worker, side, 1);
        rig->runs[worker][side]++;
        budget--;
    }
}

static void every_worker_runs_both_sides_equally(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        Rig rig = { .n_workers = g_rand_int_range(chance, 1, MOST_WORKERS + 1) };
        uint64_t wanted = g_rand_int_range(chance, 1, 80);
        g_autoptr(Blocks) blocks = blocks_new(wanted, g_rand_int(chance) % 9, rig.n_workers, round);
        work(blocks, &rig, UINT64_MAX, chance);
        assert_int_equal(blocks_done(blocks, 0), wanted);
        assert_int_equal(blocks_done(blocks, 1), wanted);
        for (size_t i = 0; i < rig.n_workers; i++)
            assert_int_equal(rig.runs[i][0], rig.runs[i][1]);
    }
}

static void totals_are_exact_after_a_resume_and_a_retirement(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(2);
    for (int round = 0; round < 2000; round++) {
        Rig rig = { .n_workers = g_rand_int_range(chance, 2, MOST_WORKERS + 1) };
        uint64_t wanted = g_rand_int_range(chance, 1, 80);
        g_autoptr(Blocks) first = blocks_new(wanted, 0, rig.n_workers, round);
        work(first, &rig, g_rand_int(chance) % (2 * wanted), chance);
        g_autoptr(Blocks) resumed = blocks_new(wanted, 0, rig.n_workers, round);
        for (size_t i = 0; i < rig.n_workers; i++)
            for (int side = 0; side < BLOCK_SIDES; side++)
                blocks_record(resumed, i, side, rig.runs[i][side]);
        work(resumed, &rig, g_rand_int(chance) % wanted, chance);
        blocks_retire(resumed, --rig.n_workers);
        work(resumed, &rig, UINT64_MAX, chance);
        assert_int_equal(blocks_done(resumed, 0), wanted);
        assert_int_equal(blocks_done(resumed, 1), wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_worker_runs_both_sides_equally),
        cmocka_unit_test(totals_are_exact_after_a_resume_and_a_retirement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
