#include "src/questions/transitions/outputs/masks.h"

#include "src/base/text.h"
#include "src/questions/transitions/outputs/key_table.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORDS_TO_GENERALISE = 5, /* durations after this many words: then after any word */
    LINES_TO_GENERALISE = 4, /* lines of one wording, if all vary: then every such line */
    MOST_EXAMPLES = 200,
    EXAMPLE_LENGTH = 200,
    MOST_REMEMBERED = 3, /* texts with their masks applied: two runs of OLD, and NEW */
};

/* What varies only from build to build, or with the clock, looks steady and is hidden anyway. */
typedef enum { SHOWN, HIDDEN_UNLESS_STEADY, HIDDEN } Hiding;
typedef enum { VALUE_UNKNOWN, VALUE_STEADY, VALUE_VARIED } Steadiness;

typedef struct {
    uint64_t hash; /* of the text before it was masked */
    GString *text;
} MaskedText;

struct Masks {
    KeyTable hidden;  /* from the key of a place to its Hiding */
    KeyTable values;  /* from the key of a value in a place to its Steadiness */
    KeyTable counts;  /* from a general key to the number of its special cases seen to vary */
    KeyTable studied; /* the hashes of sets of runs whose steady values are known */
    Hiding learning;  /* for the masks being learnt */
    bool any_order, hides_unless_steady, hides_values;
    GArray *remembered; /* of MaskedText, until a mask changes */
    size_t n_masks;
    GArray *examples;
};

/* A token is hidden if either key is known. */
typedef struct {
    uint64_t special, general;
} TokenKeys;

static void masked_text_clear(void *masked)
{
    g_string_free(((MaskedText *)masked)->text, true);
}

Masks *masks_new(void)
{
    Masks *masks = g_new(Masks, 1);
    *masks = (Masks){ .examples = g_array_new(false, false, sizeof(MaskExample)),
                      .remembered = g_array_new(false, false, sizeof(MaskedText)) };
    g_array_set_clear_func(masks->remembered, masked_text_clear);
    return masks;
}

void masks_free(Masks *masks)
{
    key_table_clear(&masks->hidden);
    key_table_clear(&masks->values);
    key_table_clear(&masks->counts);
    key_table_clear(&masks->studied);
    g_array_unref(masks->examples);
    g_array_unref(masks->remembered);
    g_free(masks);
}

static bool is_timing(const Token *token)
{
    return token->kind <= TOKEN_DURATION;
}

static bool is_measurement(const Token *token)
{
    return token->kind == TOKEN_NUMBER && memchr(token->text.start, '.', token->text.length);
}

/* By the mark and the word before the token. An opening bracket says enough by itself. */
static TokenKeys keys_by_context(const OutputLine *line, size_t index)
{
    const Token *token = &line->tokens[index];
    const Snippet *previous = index > 0 ? &line->tokens[index - 1].text : NULL;
    const char *limit = previous ? previous->start + previous->length : line->text.start;
    const char *at = token->text.start;
    while (at > limit && at[-1] == ' ')
        at--;
    char mark = at > limit && !g_ascii_isalpha(at[-1]) ? at[-1] : ' ';
    bool has_fraction =
        token->kind == TOKEN_DURATION && memchr(token->text.start, '.', token->text.length) != NULL;
    uint64_t general = hash_mix(hash_mix(token->kind, (guchar)mark), has_fraction);
    if (mark == '(' || mark == '[')
        return (TokenKeys){ general, general };

    while (at > limit && !g_ascii_isalpha(at[-1]))
        at--;
    const char *word = at;
    while (word > limit && g_ascii_isalpha(word[-1]))
        word--;
    return (TokenKeys){ snippet_hash(hash_mix(general, word == at && previous),
                                     (Snippet){ word, at - word }),
                        general };
}

static TokenKeys keys_of(const OutputLine *line, size_t index)
{
    if (is_timing(&line->tokens[index]))
        return keys_by_context(line, index);
    uint64_t general = hash_mix(line->shape, index);
    return (TokenKeys){ hash_mix(general, line->ordinal), general };
}

static uint64_t value_key(const OutputLine *line, size_t index)
{
    return snippet_hash(keys_of(line, index).special, line->tokens[index].text);
}

static Hiding hiding_of(const Masks *masks, const OutputLine *line, size_t index)
{
    TokenKeys keys = keys_of(line, index);
    size_t general = key_get(&masks->hidden, keys.general);
    size_t special = key_get(&masks->hidden, keys.special);
    return MAX(general, special);
}

