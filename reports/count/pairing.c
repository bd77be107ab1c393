#include "reports/count/pairing.h"

#include "src/base/secrets.h"
#include "src/base/text.h"

typedef struct {
    const PairingOptions *options;
    GRegex *tags; /* NULL if none is removed */
    Pairing *pairing;
    const char *suite;       /* the name for all steps, if each side is one suite; else NULL */
    GHashTable *step_traits; /* by name */
    GHashTable *step_of[SIDE_COUNT]; /* from a case's name to the first step that has it */
    GHashTable *ambiguous;           /* names that several steps of a side have */
    GHashTable *pairs;               /* by name */
} Matcher;

typedef struct {
    PairSource source;
    Measure measure;
} CheckSource;

static const SampleBoard *board_at(const Sample *sample, size_t index)
{
    return sample->boards->pdata[index];
}

static bool names_boards(const Sample *sample)
{
    return sample->boards->len > 1 || (sample->boards->len && *board_at(sample, 0)->name);
}

/* Two single boards are what the user set out to compare, and a side that names none cannot be
 * split. */
static GPtrArray *choose_boards(const Sample *const *sides, bool pool)
{
    GPtrArray *boards = g_ptr_array_new();
    if (pool || !names_boards(sides[SIDE_OLD]) || !names_boards(sides[SIDE_NEW]) ||
        sides[SIDE_OLD]->boards->len + sides[SIDE_NEW]->boards->len == 2) {
        g_ptr_array_add(boards, NULL);
        return boards;
    }
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < sides[side]->boards->len; i++)
            if (!g_ptr_array_find(boards, board_at(sides[side], i)->name, NULL))
                g_ptr_array_add(boards, (void *)board_at(sides[side], i)->name);
    return boards;
}

/* Matches "[TAG=VALUE]", or that item of "[A=1,B=2]" with one of its commas. */
static GRegex *tag_pattern(char **tags)
{
    if (!tags || !*tags)
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (; *tags; tags++) {
        g_autofree char *escaped = g_regex_escape_string(*tags, -1);
        g_string_append_printf(names, "%s%s", names->len ? "|" : "", escaped);
    }
    g_autofree char *pattern = g_strdup_printf(
        "\\[(?<tag>(?:%s)=[^],]*+)(?:,(?&tag))*+]|(?<=\\[)(?:(?&tag),)++|,(?&tag)(?=[^[]*])",
        names->str);
    return regex_compile(pattern, NULL);
}

static const char *without_tags(const Matcher *matcher, const char *name)
{
    if (!matcher->tags || !strchr(name, '['))
        return name;
    g_autofree char *bare = g_regex_replace_literal(matcher->tags, name, -1, 0, "", 0, NULL);
    return bare ? case_name_intern(bare) : name;
}

/* What is known of a step from all boards and both sides. */
enum { OLD_SUITE = 1, NEW_SUITE = 2, HAS_OWN_TROUBLE = 4, PLAIN_TEST = 8 };

/* The name of the sample's only step, if that has parsed results. */
static const char *only_suite(const Sample *sample)
{
    const char *name = NULL;
    for (size_t i = 0; i < sample->boards->len; i++)
        for (size_t j = 0; j < board_at(sample, i)->steps->len; j++) {
            const SampleStep *step = board_at(sample, i)->steps->pdata[j];
            if (!step->is_suite || (name && name != step->name))
                return NULL;
            name = step->name;
        }
    return name;
}

/* Result files know no step names, yet their crashes must meet those of a report. */
static const char *name_of(const Matcher *matcher, const SampleStep *step)
{
    return matcher->suite ? matcher->suite : step->name;
}

static unsigned traits_of(const Matcher *matcher, const SampleStep *step)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(matcher->step_traits, name_of(matcher, step)));
}

static void survey_steps(Matcher *matcher, const Sample *sample, Side side)
{
    for (size_t i = 0; i < sample->boards->len; i++)
        for (size_t j = 0; j < board_at(sample, i)->steps->len; j++) {
            const SampleStep *step = board_at(sample, i)->steps->pdata[j];
            unsigned traits = traits_of(matcher, step);
            traits |= step->is_suite ? OLD_SUITE << side : PLAIN_TEST;
            if (step->own.counts[OUTCOME_FAILED] || step->own.counts[OUTCOME_ERROR])
                traits |= HAS_OWN_TROUBLE;
            g_hash_table_insert(matcher->step_traits, (void *)name_of(matcher, step),
                                GUINT_TO_POINTER(traits));
        }
}

static const char *joined(const char *first, const char *second, const char *third)
{
    g_autofree char *name = g_strconcat(first, second, third, NULL);
    return case_name_intern(name);
}

