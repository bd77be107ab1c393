#include "src/cli/command.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/cli/side.h"
#include "src/questions/plan/answer.h"
#include "src/questions/plan/view.h"

static const Option plan_flags[] = {
    { "alpha", OPTION_ALPHA, "ALPHA", "accepted chance of a false alarm", .fallback = "5%" },
    { "power", OPTION_TEXT, "POWER", "wanted chance of detecting the change", .fallback = "80%" },
    { 0 },
};

/* "5%", "5" and "0.05" are the same. A bare 1 could be 1% or always. */
static bool parse_share(const char *text, double *share, GError **error)
{
    double percent;
    if (!parse_percent(text, &percent, NULL))
        return fail(error, "'%s' is not a rate such as 5%% or 0.05, nor counts such as 3/40", text);
    bool is_bare = !strchr(text, '%');
    if (is_bare && percent == 1)
        return fail(error, "'%s' is ambiguous: write 1%% or 100%%", text);
    *share = is_bare && percent < 1 ? percent : percent / 100;
    return true;
}

static bool parse_rate(const char *text, PlanRate *rate, GError **error)
{
    *rate = (PlanRate){ 0 };
    if (!strchr(text, '/'))
        return parse_share(text, &rate->rate, error);
    if (!side_parse_counts(text, &rate->counts, error))
        return false;
    rate->rate = counts_rate(rate->counts);
    return counts_total(rate->counts) || fail(error, "'%s' has no runs, so it gives no rate", text);
}

static bool read_question(const Args *args, PlanRate rates[2], double *power, GError **error)
{
    if (!args->operand_count)
        return fail(
            error,
            "give two rates to plan for a change, as in `plan 5%% 20%%`, or one to plan for a fix");
    for (size_t i = 0; i < args->operand_count; i++)
        if (!parse_rate(args->operands[i], &rates[i], error))
            return false;
    if (!parse_share(json_get_text(args->options, "power"), power, NULL) || *power <= 0 ||
        *power > 0.99999)
        return fail(error, "--power must be above 0 and at most 99.999%%, such as 80%%");
    if (args->operand_count == 1)
        return rates[0].rate > 0 || fail(error, "a test that never fails has no fix to show");
    return rates[0].rate != rates[1].rate ||
           fail(error, "the rates are equal: there is no change to detect");
}

static int run(const Args *args, GError **error)
{
    PlanRate rates[2] = { 0 };
    double alpha = json_get_number(args->options, "alpha"), power = 0;
    if (!read_question(args, rates, &power, error))
        return STATUS_ERROR;
    PlanAnswer plan = args->operand_count == 1 ? plan_fix(rates[0], alpha)
                                               : plan_change(rates[0], rates[1], alpha, power);
    static const AnswerFormats formats = { .view = plan_view, .json = plan_answer_to_json };
    return answer_write(&plan, &formats, args, error) ? STATUS_GOOD : STATUS_ERROR;
}

const Command command_plan = {
    .name = "plan",
    .summary = "Count the iterations needed to detect a change or to show a fix.",
    .details = "A rate is 5%, 0.05 or counts such as 5/100. With two rates it plans a "
               "comparison. With one it says how many passes in a row show a fix.",
    .page = "compare",
    .operands = "RATE [NEW-RATE]",
    .most_operands = 2,
    .flags = (const Option *const[]){ plan_flags, format_flags, NULL },
    .example = "bisector plan 5% 20%\n"
               "bisector plan 5/100 20% --power 90%\n"
               "bisector plan 20/100",
    .run = run,
};