static bool is_hidden(const Masks *masks, const OutputLine *line, size_t index)
{
    Hiding hiding = hiding_of(masks, line, index);
    return hiding == HIDDEN || (hiding == HIDDEN_UNLESS_STEADY &&
                                key_get(&masks->values, value_key(line, index)) != VALUE_STEADY);
}

static void append_masked(GString *out, const Masks *masks, const Tokenised *parts, const char *end)
{
    g_autofree bool *hidden = g_new(bool, parts->n_tokens);
    for (size_t k = 0; k < parts->n_lines; k++) {
        const OutputLine *line = &parts->lines[k];
        for (size_t i = 0; i < line->n_tokens; i++)
            hidden[i] = is_hidden(masks, line, i);
        output_line_append(out, line, hidden);
        if (line->text.start + line->text.length < end)
            g_string_append_c(out, '\n');
    }
}

static int compare_bytes(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

/* Such as "..F.S", where each test that ran has one mark. */
static bool is_progress(Snippet line)
{
    return memchr(line.start, '.', line.length) && strspn(line.start, ".FESsx*") >= line.length;
}

static GString *sorted_lines(const GString *unsorted)
{
    g_autoptr(GString) text = g_string_new_len(unsorted->str, (gssize)unsorted->len);
    g_autoptr(GArray) lines = output_split_lines(text);
    for (size_t i = 0; i < lines->len; i++) {
        Snippet line = g_array_index(lines, Snippet, i);
        if (is_progress(line))
            qsort(text->str + (line.start - text->str), line.length, 1, compare_bytes);
    }
    g_array_sort(lines, snippet_compare);
    GString *sorted = g_string_sized_new(text->len + 1);
    for (size_t i = 0; i < lines->len; i++) {
        Snippet line = g_array_index(lines, Snippet, i);
        g_string_append_c(g_string_append_len(sorted, line.start, (gssize)line.length), '\n');
    }
    return sorted;
}

/* Borrowed until the next call. A text is masked to learn from it, to compare it and to show it. */
static const GString *hide_values(const Masks *masks, const GString *output)
{
    GArray *remembered = masks->remembered;
    uint64_t hash = snippet_hash(0, (Snippet){ output->str, output->len });
    for (size_t i = 0; i < remembered->len; i++)
        if (g_array_index(remembered, MaskedText, i).hash == hash)
            return g_array_index(remembered, MaskedText, i).text;
    if (remembered->len == MOST_REMEMBERED)
        g_array_remove_index(remembered, 0);
    MaskedText masked = { hash, g_string_sized_new(output->len) };
    g_autoptr(Tokenised) parts = output_tokenise(output);
    append_masked(masked.text, masks, parts, output->str + output->len);
    g_array_append_val(remembered, masked);
    return masked.text;
}

GString *masks_apply(const Masks *masks, const GString *output)
{
    const GString *masked = masks->hidden.size ? hide_values(masks, output) : output;
    return masks->any_order ? sorted_lines(masked)
                            : g_string_new_len(masked->str, (gssize)masked->len);
}

static void forget_masked_texts(Masks *masks)
{
    if (masks->remembered->len)
        g_array_set_size(masks->remembered, 0);
}

static const char *excerpt(Snippet text)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    append_printable(shown, text.start, (gssize)MIN(text.length, EXAMPLE_LENGTH), false);
    return g_intern_string(shown->str);
}

static const char *const kind_names[] = { "time", "duration", "number", "temporary path", "id" };

static void add_example(Masks *masks, const OutputLine *line, size_t index, const Token *other)
{
    if (masks->n_masks++ >= MOST_EXAMPLES)
        return;
    const Token *token = &line->tokens[index];
    MaskExample example = { kind_names[token->kind], .line = excerpt(line->text),
                            .values = { excerpt(token->text),
                                        other ? excerpt(other->text) : NULL } };
    g_array_append_val(masks->examples, example);
}

static void hide_key(Masks *masks, uint64_t key)
{
    if (key_get(&masks->hidden, key) >= masks->learning)
        return;
    key_set(&masks->hidden, key, masks->learning);
    forget_masked_texts(masks);
}

