/* Ordering: a thread may run before its creator has finished setting it up. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const char *volatile name;

static void *work(void *unused)
{
    usleep(1000); /* its own start-up */
    return name ? unused : "error: the worker has no name";
}

int main(void)
{
    pthread_t thread;
    void *trouble;
#ifdef FIXED
    name = "worker";
#endif
    pthread_create(&thread, NULL, work, NULL);
    name = "worker";
    pthread_join(thread, &trouble);
    return trouble && puts(trouble);
}
