#include "src/base/parse.h"
#include "src/cli/generate.h"

static int run(const Args *args, GError **error)
{
    void (*const generators[])(void) = { generate_man, generate_bash, generate_zsh,
                                         generate_schema };
    int index =
        parse_choice(args->operands[0] ? args->operands[0] : "", "man|bash|zsh|schema", error);
    if (index < 0)
        return STATUS_ERROR;
    generators[index]();
    return STATUS_GOOD;
}

const Command command_generate = {
    .name = "generate",
    .summary = "Print the man page, shell completion, or the steps file's JSON Schema.",
    .page = "commands",
    .operands = "man|bash|zsh|schema",
    .most_operands = 1,
    .example = "bisector generate schema > steps.schema.json",
    .run = run,
};
