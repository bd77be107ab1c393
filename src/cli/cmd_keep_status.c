#include "src/base/error.h"
#include "src/cli/command.h"
#include "steps/tee.h"

static int run(const Args *args, GError **error)
{
    if (!args->command || g_strv_length(args->command) != 2) {
        error_set(error, "expected -- SHELL SCRIPT");
        return STATUS_ERROR;
    }
    g_autofree char *script =
        script_keep_status_through_tee(args->command[1], g_str_equal(args->command[0], "bash"));
    fputs(script, stdout);
    return STATUS_GOOD;
}

const Command command_keep_status = {
    .name = TEE_COMMAND,
    .summary = "What a step's shell calls to wrap a script's pipes into tee.",
    .takes_command = true,
    .hidden = true,
    .run = run,
};