/* False if it was hidden already. */
static bool hide(Masks *masks, const OutputLine *line, size_t index)
{
    const Token *token = &line->tokens[index];
    TokenKeys keys = keys_of(line, index);
    bool known = hiding_of(masks, line, index) != SHOWN;
    if (!is_timing(token)) {
        key_set(&masks->values, value_key(line, index), VALUE_VARIED);
        masks->hides_values = true;
        masks->hides_unless_steady |= masks->learning == HIDDEN_UNLESS_STEADY;
        forget_masked_texts(masks);
    }
    hide_key(masks, keys.special);
    if (known)
        return false;
    size_t seen = key_set(&masks->counts, keys.general, key_get(&masks->counts, keys.general) + 1);
    if (is_timing(token) && seen >= WORDS_TO_GENERALISE)
        hide_key(masks, keys.general);
    return true;
}

static void learn_from_lines(Masks *masks, const OutputLine *a, const OutputLine *b)
{
    for (size_t i = 0; i < MIN(a->n_tokens, b->n_tokens); i++) {
        if (snippet_equal(a->tokens[i].text, b->tokens[i].text) ||
            !tokens_look_drawn(&a->tokens[i], &b->tokens[i]))
            continue;
        bool learnt = hide(masks, a, i);
        if (hide(masks, b, i) || learnt)
            add_example(masks, a, i, &b->tokens[i]);
    }
}

/* Hides a place in every line of one wording, once it varies in all of many such lines. */
static void generalise(Masks *masks, const Tokenised *output)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = output->n_lines; i-- > 0;) {
        OutputLine *last = &output->lines[i];
        if (last->ordinal + 1 < LINES_TO_GENERALISE || !g_hash_table_add(seen, &last->shape))
            continue;
        for (size_t k = 0; k < last->n_tokens; k++) {
            const Token *token = &last->tokens[k];
            uint64_t key = keys_of(last, k).general;
            size_t varying = key_get(&masks->counts, key);
            /* Measurements often repeat by chance. */
            bool measured = is_measurement(token) && varying >= LINES_TO_GENERALISE;
            if (is_timing(token) || !(measured || 10 * varying > 9 * (last->ordinal + 1)))
                continue;
            hide_key(masks, key);
            masks->hides_unless_steady |= masks->learning == HIDDEN_UNLESS_STEADY;
        }
    }
}

/* The lines of one run, and which have a partner in the other. A diff would not do to pair them,
 * since lines that changed places must pair too. */
typedef struct {
    Tokenised *output;
    bool *paired;
    uint64_t *keys;
} LinePairing;

static void line_pairing_clear(LinePairing *side)
{
    tokenised_free(side->output);
    g_free(side->paired);
    g_free(side->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LinePairing, line_pairing_clear)

static LinePairing line_pairing_of(const GString *text)
{
    Tokenised *output = output_tokenise(text);
    return (LinePairing){ output, g_new0(bool, output->n_lines),
                          g_new0(uint64_t, output->n_lines) };
}

static void set_keys(LinePairing *side, TokenKind ignored_below)
{
    for (size_t i = 0; i < side->output->n_lines; i++)
        if (!side->paired[i])
            side->keys[i] = output_line_hash(&side->output->lines[i], ignored_below);
}

static void pair(Masks *masks, LinePairing *a, size_t in_a, LinePairing *b, size_t in_b)
{
    a->paired[in_a] = b->paired[in_b] = true;
    learn_from_lines(masks, &a->output->lines[in_a], &b->output->lines[in_b]);
}

/* Pairs lines with equal keys: those in the same position first, and then the rest in order. */
static void pair_lines(Masks *masks, LinePairing *a, LinePairing *b)
{
    for (size_t i = 0; i < MIN(a->output->n_lines, b->output->n_lines); i++)
        if (!a->paired[i] && !b->paired[i] && a->keys[i] == b->keys[i])
            pair(masks, a, i, b, i);

    /* Lists of the lines of `b` for each key, as positions from 1; SIZE_MAX once used up. */
    g_auto(KeyTable) first = { 0 };
    g_autofree size_t *next = g_new(size_t, b->output->n_lines);
    for (size_t i = b->output->n_lines; i-- > 0;) {
        if (b->paired[i])
            continue;
        next[i] = key_get(&first, b->keys[i]);
        key_set(&first, b->keys[i], i + 1);
    }
    for (size_t i = 0; i < a->output->n_lines; i++) {
        size_t partner = a->paired[i] ? 0 : key_get(&first, a->keys[i]);
        if (partner == 0 || partner == SIZE_MAX)
            continue;
        key_set(&first, a->keys[i], next[partner - 1] ? next[partner - 1] : SIZE_MAX);
        pair(masks, a, i, b, partner - 1);
    }
}

/* Looser and looser, so that lines which only changed places are not taken for changed values. */
static void learn_values(Masks *masks, const GString *first, const GString *second)
{
    g_auto(LinePairing) a = line_pairing_of(first);
    g_auto(LinePairing) b = line_pairing_of(second);
    const TokenKind stages[] = { TOKEN_TIME, TOKEN_NUMBER, TOKEN_PATH, TOKEN_ID, TOKEN_KINDS };
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        set_keys(&a, stages[i]);
        set_keys(&b, stages[i]);
        pair_lines(masks, &a, &b);
    }
    generalise(masks, a.output);
}

