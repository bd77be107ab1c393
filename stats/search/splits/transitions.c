#include "stats/search/splits/transitions.h"

#include <math.h>

enum { BLIND_VISITS = 15 }; /* between two untestable ends, to find any commit that is not */

typedef struct {
    OutputState *states; /* NULL until visited */
    bool outstanding;
    bool sample;
    size_t stretch_length; /* of the stretch that an outstanding visit was chosen to split */
} Commit;

struct TransitionSearch {
    GArray *strands;
    TransitionOptions options;
    Commit *commits;
    size_t n_samples;
    size_t trunk_cursor; /* with `all`: the trunk's commits before it are taken */
};

/* Positions on a strand. */
typedef struct {
    const Strand *strand;
    size_t low, high;
} Gap;

/* A stretch that needs another visit. */
typedef struct {
    Gap whole;
    Gap hole; /* its longest part with no visit inside */
    size_t n_outstanding;
} Opening;

TransitionSearch *transition_search_new(GArray *strands, const TransitionOptions *options)
{
    TransitionSearch *search = g_new0(TransitionSearch, 1);
    search->strands = g_array_ref(strands);
    search->options = *options;
    search->commits = g_new0(Commit, options->n_commits);
    return search;
}

void transition_search_free(TransitionSearch *search)
{
    for (size_t i = 0; i < search->options.n_commits; i++)
        g_free(search->commits[i].states);
    g_free(search->commits);
    g_array_unref(search->strands);
    g_free(search);
}

static Commit *commit_at(const TransitionSearch *search, const Strand *strand, size_t position)
{
    return &search->commits[strand_at(strand, position)];
}

static bool is_taken(const Commit *commit)
{
    return commit->states || commit->outstanding;
}

static OutputState state_of(const Commit *commit, size_t channel)
{
    return commit->states ? commit->states[channel] : STATE_UNKNOWN;
}

static size_t length_of(Gap stretch)
{
    return stretch.high - stretch.low;
}

/* Notes a stretch whose ends differ, unless it is used up or better left until its outstanding
 * visits end. Those chosen for a longer stretch started earlier and are about to narrow it. */
static void add_opening(const TransitionSearch *search, Gap whole, size_t most_visits,
                        GArray *openings)
{
    Opening opening = { .whole = whole };
    size_t previous = whole.low, visits = 0;
    for (size_t i = whole.low + 1; i <= whole.high; i++) {
        const Commit *commit = commit_at(search, whole.strand, i);
        if (i < whole.high && !is_taken(commit))
            continue;
        if (i < whole.high && commit->outstanding) {
            if (commit->stretch_length > length_of(whole))
                return;
            opening.n_outstanding++;
        }
        if (i - previous > length_of(opening.hole))
            opening.hole = (Gap){ whole.strand, previous, i };
        previous = i;
        visits += i < whole.high;
    }
    if (length_of(opening.hole) > 1 && visits < most_visits)
        g_array_append_val(openings, opening);
}

/* An end whose state is unknown may differ from anything. */
static void add_openings(const TransitionSearch *search, const Strand *strand, size_t channel,
                         GArray *openings)
{
    size_t last = strand->commits->len - 1, low = 0;
    for (size_t i = 1; i <= last; i++) {
        OutputState state = state_of(commit_at(search, strand, i), channel);
        if (state == STATE_UNKNOWN && i < last)
            continue;
        bool agree = state == state_of(commit_at(search, strand, low), channel);
        if (search->options.all || !agree)
            add_opening(search, (Gap){ strand, low, i }, SIZE_MAX, openings);
        else if (state == STATE_UNKNOWN)
            add_opening(search, (Gap){ strand, low, i }, BLIND_VISITS, openings);
        low = i;
    }
}

static bool changes_at(const TransitionSearch *search, const Strand *strand, size_t position,
                       size_t channel)
{
    OutputState before = state_of(commit_at(search, strand, position - 1), channel);
    OutputState after = state_of(commit_at(search, strand, position), channel);
    return before != STATE_UNKNOWN && after != STATE_UNKNOWN && before != after;
}

static const Strand *strand_of(const TransitionSearch *search, size_t index)
{
    return &g_array_index(search->strands, Strand, index);
}

bool *transition_search_strands(const TransitionSearch *search, size_t channel)
{
    bool *matters = g_new(bool, search->strands->len);
    matters[0] = true;
    for (size_t i = 1; i < search->strands->len; i++) {
        const Strand *branch = strand_of(search, i);
        matters[i] = matters[branch->merged_into] &&
                     changes_at(search, strand_of(search, branch->merged_into),
                                branch->merge_position, channel);
    }
    return matters;
}

GArray *transition_search_borders(const TransitionSearch *search)
{
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < search->strands->len; i++) {
        const Strand *strand = strand_of(search, i);
        for (size_t k = 1; k < strand->commits->len; k++) {
            bool changes = false;
            for (size_t channel = 0; !changes && channel < search->options.n_channels; channel++)
                changes = changes_at(search, strand, k, channel);
            const size_t sides[] = { strand_at(strand, k - 1), strand_at(strand, k) };
            if (changes)
                g_array_append_vals(commits, sides, G_N_ELEMENTS(sides));
        }
    }
    return commits;
}

