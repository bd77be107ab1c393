#include "src/questions/diverge/adapter_watch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define GRACE 0.25 /* seconds for the adapter to answer "timeout" itself */

static double cpu_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec time = { 0 };
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t resident_bytes(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    g_autofree char *text = NULL;
    char *second = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    strtoull(text, &second, 10);
    return strtoull(second, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Whether a thread is waiting for a processor or a disk, which is the machine's doing. */
static bool wants_to_run(pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(folder, name, "stat", NULL);
        g_autofree char *text = NULL;
        const char *state =
            g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
        if (state && (state[2] == 'R' || state[2] == 'D'))
            return true;
    }
    return false;
}

CallEnding call_watch_check(CallWatch *watch, pid_t pid, double limit, size_t memory)
{
    double cpu = cpu_seconds(pid);
    if (!watch->timer.read_at)
        watch->cpu_at_start = watch->last_cpu = cpu;
    double now = awake_timer_read(&watch->timer);
    if (cpu > watch->last_cpu + 0.005) {
        watch->last_active = now;
        watch->last_cpu = cpu;
    }
    if (resident_bytes(pid) > memory)
        return END_MEMORY;
    if (now - watch->last_active > limit + GRACE && wants_to_run(pid))
        watch->last_active = now;
    bool is_late = cpu - watch->cpu_at_start > limit + GRACE ||
                   now - watch->last_active > limit + GRACE || now > 100 * limit + 10;
    return is_late ? END_TIMEOUT : END_RETURN;
}
