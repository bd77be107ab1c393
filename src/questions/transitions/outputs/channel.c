#include "src/questions/transitions/outputs/channel.h"

#include <string.h>

enum {
    UNSTABLE_LINES = 12,
    MOST_UNSTABLE_ROUNDS =
        20, /* times that further cases prove unstable, before the whole step is */
};

typedef struct {
    size_t commit;
    Capture capture, second;
    uint64_t runs, last_seen;
    uint64_t rebuilds; /* from nothing, after its first run */
    bool rebuilt, ran_clean;
    const char *fingerprint; /* interned; NULL until it is needed, and after each new mask */
    OutputState state;
} CommitVisit;

Channel *channel_new(const char *step, const char *name, Scrubber *scrubber, bool guards_changes)
{
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){
        .step = g_intern_string(step),
        .name = g_intern_string(name),
        .masks = masks_new(),
        .unstable_cases = g_ptr_array_new_with_free_func(g_free),
        .unstable_names = g_hash_table_new(g_str_hash, g_str_equal),
        .scrubber = scrubber,
        .guards_changes = guards_changes,
        .visits = g_hash_table_new(NULL, NULL),
        .order = g_ptr_array_new_with_free_func(g_free),
        .repeats = g_array_new(false, false, sizeof(Capture)),
        .states = g_ptr_array_new_with_free_func(g_free),
        .fingerprints = g_ptr_array_new(),
        .wavering = guards_changes ? wavering_new() : NULL,
        .end_runs = { g_array_new(false, false, sizeof(Capture)),
                      g_array_new(false, false, sizeof(Capture)) },
        .studied = g_hash_table_new(NULL, NULL),
        .by_fingerprint = g_hash_table_new(g_str_hash, g_str_equal),
        .by_wording = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
    };
    return channel;
}

void channel_free(Channel *channel)
{
    masks_free(channel->masks);
    if (channel->problem)
        g_strfreev(channel->problem->diff.lines);
    g_free(channel->problem);
    g_ptr_array_unref(channel->unstable_cases);
    g_hash_table_unref(channel->unstable_names);
    g_hash_table_unref(channel->visits);
    g_ptr_array_unref(channel->order);
    g_array_unref(channel->repeats);
    g_ptr_array_unref(channel->states);
    g_hash_table_unref(channel->by_fingerprint);
    g_hash_table_unref(channel->by_wording);
    g_hash_table_unref(channel->studied);
    g_ptr_array_unref(channel->fingerprints);
    key_table_clear(&channel->by_scrubbed);
    key_table_clear(&channel->by_masked);
    g_clear_pointer(&channel->wavering, wavering_free);
    g_array_unref(channel->end_runs[0]);
    g_array_unref(channel->end_runs[1]);
    g_free(channel);
}

static void forget_states(Channel *channel)
{
    g_hash_table_remove_all(channel->by_fingerprint);
    g_hash_table_remove_all(channel->by_wording);
    key_table_clear(&channel->by_scrubbed);
    g_ptr_array_set_size(channel->states, 0);
    for (size_t i = 0; i < channel->order->len; i++) {
        CommitVisit *visit = channel->order->pdata[i];
        visit->state = STATE_UNKNOWN;
        visit->fingerprint = NULL;
    }
    channel->n_placed = 0;
    channel->revision++;
}

GString *capture_text(const Capture *capture, GError **error)
{
    return capture->text.length ? log_tail(capture->text, capture->text.length, error)
                                : g_string_new(NULL);
}

static GString *scrubbed_text(const Channel *channel, const Capture *capture, GError **error)
{
    GString *text = capture_text(capture, error);
    if (text)
        scrubber_apply(channel->scrubber, capture, text);
    return text;
}

static char *case_name(Snippet line)
{
    const char *tab = memchr(line.start, '\t', line.length);
    return g_strndup(line.start, tab ? (size_t)(tab - line.start) : line.length);
}

GHashTable *cases_of_text(const GString *text)
{
    GHashTable *cases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) lines = output_split_lines(text);
    for (size_t i = 0; i < lines->len; i++) {
        Snippet line = g_array_index(lines, Snippet, i);
        char *name = case_name(line);
        size_t skipped = MIN(strlen(name) + 1, line.length);
        g_autofree char *result = g_strndup(line.start + skipped, line.length - skipped);
        /* Masks can give two cases one name. */
        const char *earlier = g_hash_table_lookup(cases, name);
        g_hash_table_insert(cases, name,
                            earlier ? g_strjoin("; ", earlier, result, NULL) : g_strdup(result));
    }
    return cases;
}

