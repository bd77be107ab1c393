/* Reading the clocks. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

double monotonic_seconds(void);

/* `start` is from g_get_monotonic_time(). */
double seconds_since(int64_t start);

/* Times a limit, leaving out the time for which we were suspended. Start it as zeros. */
typedef struct {
    double read_at, seconds;
    bool was_suspended; /* between the last two readings */
} AwakeTimer;

/* Seconds since the first reading. Read it ten times a second: a long gap counts as a short one. */
double awake_timer_read(AwakeTimer *timer);

int64_t epoch_ms(void);

/* Local time, as "20240131_235959". */
char *date_for_filename(void);
