/* Runs the command of --notify for a run's events, in order, beside the run. */
#pragma once
#include "src/base/options.h"

typedef struct Notifier Notifier;

/* For --notify-on: a comma-separated list of events, or "all". */
json_t *notifier_parse_events(const Node *node, const Node **culprit, GError **error);

/* `events` is as parsed above, or NULL for the default. Without a command it gives NULL, which the
 * calls below take. */
Notifier *notifier_new(const char *command, const char *events);

/* An event is a run's properties with "event" and "message". */
void notifier_send(Notifier *notifier, const json_t *event);

/* Waits for the commands still to run. */
void notifier_free(Notifier *notifier);
