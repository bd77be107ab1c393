/* The cost of `run` and `report`, against a bare spawn loop, xzcat and a solid xz.
 *
 *     bench_run BISECTOR [ITERATIONS [REPORT-ITERATIONS [LOG-BYTES]]]
 *
 * Exits 1 if a target is missed. It works in a temporary folder, which should be on a real disk. */
#include "reports/file/journal.h"
#include "src/base/clock.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 4, ROUNDS = 7, SHORT_RUN = 300, WINDOW = 300, SIZE_SAMPLE = 3000 };

static const char *const CLASSES[STEPS] = { "build", "flash", "reboot", "test" };

typedef struct {
    double seconds, megabytes;
} Cost;

static Cost spawn(const char *const *argv)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    int64_t start = g_get_monotonic_time();
    pid_t pid;
    int status;
    struct rusage usage;
    if (posix_spawnp(&pid, argv[0], &actions, NULL, (char **)argv, environ) ||
        wait4(pid, &status, 0, &usage) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1)
        g_error("%s failed", argv[0]);
    posix_spawn_file_actions_destroy(&actions);
    return (Cost){ seconds_since(start), (double)usage.ru_maxrss / 1024 };
}

/* A child's peak counts ours at the time it was started, so large reports are made in a fork. */
static void in_child(void (*work)(long, long), long count, long log_bytes)
{
    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        work(count, log_bytes);
        _exit(0);
    }
    waitpid(pid, NULL, 0);
}

static double bare_loop(long count)
{
    double seconds = 0;
    for (long i = 0; i < count * STEPS; i++)
        seconds += spawn((const char *[]){ "/bin/bash", "-c", "true", NULL }).seconds;
    return seconds;
}

static Cost run(const char *program, long count)
{
    g_autofree char *flag = g_strdup_printf("-n%ld", count);
    return spawn((const char *[]){ program, "run", "--steps=steps.yml", "--report=run.xz",
                                   "--overwrite", flag, NULL });
}

static bool judge(const char *what, double value, const char *relation, double target)
{
    bool met = *relation == '<' ? value <= target : value >= target;
    printf("%-58s %8.2f  target %s %g%s\n", what, value, relation, target, met ? "" : "  MISSED");
    return met;
}

static bool note_start(Iteration *iteration, void *starts, G_GNUC_UNUSED GError **error)
{
    g_array_append_val(starts, iteration->start_ms);
    return true;
}

static double late_against_early(void)
{
    g_autoptr(GArray) array = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(Report) report = report_open("run.xz", NULL);
    report_replay(report, &(Replay){ .iteration = note_start, .context = array }, NULL);
    const int64_t *starts = (void *)array->data;
    size_t last = array->len - 1;
    return (double)(starts[last] - starts[last - WINDOW]) / (double)(starts[WINDOW] - starts[0]);
}

static bool bench_loop(const char *program, long count)
{
    g_autoptr(GString) steps = g_string_new("steps:\n");
    for (int i = 0; i < STEPS; i++)
        g_string_append_printf(steps, "- {class: %s, cmd: 'true'}\n", CLASSES[i]);
    g_file_set_contents("steps.yml", steps->str, -1, NULL);
    double bare = G_MAXDOUBLE;
    Cost ours = { G_MAXDOUBLE, 0 };
    for (int round = 0; round < ROUNDS; round++) {
        double seconds = bare_loop(SHORT_RUN);
        Cost cost = run(program, SHORT_RUN);
        bare = MIN(bare, seconds);
        ours = cost.seconds < ours.seconds ? cost : ours;
    }
    Cost longer = run(program, count);
    printf("an iteration of four steps: bare %.2f ms, ours %.2f ms\n", bare / SHORT_RUN * 1e3,
           ours.seconds / SHORT_RUN * 1e3);
    printf("peak memory: %.1f MB at %d iterations, %.1f MB at %ld\n", ours.megabytes, SHORT_RUN,
           longer.megabytes, count);
    return judge("run: time against the bare loop", ours.seconds / bare, "<=", 1.25) +
               judge("run: the last iterations against the first", late_against_early(),
                     "<=", 1.25) ==
           2;
}

/* A boot log: the same lines each time, with timestamps that drift. */
static void make_log(GString *log, GRand *chance, long bytes)
{
    static const char *const words[] = { "usb", "probe", "clock",  "ready",      "cpu",    "irq",
                                         "mmc", "link",  "driver", "registered", "memory", "zone" };
    g_autoptr(GRand) fixed = g_rand_new_with_seed(1);
    g_string_truncate(log, 0);
    for (double time = 0; (long)log->len < bytes; time += 0.003) {
        g_string_append_printf(log, "[%12.6f]", time + g_rand_double_range(chance, 0, 0.003));
        for (int i = 0; i < 9; i++)
            g_string_append_printf(log, " %s%x",
                                   words[g_rand_int_range(fixed, 0, G_N_ELEMENTS(words))],
                                   g_rand_int_range(fixed, 0, 200));
        g_string_append_c(log, '\n');
    }
}

