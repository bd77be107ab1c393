/* Lost wake-up: the flag is read outside the lock, so the signal can come before the wait. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static atomic_int ready;

static void *produce(void *unused)
{
    usleep(500);
    pthread_mutex_lock(&lock);
    ready = 1;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, produce, NULL);
    int must_wait = !ready;
    pthread_mutex_lock(&lock);
#ifdef FIXED
    must_wait = !ready;
#endif
    /* Nobody will signal again, so say so instead of hanging. */
    if (must_wait && ready)
        return puts("error: waiting for a signal that has gone") && 1;
    if (must_wait)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return pthread_join(thread, NULL);
}