static GString *masked_text(const Channel *channel, const Capture *capture, const GString *scrubbed)
{
    g_autoptr(GString) masked = masks_apply(channel->masks, scrubbed);
    if (capture->kind != CAPTURE_CASES || channel->unstable_cases->len == 0)
        return g_steal_pointer(&masked);
    GString *stable = g_string_sized_new(masked->len);
    g_autoptr(GArray) lines = output_split_lines(masked);
    for (size_t i = 0; i < lines->len; i++) {
        Snippet line = g_array_index(lines, Snippet, i);
        g_autofree char *name = case_name(line);
        if (!g_hash_table_contains(channel->unstable_names, name))
            g_string_append_c(g_string_append_len(stable, line.start, (gssize)line.length), '\n');
    }
    return stable;
}

GString *channel_normalise(const Channel *channel, const Capture *capture, GError **error)
{
    g_autoptr(GString) scrubbed = scrubbed_text(channel, capture, error);
    return scrubbed ? masked_text(channel, capture, scrubbed) : NULL;
}

const char *problem_name(const OutputProblem *problem)
{
    return problem->kind == PROBLEM_TOO_LARGE ? "too large" : "unstable";
}

static bool is_new_build(const Capture *first, const Capture *second)
{
    return second->arrival == ARRIVAL_FRESH && g_strcmp0(first->board, second->board) == 0;
}

bool problem_is_between_builds(const OutputProblem *problem)
{
    return problem->kind == PROBLEM_UNSTABLE && is_new_build(&problem->runs[0], &problem->runs[1]);
}

static void note_unstable_cases(Channel *channel, const Capture *const captures[2],
                                GHashTable *const cases[2])
{
    for (int side = 0; side < 2; side++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, cases[side]);
        for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
            const char *one = g_hash_table_lookup(cases[0], name);
            const char *other = g_hash_table_lookup(cases[1], name);
            if (g_strcmp0(one, other) == 0 ||
                !g_hash_table_add(channel->unstable_names, (char *)g_intern_string(name)))
                continue;
            OutputProblem problem = { PROBLEM_UNSTABLE,
                                      g_intern_string(name),
                                      { *captures[0], *captures[1] },
                                      .states = { g_intern_string(one ? one : "absent"),
                                                  g_intern_string(other ? other : "absent") } };
            g_ptr_array_add(channel->unstable_cases, g_memdup2(&problem, sizeof problem));
        }
    }
}

static void give_up(Channel *channel, const Capture *const captures[2], GString *const masked[2],
                    uint64_t agreed)
{
    if (captures[0]->kind == CAPTURE_CASES && captures[1]->kind == CAPTURE_CASES &&
        ++channel->unstable_rounds <= MOST_UNSTABLE_ROUNDS) {
        g_autoptr(GHashTable) first = cases_of_text(masked[0]);
        g_autoptr(GHashTable) second = cases_of_text(masked[1]);
        note_unstable_cases(channel, captures, (GHashTable *[]){ first, second });
        key_table_clear(&channel->by_scrubbed);
        return;
    }
    OutputProblem problem = { PROBLEM_UNSTABLE,
                              NULL,
                              { *captures[0], *captures[1] },
                              { captures[0]->status, captures[1]->status },
                              output_diff(masked[0], masked[1], UNSTABLE_LINES),
                              .agreed = agreed };
    channel->problem = g_memdup2(&problem, sizeof problem);
}

static uint64_t hash_of(const Capture *capture, const GString *text)
{
    uint64_t status =
        snippet_hash(capture->kind, (Snippet){ capture->status, strlen(capture->status) });
    return snippet_hash(status, (Snippet){ text->str, text->len });
}

/* Its position in `fingerprints`, from 1. */
static uint64_t find_fingerprint(Channel *channel, const Capture *capture, const GString *masked)
{
    uint64_t hash = hash_of(capture, masked), known = key_get(&channel->by_masked, hash);
    if (known)
        return known;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)capture->status, (gssize)strlen(capture->status) + 1);
    g_checksum_update(sum, (const guchar *)masked->str, (gssize)masked->len);
    g_ptr_array_add(channel->fingerprints, (char *)g_intern_string(g_checksum_get_string(sum)));
    return key_set(&channel->by_masked, hash, channel->fingerprints->len);
}

