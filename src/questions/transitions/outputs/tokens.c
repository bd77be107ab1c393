#include "src/questions/transitions/outputs/tokens.h"

#include "src/base/text.h"
#include "src/questions/transitions/outputs/key_table.h"

#include <string.h>

/* Rules out most places at once. */
#define TOKEN_START "(?:(?<!\\w)(?=\\w)|(?=[/\\[(-]))"
/* Most words are no token, and this spares them every other attempt. */
#define PLAIN_WORD "(?!" TIMING_WORDS "|tmp|[a-f]{6})[a-z]++\\b(*SKIP)(*F)"
#define TIMING_WORDS "time|elapsed|took|duration|real|user|sys"
#define WEEKDAY "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
#define MONTH "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
#define ISO_DATE "\\d{4}[-/]\\d\\d[-/]\\d\\d"
#define NAMED_DATE "(?:" WEEKDAY ",? )?(?:" MONTH " {1,2}\\d\\d?|\\d\\d? " MONTH ")(?: \\d{4})? "
#define CLOCK "\\d\\d?:\\d\\d:\\d\\d(?:[.,]\\d++)?(?: [AP]M)?"
#define ZONE "(?:Z| ?[+-]\\d\\d:?\\d\\d| [A-Z]{1,3}T\\b| UTC)?"
#define TIME                                                                                       \
    "\\b" NAMED_DATE CLOCK ZONE "(?: \\d{4}\\b)?|(?<![\\w:])(?:" ISO_DATE "[T _])?" CLOCK ZONE     \
    "|\\b" ISO_DATE "(?:[T ]\\d\\d:\\d\\d)?\\b|(?<![\\w:])\\d\\d:\\d\\d(?![\\w:.])"                \
    "|^\\[ *+\\d++\\.\\d{3,}+\\]"
#define DURATION                                                                                   \
    "(?<=\\t)\\(cached\\)" /* go test prints it in place of one */                                 \
    "|\\b\\d++ wallclock secs? \\([^)\\n]{0,99}\\)"                                                \
    "|\\b(?i:" TIMING_WORDS ")[\"':= \\t]{1,9}+\\K\\d++\\.\\d++(?! "                               \
    "?[a-z\\x80-\\xff])"                                                                           \
    "|\\b(?:\\d++h)?(?:\\d++m)?\\d++(?:\\.\\d++)? ?"                                               \
    "(?:(?:[num]|\xc2\xb5|\xce\xbc|milli|micro|nano)?s(?:ec(?:ond)?s?)?|user|system)\\b"
#define UUID "\\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\\b"
#define NUMBER "(?:(?<![\\w-])-|\\b)\\d++(?:\\.\\d++)?(?:e[-+]?\\d++)?\\b"
#define PATH_NAME "[^\\s/:'\"`(),;<>\\[\\]]++"
#define PATH "(?:(?<![\\w.])|\\G)/" PATH_NAME
#define ID "\\btmp[\\w.]{6,}+|\\b[A-Za-z_]*+\\d\\w*+|\\b[a-f]{6,}+\\b"

static const TokenKind kind_of_group[] = {
    [1] = TOKEN_TIME, TOKEN_DURATION, TOKEN_ID, TOKEN_NUMBER, TOKEN_PATH, TOKEN_ID,
};

static const GRegex *token_pattern(void)
{
    static GRegex *pattern;
    return regex_once(&pattern, "(?m)" TOKEN_START "(?:" PLAIN_WORD "|(" TIME ")|(" DURATION
                                ")|(" UUID ")|(" NUMBER ")|(" PATH ")|(" ID "))");
}

/* Numbers and ids share one, as a random id is now and then all digits. */
static const char *token_placeholder(TokenKind kind)
{
    static const char *const names[] = { "<time>", "<duration>", "<value>", "/<temp>", "<value>" };
    return names[kind];
}

enum { LANES = 8, LANE_BYTES = LANES * sizeof(uint64_t), LONG_TEXT = 4096 };

/* Hashes that do not wait for each other are several times faster. */
static uint64_t hash_in_lanes(uint64_t hash, const char *bytes, size_t n_rows)
{
    uint64_t lanes[LANES] = { 0 }, words[LANES];
    for (size_t row = 0; row < n_rows; row++) {
        memcpy(words, bytes + row * LANE_BYTES, LANE_BYTES);
        for (int i = 0; i < LANES; i++)
            lanes[i] = hash_mix(lanes[i], words[i]);
    }
    for (int i = 0; i < LANES; i++)
        hash = hash_mix(hash, lanes[i]);
    return hash;
}

