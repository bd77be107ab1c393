#include "src/questions/transitions/outputs/wavering.h"

#include "src/questions/transitions/outputs/key_table.h"

/* An outage begins and ends once, so it switches a value at most twice at each end. */
enum { OUTAGE_SWITCHES = 2 };
/* Ends that are alike leave a value this often at one, and never at the other, under 3% of the
 * time. */
enum { TELLING_DEPARTURES = 4 };

/* What one end printed in a place. A value is a hash of those in all lines of that wording. */
typedef struct {
    uint64_t first, other, last; /* 0 for none */
    unsigned switches;
    unsigned n_later, n_shared; /* runs after the first; those with the other end's first value */
    unsigned varied_in; /* the first run that differed from the one before on one build; or 0 */
    bool has_third;
} EndValues;

typedef struct {
    uint64_t key;
    EndValues ends[2];
    uint64_t sum; /* in the run being added */
} Place;

struct Wavering {
    GArray *places;
    KeyTable index;  /* from a place's key to its position, from 1 */
    GArray *runs[2]; /* of Capture */
};

Wavering *wavering_new(void)
{
    Wavering *wavering = g_new0(Wavering, 1);
    wavering->places = g_array_new(false, false, sizeof(Place));
    for (int side = 0; side < 2; side++)
        wavering->runs[side] = g_array_new(false, false, sizeof(Capture));
    return wavering;
}

void wavering_free(Wavering *wavering)
{
    g_array_unref(wavering->places);
    key_table_clear(&wavering->index);
    for (int side = 0; side < 2; side++)
        g_array_unref(wavering->runs[side]);
    g_free(wavering);
}

static Place *place_at(Wavering *wavering, uint64_t key)
{
    uint64_t position = key_get(&wavering->index, key);
    if (!position) {
        g_array_append_val(wavering->places, ((Place){ .key = key }));
        position = key_set(&wavering->index, key, wavering->places->len);
    }
    return &g_array_index(wavering->places, Place, position - 1);
}

/* Sums, so that the order of lines does not matter. */
static void sum_values(Wavering *wavering, const GString *text, const RunClock *clock)
{
    g_autoptr(Tokenised) parts = output_tokenise(text);
    for (size_t i = 0; i < parts->n_lines; i++) {
        const OutputLine *line = &parts->lines[i];
        for (size_t k = 0; k < line->n_tokens; k++) {
            const Token *token = &line->tokens[k];
            if (token->kind > TOKEN_DURATION && !token_tells_time(token, clock))
                place_at(wavering, hash_mix(line->shape, k))->sum += snippet_hash(0, token->text);
        }
    }
}

static void note_value(Place *place, int side, unsigned run, bool is_same_build)
{
    EndValues *end = &place->ends[side];
    uint64_t value = place->sum;
    end->n_later += end->last != 0;
    end->n_shared += end->last && value == place->ends[!side].first;
    if (end->last && value != end->last) {
        end->switches++;
        end->has_third |= end->other && value != end->other && value != end->first;
        end->other = end->other ? end->other : value;
        end->varied_in = end->varied_in || !is_same_build ? end->varied_in : run;
    }
    end->first = end->first ? end->first : value;
    end->last = value;
}

void wavering_add(Wavering *wavering, int side, const Capture *capture, const GString *text)
{
    GArray *runs = wavering->runs[side];
    const Capture *before = runs->len ? &g_array_index(runs, Capture, runs->len - 1) : NULL;
    bool is_same_build = before && !capture->after_build && before->board == capture->board &&
                         before->worktree == capture->worktree;
    sum_values(wavering, text, &capture->clock);
    for (size_t i = 0; i < wavering->places->len; i++) {
        Place *place = &g_array_index(wavering->places, Place, i);
        if (place->sum)
            note_value(place, side, runs->len, is_same_build);
        place->sum = 0;
    }
    g_array_append_val(runs, *capture);
}

static bool is_noise(const EndValues *end)
{
    return end->has_third || end->switches > OUTAGE_SWITCHES;
}

/* A mask hides nothing if both ends begin alike and settle alike, as with a cache warming up. */
static bool may_hide_change(const EndValues *own, const EndValues *other)
{
    return other->first ? own->first != other->first || own->last != other->last
                        : own->first != own->last;
}

static bool may_be_outage(const EndValues *own, const EndValues *other)
{
    return !is_noise(own) && !is_noise(other) && may_hide_change(own, other);
}

/* A commit can make a steady value vary, as from 0 errors to some. The steady value is masked with
 * the others if this end still gives it at times. */
static bool varies_alone(const EndValues *own, const EndValues *other, bool is_final)
{
    unsigned shared = own->n_shared + (own->first == other->first);
    return !other->switches && shared > 0 &&
           (!is_final || 1 + own->n_later - shared >= TELLING_DEPARTURES);
}

bool wavering_find(const Wavering *wavering, bool is_final, Waver *found)
{
    for (size_t i = 0; i < wavering->places->len; i++) {
        const Place *place = &g_array_index(wavering->places, Place, i);
        int side = !place->ends[0].varied_in;
        const EndValues *own = &place->ends[side], *other = &place->ends[!side];
        if (!own->varied_in || !(may_be_outage(own, other) || varies_alone(own, other, is_final)))
            continue;
        const Capture *runs = &g_array_index(wavering->runs[side], Capture, 0);
        *found = (Waver){ place->key, { runs[0], runs[own->varied_in] }, own->varied_in };
        return true;
    }
    return false;
}

GString *waver_lines(const Waver *waver, const GString *text)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(Tokenised) parts = output_tokenise(text);
    for (size_t i = 0; i < parts->n_lines; i++) {
        const OutputLine *line = &parts->lines[i];
        for (size_t k = 0; k < line->n_tokens; k++)
            if (hash_mix(line->shape, k) == waver->place)
                g_string_append_c(
                    g_string_append_len(lines, line->text.start, (gssize)line->text.length), '\n');
    }
    return lines;
}
