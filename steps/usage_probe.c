#include "steps/usage_probe.h"

#include "src/base/clock.h"
#include "steps/judge.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

bool usage_probe_wrap(UsageProbe *probe, char ***argv, GError **error)
{
    int fd = g_file_open_tmp("bisector-usage-XXXXXX", &probe->path, error);
    if (fd < 0)
        return false;
    close(fd);
    g_autofree char *self = g_strdup_printf("/proc/%d/exe", getpid());
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, self, USAGE_PROBE_WORD, probe->path, NULL);
    g_strv_builder_addv(words, (const char **)*argv);
    g_strfreev(*argv);
    *argv = g_strv_builder_end(words);
    return true;
}

void usage_probe_read(const UsageProbe *probe, double usage[USAGE_KINDS])
{
    g_autofree char *bytes = NULL;
    gsize length;
    if (probe->path && g_file_get_contents(probe->path, &bytes, &length, NULL) &&
        length == USAGE_KINDS * sizeof *usage)
        memcpy(usage, bytes, length);
}

void usage_probe_clear(UsageProbe *probe)
{
    if (probe->path)
        unlink(probe->path);
    g_clear_pointer(&probe->path, g_free);
}

static G_NORETURN void become(char **argv)
{
    execvp(argv[0], argv);
    int cause = errno;
    fprintf(stderr, "cannot run %s: %s\n", argv[0], g_strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

static G_NORETURN void end_like(int status)
{
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

void usage_probe_main(char **words)
{
    double start = monotonic_seconds();
    pid_t child = fork(); /* unlike a spawn, it starts from just our private pages */
    if (!child)
        become(words + 1);
    int status = 0;
    struct rusage used;
    if (child < 0 || wait4(child, &status, 0, &used) < 0) {
        perror("cannot run the command");
        _exit(EXIT_NOT_EXECUTABLE);
    }
    double usage[USAGE_KINDS] = { monotonic_seconds() - start,
                                  (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                                      (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6,
                                  (double)used.ru_maxrss * 1024 };
    if (write(open(words[0], O_WRONLY | O_NOFOLLOW), usage, sizeof usage) < 0)
        perror("cannot keep the command's peak memory");
    end_like(status);
}
