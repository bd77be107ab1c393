#include "src/questions/plan/answer.h"

#include "src/questions/shared/comparison_json.h"
#include "stats/power.h"

PlanAnswer plan_change(PlanRate old, PlanRate new, double alpha, double power)
{
    PlanAnswer plan = { .old = old, .new = new, .alpha = alpha, .power = power };
    plan.iterations = runs_for_two_sides(old.rate, new.rate, alpha, power);
    if (counts_total(old.counts))
        plan.iterations_new_only = runs_against(old.counts, new.rate, alpha, power);
    return plan;
}

PlanAnswer plan_fix(PlanRate old, double alpha)
{
    Counts never_fails = { .passed = 1 };
    uint64_t runs = counts_total(old.counts) ? runs_to_validate_fix(never_fails, old.counts, alpha)
                                             : runs_to_rule_out(old.rate, alpha);
    return (PlanAnswer){ .is_fix = true, .old = old, .alpha = alpha, .iterations = runs };
}

static json_t *rate_json(PlanRate rate)
{
    json_t *json = json_pack("{sf}", "rate", rate.rate);
    if (counts_total(rate.counts)) {
        json_set_count(json, "failed", rate.counts.failed);
        json_set_count(json, "passed", rate.counts.passed);
    }
    return json;
}

json_t *plan_answer_to_json(const void *answer)
{
    const PlanAnswer *plan = answer;
    json_t *json = json_pack("{sisssssosfso}", "schema", 1, "kind", "plan", "question",
                             plan->is_fix ? "fix" : "change", "old", rate_json(plan->old), "alpha",
                             plan->alpha, "iterations", runs_to_json(plan->iterations));
    if (!plan->is_fix)
        json_object_update_new(
            json, json_pack("{sosf}", "new", rate_json(plan->new), "power", plan->power));
    if (!plan->is_fix && counts_total(plan->old.counts))
        json_object_set_new(json, "iterations_new_only", runs_to_json(plan->iterations_new_only));
    return json;
}