/* The openings of every strand that matters to the channel; or else an end still to visit. */
static size_t survey(const TransitionSearch *search, size_t channel, GArray *openings)
{
    g_autofree bool *matters = transition_search_strands(search, channel);
    for (size_t i = 0; i < search->strands->len; i++) {
        const Strand *strand = strand_of(search, i);
        if (!matters[i])
            continue;
        size_t ends[] = { strand_at(strand, 0), strand_at(strand, strand->commits->len - 1) };
        for (size_t k = 0; k < G_N_ELEMENTS(ends); k++)
            if (!is_taken(&search->commits[ends[k]]))
                return ends[k];
        add_openings(search, strand, channel, openings);
    }
    return NO_POINT;
}

/* The cut nearest the middle among those that divide the stretch into equal parts. */
static size_t cut(Gap stretch, size_t parts)
{
    parts = CLAMP(parts, 2, length_of(stretch));
    return strand_at(stretch.strand, stretch.low + length_of(stretch) * (parts / 2) / parts);
}

static int compare_openings(const void *first, const void *second)
{
    const Opening *a = first, *b = second;
    if (a->n_outstanding != b->n_outstanding)
        return a->n_outstanding < b->n_outstanding ? -1 : 1;
    if (length_of(a->whole) != length_of(b->whole))
        return length_of(a->whole) > length_of(b->whole) ? -1 : 1;
    size_t at_a = strand_at(a->whole.strand, a->whole.high);
    size_t at_b = strand_at(b->whole.strand, b->whole.high);
    return (at_a > at_b) - (at_a < at_b);
}

/* Shares the workers among the openings, and cuts the neediest as its share would. */
static size_t split(TransitionSearch *search, GArray *openings, size_t n_workers)
{
    g_array_sort(openings, compare_openings);
    const Opening *best = &g_array_index(openings, Opening, 0);
    size_t n_distinct = 1;
    for (size_t i = 1; i < openings->len; i++)
        n_distinct += compare_openings(best + i - 1, best + i) != 0;
    /* One worker finishes a change before the next, while both its sides are still built. */
    if (n_workers == 1)
        best += openings->len - 1;

    size_t on_ends = commit_at(search, best->whole.strand, best->whole.low)->outstanding +
                     commit_at(search, best->whole.strand, best->whole.high)->outstanding;
    size_t share = n_workers > on_ends ? (n_workers - on_ends) / n_distinct : 0;
    double parts = (double)(share + 1) * length_of(best->hole) / length_of(best->whole);
    size_t commit = cut(best->hole, lround(parts));
    search->commits[commit].stretch_length = length_of(best->whole);
    return commit;
}

/* Cuts the trunk's longest hole, into as many parts as an even spread of the samples left would. */
static size_t choose_sample(const TransitionSearch *search)
{
    const Strand *trunk = strand_of(search, 0);
    g_autoptr(GArray) holes = g_array_new(false, false, sizeof(size_t));
    Gap longest = { trunk, 0, 0 };
    for (size_t i = 1, low = 0; i < trunk->commits->len; i++) {
        if (!is_taken(commit_at(search, trunk, i)))
            continue;
        if (i - low > length_of(longest))
            longest = (Gap){ trunk, low, i };
        g_array_append_val(holes, (size_t){ i - low });
        low = i;
    }
    if (length_of(longest) < 2)
        return NO_POINT;

    size_t parts = 2, left = search->options.samples - search->n_samples;
    for (; parts < length_of(longest); parts++) {
        size_t needed = 0; /* to have no hole longer than one of `parts` + 1 */
        for (size_t i = 0; i < holes->len; i++)
            needed += (g_array_index(holes, size_t, i) * (parts + 1) - 1) / length_of(longest);
        if (needed > left)
            break;
    }
    return cut(longest, parts);
}

/* In order, which keeps incremental builds short. */
static size_t next_on_trunk(TransitionSearch *search)
{
    const Strand *trunk = strand_of(search, 0);
    for (; search->trunk_cursor < trunk->commits->len; search->trunk_cursor++)
        if (!is_taken(commit_at(search, trunk, search->trunk_cursor)))
            return strand_at(trunk, search->trunk_cursor);
    return NO_POINT;
}

static Visit choose(TransitionSearch *search, size_t n_workers)
{
    size_t commit = search->options.all ? next_on_trunk(search) : NO_POINT;
    g_autoptr(GArray) openings = g_array_new(false, false, sizeof(Opening));
    for (size_t i = 0; i < search->options.n_channels && commit == NO_POINT; i++)
        commit = survey(search, i, openings);
    if (commit == NO_POINT && openings->len > 0)
        commit = split(search, openings, n_workers);
    if (commit != NO_POINT || search->n_samples >= search->options.samples)
        return (Visit){ commit, false };
    return (Visit){ choose_sample(search), true };
}

static void set_sample(TransitionSearch *search, Commit *commit, bool sample)
{
    search->n_samples += (size_t)sample - (size_t)commit->sample;
    commit->sample = sample;
}

bool transition_search_next(TransitionSearch *search, size_t n_workers, Visit *visit)
{
    *visit = choose(search, n_workers);
    if (visit->commit == NO_POINT)
        return false;
    search->commits[visit->commit].outstanding = true;
    set_sample(search, &search->commits[visit->commit], visit->sample);
    return true;
}

void transition_search_record(TransitionSearch *search, Visit visit, const OutputState *states)
{
    Commit *commit = &search->commits[visit.commit];
    g_free(commit->states);
    commit->states = g_memdup2(states, search->options.n_channels * sizeof *states);
    commit->outstanding = false;
    set_sample(search, commit, commit->sample || visit.sample);
}

void transition_search_drop(TransitionSearch *search, size_t commit)
{
    search->commits[commit].outstanding = false;
    if (!search->commits[commit].states)
        set_sample(search, &search->commits[commit], false);
    search->trunk_cursor = 0;
}