uint64_t snippet_hash(uint64_t seed, Snippet slice)
{
    uint64_t hash = hash_mix(seed, slice.length), word;
    size_t at = 0;
    if (slice.length >= LONG_TEXT) {
        hash = hash_in_lanes(hash, slice.start, slice.length / LANE_BYTES);
        at = slice.length - slice.length % LANE_BYTES;
    }
    for (; at + sizeof word <= slice.length; at += sizeof word) {
        memcpy(&word, slice.start + at, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; at < slice.length; at++)
        word = word << 8 | (guchar)slice.start[at];
    hash = hash_mix(hash, word);
    return hash;
}

int snippet_compare(const void *a, const void *b)
{
    const Snippet *first = a, *second = b;
    int order = memcmp(first->start, second->start, MIN(first->length, second->length));
    return order ? order : (first->length > second->length) - (first->length < second->length);
}

bool snippet_equal(Snippet a, Snippet b)
{
    return a.length == b.length && snippet_compare(&a, &b) == 0;
}

GArray *output_split_lines(const GString *output)
{
    GArray *lines = g_array_new(false, false, sizeof(Snippet));
    for (const char *start = output->str, *end = start + output->len; start < end;) {
        const char *feed = memchr(start, '\n', end - start);
        Snippet line = { start, (feed ? feed : end) - start };
        g_array_append_val(lines, line);
        start += line.length + 1;
    }
    return lines;
}

static void find_tokens(Snippet line, GArray *tokens)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(token_pattern(), line.start, (gssize)line.length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        Token token = { { line.start + start, end - start },
                        kind_of_group[g_match_info_get_match_count(match) - 1] };
        g_array_append_val(tokens, token);
    }
}

/* A hash of the line that takes all digits for one, as the pattern does. */
static uint64_t layout_of(Snippet line)
{
    const uint64_t ones = UINT64_MAX / 255, tops = ones * 0x80;
    uint64_t hash = line.length;
    for (size_t at = 0; at < line.length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (at + sizeof word <= line.length)
            memcpy(&word, line.start + at, sizeof word);
        else
            memcpy(&word, line.start + at, line.length - at);
        /* Eight bytes at once: a digit becomes 0 to 9, and only those stay below the top bit. */
        uint64_t values = word ^ (ones * '0');
        uint64_t digits = ~(((values & ~tops) + ones * (0x80 - 10)) | values) & tops;
        hash = hash_mix(hash, values & ~((digits >> 7) * 0xf));
    }
    return hash;
}

/* The text before token `index`; or after the last one. */
static Snippet literal_before(const OutputLine *line, size_t index)
{
    const Snippet *previous = index > 0 ? &line->tokens[index - 1].text : NULL;
    const char *start = previous ? previous->start + previous->length : line->text.start;
    const char *end = index < line->n_tokens ? line->tokens[index].text.start
                                             : line->text.start + line->text.length;
    return (Snippet){ start, end - start };
}

static bool is_padding(Snippet text, size_t at)
{
    char letter = text.start[at];
    if (at == 0 || text.start[at - 1] != letter)
        return false;
    return letter == ' ' || (at >= 3 && g_ascii_ispunct(letter) && text.start[at - 2] == letter &&
                             text.start[at - 3] == letter);
}

/* Spaces are left out altogether, since a padded number may have none before it. */
static uint64_t hash_literal(uint64_t hash, Snippet text)
{
    hash = snippet_hash(hash, (Snippet){ "", 0 });
    for (size_t i = 0; i < text.length; i++)
        if (text.start[i] != ' ' && !is_padding(text, i))
            hash = (hash ^ (guchar)text.start[i]) * 0x100000001b3;
    return hash;
}

uint64_t output_line_hash(const OutputLine *line, TokenKind limit)
{
    uint64_t hash = hash_literal(0, literal_before(line, 0));
    for (size_t i = 0; i < line->n_tokens; i++) {
        if (line->tokens[i].kind >= limit)
            hash = snippet_hash(hash, line->tokens[i].text);
        hash = hash_literal(hash, literal_before(line, i + 1));
    }
    return hash;
}

