/* The posterior of a search for one step of a number: over the commit, the size of the step, the
 * noise, the spread of the builds' own offsets and the kind of rig. It speaks in the positions of a
 * CulpritHistory, and in the scale of its values. */
#pragma once
#include "stats/search/culprit/belief.h"
#include "stats/search/levels/values.h"

enum { LEVEL_MODELS = 33 };

/* A commit that has given a value. */
typedef struct {
    size_t position;
    size_t runs;
    double first;  /* as measured */
    double along;  /* the share of the candidates that it is past */
    size_t stored; /* of its runs, those from earlier reports */
} LevelSite;

/* One shape of change in one model. */
typedef struct {
    double mass; /* of the two together, if there is a step */
    double size, variance;
} LevelFit;

typedef struct {
    CulpritEvidence *evidence; /* each value counts as a pass */
    CulpritBelief belief;      /* only its masses and its likeliest are set */
    LevelValues values;
    GArray *sites;                  /* of LevelSite */
    double elsewhere[LEVEL_MODELS]; /* the log likelihood that other commits give each model */

    /* As of level_posterior_update(). */
    double change; /* the chance that the number changes */
    double step;   /* that there is one, and not just a creep */
    double
        large_change; /* that there is one of at least the smallest size, and above the offsets */
    double creep;     /* that the number moves evenly over the range instead */
    double bends;     /* that it does so roughly, as with several steps */
    double noise, layout; /* the standard deviations of a run and of a build's offset */
    double has_layout;    /* the chance that there are such offsets */
    double calm;          /* the chance that the rig is */
    RigKind rig;          /* the likeliest of the rough ones */

    /* Private. */
    size_t *site_at; /* by position */
    LevelFilter filters[LEVEL_MODELS];
    double masses[LEVEL_MODELS]; /* if there is a step */
    LevelFit *fits;              /* by model and column */
    size_t ruler;                /* the model that measures each site on its own */
} LevelPosterior;

LevelModel level_model(size_t index);

LevelPosterior *level_posterior_new(const Graph *graph);
void level_posterior_free(LevelPosterior *posterior);

/* For a run that gave a value. */
void level_posterior_add(LevelPosterior *posterior, size_t position, const SearchRun *run);

/* Just enough for level_of(), level_error() and `noise`, which is much less work. */
void level_posterior_measure(LevelPosterior *posterior);

/* `smallest` is the size of step that matters. */
void level_posterior_update(LevelPosterior *posterior, double smallest);

/* After that: if there is a step, it is larger than this with a chance of `risk`. */
double level_largest_step(const LevelPosterior *posterior, double risk);

/* The update for a number with no noise: the step is in the half that changes more. */
void level_posterior_update_exact(LevelPosterior *posterior, size_t old_end, size_t new_end);

/* NULL if the commit has given no value. */
const LevelSite *level_site(const LevelPosterior *posterior, size_t position);

/* The level of a site on its own, and the standard error of the difference between two. */
double level_of(const LevelPosterior *posterior, size_t position);
double level_error(const LevelPosterior *posterior, size_t one, size_t other);

/* The chance that a commit is on NEW's side of the step. */
double level_chance_after(const LevelPosterior *posterior, size_t position);

/* What runs at one commit could tell of the place of the step. */
typedef struct {
    size_t count;
    struct {
        double mass, most; /* of the model, and its most nats */
        double signal;     /* the variance of the expected value, over the places */
        double blur;       /* the variance that no number of runs averages out */
    } models[LEVEL_MODELS];
} LevelProspect;

LevelProspect level_prospect(const LevelPosterior *posterior, size_t position, size_t board,
                             Arrival arrival);
/* In nats. */
double level_prospect_gain(const LevelProspect *prospect, double runs);

/* What endless runs of the commit, and of others beside it, could still tell. Only its own offset
 * limits that. */
double level_potential(const LevelPosterior *posterior, size_t position);

/* What the board should measure next at the older and the newer of two sites. */
LevelGuess level_guess(const LevelPosterior *posterior, const size_t positions[2], size_t board);
