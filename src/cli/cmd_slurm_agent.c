#include "src/cli/command.h"
#include "src/lab/slurm_agent.h"
#include "src/lab/slurm_wire.h"

static int run(G_GNUC_UNUSED const Args *args, G_GNUC_UNUSED GError **error)
{
    slurm_agent_run();
    return STATUS_GOOD;
}

const Command command_slurm_agent = {
    .name = AGENT_COMMAND,
    .summary = "What --slurm starts on each node.",
    .hidden = true,
    .run = run,
};