/* Captures with the same key have the same text once it is scrubbed. */
static uint64_t key_of(const Capture *capture)
{
    const uint64_t parts[] = { capture->kind,
                               capture->text.offset,
                               capture->text.length,
                               (uintptr_t)capture->status,
                               (uintptr_t)capture->commit,
                               (uintptr_t)capture->worktree,
                               (uintptr_t)capture->board };
    return snippet_hash(0, (Snippet){ (const char *)parts, sizeof parts });
}

/* Reading, masking and SHA-256 are slow, so none is done twice for one text. */
static const char *fingerprint_of(Channel *channel, const Capture *capture, GError **error)
{
    uint64_t known = key_get(&channel->by_scrubbed, key_of(capture));
    if (known)
        return channel->fingerprints->pdata[known - 1];
    g_autoptr(GString) text = capture->kind == CAPTURE_NOT_BUILT
                                  ? g_string_new(NULL)
                                  : scrubbed_text(channel, capture, error);
    if (!text)
        return NULL;
    uint64_t hash = hash_of(capture, text);
    known = key_get(&channel->by_scrubbed, hash);
    if (!known) {
        g_autoptr(GString) masked = masked_text(channel, capture, text);
        known = key_set(&channel->by_scrubbed, hash, find_fingerprint(channel, capture, masked));
    }
    return channel->fingerprints->pdata[key_set(&channel->by_scrubbed, key_of(capture), known) - 1];
}

static bool take_fingerprint(Channel *channel, CommitVisit *visit, GError **error)
{
    if (!visit->fingerprint)
        visit->fingerprint = fingerprint_of(channel, &visit->capture, error);
    return visit->fingerprint;
}

/* A hash of the output without its times and durations; 0 if it has none. */
static uint64_t wording_of(const Capture *capture, const GString *text)
{
    g_autoptr(Tokenised) parts = output_tokenise(text);
    uint64_t wording = g_str_hash(capture->status);
    bool has_timing = false;
    for (size_t i = 0; i < parts->n_tokens; i++)
        has_timing |= parts->tokens[i].kind <= TOKEN_DURATION;
    for (size_t i = 0; has_timing && i < parts->n_lines; i++)
        wording = hash_mix(wording, output_line_hash(&parts->lines[i], TOKEN_NUMBER));
    return has_timing ? wording : 0;
}

static bool differ_beyond_timings(const Channel *channel, const Capture *a, const Capture *b,
                                  bool *differ, GError **error)
{
    g_autoptr(GString) first = channel_normalise(channel, a, error);
    g_autoptr(GString) second = first ? channel_normalise(channel, b, error) : NULL;
    uint64_t wording = second ? wording_of(b, second) : 0;
    *differ = !wording || wording != wording_of(a, first);
    return second;
}

/* How often an output has been seen. */
typedef struct {
    const CommitVisit *visit; /* the first with it */
    uint64_t runs, builds;
} Sightings;

/* From each fingerprint to its Sightings, without the latest run, which is of `visit`. */
static GHashTable *count_sightings(Channel *channel, const CommitVisit *visit, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < channel->order->len; i++) {
        CommitVisit *other = channel->order->pdata[i];
        if (!take_fingerprint(channel, other, error))
            return NULL;
        Sightings *own = g_hash_table_lookup(seen, other->fingerprint);
        if (!own) {
            own = g_memdup2(&(Sightings){ .visit = other }, sizeof *own);
            g_hash_table_insert(seen, (char *)other->fingerprint, own);
        }
        own->runs += other->runs - (other == visit);
        own->builds += 1 + other->rebuilds;
    }
    return g_steal_pointer(&seen);
}

/* Whether masking what differs between two runs would make two steady outputs alike. */
static bool merges_steady_outputs(const Channel *channel, GHashTable *seen, const Capture *first,
                                  const Capture *second, bool *merges, GError **error)
{
    g_autoptr(GString) a = channel_normalise(channel, first, error);
    g_autoptr(GString) b = a ? channel_normalise(channel, second, error) : NULL;
    if (!b)
        return false;
    g_autoptr(Masks) trial = masks_new();
    masks_learn(trial, a, b, true);
    g_auto(KeyTable) hashes = { 0 };
    g_autoptr(GList) outputs = g_hash_table_get_values(seen);
    for (GList *each = outputs; each && !*merges; each = each->next) {
        const Sightings *own = each->data;
        if (own->runs < STEADY_RUNS)
            continue;
        g_autoptr(GString) text = channel_normalise(channel, &own->visit->capture, error);
        if (!text)
            return false;
        g_autoptr(GString) masked = masks_apply(trial, text);
        uint64_t hash = hash_of(&own->visit->capture, masked);
        *merges = key_get(&hashes, hash);
        key_set(&hashes, hash, true);
    }
    return true;
}

