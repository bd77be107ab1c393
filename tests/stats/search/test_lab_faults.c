#include "stats/search/lab_faults.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { KNOWN, FRESH };

typedef enum { VISIT_WORKED, VISIT_BLAMED, VISIT_BROKEN } Visit;

/* Tries a fresh commit as a search does, until it works or is given up. */
static Visit visit(LabFaults *lab, double lab_fault_rate, bool boots, GRand *chance)
{
    while (!lab_is_broken(lab)) {
        bool is_fault = g_rand_double(chance) < lab_fault_rate;
        if (lab_needs_control(lab, FRESH)) {
            lab_note(lab, KNOWN, true, is_fault);
            continue;
        }
        is_fault |= !boots;
        if (is_fault && lab_blames_point(lab, FRESH))
            return VISIT_BLAMED;
        lab_note(lab, FRESH, !is_fault, is_fault);
        if (!is_fault)
            return VISIT_WORKED;
    }
    return VISIT_BROKEN;
}

/* Of 1,000 searches of 15 commits, how many meet that end. */
static int searches_with(Visit end, double lab_fault_rate, bool boots)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    int count = 0;
    for (int search = 0; search < 1000; search++) {
        LabFaults lab = lab_faults_start();
        bool met = false;
        for (int commit = 0; commit < 15; commit++) {
            met |= visit(&lab, lab_fault_rate, boots, chance) == end;
            for (int run = 0; run < 10 && !lab_is_broken(&lab); run++)
                lab_note(&lab, KNOWN, true, g_rand_double(chance) < lab_fault_rate);
        }
        count += met;
    }
    return count;
}

static void a_flaky_lab_seldom_costs_a_commit_or_the_search(void **state G_GNUC_UNUSED)
{
    assert_in_range(searches_with(VISIT_BLAMED, 0.25, true), 0, 20);
    assert_in_range(searches_with(VISIT_BROKEN, 0.25, true), 0, 2);
}

static void a_dead_lab_blames_no_commit(void **state G_GNUC_UNUSED)
{
    assert_int_equal(searches_with(VISIT_BROKEN, 1, true), 1000);
    assert_int_equal(searches_with(VISIT_BLAMED, 1, true), 0);
}

static void commits_that_do_not_boot_do_not_break_the_lab(void **state G_GNUC_UNUSED)
{
    assert_int_equal(searches_with(VISIT_BLAMED, 0, false), 1000);
    assert_int_equal(searches_with(VISIT_BROKEN, 0, false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flaky_lab_seldom_costs_a_commit_or_the_search),
        cmocka_unit_test(a_dead_lab_blames_no_commit),
        cmocka_unit_test(commits_that_do_not_boot_do_not_break_the_lab),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
