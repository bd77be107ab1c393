/* What the answers of searches for a culprit share, whether they follow failures or a number. */
#pragma once
#include "reports/render/table.h"
#include "src/base/json.h"
#include "src/model/map.h"
#include "src/questions/shared/next_command.h"
#include "stats/search/confirmation.h"

/* A table of suspects: begin it, add the rows that are shown, and end it with how many are not. */
void suspects_begin(Document *doc);
void suspects_add(Document *doc, const MapPoint *commit, double chance);
void suspects_end(Document *doc, size_t shown, size_t count);

/* Of the likeliest commit. `is_named` says that it is the answer. */
void culprit_cautions_view(Document *doc, const Map *map, size_t commit, bool is_named);

/* What the p-value of a confirmation means. */
void confirmation_chance_view(Document *doc, double p);

/* Begins the section on the search, with what it cost. */
void search_effort_view(Document *doc, const Search *search);

/* The command that goes on with an unfinished search. */
char *search_resume_command(const Report *report, bool lifts_budget);
void search_resume_view(Document *doc, const Report *report, bool lifts_budget);

/* Another search from one point to another, which asks about the same failures or number. `command`
 * is "bisect" or "transitions". NULL if the report has no steps. */
char *search_again_command(const Report *report, const char *command, const char *older,
                           const char *newer);

/* The tag that a kernel patch gives the commit that it fixes. NULL for a version. */
char *fixes_line(const Map *map, size_t commit);

/* What the reader of a culprit's name does next. Either text may be NULL. */
typedef struct {
    char *fixes;
    char *reproduce;    /* sets the culprit against the point before it */
    const char *folder; /* of next_folder() */
} CulpritActions;

/* `pair` is that point and the culprit. `runs` a side should show their difference; with 0, or for
 * what `compare` cannot do, the command is a search of just those two. */
CulpritActions culprit_actions_new(const Report *report, const Map *map, const size_t pair[2],
                                   bool is_regression, uint64_t runs);
/* For a comparison to show such a change of failure rate. */
uint64_t runs_to_reproduce(Counts before, Counts after);
void culprit_actions_clear(CulpritActions *actions);
void culprit_actions_view(Document *doc, const CulpritActions *actions);
/* The same in brief, under the heading of one of several changes. */
void culprit_actions_view_brief(Document *doc, const CulpritActions *actions);
/* Sets "fixes" and "reproduce" in an answer. */
void culprit_actions_write_json(const CulpritActions *actions, json_t *answer);

/* Neighbouring points, and the chance that one of them is the culprit. */
typedef struct {
    size_t first, last;
    double probability;
} LikelyRange;

/* The shortest that probably holds the culprit. `chances` has one for each point. */
LikelyRange likeliest_range(const double *chances, size_t n_points);
void likeliest_range_view(Document *doc, const Map *map, LikelyRange range);
json_t *likely_range_to_json(const Map *map, LikelyRange range);

/* Rough: the runs that name a culprit and confirm it. `open_bits` say which suspect it is, and one
 * run gives `bits_a_run`. 0 if that is too little to go by. */
uint64_t runs_to_name(double open_bits, const ConfirmedPair *so_far, double alpha,
                      double bits_a_run);
/* What one run tells at best of which of two failure rates it has. */
double bits_of_a_run(double one_rate, double other_rate);

/* At the pace of the search so far. */
double search_seconds_for(const Search *search, uint64_t runs);

/* `seconds` may be 0. */
void runs_needed_view(Document *doc, uint64_t runs, double seconds);

json_t *commit_to_json(const Map *map, size_t commit);

/* Null if the pair has had no block. */
json_t *confirmation_to_json(const Map *map, const Confirmation *confirmation,
                             const ConfirmedPair *pair);

/* An object with the counts of runs and builds, and the rig time. */
json_t *search_effort_to_json(const Search *search);
