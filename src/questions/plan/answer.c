#include "src/questions/plan/answer.h"

#include "stats/power.h"

static json_t *rate_json(PlanRate rate)
{
    json_t *json = json_pack("{sf}", "rate", rate.rate);
    if (counts_total(rate.counts))
        json_object_update_new(json, json_pack("{sIsI}", "failed", (json_int_t)rate.counts.failed,
                                               "passed", (json_int_t)rate.counts.passed));
    return json;
}

static json_t *plan_json(const char *question, PlanRate old, double alpha, uint64_t iterations)
{
    return json_pack("{sisssssosfso}", "schema", 1, "kind", "plan", "question", question, "old",
                     rate_json(old), "alpha", alpha, "iterations", runs_to_json(iterations));
}

json_t *plan_change(PlanRate old, PlanRate new, double alpha, double power)
{
    json_t *json =
        plan_json("change", old, alpha, runs_for_two_sides(old.rate, new.rate, alpha, power));
    json_object_set_new(json, "new", rate_json(new));
    json_object_set_new(json, "power", json_real(power));
    if (counts_total(old.counts))
        json_object_set_new(json, "iterations_new_only",
                            runs_to_json(runs_against(old.counts, new.rate, alpha, power)));
    return json;
}

json_t *plan_fix(PlanRate before, double alpha)
{
    Counts never_fails = { .passed = 1 };
    return plan_json("fix", before, alpha,
                     counts_total(before.counts)
                         ? runs_to_validate_fix(never_fails, before.counts, alpha)
                         : runs_to_rule_out(before.rate, alpha));
}

json_t *runs_to_json(uint64_t runs)
{
    return runs ? json_integer((json_int_t)runs) : json_null();
}
