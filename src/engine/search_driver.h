/* Runs the one search on real workers: enters each point, judges and stores its iteration, and
 * tells the user what the policy has decided. A question supplies only what is its own. */
#pragma once
#include "reports/count/search_state.h"
#include "src/engine/kept_builds.h"
#include "src/engine/loop.h"
#include "src/space/space.h"

/* --switch-cost and --flash-cost */
extern const Option cost_flags[];

/* For --confidence: a percentage above 50, as a fraction. */
json_t *confidence_parse(const Node *node, const Node **culprit, GError **error);

/* For the coins: random, unless $BISECTOR_SEED gives one. */
uint64_t search_new_seed(void);

/* Each function gets `self`. Only `begin` and `status` are required. */
typedef struct {
    void *self;
    /* Begins the session and returns the search as it stands, which the question owns. `options`
     * come from the workers and the flags --max-runs and `cost_flags`. */
    SearchState *(*begin)(void *self, Space *space, const SearchOptions *options, GError **error);
    /* Adds to an iteration's data before it is stored. `top` is that of the worker's Stand. */
    void (*annotate)(void *self, size_t worker, const char *top, Iteration *iteration);
    /* Called whenever the search may have changed, to store or announce what has. */
    bool (*observe)(void *self, GError **error);
    char *(*status)(void *self);
    /* After the last run, unless the loop failed. */
    bool (*end)(void *self, Space *space, LoopEnd end, GError **error);

    bool always_clean;           /* every run starts with no build products */
    bool takes_missing_commands; /* a command that one end lacks is no error */
    const char *skip_command;    /* marks a point that cannot be entered, given its id; or NULL */

    /* When a search has ended by itself or by lab faults, it may set `next` to one that the same
     * workers go on with. Retired workers start afresh. It may free the search that ended. */
    bool (*follow_up)(void *self, Space *space, LoopEnd end, SearchState **next, GError **error);

    /* Puts a space of the question's own on top of the session's, before `begin`. */
    Space *(*wrap_space)(void *self, Space *inner, size_t n_workers, GError **error);
} SearchQuestion;

/* A search that stops with its budget spent ends as LOOP_TIMED_OUT. */
LoopEnd search_drive(Session *session, const SearchQuestion *question, GError **error);

/* The session's space, for a command that enters no point. */
Space *search_open_space(const Session *session, GError **error);