/* A value that held steady, and tells commits apart, is no noise when it varies after all: the rig
 * or the build has changed it. The exception is a value that no two builds share, like an id. */
static bool would_hide_change(Channel *channel, const CommitVisit *visit, const Capture *second,
                              const char *fingerprint, bool *hides, GError **error)
{
    g_autoptr(GHashTable) seen = count_sightings(channel, visit, error);
    if (!seen)
        return false;
    const Sightings *before = g_hash_table_lookup(seen, visit->fingerprint);
    const Sightings *now = g_hash_table_lookup(seen, fingerprint);
    bool is_rebuilt = is_new_build(&visit->capture, second), differ = false;
    if (!is_rebuilt && before->runs < STEADY_RUNS && (!now || now->runs < STEADY_RUNS))
        return true;
    if (!differ_beyond_timings(channel, &visit->capture, second, &differ, error))
        return false;
    channel->varies_by_build |= differ && is_rebuilt;
    if (!differ || (is_rebuilt && before->builds == 1 && !now))
        return true;
    *hides = now && MIN(before->runs, now->runs) >= STEADY_RUNS;
    return *hides || merges_steady_outputs(channel, seen, &visit->capture, second, hides, error);
}

static bool learn_steady(Channel *channel, GError **error)
{
    while (channel->repeats->len > 0 && masks_need_steady_values(channel->masks)) {
        const Capture *runs = &g_array_index(channel->repeats, Capture, 0);
        g_autoptr(GString) a = scrubbed_text(channel, &runs[0], error);
        g_autoptr(GString) b = a ? scrubbed_text(channel, &runs[1], error) : NULL;
        g_autoptr(GString) c = b ? scrubbed_text(channel, &runs[2], error) : NULL;
        if (!c)
            return false;
        if (masks_learn_steady(channel->masks, (GString *[]){ a, b, c }))
            forget_states(channel);
        g_array_remove_range(channel->repeats, 0, STEADY_RUNS);
    }
    return true;
}

static bool reconcile(Channel *channel, const CommitVisit *visit, const Capture *second,
                      const char *fingerprint, GError **error)
{
    const Capture *first = &visit->capture;
    bool hides_change = false;
    if (channel->guards_changes &&
        !would_hide_change(channel, visit, second, fingerprint, &hides_change, error))
        return false;
    g_autoptr(GString) a = scrubbed_text(channel, first, error);
    g_autoptr(GString) b = a ? scrubbed_text(channel, second, error) : NULL;
    if (!b)
        return false;
    if (!hides_change)
        masks_learn(channel->masks, a, b, visit->rebuilt);
    if (!learn_steady(channel, error))
        return false;
    forget_states(channel);
    g_autoptr(GString) masked_a = masked_text(channel, first, a);
    g_autoptr(GString) masked_b = masked_text(channel, second, b);
    if (first->status != second->status || !texts_equal(masked_a, masked_b))
        give_up(channel, (const Capture *[]){ first, second }, (GString *[]){ masked_a, masked_b },
                visit->runs - 1);
    return true;
}

static bool compare_runs(Channel *channel, CommitVisit *visit, const Capture *again, GError **error)
{
    visit->rebuilt |= again->after_build;
    const char *fingerprint =
        take_fingerprint(channel, visit, error) ? fingerprint_of(channel, again, error) : NULL;
    if (!fingerprint || (fingerprint != visit->fingerprint &&
                         !reconcile(channel, visit, again, fingerprint, error)))
        return false;
    visit->rebuilds += again->arrival == ARRIVAL_FRESH;
    if (!visit->second.commit)
        visit->second = *again;
    else if (visit->runs == STEADY_RUNS)
        g_array_append_vals(channel->repeats, (Capture[]){ visit->capture, visit->second, *again },
                            STEADY_RUNS);
    return learn_steady(channel, error);
}

