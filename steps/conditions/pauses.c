#include "steps/conditions/pauses.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

struct Pauser {
    pid_t leader;
    unsigned longest;
    GAsyncQueue *end;
    GThread *thread;
};

/* 0 if it has none in the group. */
static pid_t random_child(pid_t parent, pid_t group)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", parent, parent);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !*g_strstrip(text))
        return 0;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    pid_t child = g_ascii_strtoll(words[g_random_int() % g_strv_length(words)], NULL, 10);
    return child > 0 && getpgid(child) == group ? child : 0;
}

/* For kill(): the whole group, or one member, which the others then overtake. */
static pid_t random_victim(pid_t leader)
{
    if (g_random_boolean())
        return -leader;
    pid_t victim = leader;
    for (pid_t child; (child = random_child(victim, leader)) && g_random_int() % 3;)
        victim = child;
    return victim;
}

static bool ends_within(const Pauser *pauser, unsigned microseconds)
{
    return g_async_queue_timeout_pop(pauser->end, g_random_int() % microseconds + 1);
}

static void *pause_now_and_then(void *data)
{
    const Pauser *pauser = data;
    for (bool is_over = false; !is_over && !ends_within(pauser, pauser->longest);) {
        pid_t victim = random_victim(pauser->leader);
        kill(victim, SIGSTOP);
        is_over = ends_within(pauser, pauser->longest);
        kill(victim, SIGCONT);
    }
    return NULL;
}

Pauser *pauser_start(pid_t leader, unsigned longest_microseconds)
{
    Pauser *pauser = g_new(Pauser, 1);
    *pauser = (Pauser){ leader, longest_microseconds, g_async_queue_new(), NULL };
    pauser->thread = g_thread_new("pauses", pause_now_and_then, pauser);
    return pauser;
}

void pauser_stop(Pauser *pauser)
{
    g_async_queue_push(pauser->end, pauser);
    g_thread_join(pauser->thread);
    g_async_queue_unref(pauser->end);
    g_free(pauser);
}