/* A line that was matched against the pattern. */
typedef struct {
    OutputLine line;
    size_t first_token;
    bool has_loose_digit; /* outside its tokens, so its shape depends on its digits */
} MatchedLine;

static MatchedLine match_line(Snippet text, GArray *tokens)
{
    MatchedLine matched = { { .text = text }, .first_token = tokens->len };
    find_tokens(text, tokens);
    OutputLine line = { text, .n_tokens = tokens->len - matched.first_token };
    if (line.n_tokens > 0) {
        line.tokens = &g_array_index(tokens, Token, matched.first_token);
        matched.line.n_tokens = line.n_tokens;
        matched.line.shape = output_line_hash(&line, TOKEN_KINDS);
    }
    for (size_t i = 0; i <= line.n_tokens; i++) {
        Snippet literal = literal_before(&line, i);
        for (size_t k = 0; k < literal.length; k++)
            matched.has_loose_digit |= g_ascii_isdigit(literal.start[k]);
    }
    return matched;
}

static void copy_tokens(const MatchedLine *like, Snippet text, GArray *tokens)
{
    size_t first = tokens->len;
    g_array_set_size(tokens, first + like->line.n_tokens);
    for (size_t i = 0; i < like->line.n_tokens; i++) {
        Token token = g_array_index(tokens, Token, like->first_token + i);
        token.text.start = text.start + (token.text.start - like->line.text.start);
        g_array_index(tokens, Token, first + i) = token;
    }
}

/* The pattern is slow, so a line that differs from an earlier one only in its digits gets that
 * one's tokens. */
static Tokenised *cut_lines(const GArray *slices)
{
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(Token));
    g_autoptr(GArray) matched = g_array_new(false, false, sizeof(MatchedLine));
    g_auto(KeyTable) by_layout = { 0 };
    Tokenised *result = g_new(Tokenised, 1);
    *result = (Tokenised){ .lines = g_new(OutputLine, slices->len), .n_lines = slices->len };
    for (size_t i = 0; i < slices->len; i++) {
        Snippet text = g_array_index(slices, Snippet, i);
        uint64_t layout = layout_of(text), known = key_get(&by_layout, layout);
        MatchedLine like =
            known ? g_array_index(matched, MatchedLine, known - 1) : match_line(text, tokens);
        if (known && like.line.text.length == text.length)
            copy_tokens(&like, text, tokens);
        else if (known) /* two layouts with one hash */
            like = match_line(text, tokens);
        else if (!like.has_loose_digit)
            key_set(&by_layout, layout, g_array_append_val(matched, like)->len);
        result->lines[i] = like.line;
        result->lines[i].text = text;
    }
    result->tokens = g_array_steal(tokens, &result->n_tokens);
    return result;
}

Tokenised *output_tokenise(const GString *output)
{
    g_autoptr(GArray) slices = output_split_lines(output);
    Tokenised *result = cut_lines(slices);
    g_auto(KeyTable) of_shape = { 0 };
    for (size_t i = 0, next = 0; i < result->n_lines; i++) {
        OutputLine *line = &result->lines[i];
        if (line->n_tokens == 0)
            continue;
        line->tokens = &result->tokens[next];
        next += line->n_tokens;
        line->ordinal = key_get(&of_shape, line->shape);
        key_set(&of_shape, line->shape, line->ordinal + 1);
    }
    return result;
}

void tokenised_free(Tokenised *tokenised)
{
    g_free(tokenised->lines);
    g_free(tokenised->tokens);
    g_free(tokenised);
}

static void append_unpadded(GString *out, Snippet text, bool before_hidden)
{
    size_t start = out->len, kept = 0;
    g_string_set_size(out, start + text.length);
    for (size_t i = 0; i < text.length; i++)
        if (!is_padding(text, i))
            out->str[start + kept++] = text.start[i];
    out->str[out->len = start + kept] = '\0';
    /* "[ 9]" and "[10]" must come out alike. */
    if (before_hidden && kept > 0 && out->str[out->len - 1] == ' ' &&
        (out->len == 1 || strchr("\n([=", out->str[out->len - 2])))
        g_string_truncate(out, out->len - 1);
}

