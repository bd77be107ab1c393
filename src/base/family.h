/* A child's family: every process in the session or process group that it leads. */
#pragma once
#include <sys/types.h>

/* Signals each living member and returns how many there were. Signal 0 only counts. */
unsigned family_signal(pid_t leader, int signal_number);

/* Forks the guard, which ends the watched families if this process dies, even by SIGKILL.
 * Call it before any thread starts. */
void family_guard_start(void);

/* Has the guard keep a copy of the descriptor, and so its locks, until it has done that. */
void family_guard_hold(int fd);

void family_watch(pid_t leader);
void family_unwatch(pid_t leader);