/* An output that was seen before has nothing new to teach. */
static bool learn_clock(Channel *channel, CommitVisit *visit, GError **error)
{
    if (!take_fingerprint(channel, visit, error))
        return false;
    if (visit->capture.kind == CAPTURE_NOT_BUILT ||
        !g_hash_table_add(channel->studied, (char *)visit->fingerprint))
        return true;
    g_autoptr(GString) text = scrubbed_text(channel, &visit->capture, error);
    if (text && masks_learn_clock(channel->masks, text, &visit->capture.clock))
        forget_states(channel);
    return text;
}

static CommitVisit *visit_of(const Channel *channel, size_t commit)
{
    return g_hash_table_lookup(channel->visits, GSIZE_TO_POINTER(commit));
}

StateInfo *channel_state_info(const Channel *channel, OutputState state)
{
    return state == STATE_UNKNOWN ? NULL : channel->states->pdata[state - 1];
}

/* A run that got further says more of its commit: builds fail by chance, or on stale products. */
static int progress_of(const Capture *capture)
{
    return capture->kind == CAPTURE_UNTESTABLE ? 1 : capture_failed_to_build(capture) ? 0 : 2;
}

bool channel_add(Channel *channel, size_t commit, const Capture *capture, GError **error)
{
    if (!channel->problem && capture->kind == CAPTURE_TOO_LARGE) {
        OutputProblem problem = { PROBLEM_TOO_LARGE, .runs = { *capture } };
        channel->problem = g_memdup2(&problem, sizeof problem);
        forget_states(channel);
    }
    CommitVisit *visit = visit_of(channel, commit);
    bool is_first = !visit || progress_of(capture) > progress_of(&visit->capture);
    if (!visit) {
        visit = g_new0(CommitVisit, 1);
        g_ptr_array_add(channel->order, visit);
        g_hash_table_insert(channel->visits, GSIZE_TO_POINTER(commit), visit);
    } else if (is_first) {
        forget_states(channel);
    }
    if (is_first)
        *visit = (CommitVisit){ .commit = commit, .capture = *capture };
    /* A repeat that got less far counts too, or it would be asked for without end. */
    visit->runs++;
    visit->last_seen = capture->iteration;
    StateInfo *state = channel_state_info(channel, visit->state);
    if (state) {
        state->runs++;
        state->last_seen = capture->iteration;
    }
    if (channel->problem || capture->kind == CAPTURE_UNTESTABLE ||
        progress_of(capture) < progress_of(&visit->capture))
        return true;
    visit->ran_clean |= capture->is_clean;
    return is_first ? learn_clock(channel, visit, error)
                    : compare_runs(channel, visit, capture, error);
}

/* Reading is slow, so it is put off until there is a mask to doubt. */
static bool study_end_runs(Channel *channel, GError **error)
{
    if (!masks_hide_values(channel->masks))
        return true;
    GArray **runs = channel->end_runs;
    for (size_t i = 0; i < MAX(runs[0]->len, runs[1]->len); i++) {
        for (int side = 0; side < 2; side++) {
            if (i >= runs[side]->len)
                continue;
            const Capture *capture = &g_array_index(runs[side], Capture, i);
            g_autoptr(GString) text = scrubbed_text(channel, capture, error);
            if (!text)
                return false;
            wavering_add(channel->wavering, side, capture, text);
        }
    }
    g_array_set_size(runs[0], 0);
    g_array_set_size(runs[1], 0);
    return true;
}

static bool give_up_on_waver(Channel *channel, const Waver *waver, GError **error)
{
    g_autoptr(GString) a = scrubbed_text(channel, &waver->runs[0], error);
    g_autoptr(GString) b = a ? scrubbed_text(channel, &waver->runs[1], error) : NULL;
    if (!b)
        return false;
    g_autoptr(GString) first = waver_lines(waver, a);
    g_autoptr(GString) second = waver_lines(waver, b);
    forget_states(channel);
    give_up(channel, (const Capture *[]){ &waver->runs[0], &waver->runs[1] },
            (GString *[]){ first, second }, waver->agreed);
    channel->problem->has_wavered = true;
    return true;
}

bool channel_check_masks(Channel *channel, int side, const Capture *capture, uint64_t runs,
                         GError **error)
{
    if (!channel->wavering || channel->problem)
        return true;
    if (capture->kind == CAPTURE_OUTPUT)
        g_array_append_val(channel->end_runs[side], *capture);
    if (runs < STEADY_RUNS)
        return true;
    Waver waver;
    if (!study_end_runs(channel, error))
        return false;
    bool wavers = wavering_find(channel->wavering, runs >= WAVERING_RUNS, &waver);
    channel->doubts_masks = wavers && runs < WAVERING_RUNS;
    if (channel->doubts_masks)
        return true;
    g_clear_pointer(&channel->wavering, wavering_free);
    return !wavers || give_up_on_waver(channel, &waver, error);
}

