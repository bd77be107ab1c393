#include "reports/count/search_state.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { BUILD_SECONDS = 100 };

static void add_step(Iteration *iteration, const char *class_name, double seconds, double cores)
{
    StepResult *step = step_result_new(class_name, class_name, class_name);
    step->is_test = g_str_equal(class_name, "test");
    step->verdict = VERDICT_GOOD;
    step->seconds = seconds;
    step->usage[USAGE_CPU] = cores * seconds;
    g_ptr_array_add(iteration->steps, step);
}

/* The run of a first visit whose main build kept so many cores busy. */
static SearchRun first_run(double cores)
{
    Map *map = map_new();
    map_add(map, (MapPoint){ "old", .subject = "" }, 0, NULL, 0);
    map_add(map, (MapPoint){ "new", .subject = "" }, 1, (size_t[]){ 0 }, 1);
    map->graph.new_end = 1;
    SearchOptions options = search_options_from(NULL);
    g_autoptr(SearchState) state = search_state_new(map, &options, NULL);
    g_autoptr(Iteration) iteration = iteration_new();
    iteration->commit = "new";
    iteration->seconds = BUILD_SECONDS + 2;
    json_decref(iteration->data);
    iteration->data = json_pack("{s{sb}}", "visit", "first", true);
    add_step(iteration, "build", 1, 0.6);
    add_step(iteration, "build", BUILD_SECONDS, cores);
    add_step(iteration, "test", 1, 0.6);
    SearchRun run;
    assert_true(search_state_judge(state, iteration, 0, false, &run, NULL));
    return run;
}

static bool earns_a_second_board(double cores)
{
    SearchRun run = first_run(cores);
    BuildQuota *quota = quota_new(8);
    quota_limit(quota);
    quota_note_start(quota, &run);
    quota_record(quota, &run);
    bool wants_trial = quota_wants_trial(quota);
    quota_free(quota);
    return wants_trial;
}

static void a_build_that_leaves_cores_idle_earns_a_second_board(void **state G_GNUC_UNUSED)
{
    unsigned n_cores = g_get_num_processors();
    assert_int_equal(earns_a_second_board(0.39 * n_cores), n_cores > 1);
    assert_int_equal(earns_a_second_board(0.51), n_cores > 1);
}

static void a_build_that_fills_the_host_or_waits_for_another_does_not(void **state G_GNUC_UNUSED)
{
    assert_false(earns_a_second_board(0.41 * g_get_num_processors()));
    assert_false(earns_a_second_board(0.49));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_that_leaves_cores_idle_earns_a_second_board),
        cmocka_unit_test(a_build_that_fills_the_host_or_waits_for_another_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
