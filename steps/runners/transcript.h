/* What a runner said during one run: which tests it started, in order, and how each ended. */
#pragma once
#include "src/base/json.h"

typedef enum {
    TEST_RUNNING, /* once the run is over: it crashed or hung */
    TEST_WAITING, /* a parallel test that has not had its turn */
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED,
} TestState;

/* In a transcript every text is from transcript_text(), so equal ids are equal pointers. */
typedef struct {
    const char *id;
    const char *selector; /* how the runner's own command line names it; NULL: by its id */
    const char *title;    /* for people, where the id says little; or NULL */
    const char *scope;    /* tests of different scopes share no process; or NULL */
    const char *file;     /* that holds it, if the runner loads files one by one; or NULL */
    const char *seed;     /* of the order that it ran in; NULL if that owes nothing to one */
    TestState state;
    bool is_deferred; /* it went on only after the tests that are not */
    guint subtests;   /* that it started, at any depth */
    double seconds;
} TestRun;

typedef struct Transcript {
    const char *runner;              /* NULL until one is recognised */
    const char *seed, *scope, *file; /* for the tests that start from now on */
    GArray *tests;                   /* of TestRun */
    json_t *operands;                /* the words of the command that choose tests */
    json_t *options;                 /* words that keep the runner from reordering */
    json_t *files;                   /* of tests, in the order that they were loaded */
    json_t *namesakes; /* ids that ran before the victim unplanned, since they share a name */
    struct Transcript *subtests; /* those at any depth, as TEST/NAME...; or NULL */
    bool is_list_unread;         /* the command never opened $BISECT_TESTS */
    guint events;                /* grows with every sign of progress */
    GHashTable *open;            /* private */
    GStringChunk *texts;         /* private */
} Transcript;

Transcript *transcript_new(void);
void transcript_free(Transcript *transcript);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transcript, transcript_free)

/* Any bytes as UTF-8 that the transcript owns. Length -1: up to the NUL. */
const char *transcript_text(Transcript *transcript, const char *text, gssize length);

/* The tests that these two return move at the next start. */
TestRun *transcript_start(Transcript *transcript, const char *id);

/* The test of that id that has started and not ended; NULL if there is none. */
TestRun *transcript_find_open(const Transcript *transcript, const char *id);

/* Changes the state of such a test. */
void transcript_update(Transcript *transcript, const char *id, TestState state, double seconds);

/* A test that is running now; or NULL. */
const TestRun *transcript_running(const Transcript *transcript);

/* Gives the tests and subtests since the last call their scope. */
void transcript_end_scope(Transcript *transcript, const char *scope);

/* Drops the tests for which `keep` is false. The transcript must be closed. */
void transcript_filter(Transcript *transcript, bool (*keep)(const TestRun *, void *context),
                       void *context);

/* Moves the deferred tests and subtests for which `is_meant` holds behind all others. The rest
 * stay where they started, since they may have done harm by then. */
void transcript_defer(Transcript *transcript, bool (*is_meant)(const TestRun *, void *context),
                      void *context);

void transcript_close(Transcript *transcript);

static inline TestRun *transcript_at(const Transcript *transcript, guint index)
{
    return &g_array_index(transcript->tests, TestRun, index);
}