static void list_counts(GArray *entries, PairSource entry, const char *name, const Series *series)
{
    entry.name = name;
    entry.series = series;
    g_array_append_val(entries, entry);
}

/* A suite that has begun to crash would show no change in its cases, so crashes are a case of
 * their own. Where a side parses no results, the step is compared as a whole. */
static void list_step(const Matcher *matcher, const SampleStep *step, PairSource entry,
                      GArray *entries)
{
    unsigned traits = traits_of(matcher, step);
    bool is_suite = traits & OLD_SUITE && traits & NEW_SUITE;
    bool whole =
        matcher->options->with_steps || (!is_suite && traits & (PLAIN_TEST | HAS_OWN_TROUBLE));
    entry.step = case_name_intern(name_of(matcher, step));
    if (whole)
        list_counts(entries, entry, entry.step, &step->whole);
    PairSource outside = entry;
    outside.is_outside_cases = true;
    if (is_suite && traits & HAS_OWN_TROUBLE)
        list_counts(entries, outside, joined(entry.step, " ", "(outside its cases)"), &step->own);
    for (size_t i = 0; i < step->cases->len; i++) {
        const SampleCase *item = &g_array_index(step->cases, SampleCase, i);
        const char *name = without_tags(matcher, item->name);
        bool clashes = whole && g_str_equal(name, entry.step);
        list_counts(entries, entry, clashes ? joined(entry.step, "/", name) : name, &item->series);
    }
}

static void list_entries(const Matcher *matcher, const Sample *sample, Side side, GArray *entries)
{
    for (size_t i = 0; i < sample->boards->len; i++) {
        const SampleBoard *board = board_at(sample, i);
        PairSource entry = { .side = side, .own_board = i };
        g_ptr_array_find(matcher->pairing->boards, board->name, &entry.board);
        for (size_t j = 0; j < board->steps->len; j++)
            list_step(matcher, board->steps->pdata[j], entry, entries);
        for (size_t j = 0; j < board->checks->len; j++) {
            const SampleCheck *check = &g_array_index(board->checks, SampleCheck, j);
            CheckSource source = { entry, check->measure };
            source.source.name = check->step;
            source.source.series = &check->series;
            g_array_append_val(matcher->pairing->check_sources, source);
        }
    }
}

static void notice_ambiguity(Matcher *matcher, const PairSource *entry)
{
    const char *first = g_hash_table_lookup(matcher->step_of[entry->side], entry->name);
    if (!first)
        g_hash_table_insert(matcher->step_of[entry->side], (void *)entry->name,
                            (void *)entry->step);
    else if (first != entry->step)
        g_hash_table_add(matcher->ambiguous, (void *)entry->name);
}

static bool is_wanted(char **globs, const char *name, const char *label)
{
    for (char **glob = globs; glob && *glob; glob++)
        if (strcmp(*glob, label) == 0 || glob_matches(*glob, name) || glob_matches(*glob, label) ||
            secrets_may_hide_match(*glob, name) || secrets_may_hide_match(*glob, label))
            return true;
    return !globs || !*globs;
}

static Pair *pair_new(const Pairing *pairing, const char *name, Measure measure)
{
    Pair *pair = g_malloc0(sizeof *pair + pairing->boards->len * sizeof(Stratum));
    pair->name = pair->subject = name;
    pair->measure = measure;
    if (measure == MEASURE_FAILURES)
        return pair;
    g_autofree char *label = *name ? g_strdup_printf("%s (%s)", name, measure_name(measure))
                                   : g_strdelimit(g_strdup(measure_name(measure)), "-", ' ');
    pair->name = case_name_intern(label);
    return pair;
}

static void pair_free(void *pair)
{
    g_slist_free(((Pair *)pair)->sources);
    g_free(pair);
}

static void pair_add(Pair *pair, const PairSource *source)
{
    const uint64_t *counts = source->series->counts;
    Counts measured = pair_measure(pair, (Counts){ counts[OUTCOME_FAILED], counts[OUTCOME_PASSED] },
                                   counts[OUTCOME_ERROR]);
    uint64_t *sums = pair->counts[source->side];
    sums[OUTCOME_FAILED] += measured.failed;
    sums[OUTCOME_PASSED] += measured.passed;
    for (Outcome outcome = OUTCOME_ERROR;
         pair->measure == MEASURE_FAILURES && outcome < OUTCOME_COUNT; outcome++)
        sums[outcome] += counts[outcome];
    pair->present[source->side] = true;
    pair->is_outside_cases |= source->is_outside_cases;
    pair->sources = g_slist_prepend(pair->sources, (void *)source);

    Stratum *table = &pair->strata[source->board];
    Counts *cell = source->side == SIDE_OLD ? &table->old : &table->new;
    *cell = counts_add(*cell, measured);
}

