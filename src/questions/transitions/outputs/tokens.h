/* Cuts a command's output into lines, and finds in them the values that could vary between runs. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* From the likeliest to be noise to the least. */
typedef enum {
    TOKEN_TIME,
    TOKEN_DURATION,
    TOKEN_NUMBER,
    TOKEN_PATH, /* one name within an absolute path */
    TOKEN_ID,   /* any other word with a digit */
    TOKEN_KINDS,
} TokenKind;

/* Bytes within an output. */
typedef struct {
    const char *start;
    size_t length;
} Snippet;

typedef struct {
    Snippet text;
    TokenKind kind;
} Token;

typedef struct {
    Snippet text; /* without the line feed */
    Token *tokens;
    size_t n_tokens;
    uint64_t shape;   /* a hash of all but the tokens */
    uint64_t ordinal; /* lines of this shape before it */
} OutputLine;

typedef struct {
    OutputLine *lines;
    size_t n_lines;
    Token *tokens;
    size_t n_tokens;
} Tokenised;

/* An array of Snippet. The result of these two borrows `output`. */
GArray *output_split_lines(const GString *output);
Tokenised *output_tokenise(const GString *output);
void tokenised_free(Tokenised *tokenised);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tokenised, tokenised_free)

/* Appends the line with a placeholder for each token that `hidden` marks. If there is one, runs of
 * spaces and rulers such as ===== are cut short, as they pad values of varying width. */
void output_line_append(GString *out, const OutputLine *line, const bool *hidden);

/* A hash of the line with its tokens of kinds below `limit` left out. */
uint64_t output_line_hash(const OutputLine *line, TokenKind limit);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = ((hash + 1) * 0x9e3779b97f4a7c15) ^ value;
    hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
    return hash ^ (hash >> 29);
}

uint64_t snippet_hash(uint64_t seed, Snippet slice);
bool snippet_equal(Snippet a, Snippet b);
int snippet_compare(const void *a, const void *b);

/* g_string_equal() goes byte by byte, which is slow on large logs. */
static inline bool texts_equal(const GString *a, const GString *b)
{
    return snippet_equal((Snippet){ a->str, a->len }, (Snippet){ b->str, b->len });
}

/* When a run took place, in seconds since the epoch. */
typedef struct {
    int64_t from, to;
    int utc_offset;
} RunClock;

/* Whether the token tells the time of that run. */
bool token_tells_time(const Token *token, const RunClock *clock);

/* Whether two tokens in the same place look like two draws of a value, rather than two names. */
bool tokens_look_drawn(const Token *a, const Token *b);
