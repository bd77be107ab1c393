/* The flags that every command that runs something shares. */
#include "src/engine/session.h"
#include "src/lab/slurm.h"
#include "src/monitor/notifier.h"

const Option session_flags[] = {
    { "report", OPTION_TEXT, "FILE",
      .help = "keep the report here, not in the store; {commit} and {date} are replaced",
      .topic = TOPIC_REPORT },
    { "resume", OPTION_SWITCH,
      .help = "go on with --report FILE, or with the latest matching report in the store" },
    { "overwrite", OPTION_SWITCH, .help = "replace an existing report" },
    { "desc", OPTION_TEXT, "TEXT", "describe the report", .traits = FLAG_KEPT },
    { "log", OPTION_TEXT, "FILE", "copy progress and output here (default: REPORT.log)",
      .traits = FLAG_KEPT },
    { "verbose", OPTION_SWITCH, .help = "show the steps' output", .letter = 'v',
      .topic = TOPIC_OUTPUT },
    { "quiet", OPTION_SWITCH, .help = "show neither output nor progress", .letter = 'q' },
    /* Not kept: a chat hook's URL is a secret, and reports are shared. */
    { "notify", OPTION_TEXT, "COMMAND",
      .help = "run this on each event, with a message as its input" },
    { "notify-on", OPTION_CUSTOM, "EVENTS",
      "all, or some of start,iteration,failure,retire,pause,continue,end (default: retire,end)",
      .parse = notifier_parse_events },
    { "dbus", OPTION_SWITCH, .help = "accepted for LISA's scripts; every run can be monitored" },
    { "upload-report", OPTION_SWITCH, .help = "upload the report to Artifactory or Artifactorial",
      .traits = FLAG_KEPT, .topic = TOPIC_REPORT },
    { "upload-wait", OPTION_DURATION, "TIME",
      "at the end, wait this long for uploads (default: 10m)", .traits = FLAG_KEPT },
    { 0 },
};

const Option pipeline_flags[] = {
    { "steps", OPTION_TEXT, "FILE", .help = "the YAML file with the steps to run; see `step-help`",
      .topic = TOPIC_STEPS },
    { "inline", OPTION_TEXT, "CLASS NAME", "add a step, in place of a file",
      .traits = FLAG_REPEATED, .letter = 's' },
    { "option", OPTION_TEXT, "[GLOB.]KEY[=VALUE]", "set an option of the matching steps",
      .traits = FLAG_REPEATED, .letter = 'o' },
    { "skip", OPTION_TEXT, "GLOB", "leave out steps, by name or category",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "only", OPTION_TEXT, "GLOB", "run just these steps", .traits = FLAG_REPEATED | FLAG_KEPT },
    { "mix-scripts", OPTION_SWITCH,
      .help = "resume even though a script that the steps run was edited" },
    { "early-bailout", OPTION_SWITCH, .help = "end an iteration at its first bad step",
      .traits = FLAG_KEPT },
    { "timeout", OPTION_DURATION, "TIME", "start no iteration after this long",
      .traits = FLAG_KEPT },
    { "jobs", OPTION_POSITIVE, "N", "run N iterations at a time (default: 1, or one per board)",
      .traits = FLAG_KEPT, .letter = 'j', .topic = TOPIC_WORKERS },
    { "slurm", OPTION_SWITCH, .help = "run each worker as a Slurm job", .traits = FLAG_KEPT },
    { "srun", OPTION_CUSTOM, "OPTIONS",
      "the same, with these options for srun; {target} and {worker} are replaced",
      .traits = FLAG_REPEATED | FLAG_KEPT, .parse = slurm_parse_options },
    { 0 },
};