static void add_entry(Matcher *matcher, const PairSource *entry)
{
    const char *label = entry->name;
    if (g_hash_table_contains(matcher->ambiguous, entry->name))
        label = joined(entry->step, "/", entry->name);
    if (!is_wanted(matcher->options->only_cases, entry->name, label))
        return;
    Pair *pair = g_hash_table_lookup(matcher->pairs, label);
    if (!pair) {
        pair = pair_new(matcher->pairing, label, MEASURE_FAILURES);
        g_ptr_array_add(matcher->pairing->pairs, pair);
        g_hash_table_insert(matcher->pairs, (void *)label, pair);
    }
    pair_add(pair, entry);
}

/* Takes the check, and keeps it if there is something to compare. */
static void offer_check(Pairing *pairing, Pair *check)
{
    Counts old = pair_counts(check, SIDE_OLD), new = pair_counts(check, SIDE_NEW);
    if (check->present[SIDE_OLD] && check->present[SIDE_NEW] && (old.failed || new.failed))
        g_ptr_array_add(pairing->checks, check);
    else
        pair_free(check);
}

/* Lost results are no fault of a case: they count as untestable iterations. */
static void add_error_checks(Pairing *pairing)
{
    for (size_t i = 0; i < pairing->pairs->len; i++) {
        const Pair *pair = pairing->pairs->pdata[i];
        if (pair->is_outside_cases ||
            !(pair_errors(pair, SIDE_OLD).failed || pair_errors(pair, SIDE_NEW).failed))
            continue;
        Pair *check = pair_new(pairing, pair->name, MEASURE_ERRORS);
        for (const GSList *source = pair->sources; source; source = source->next)
            pair_add(check, source->data);
        offer_check(pairing, check);
    }
}

static int by_measure_then_step(const void *left, const void *right)
{
    const CheckSource *a = left, *b = right;
    return a->measure != b->measure ? (int)a->measure - (int)b->measure
                                    : strcmp(a->source.name, b->source.name);
}

static void add_other_checks(Pairing *pairing)
{
    g_array_sort(pairing->check_sources, by_measure_then_step);
    const CheckSource *sources = (CheckSource *)(void *)pairing->check_sources->data;
    for (size_t first = 0, i = 0; first < pairing->check_sources->len; first = i) {
        Pair *check = pair_new(pairing, sources[first].source.name, sources[first].measure);
        for (;
             i < pairing->check_sources->len && !by_measure_then_step(&sources[first], &sources[i]);
             i++)
            pair_add(check, &sources[i].source);
        offer_check(pairing, check);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(Pair *const *)a)->name, (*(Pair *const *)b)->name);
}

Pairing *pairing_new(const Sample *old, const Sample *new, const PairingOptions *options)
{
    const Sample *sides[] = { old, new };
    Pairing *pairing = g_new(Pairing, 1);
    *pairing = (Pairing){ g_ptr_array_new_with_free_func(pair_free),
                          g_ptr_array_new_with_free_func(pair_free),
                          choose_boards(sides, options->pool_boards),
                          g_array_new(false, false, sizeof(PairSource)),
                          g_array_new(false, false, sizeof(CheckSource)) };
    g_autoptr(GRegex) tags = tag_pattern(options->remove_tags);
    g_autoptr(GHashTable) step_traits = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) old_steps = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) new_steps = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ambiguous = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pairs = g_hash_table_new(NULL, NULL);
    const char *suite = only_suite(old) ? only_suite(new) : NULL;
    Matcher matcher = { options,   tags, pairing, suite, step_traits, { old_steps, new_steps },
                        ambiguous, pairs };

    GArray *entries = pairing->sources;
    for (Side side = 0; side < SIDE_COUNT; side++)
        survey_steps(&matcher, sides[side], side);
    for (Side side = 0; side < SIDE_COUNT; side++)
        list_entries(&matcher, sides[side], side, entries);
    for (size_t i = 0; i < entries->len; i++)
        notice_ambiguity(&matcher, &g_array_index(entries, PairSource, i));
    for (size_t i = 0; i < entries->len; i++)
        add_entry(&matcher, &g_array_index(entries, PairSource, i));
    g_ptr_array_sort(pairing->pairs, by_name);
    add_error_checks(pairing);
    /* The others would bring back the cases that the user has left out. */
    if (!options->only_cases || !*options->only_cases)
        add_other_checks(pairing);
    return pairing;
}

void pairing_free(Pairing *pairing)
{
    g_ptr_array_unref(pairing->pairs);
    g_ptr_array_unref(pairing->checks);
    g_ptr_array_unref(pairing->boards);
    g_array_unref(pairing->sources);
    g_array_unref(pairing->check_sources);
    g_free(pairing);
}
