/* A Kalman filter for one model of a rig that measures a number.
 *
 * A value is its board's constant, plus the board's present state, plus an offset of its commit,
 * plus noise of variance 1. The filter takes several series at once: the values, in column 0, and
 * the shape of each change that might be in them. Sums over their innovations then give the fit of
 * every shape, however the runs were ordered. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double spread; /* of a board's state, in units of the noise */
    double memory; /* the runs in which it is forgotten; 0 if each flash draws it again */
    double layout; /* the spread of the commits' offsets */
    double walk;   /* or else: they are a random walk, of that spread over the whole history */
} LevelModel;

/* Where and when a run is made. Sites are commits, numbered in the order of their first run. */
typedef struct {
    size_t board, site;
    double elapsed; /* since the board's last run, in runs */
    bool is_flashed;
    /* For a site's first run: the nearest earlier sites on its two sides, how far it lies toward
     * the second, and the variance that a walk of spread 1 has there, given them. */
    size_t beside[2];
    double lean, bridge;
} LevelPlace;

typedef struct {
    LevelModel model;
    size_t n_boards, n_states, n_columns, room;
    size_t n_values;
    double *covariance;                /* by state and state */
    double *means;                     /* by column and state */
    double *with_values, *with_itself; /* by column: sums of products of innovations */
    double log_determinant;
} LevelFilter;

/* There is room for so many sites, and for as many columns. */
LevelFilter level_filter_start(LevelModel model, size_t n_boards, size_t n_columns, size_t room);
void level_filter_clear(LevelFilter *filter);

/* Adds a column that has been like another so far. */
void level_filter_copy_column(LevelFilter *filter, size_t from);

/* `row` has a number for each column. */
void level_filter_add(LevelFilter *filter, LevelPlace place, const double *row);

/* Fills `row` with what a run is expected to give in each column, and returns the variance of that
 * without the run's own noise. The site may be a new one, or SIZE_MAX. */
double level_filter_predict(const LevelFilter *filter, LevelPlace place, double *row);

/* The variance of the difference between the offsets of two sites. */
double level_filter_contrast_variance(const LevelFilter *filter, size_t one, size_t other);
