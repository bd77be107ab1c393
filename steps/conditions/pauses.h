/* Stops a test's processes for a moment, at random times. */
#pragma once
#include <sys/types.h>

typedef struct Pauser Pauser;

/* `leader` leads a process group, and must not be reaped before pauser_stop(). */
Pauser *pauser_start(pid_t leader, unsigned longest_microseconds);

/* Leaves every process running. */
void pauser_stop(Pauser *pauser);
