/* The numbers that one run of one step measured. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;    /* these three by case_name_intern() */
    const char *unit;    /* "s" for every unit of time, "B" for every size; "" if it has none */
    const char *missing; /* why there is no number; NULL if there is one */
    double number;       /* finite, unless missing or read in a batch */
} Measurement;

typedef GArray Measurements;

/* What a step's last trial used. NaN where that is not known. */
typedef enum { USAGE_TIME, USAGE_CPU, USAGE_MEMORY, USAGE_KINDS } UsageKind;
extern const char *const usage_names[USAGE_KINDS], *const usage_units[USAGE_KINDS];

/* USAGE_KINDS for any other name. */
UsageKind usage_kind(const char *name);

/* These three append to `*list`, which they make if it is NULL. `unit` may be NULL. A number that
 * is not finite, or a text that is no number, is kept as missing. The text may have commas between
 * thousands and end in its unit, or be a time such as "1m2.5s". */
void measurements_add(Measurements **list, const char *name, double number, const char *unit);
void measurements_add_text(Measurements **list, const char *name, const char *text,
                           const char *unit);
void measurements_add_missing(Measurements **list, const char *name, const char *why);

void measurements_append(Measurements **list, const Measurement *items, size_t count);
void measurements_add_all(Measurements **list, const Measurements *more);

/* Samples from one process are not independent runs: leaves one median for each name. */
void measurements_merge_repeats(Measurements *list);

static inline size_t measurements_size(const Measurements *list)
{
    return list ? list->len : 0;
}

static inline Measurement *measurement_at(const Measurements *list, size_t index)
{
    return &g_array_index(list, Measurement, index);
}

/* Whether it is a time, size or the like that a program may print in several magnitudes. */
bool unit_is_scaled(const char *unit);

/* Whether it counts work in a time, so that higher is better: "MB/s", "ops/sec", "fps". */
bool unit_is_rate(const char *unit);
