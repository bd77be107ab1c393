#include "src/cli/command.h"
#include "src/monitor/relay.h"

/* A switch, with its words as operands, so that it can also stand alone. */
static const Option server_flags[] = {
    { "notif", OPTION_SWITCH,
      .help = "relay state changes and iterations; enable or disable, then state, iteration or "
              "all, may follow" },
    { 0 },
};

static int run(const Args *args, GError **error)
{
    g_autoptr(json_t) wanted = json_object();
    if (json_is_false(json_object_get(args->given, "notif")))
        relay_choose(wanted, "disable", "all", NULL);
    for (size_t i = 0; i < args->operand_count; i += 2) {
        const char *property = args->operands[i + 1];
        if (!relay_choose(wanted, args->operands[i], property ? property : "", error))
            return STATUS_ERROR;
    }
    return relay_run(wanted, error) ? STATUS_GOOD : STATUS_ERROR;
}

const Command command_monitor_server = {
    .name = "monitor-server",
    .summary = "Show the events of your runs as desktop notifications.",
    .page = "monitoring",
    .operands = "[--notif enable|disable PROPERTY]...",
    .most_operands = SIZE_MAX,
    .flags = (const Option *const[]){ server_flags, NULL },
    .example = "bisector monitor-server --notif &\n"
               "bisector monitor-server --notif disable iteration &",
    .run = run,
};
