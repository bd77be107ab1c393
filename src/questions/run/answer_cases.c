#include "src/questions/run/answer_cases.h"

enum { DIST_LIMIT = 1000000 };         /* letters for one case */
static const char LETTERS[] = ".F#su"; /* by Outcome */

/* The attempts of a case in each of a range of iterations. */
typedef struct {
    Span numbers;
    uint32_t counts[OUTCOME_COUNT];
} RangeAttempts;

typedef struct {
    const Selection *selection;
    const Tally *tally;
    FailureGroups *failures;
    GHashTable *notes;
    const Spans *numbers; /* of the batch */
} NoteGatherer;

static void details_free(void *data)
{
    CaseDetails *details = data;
    g_array_unref(details->numbers);
    g_free(details->message);
    json_decref(details->stored);
    g_free(details);
}

static void notes_free(void *data)
{
    CaseNotes *notes = data;
    g_clear_pointer(&notes->details, g_ptr_array_unref);
    g_clear_pointer(&notes->attempts, g_array_unref);
    g_free(notes->message);
    g_free(notes->dist);
    g_free(notes);
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const RangeAttempts *)a)->numbers.first,
             right = ((const RangeAttempts *)b)->numbers.first;
    return (left > right) - (left < right);
}

/* Makes one range of neighbours that are alike. */
static void join_attempts(GArray *attempts)
{
    g_array_sort(attempts, by_start);
    RangeAttempts *all = (RangeAttempts *)attempts->data, *last = all;
    for (const RangeAttempts *next = all + 1; next < all + attempts->len; next++) {
        if (next->numbers.first == last->numbers.last + 1 &&
            memcmp(next->counts, last->counts, sizeof last->counts) == 0)
            last->numbers.last = next->numbers.last;
        else
            *++last = *next;
    }
    g_array_set_size(attempts, last - all + 1);
}

/* The rounds of a macro cover the same iterations, and their ranges must stay alike. */
static void add_attempts(CaseNotes *notes, const Case *item, const Spans *numbers, bool in_macro)
{
    if (!notes->attempts)
        notes->attempts = g_array_new(false, false, sizeof(RangeAttempts));
    for (size_t i = 0; i < numbers->len; i++) {
        RangeAttempts range = { .numbers = spans_at(numbers, i) };
        memcpy(range.counts, item->counts, sizeof range.counts);
        g_array_append_val(notes->attempts, range);
    }
    if (!in_macro && notes->attempts->len > 2 * notes->joined_length) {
        join_attempts(notes->attempts);
        notes->joined_length = notes->attempts->len;
    }
}

/* A case that only ever had one outcome needs no record of when. NULL for any other. */
static char *uniform_dist(const CaseTally *counted)
{
    uint64_t total = outcomes_total(counted->counts);
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (counted->counts[outcome] == total)
            return g_strnfill(MIN(total, DIST_LIMIT), LETTERS[outcome]);
    return NULL;
}

static Outcome worst_outcome(const Case *item)
{
    static const Outcome worst_first[] = { OUTCOME_ERROR, OUTCOME_FAILED, OUTCOME_UNDECIDED,
                                           OUTCOME_SKIPPED };
    for (size_t i = 0; i < G_N_ELEMENTS(worst_first); i++)
        if (item->counts[worst_first[i]])
            return worst_first[i];
    return OUTCOME_PASSED;
}

static void add_details(CaseNotes *notes, const Case *item, const Spans *numbers)
{
    if (!notes->details) {
        notes->details = g_ptr_array_new_with_free_func(details_free);
        notes->details_first = !notes->message;
    }
    CaseDetails details = { g_array_ref((Spans *)numbers),
                            worst_outcome(item),
                            g_strdup(item->message),
                            json_incref(item->details),
                            json_get_text(item->details, "uuid"),
                            json_get_text(item->details, "text") };
    g_ptr_array_add(notes->details, g_memdup2(&details, sizeof details));
}

