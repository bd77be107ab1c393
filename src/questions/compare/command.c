#include "src/base/error.h"
#include "src/cli/side.h"
#include "src/questions/compare/command_running.h"
#include "src/questions/compare/command_shared.h"
#include "src/space/workplaces.h"

static const Option *const flags[] = { comparison_flags,
                                       compare_running_flags,
                                       workplace_flags,
                                       pipeline_flags,
                                       session_flags,
                                       case_format_flags,
                                       NULL };

/* Counts are those of the other side's only case. */
static Sample *load_counts(const char *text, const Sample *other, const Args *args, GError **error)
{
    const char *name = other ? comparing_only_case(other, args->options, error) : "test";
    return name ? side_of_counts(text, name, error) : NULL;
}

/* Old is read first, so an iteration that both sides hold counts as old. */
static bool load_sides(const Args *args, const StepFilter *filter, Sample **sides, GError **error)
{
    char **texts = args->operands;
    g_autoptr(IdSet) seen = id_set_new();
    g_autoptr(json_t) steps = side_steps(texts[1]);
    steps = steps ? steps : side_steps(texts[0]);
    SideRequest request = { filter, seen, steps };
    for (int i = 0; i < 2; i++)
        if (!side_is_counts(texts[i]) && !(sides[i] = side_load(texts[i], &request, error)))
            return false;
    for (int i = 0; i < 2; i++)
        if (!sides[i] && !(sides[i] = load_counts(texts[i], sides[!i], args, error)))
            return false;
    return samples_check_filter(sides[0], sides[1], filter, error);
}

static int run(const Args *args, GError **error)
{
    if (compare_is_running(args))
        return compare_running(args, flags, error);
    if (!compare_check_not_running(args, error))
        return STATUS_ERROR;
    if (args->operand_count != 2) {
        error_set(
            error,
            "compare takes OLD and NEW: reports, result files, revisions, or counts such as 3/40");
        return STATUS_ERROR;
    }
    g_auto(StepFilter) filter = step_filter_from_options(args->options);
    Sample *sides[2] = { 0 };
    int status = load_sides(args, &filter, sides, error)
                     ? comparing_show(sides[0], sides[1], args->options, args, error)
                     : STATUS_ERROR;
    sample_free(sides[0]);
    sample_free(sides[1]);
    return status;
}

const Command command_compare = {
    .name = "compare",
    .summary = "Did failure rates change significantly?",
    .operands = "OLD NEW",
    .most_operands = 2,
    .takes_command = true,
    .flags = flags,
    .exits = "0 no regression, 1 regression, 125 nothing to compare",
    .example = "bisector compare old.xz new.xz\n"
               "bisector compare v6.1 HEAD --format markdown\n"
               "bisector compare main HEAD --steps steps.yml -n 100\n"
               "bisector compare 2/200 20/200",
    .rank = 3,
    .run = run,
    .show = compare_running_show,
};