bool channel_matches(Channel *channel, size_t commit, const Capture *capture, bool *matches,
                     GError **error)
{
    CommitVisit *visit = visit_of(channel, commit);
    *matches = false;
    if (!visit || channel->problem || capture->kind == CAPTURE_TOO_LARGE)
        return true;
    const char *fingerprint =
        take_fingerprint(channel, visit, error) ? fingerprint_of(channel, capture, error) : NULL;
    *matches = fingerprint && fingerprint == visit->fingerprint;
    return fingerprint;
}

bool channel_seems_stale(Channel *channel, size_t commit, const Capture *clean, bool keeps_failing,
                         bool *is_stale, GError **error)
{
    const CommitVisit *visit = visit_of(channel, commit);
    bool matches;
    *is_stale = false;
    if (!visit || visit->ran_clean || channel->problem || progress_of(&visit->capture) < 2 ||
        (progress_of(clean) < 2 && !keeps_failing))
        return true;
    if (!channel_matches(channel, commit, clean, &matches, error))
        return false;
    return matches || differ_beyond_timings(channel, &visit->capture, clean, is_stale, error);
}

static void find_lookalike(Channel *channel, OutputState state, const Capture *capture,
                           const GString *text)
{
    uint64_t wording = wording_of(capture, text);
    if (!wording)
        return;
    OutputState lookalike = GPOINTER_TO_UINT(g_hash_table_lookup(channel->by_wording, &wording));
    if (lookalike == STATE_UNKNOWN) {
        g_hash_table_insert(channel->by_wording, g_memdup2(&wording, sizeof wording),
                            GUINT_TO_POINTER(state));
        return;
    }
    channel_state_info(channel, state)->lookalike = lookalike;
    if (channel_state_info(channel, lookalike)->lookalike == STATE_UNKNOWN)
        channel_state_info(channel, lookalike)->lookalike = state;
}

static bool add_state(Channel *channel, CommitVisit *visit, GError **error)
{
    g_autoptr(GString) text = channel_normalise(channel, &visit->capture, error);
    if (!text)
        return false;
    StateInfo *state = g_new(StateInfo, 1);
    *state = (StateInfo){ visit->fingerprint, visit->commit, .first_seen = visit->capture.iteration,
                          .empty = text->len == 0,
                          .has_temporary_path = strstr(text->str, "/tmp") != NULL };
    g_ptr_array_add(channel->states, state);
    visit->state = channel->states->len;
    g_hash_table_insert(channel->by_fingerprint, (char *)visit->fingerprint,
                        GUINT_TO_POINTER(visit->state));
    if (visit->capture.kind != CAPTURE_NOT_BUILT)
        find_lookalike(channel, visit->state, &visit->capture, text);
    return true;
}

static bool place(Channel *channel, CommitVisit *visit, GError **error)
{
    if (!take_fingerprint(channel, visit, error))
        return false;
    visit->state =
        GPOINTER_TO_UINT(g_hash_table_lookup(channel->by_fingerprint, visit->fingerprint));
    if (visit->state == STATE_UNKNOWN && !add_state(channel, visit, error))
        return false;
    StateInfo *state = channel_state_info(channel, visit->state);
    state->runs += visit->runs;
    state->last_seen = MAX(state->last_seen, visit->last_seen);
    return true;
}

bool channel_settle(Channel *channel, GError **error)
{
    for (; !channel->problem && channel->n_placed < channel->order->len; channel->n_placed++) {
        CommitVisit *visit = channel->order->pdata[channel->n_placed];
        if (visit->capture.kind != CAPTURE_UNTESTABLE && !place(channel, visit, error))
            return false;
    }
    return true;
}

OutputState channel_state(const Channel *channel, size_t commit)
{
    const CommitVisit *visit = visit_of(channel, commit);
    return visit ? visit->state : STATE_UNKNOWN;
}

const Capture *channel_capture(const Channel *channel, size_t commit)
{
    const CommitVisit *visit = visit_of(channel, commit);
    return visit ? &visit->capture : NULL;
}