static void learn_order(Masks *masks, const GString *first, const GString *second)
{
    g_autoptr(GString) a = masks_apply(masks, first);
    g_autoptr(GString) b = masks_apply(masks, second);
    if (texts_equal(a, b))
        return;
    g_autoptr(GString) sorted_a = sorted_lines(a);
    g_autoptr(GString) sorted_b = sorted_lines(b);
    if (!texts_equal(sorted_a, sorted_b))
        return;
    masks->any_order = true;
    masks->n_masks++;
    g_array_prepend_val(masks->examples, ((MaskExample){ .kind = "order of lines" }));
}

bool masks_learn(Masks *masks, const GString *first, const GString *second, bool rebuilt)
{
    masks->learning = rebuilt ? HIDDEN : HIDDEN_UNLESS_STEADY;
    size_t before = masks->n_masks + masks->hidden.size;
    learn_values(masks, first, second);
    learn_order(masks, first, second);
    return masks->n_masks + masks->hidden.size > before;
}

bool masks_learn_clock(Masks *masks, const GString *output, const RunClock *clock)
{
    size_t before = masks->n_masks;
    masks->learning = HIDDEN;
    g_autoptr(Tokenised) parts = output_tokenise(output);
    for (size_t i = 0; i < parts->n_lines; i++) {
        const OutputLine *line = &parts->lines[i];
        for (size_t k = 0; k < line->n_tokens; k++)
            if (token_tells_time(&line->tokens[k], clock) && hide(masks, line, k))
                add_example(masks, line, k, NULL);
    }
    return masks->n_masks > before;
}

/* Counts the runs in a row that have each value, of `n_runs`. Measurements agree by chance, so are
 * left out. */
static bool count_values(Masks *masks, KeyTable *runs_with, const GString *output, size_t run,
                         size_t n_runs)
{
    bool uncovered = false;
    g_autoptr(Tokenised) parts = output_tokenise(output);
    for (size_t i = 0; i < parts->n_lines; i++) {
        const OutputLine *line = &parts->lines[i];
        for (size_t k = 0; k < line->n_tokens; k++) {
            if (is_timing(&line->tokens[k]) || is_measurement(&line->tokens[k]))
                continue;
            uint64_t key = value_key(line, k);
            if (key_get(runs_with, key) != run)
                continue;
            if (run + 1 < n_runs) {
                key_set(runs_with, key, run + 1);
            } else if (key_get(&masks->values, key) == VALUE_UNKNOWN) {
                key_set(&masks->values, key, VALUE_STEADY);
                uncovered |= hiding_of(masks, line, k) == HIDDEN_UNLESS_STEADY;
            }
        }
    }
    return uncovered;
}

bool masks_learn_steady(Masks *masks, GString *const runs[STEADY_RUNS])
{
    g_auto(KeyTable) seen = { 0 }, runs_with = { 0 };
    const GString *distinct[STEADY_RUNS];
    size_t n_distinct = 0;
    uint64_t all = 0;
    for (size_t run = 0; run < STEADY_RUNS; run++) {
        uint64_t hash = snippet_hash(0, (Snippet){ runs[run]->str, runs[run]->len });
        if (key_get(&seen, hash))
            continue;
        distinct[n_distinct++] = runs[run];
        key_set(&seen, hash, true);
        all += hash;
    }
    if (key_get(&masks->studied, all))
        return false;
    key_set(&masks->studied, all, true);
    bool uncovered = false;
    for (size_t run = 0; run < n_distinct; run++)
        uncovered |= count_values(masks, &runs_with, distinct[run], run, n_distinct);
    if (uncovered)
        forget_masked_texts(masks);
    return uncovered;
}

bool masks_need_steady_values(const Masks *masks)
{
    return masks->hides_unless_steady;
}

bool masks_hide_values(const Masks *masks)
{
    return masks->hides_values;
}

void masks_list(const Masks *masks, const char *step, GArray *examples)
{
    for (size_t i = 0; i < masks->examples->len; i++) {
        MaskExample example = g_array_index(masks->examples, MaskExample, i);
        example.step = step;
        g_array_append_val(examples, example);
    }
}
