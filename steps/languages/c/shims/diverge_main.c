/* The C adapter of `bisector diverge`: speaks the protocol of docs/diverge-adapters.md. It is
 * linked with an instrumented copy of the user's file. */
#include "diverge_harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { REQUESTS = 3, MAX_VALUES = 100000, MAX_DEPTH = 1024, MAX_FRAMES = 8, NO_VALUE = -1 };

static bool has_points;
static volatile sig_atomic_t is_running;
static long n_values, to_explain;
static const char *frames[MAX_DEPTH];
static int depth, n_arguments;

int bisector_enter(const char *function)
{
    frames[depth % MAX_DEPTH] = function;
    return depth++;
}

void bisector_leave(const int *outer)
{
    depth = *outer;
}

/* What it points to cannot be shown; or, for no value, anything that the function did. */
static bool is_opaque(int kind, const void *value)
{
    if (!(kind & BISECTOR_POINTER))
        return kind == BISECTOR_VOID && !parameters_can_be_written();
    const char *pointer = *(const char *const *)value;
    return pointer && !(kind & BISECTOR_CHAR) && !parameters_hold(pointer);
}

int bisector_note(int point, int kind, const void *value)
{
    if (n_values >= MAX_VALUES || out_is_full()) {
        out_text(n_values == MAX_VALUES + 1 ? "" : "cut\n");
        n_values = MAX_VALUES + 1;
        return false;
    }
    if (is_opaque(kind, value))
        out_text("opaque\n");
    out_format("v %d ", point);
    out_value(kind, value);
    out_text("\n");
    if (n_values++ != to_explain)
        return false;
    out_format("arguments %s(", frames[(depth - 1) % MAX_DEPTH]);
    n_arguments = 0;
    return true;
}

void bisector_argument(const char *name, int kind, const void *value)
{
    out_format("%s%s=", n_arguments++ ? ", " : "", name);
    out_value(kind, value);
}

void bisector_explained(void)
{
    out_text(")\n");
    for (int i = depth - 1; i >= 0 && i >= depth - MAX_FRAMES; i--)
        out_format("frame %s\n", frames[i % MAX_DEPTH]);
}

void bisector_result(int kind, const void *value)
{
    if (!has_points && is_opaque(kind, value))
        out_text("opaque\n");
    out_text("return ");
    if (!has_points) {
        out_value(kind, value);
        parameters_show_written();
    }
    out_text("\n");
}

static void on_signal(int number)
{
    if (number == SIGPROF && !is_running)
        return;
    if (number == SIGPROF)
        out_discard();
    out_drop_partial_line();
    out_text("restart\n");
    out_text(number == SIGPROF   ? "timeout\n"
             : number == SIGSEGV ? "crash SIGSEGV\n"
             : number == SIGFPE  ? "crash SIGFPE\n"
             : number == SIGABRT ? "crash SIGABRT\n"
             : number == SIGBUS  ? "crash SIGBUS\n"
                                 : "crash SIGILL\n");
    out_flush();
    _exit(1);
}

static void catch_signals(void)
{
    static char stack[1 << 16]; /* for when the function has used up its own */
    static const int caught[] = { SIGPROF, SIGSEGV, SIGFPE, SIGABRT, SIGBUS, SIGILL };
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART };
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        sigaction(caught[i], &action, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

static void answer(char *request)
{
    char *rest = request + strcspn(request, " ");
    if (strncmp(request, "show", 4) == 0) {
        parameters_read(rest);
        out_format("return %s(", bisector_function);
        parameters_show();
        out_text(")\n");
        return;
    }
    long limit = strtol(rest, &rest, 10);
    to_explain = strncmp(request, "explain", 7) == 0 ? strtol(rest, &rest, 10) : NO_VALUE;
    n_values = depth = 0;
    parameters_read(rest);
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { limit / 1000, limit % 1000 * 1000 } },
              NULL);
    is_running = true;
    bisector_glue(true);
    is_running = false;
}

/* The arguments are those of every adapter; the points are compiled in already. */
int main(int argc, char **argv)
{
    has_points = argc > 4;
    out_start();
    out_format("function %s\n", bisector_function);
    bool is_usable = bisector_glue(false) || has_points;
    if (!is_usable)
        out_text("error its result is not a number, string or pointer: name points with --poi\n");
    is_usable = is_usable && parameters_describe((int)strtol(argv[3], NULL, 10));
    if (is_usable) {
        out_text(bisector_constants);
        out_text("ready\n");
    }
    out_flush();
    catch_signals();
    static char request[1 << 22];
    FILE *requests = fdopen(REQUESTS, "r");
    while (is_usable && fgets(request, sizeof request, requests)) {
        answer(request);
        out_flush();
    }
    _exit(!is_usable);
}
