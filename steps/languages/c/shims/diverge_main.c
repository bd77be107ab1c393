/* The C adapter of `bisector diverge`: speaks the protocol of docs/diverge-adapters.md. It is
 * linked with an instrumented copy of the user's file. */
#include "diverge_harness.h"

#include <errno.h>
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
static int depth, n_arguments, error_number;
static char *result;
static bool is_void;

int bisector_enter(const char *function)
{
    frames[depth % MAX_DEPTH] = function;
    return depth++;
}

void bisector_leave(const int *outer)
{
    depth = *outer;
}

int bisector_note(int point, int kind, const void *value)
{
    if (n_values >= MAX_VALUES || out_is_full()) {
        out_text(n_values == MAX_VALUES + 1 ? "" : "cut\n");
        n_values = MAX_VALUES + 1;
        return false;
    }
    out_is_opaque = false;
    records_forget();
    out_format("v %d ", point);
    out_value(kind, value);
    out_text(out_is_opaque ? "\nopaque\n" : "\n");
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

/* Keeps the ending for later, as the lines about effects come before it. */
void bisector_result(int kind, const void *value)
{
    if (parameters_take_result(value))
        return;
    error_number = errno;
    heap_keep(value, size_of(kind));
    size_t mark = out_mark();
    records_forget();
    if (!has_points)
        out_value(kind, value);
    parameters_show_written();
    is_void = kind == BISECTOR_VOID;
    result = out_take(mark);
}

static void on_signal(int number)
{
    if (number == SIGPROF && !is_running)
        return;
    if (number == SIGPROF)
        out_discard();
    out_drop_partial_line();
    if (number == SIGABRT) /* the code meant that, so its lines count as run */
        cover_report();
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

/* Gives the text of the result, to free. */
static char *call(char *input)
{
    parameters_read(input, true);
    errno = 0;
    bisector_glue(0, true);
    return result;
}

/* A cache with too short a key gives the right answer twice, but not to another input. */
static void check_history(const char *input, const char *text)
{
    static char *earlier_input, *earlier_text;
    char *now = earlier_input ? call(earlier_input) : NULL;
    if (now && strcmp(now, earlier_text) != 0)
        out_text("unseen depends on earlier calls\n");
    free(now);
    free(earlier_input);
    free(earlier_text);
    earlier_input = strdup(input);
    earlier_text = strdup(text);
}

static void report_effects(char *input, const char *first)
{
    parameters_show_effects();
    parameters_show_asides();
    outside_report();
    if (has_points && *first) { /* else the buffers are part of the result */
        out_text("effect ");
        out_text(first + strlen(", "));
        out_text("\n");
    }
    bool has_printed = effects_report(error_number);
    bool is_mute =
        is_void && !has_printed && !outside_has_written() && !parameters_can_be_written();
    if (!has_points && (out_is_opaque || is_mute))
        out_text("opaque\n");
    /* A second call, in one version only, could leave different files. */
    if (has_points || outside_has_written() || !effects_changed_state())
        return;
    /* What is left in a variable that has no name here shows in the next call. */
    char *second = call(input);
    if (strcmp(first, second) != 0) {
        out_text("effect when called again: return ");
        out_text(second);
        out_text("\n");
    } else {
        check_history(input, first);
    }
    free(second);
}

static void answer(char *request)
{
    char *rest = request + strcspn(request, " ");
    if (strncmp(request, "show", 4) == 0) {
        parameters_read(rest, false);
        out_format("return %s(", bisector_functions[0]);
        parameters_show();
        out_text(")\n");
        return;
    }
    long limit = strtol(rest, &rest, 10);
    to_explain = strncmp(request, "explain", 7) == 0 ? strtol(rest, &rest, 10) : NO_VALUE;
    n_values = depth = 0;
    out_is_opaque = false;
    cover_begin_case();
    outside_begin_case();
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { limit / 1000, limit % 1000 * 1000 } },
              NULL);
    is_running = true;
    char *first = call(rest);
    report_effects(rest, first);
    is_running = false;
    cover_report();
    out_text("return ");
    out_text(first);
    out_text("\n");
    free(first);
}

/* The arguments are those of every adapter; the points are compiled in already. */
int main(int argc, char **argv)
{
    has_points = argc > 4;
    out_start();
    out_format("function %s\n", bisector_functions[0]);
    bool is_usable = bisector_glue(0, false) || has_points;
    if (!is_usable)
        out_text("error its result is not a number, string, pointer or struct: name points with "
                 "--poi\n");
    is_usable = is_usable && parameters_describe((int)strtol(argv[3], NULL, 10));
    if (is_usable) {
        out_text(bisector_constants);
        out_text("ready\n");
    }
    out_flush();
    catch_signals();
    effects_start();
    static char request[1 << 22];
    FILE *requests = fdopen(REQUESTS, "r");
    while (is_usable && fgets(request, sizeof request, requests)) {
        answer(request);
        out_flush();
        effects_undo();
        heap_end_case();
    }
    _exit(!is_usable);
}
