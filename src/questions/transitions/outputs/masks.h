/* Learns what varies between runs of one commit, and hides just that in any output.
 *
 * A time or duration is known by the word before it, so `took 0.3s` is hidden on every line and
 * `timeout 30s` is not. Any other value is known by its place in a line of the same wording. */
#pragma once
#include "src/questions/transitions/outputs/tokens.h"

typedef struct Masks Masks;

Masks *masks_new(void);
void masks_free(Masks *masks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Masks, masks_free)

/* Learns from two runs of one commit, which was `rebuilt` between them or not. True if there was
 * something to learn. */
bool masks_learn(Masks *masks, const GString *first, const GString *second, bool rebuilt);

enum { STEADY_RUNS = 3 };

/* A whole number or id that these runs of one commit agree on stays visible, even where other
 * commits print noise: a right result may turn to garbage. True if that uncovers anything. */
bool masks_learn_steady(Masks *masks, GString *const runs[STEADY_RUNS]);

/* Whether that can matter yet. It is slow, and may be put off until then. */
bool masks_need_steady_values(const Masks *masks);

/* Whether anything but times, durations and the order of lines is hidden. */
bool masks_hide_values(const Masks *masks);

/* Learns where the output tells the time of its run, which two quick runs would not show. */
bool masks_learn_clock(Masks *masks, const GString *output, const RunClock *clock);

GString *masks_apply(const Masks *masks, const GString *output);

/* One thing that is hidden. Its texts are interned. */
typedef struct {
    const char *kind;
    const char *step;             /* NULL if it holds for all */
    const char *line, *values[2]; /* where a learnt mask was first seen; each may be NULL */
    const char *pattern;          /* of a --mask; else NULL */
    bool has_matched;
} MaskExample;

/* Appends a MaskExample for each mask, up to a limit. */
void masks_list(const Masks *masks, const char *step, GArray *examples);
