/* Tells from the numbers in their names that a run lacks one of its shards. */
#pragma once
#include <glib.h>

/* Takes ResultFiles whose runs are named, and puts a `gap` on a shard beside each missing one. */
void result_shards_check(const GPtrArray *files);
