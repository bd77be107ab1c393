/* Check, then act: two processes each make a folder if it is missing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int ensure(const char *path)
{
    if (access(path, F_OK) == 0 || mkdir(path, 0700) == 0)
        return 0;
#ifdef FIXED
    if (errno == EEXIST)
        return 0;
#endif
    return puts("error: cannot make the cache") && 1;
}

int main(void)
{
    char path[64];
    int status;
    snprintf(path, sizeof path, "cache-%d", getpid());
    if (fork() == 0) {
        usleep(1000);
        exit(ensure(path));
    }
    int failed = ensure(path);
    wait(&status);
    rmdir(path);
    return failed || status;
}
