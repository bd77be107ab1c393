/* Pipe: the reader takes one read for a whole message, which is written in two parts. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];

static void *read_message(void *unused)
{
    char message[8];
    usleep(1000);
    ssize_t length = read(ends[0], message, sizeof message);
#ifdef FIXED
    while (length < 8)
        length += read(ends[0], message + length, sizeof message - length);
#endif
    return length == 8 ? unused : "error: short message";
}

int main(void)
{
    pthread_t reader;
    void *trouble;
    if (pipe(ends) || pthread_create(&reader, NULL, read_message, NULL) ||
        write(ends[1], "head", 4) != 4 || write(ends[1], "body", 4) != 4)
        return 125;
    pthread_join(reader, &trouble);
    return trouble && puts(trouble);
}