static void note_case(const NoteGatherer *gatherer, const StepResult *step, const ShowOptions *show,
                      const Case *item)
{
    uint64_t wrong = outcomes_wrong(item->counts);
    bool wants_dist = show->verbose || show->dist;
    bool wants_details =
        ((show->verbose && step->cases) || show->details) && (wrong || !show->only_issues);
    if (!wrong && !wants_dist && !wants_details)
        return;
    const StepTally *owner = g_hash_table_lookup(gatherer->tally->step_index, step->name);
    CaseTally *counted = g_hash_table_lookup(owner->case_index, item->name);
    if (!counted || (show->only_issues && !outcomes_wrong(counted->counts)))
        return;
    CaseNotes *notes = g_hash_table_lookup(gatherer->notes, counted);
    if (!notes)
        g_hash_table_insert(gatherer->notes, counted, notes = g_new0(CaseNotes, 1));
    if (wrong)
        failure_groups_add(gatherer->failures, counted->label, item->message, wrong,
                           gatherer->numbers);
    if (wrong && !notes->message)
        notes->message = g_strdup(item->message);
    if (wants_dist && !notes->dist && !notes->attempts)
        notes->dist = uniform_dist(counted);
    if (wants_dist && !notes->dist)
        add_attempts(notes, item, gatherer->numbers, owner->depth);
    if (wants_details)
        add_details(notes, item, gatherer->numbers);
}

static void note_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    const NoteGatherer *gatherer = context;
    const ShowOptions *show = selection_step_options(gatherer->selection, step->name, step->cat);
    Case itself;
    size_t count;
    const Case *cases = step_result_cases(step, &itself, &count);
    if (cases != &itself && step_result_besides_cases(step) == VERDICT_BAD &&
        case_set_verdict(step->cases) != VERDICT_BAD)
        failure_groups_add(gatherer->failures, step->name, step_result_message(step), 1,
                           gatherer->numbers);
    for (size_t i = 0; i < count; i++)
        note_case(gatherer, step, show, &cases[i]);
}

static bool note_batch(const Iteration *like, const Spans *numbers, void *context,
                       G_GNUC_UNUSED GError **error)
{
    NoteGatherer *gatherer = context;
    g_autoptr(Spans) chosen = spans_chosen(numbers, gatherer->tally->only);
    gatherer->numbers = chosen;
    if (chosen->len)
        iteration_walk(like, gatherer->tally->filter, note_step, gatherer);
    return true;
}

/* Within an iteration a pass comes last, as it does after retries. */
static void append_letters(GString *letters, const RangeAttempts *range)
{
    for (Outcome outcome = OUTCOME_COUNT; outcome-- > 0;)
        for (uint32_t i = 0; i < range->counts[outcome] && letters->len < DIST_LIMIT; i++)
            g_string_append_c(letters, LETTERS[outcome]);
}

/* The rounds of a macro give several ranges over the same iterations. */
static void make_dist(G_GNUC_UNUSED void *counted, void *value, G_GNUC_UNUSED void *context)
{
    CaseNotes *notes = value;
    g_autoptr(GArray) attempts = g_steal_pointer(&notes->attempts);
    if (!attempts)
        return;
    g_array_sort(attempts, by_start);
    GString *letters = g_string_new(NULL);
    const RangeAttempts *first = (RangeAttempts *)attempts->data, *end = first + attempts->len;
    for (const RangeAttempts *next = first; first < end; first = next) {
        while (next < end && by_start(next, first) == 0)
            next++;
        uint64_t repeats = MIN(first->numbers.last - first->numbers.first + 1, DIST_LIMIT);
        for (; repeats && letters->len < DIST_LIMIT; repeats--)
            for (const RangeAttempts *round = first; round < next; round++)
                append_letters(letters, round);
    }
    notes->dist = g_string_free(letters, false);
}

GHashTable *case_notes_gather(const Report *report, const Selection *selection, const Tally *tally,
                              FailureGroups *failures, GError **error)
{
    g_autoptr(GHashTable) notes = g_hash_table_new_full(NULL, NULL, NULL, notes_free);
    NoteGatherer gatherer = { selection, tally, failures, notes, NULL };
    if (!report_each_batch(report, note_batch, &gatherer, error))
        return NULL;
    g_hash_table_foreach(notes, make_dist, NULL);
    return g_steal_pointer(&notes);
}