void output_line_append(GString *out, const OutputLine *line, const bool *hidden)
{
    if (line->n_tokens == 0 || !memchr(hidden, true, line->n_tokens)) {
        g_string_append_len(out, line->text.start, (gssize)line->text.length);
        return;
    }
    for (size_t i = 0; i < line->n_tokens; i++) {
        const Token *token = &line->tokens[i];
        append_unpadded(out, literal_before(line, i), hidden[i]);
        if (hidden[i])
            g_string_append(out, token_placeholder(token->kind));
        else
            g_string_append_len(out, token->text.start, (gssize)token->text.length);
    }
    append_unpadded(out, literal_before(line, line->n_tokens), false);
}

enum { DAY = 86400, CLOCK_SLACK = 2 };

static int digits_at(const char *text, int count)
{
    int value = 0;
    for (int i = 0; i < count && g_ascii_isdigit(text[i]); i++)
        value = value * 10 + (text[i] - '0');
    return value;
}

static bool is_date_of(const char *text, int64_t moment)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(moment);
    return date && digits_at(text, 4) == g_date_time_get_year(date) &&
           digits_at(text + 5, 2) == g_date_time_get_month(date) &&
           digits_at(text + 8, 2) == g_date_time_get_day_of_month(date);
}

static bool is_time_within(const char *text, int64_t from, int64_t to)
{
    bool has_date = strlen(text) >= 10 && (text[4] == '-' || text[4] == '/');
    if (has_date && !is_date_of(text, from) && !is_date_of(text, to))
        return false;
    const char *colon = strchr(text, ':');
    if (!colon)
        return has_date;

    int hours = colon - text >= 2 && g_ascii_isdigit(colon[-2]) ? digits_at(colon - 2, 2)
                                                                : digits_at(colon - 1, 1);
    int64_t seconds = hours * 3600 + digits_at(colon + 1, 2) * 60;
    if (colon[3] == ':')
        seconds += digits_at(colon + 4, 2);
    else
        from -= 59;
    int64_t period = strstr(text, " AM") || strstr(text, " PM") ? DAY / 2 : DAY;
    return ((seconds - from) % period + period) % period <= to - from;
}

bool token_tells_time(const Token *token, const RunClock *clock)
{
    char text[64];
    if (token->text.length >= sizeof text ||
        !(token->kind == TOKEN_TIME || (token->kind == TOKEN_NUMBER && token->text.length >= 10)))
        return false;
    memcpy(text, token->text.start, token->text.length);
    text[token->text.length] = '\0';

    int64_t from = clock->from - CLOCK_SLACK, to = clock->to + CLOCK_SLACK;
    if (token->kind == TOKEN_TIME)
        return is_time_within(text, from, to) ||
               is_time_within(text, from + clock->utc_offset, to + clock->utc_offset);
    text[10] = '\0'; /* seconds since the epoch, whatever finer digits follow */
    int64_t seconds = g_ascii_strtoll(text, NULL, 10);
    return from <= seconds && seconds <= to;
}

static bool looks_random(Snippet text)
{
    size_t digits = 0, upper = 0, beyond_hex = 0;
    for (size_t i = 0; i < text.length; i++) {
        digits += g_ascii_isdigit(text.start[i]);
        upper += g_ascii_isupper(text.start[i]);
        beyond_hex += !g_ascii_isxdigit(text.start[i]) && !strchr("x-/", text.start[i]);
    }
    return g_strstr_len(text.start, (gssize)text.length, "tmp") ||
           (text.length >= 4 && beyond_hex == 0) || (text.length >= 6 && upper + digits >= 2);
}

static uint64_t hash_without_digits(Snippet text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        if (!g_ascii_isdigit(text.start[i]))
            hash = snippet_hash(hash, (Snippet){ text.start + i, 1 });
    return hash;
}

bool tokens_look_drawn(const Token *a, const Token *b)
{
    if (a->kind <= TOKEN_NUMBER && b->kind <= TOKEN_NUMBER)
        return true;
    if (hash_without_digits(a->text) == hash_without_digits(b->text))
        return true;
    /* Generated names have a fixed length. */
    if (a->kind == TOKEN_PATH && a->text.length == b->text.length && a->text.length > 6)
        return true;
    return looks_random(a->text) || looks_random(b->text);
}
