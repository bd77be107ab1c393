/* Chooses the condition that gives the most failures per second, or that best tells two ends apart.
 * It goes by counts alone, so the caller may judge earlier runs anew at any time. No I/O. */
#pragma once
#include "stats/interval.h"

#include <glib.h>
#include <stdbool.h>

/* Something that can be turned on, such as naps, with its number of strengths. */
typedef struct {
    size_t levels;
    size_t usual; /* the one for pairs, while nothing is known */
} Knob;

typedef struct {
    size_t knob, level;
} KnobSetting;

typedef struct {
    Counts counts; /* failures of another kind count as passes */
    double seconds;
} Yield;

/* A condition. With no parts it is the plain test. */
typedef struct {
    KnobSetting parts[2]; /* in the order of their knobs */
    size_t n_parts;
    Yield trial[2]; /* by end */
    Yield fresh;    /* made after the choice, so that luck in choosing cannot flatter it */
    bool is_barred; /* it is neither run nor chosen */
} Arm;

typedef struct {
    Knob *knobs;
    size_t n_knobs;
    size_t n_ends;         /* 1 or 2 */
    GPtrArray *arms;       /* of Arm; the plain test, each setting alone, and then pairs */
    double switch_seconds; /* what going to the other end costs */
    double stays_until[2]; /* private: by end, the time spent there when a visit may end */
} Provoking;

typedef struct {
    Arm *arm; /* NULL: the search is over */
    size_t end;
    bool is_fresh;
} ProvokingRun;

Provoking *provoking_new(const Knob *knobs, size_t n_knobs, size_t n_ends);
void provoking_free(Provoking *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Provoking, provoking_free)

/* Finds or adds it. NULL if the parts make no sense. */
Arm *provoking_arm(Provoking *search, const KnobSetting *parts, size_t n_parts);

/* For a worker that stands at that end. With `must_choose`, it explores no more once any condition
 * looks better than the plain test. */
ProvokingRun provoking_next(Provoking *search, size_t end, bool must_choose);

/* The condition that beats the plain test; or NULL. With one end, fresh runs must show that. */
const Arm *provoking_winner(const Provoking *search);

/* Of all its runs. */
Yield arm_total(const Arm *arm);

/* Failures per second; 0 if nothing ran. */
double yield_speed(Yield yield);

/* Of how many times as fast `a` fails as `b`, at 95%. The top is infinite if `b` never failed. */
Interval yield_gain(Yield a, Yield b);

/* With two ends: whether one of them surely fails more under it. */
bool provoking_parts_ends(const Provoking *search, const Arm *arm);
