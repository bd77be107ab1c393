/* The law of a whole number, for tests that add up independent parts. */
#pragma once
#include <glib.h>

#define LAW_LEAST_P 1e-280
/* Weights below this are dropped: far enough below LAW_LEAST_P not to show in it. */
#define LAW_DROPPED 1e-300

/* Weights of the values first, first + 1, ... The largest is 1. */
typedef struct {
    double first;
    size_t length;
    double *weights;
} Law;

void law_clear(Law *law);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Law, law_clear)

/* Makes `law` that of the sum of the two. */
void law_add(Law *law, const Law *other);
