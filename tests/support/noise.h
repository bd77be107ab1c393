/* Rigs that are not ideal: what they add to a commit's own failure rate. Time is in runs. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    NOISE_CALM,
    NOISE_BURST,    /* spells of extra failures */
    NOISE_STEP,     /* extra failures from some moment on */
    NOISE_WAVE,     /* extra failures that come and go smoothly */
    NOISE_FLASH,    /* each flash shifts the log odds */
    NOISE_RECORDED, /* extra failures wherever a real, busy machine was slow */
    NOISE_LAYOUT,   /* each commit shifts the log odds, for good */
    NOISE_BUILD,    /* each build shifts the log odds */
    NOISE_MISBUILD, /* a share of the builds have extra failures */
    NOISE_KINDS,
} NoiseKind;

extern const char *const noise_names[NOISE_KINDS];

typedef struct {
    NoiseKind kind;
    double size;   /* the most extra failures, or the standard deviation of the shift */
    double length; /* of a spell, on average; until the step; of a wave */
    double share;  /* of the time that is in spells; of the builds */

    /* Private. */
    double phase, spell_changes_at;
    bool in_spell;
    guint32 layout_seed;
} Noise;

/* The rig of that kind as docs/benchmarks.md gives it, or with parameters drawn at random. */
Noise noise_standard(NoiseKind kind, GRand *random);
Noise noise_random(GRand *random);

/* The luck of a new build, and what that makes of its commit's rate. */
double noise_build(const Noise *noise, GRand *random);
double noise_built_rate(const Noise *noise, double rate, double luck);

/* What a new flash does to the log odds. */
double noise_flash(const Noise *noise, GRand *random);

double noise_normal(GRand *random);

/* The extra failures at that time, which must not go back. */
double noise_extra(Noise *noise, double time, GRand *random);

/* The failure rate of a run at that time, which must not go back. */
double noise_rate(Noise *noise, double rate, size_t point, double flash, double time,
                  GRand *random);