static Iteration *make_iteration(long number, GRand *chance, const GString *log)
{
    Iteration *iteration = iteration_new();
    iteration->number = iteration->serial = number;
    iteration->origin = iteration_origin("0123456789abcdef");
    for (int i = 0; i < STEPS; i++) {
        StepResult *step = step_result_new(CLASSES[i], CLASSES[i], CLASSES[i]);
        step->is_test = i == STEPS - 1;
        bool fails = step->is_test && g_rand_int_range(chance, 0, 10) == 0;
        step->verdict = fails ? VERDICT_BAD : VERDICT_GOOD;
        step->outcome = fails ? OUTCOME_FAILED : OUTCOME_PASSED;
        iteration->seconds += step->seconds = g_rand_double_range(chance, 1, 2);
        step->usage[USAGE_TIME] = step->seconds;
        step->usage[USAGE_CPU] = g_rand_double_range(chance, 0.5, 0.6);
        step->usage[USAGE_MEMORY] = g_rand_double_range(chance, 50e6, 51e6);
        if (step->is_test)
            measurements_add(&step->measurements, "boot", g_rand_int_range(chance, 900, 1100),
                             "ms");
        if (step->is_test)
            spool_append(iteration->spool, log->str, log->len);
        Attempt attempt = { .status = fails, .log = spool_since(iteration->spool, 0) };
        g_array_append_val(step->attempts, attempt);
        g_ptr_array_add(iteration->steps, step);
    }
    iteration->start_ms = number * 8000 + g_rand_int_range(chance, 0, 2000);
    return iteration;
}

static void write_report(long count, long log_bytes)
{
    g_autoptr(json_t) settings = json_object();
    g_autoptr(json_t) header = journal_header("run", settings);
    g_autoptr(Journal) journal = journal_create("logs.xz", header, true, NULL);
    g_autoptr(GRand) chance = g_rand_new_with_seed(2);
    g_autoptr(GString) log = g_string_new(NULL);
    FILE *plain = fopen("logs", "w");
    journal_publish(journal, NULL); /* so that each iteration is flushed, as in a run */
    for (long number = 1; number <= count; number++) {
        make_log(log, chance, log_bytes);
        g_autoptr(Iteration) iteration = make_iteration(number, chance, log);
        journal_append(journal, iteration, NULL);
        if (number <= SIZE_SAMPLE)
            fwrite(log->str, 1, log->len, plain);
    }
    fclose(plain);
    journal_close(journal, NULL);
}

static double megabytes_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size / 1e6 : 0;
}

static bool bench_report(const char *program, long count, long log_bytes)
{
    in_child(write_report, SIZE_SAMPLE, log_bytes);
    spawn((const char *[]){ "xz", "-1", "-T1", "--suffix=.solid", "logs", NULL });
    int met = judge("report size against a solid xz -1 of its logs",
                    megabytes_of("logs.xz") / megabytes_of("logs.solid"), "<=", 1.25);
    in_child(write_report, count, log_bytes);
    Cost ours = { G_MAXDOUBLE, 0 };
    for (int round = 0; round < ROUNDS; round++) {
        Cost cost = spawn((const char *[]){ program, "report", "logs.xz", NULL });
        ours = cost.seconds < ours.seconds ? cost : ours;
    }
    Cost xzcat = spawn((const char *[]){ "xzcat", "logs.xz", NULL });
    printf("%ld iterations, %.0f MB: report %.3f s, xzcat %.1f s\n", count, megabytes_of("logs.xz"),
           ours.seconds, xzcat.seconds);
    met += judge("report: times faster than xzcat", xzcat.seconds / ours.seconds, ">=", 50);
    return met + judge("report: peak memory, MB", ours.megabytes, "<=", 32) == 3;
}

static long argument(int argc, char **argv, int index, long fallback)
{
    return index < argc ? strtol(argv[index], NULL, 10) : fallback;
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 2, 10000);
    if (argc < 2 || count <= WINDOW) {
        fputs("usage: bench_run BISECTOR [ITERATIONS>300 [REPORT-ITERATIONS [LOG-BYTES]]]\n",
              stderr);
        return 2;
    }
    g_autofree char *program = g_canonicalize_filename(argv[1], NULL);
    g_autofree char *dir = g_dir_make_tmp("bench-XXXXXX", NULL);
    if (!dir || chdir(dir) < 0)
        return 2;
    bool met = bench_loop(program, count);
    met &= bench_report(program, argument(argc, argv, 3, 100000), argument(argc, argv, 4, 30000));
    remove_tree(dir, NULL);
    return !met;
}
