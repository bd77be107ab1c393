/* What a parser has found so far: a tree of names with counts. Full names are put together once,
 * at the end, so that counting an attempt costs one look-up. */
#pragma once
#include "steps/parsers/results.h"
#include "steps/parsers/slice.h"

typedef struct Entry Entry;
struct Entry {
    Entry *parent;
    Slice name;
    guint hash;
    char joint; /* between this name and a child's; '/' unless set; 0: none */
    bool is_listed;
    Entry *first, *last, *next; /* the children with something counted, in order */
    Entry *expected;            /* a guess at the next child asked for */
    uint32_t counts[OUTCOME_COUNT];
    uint16_t namesakes; /* how many cases of this name `scope` has had */
    uint8_t latest;     /* the outcome counted last; OUTCOME_COUNT if none can be taken back */
    uint64_t scope;     /* in which it was last seen; 0: none */
    char *message;
    const char *error_type;     /* the class of its first error, in the findings' memory; or NULL */
    Measurements *measurements; /* see entry_values() */
    void *state;                /* the parser's */
};

struct Findings {
    uint64_t line;                /* for messages; parsers advance it */
    void (*locate)(void *parser); /* if set, it brings `line` up to date when that is needed */
    void *parser;
    Entry *root;
    Results *results;
    /* Private. */
    const ResultInput *input;
    uint64_t scopes;
    GHashTable *entries;
    GPtrArray *blocks, *strings, *spare_drafts;
    size_t block_used;
};

/* The rows of the format table, whose parsers all count in findings. */
extern const ResultFormat format_junit, format_tap, format_ktap, format_gotest, format_lava,
    format_ltp, format_nunit, format_trx, format_hyperfine, format_google_benchmark,
    format_pytest_benchmark, format_gobench;

Findings *findings_new(Results *results, const ResultInput *input);

/* Adds all that was counted under the root to the results, and frees the findings. */
void findings_finish(Findings *findings);

/* Zeroed memory, and an empty string, that live as long as the findings. */
void *findings_allocate(Findings *findings, size_t size);
GString *findings_string(Findings *findings);

/* The child of that name: NULL if there is none, or else a new one. */
Entry *findings_look_up(Findings *findings, Entry *parent, Slice name);
Entry *findings_entry(Findings *findings, Entry *parent, Slice name);

/* A scope is one run of a suite, within which no case has two results. Later ones are larger. */
static inline uint64_t findings_new_scope(Findings *findings)
{
    return ++findings->scopes;
}

Entry *findings_next_namesake(Findings *findings, Entry *first);

/* The entry itself the first time in a scope, and then its siblings "NAME (2)", "NAME (3)"... */
static inline Entry *findings_distinct(Findings *findings, Entry *entry, uint64_t scope)
{
    if (G_UNLIKELY(entry->scope == scope))
        entry = findings_next_namesake(findings, entry);
    entry->scope = scope;
    entry->namesakes = 1;
    entry->latest = OUTCOME_COUNT;
    return entry;
}

void entry_count(Entry *entry, Outcome outcome);

/* The list for the case's numbers. One added as "time" comes out as "time:CASE", and one with no
 * name as "CASE". */
Measurements **entry_values(Entry *entry);

/* Undoes the entry's last count, once. */
void entry_take_back(Entry *entry);

typedef struct {
    const char *word; /* NULL ends the table */
    Outcome outcome;
} OutcomeWord;

/* In any letter case; -1 if the table lacks the word. */
int outcome_of_word(const OutcomeWord *words, Slice word);

/* Keeps the first message that is not blank. */
void entry_explain(Entry *entry, Slice message);

/* A parent for cases whose real parent has not been named yet. */
Entry *findings_draft(Findings *findings);

/* Moves all that was counted under the draft to `parent`, and takes the draft back. */
void findings_adopt(Findings *findings, Entry *draft, Entry *parent);

/* These set Results.fault and Results.gap, with the file and line in front. */
void findings_fault(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);
void findings_gap(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);
