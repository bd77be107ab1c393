/* A condition under which tests run, written as "naps=2000,copies=4,GOVERNOR=powersave". */
#pragma once
#include "src/base/options.h"

/* Carries the condition to whoever runs the steps, and tells the steps of it. */
#define CONDITION_VARIABLE "BISECT_CONDITION"
/* The text of the condition that changes nothing. */
#define CONDITION_PLAIN "plain"
/* Keys in a test's data. The first holds an object, whose keys name the programs that naps did not
 * reach and that the condition does not excuse. The second says that they reached no other. */
#define NO_NAPS_KEY "no_naps"
#define NO_NAPS_AT_ALL_KEY "no_naps_at_all"
#define NO_NAPS_REASON "naps cannot reach all of the test"
enum { MOST_UNREACHED = 8 }; /* programs that are named; their names may differ every time */

typedef enum {
    STRESS_COPIES,
    STRESS_CORES,
    STRESS_CPU,
    STRESS_MEMORY,
    STRESS_DISK,
    STRESS_NICE,
    STRESS_PAUSES,
    STRESS_NAPS,
    STRESS_COUNT,
} Stress;

const char *stress_name(Stress stress);
/* STRESS_COUNT if there is none of that name. */
Stress stress_find(const char *name);

typedef struct {
    unsigned strength[STRESS_COUNT]; /* 0: off. Pauses and naps are in microseconds */
    json_t *variables;               /* from name to text */
    json_t *steps;                   /* from a background step's name to whether it runs */
    json_t *unreached;               /* its keys name programs that naps need not reach */
} Condition;

/* Of two parts about one thing, the later counts. */
Condition *condition_parse(const char *text, GError **error);
void condition_free(Condition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condition, condition_free)

/* Interned, and the same for equal conditions. */
const char *condition_text(const Condition *condition);

/* Whether it has load, pauses or a limit on scheduling, which reach no other machine. */
bool condition_is_local(const char *text);

/* The part that says whether a background step runs. */
char *condition_step_part(const char *name, bool runs);

/* The parts that excuse the programs which the keys name: "unreached=ssh,unreached=adb". */
char *condition_unreached_parts(json_t *names);

/* --condition */
extern const Option condition_flags[];

/* The condition that all the runs of a report were held under, given its settings; or NULL. */
const char *condition_of_settings(const json_t *settings);
