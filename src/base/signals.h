/* Interruptions. Handlers only note the signal; whoever waits also watches signals_fd(). */
#pragma once

typedef enum {
    INTERRUPT_FIRST,  /* stop the work, but let teardown steps run */
    INTERRUPT_SECOND, /* the user insists: stop teardown too */
} InterruptLevel;

/* Catches INT, TERM, HUP and QUIT, and turns PIPE and XFSZ into write errors. */
void signals_install(void);

/* The first signal caught, or 0. */
int signals_caught(void);

/* Readable for good once that level is reached; never read it. -1 before signals_install(). */
int signals_fd(InterruptLevel level);

/* Takes back INTERRUPT_SECOND, for clean-up that matters more than what the user cut short. */
void signals_allow_clean_up(void);

/* Ends the process by the signal caught. Returns if there was none. */
void signals_reraise(void);

/* `.text` lasts until its statement ends. */
typedef struct {
    char text[48];
} StatusWords;

/* "SIGABRT", or "signal 40" for one that has no name. */
StatusWords signal_name(int number);

/* For an exit status, or minus a signal: "returned 1", "was killed by SIGABRT". A shell reports the
 * signal of its command as 128 more, which reads "returned 134 = 128 + SIGABRT". */
StatusWords status_words(int status);
