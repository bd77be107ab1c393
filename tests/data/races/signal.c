/* Signal: the child installs its handler only after it has been forked. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void stop(int number)
{
    _exit(number != SIGTERM);
}

int main(void)
{
    struct sigaction action = { .sa_handler = stop };
    int status;
#ifdef FIXED
    sigaction(SIGTERM, &action, NULL);
#endif
    pid_t child = fork();
    if (child == 0) {
        sigaction(SIGTERM, &action, NULL);
        for (;;)
            pause();
    }
    usleep(6000);
    kill(child, SIGTERM);
    waitpid(child, &status, 0);
    return status && puts("error: the server did not stop cleanly");
}
