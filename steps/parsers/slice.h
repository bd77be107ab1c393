/* Borrowed bytes that need not end in a NUL. Inline, since parsers call these on every line. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} Slice;

/* For "%.*s". */
#define SLICE_ARGS(text) (int)slice_length(text), (text).at

static inline Slice slice_of(const char *text)
{
    return (Slice){ text, text + strlen(text) };
}

static inline Slice slice_of_string(const GString *text)
{
    return (Slice){ text->str, text->str + text->len };
}

static inline size_t slice_length(Slice text)
{
    return text.end - text.at;
}

static inline bool slice_is_empty(Slice text)
{
    return text.at == text.end;
}

static inline bool slice_starts(Slice text, const char *prefix)
{
    return slice_length(text) >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

static inline bool slice_ends(Slice text, const char *suffix)
{
    size_t length = strlen(suffix);
    return slice_length(text) >= length && memcmp(text.end - length, suffix, length) == 0;
}

static inline bool slice_equal(Slice a, Slice b)
{
    return slice_length(a) == slice_length(b) && memcmp(a.at, b.at, slice_length(a)) == 0;
}

static inline bool slice_is(Slice text, const char *word)
{
    return slice_length(text) == strlen(word) && slice_starts(text, word);
}

static inline bool slice_starts_any_case(Slice text, const char *prefix)
{
    return slice_length(text) >= strlen(prefix) &&
           g_ascii_strncasecmp(text.at, prefix, strlen(prefix)) == 0;
}

/* Steps over the prefix, if it is there. */
static inline bool slice_take(Slice *text, const char *prefix)
{
    bool found = slice_starts(*text, prefix);
    text->at += found ? strlen(prefix) : 0;
    return found;
}

static inline bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static inline Slice slice_trim(Slice text)
{
    while (text.at < text.end && is_blank(*text.at))
        text.at++;
    while (text.at < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

/* Steps over a number, which saturates. False if there is none. */
static inline bool slice_take_number(Slice *text, guint64 *number)
{
    const char *start = text->at;
    guint64 value = 0;
    for (; text->at < text->end && g_ascii_isdigit(*text->at); text->at++)
        value = value * 10 + (*text->at - '0');
    *number = text->at - start > 18 ? G_MAXINT64 : value;
    return text->at > start;
}

/* Steps over the next run of letters that are not blank, and returns it. */
static inline Slice slice_take_word(Slice *text)
{
    *text = slice_trim(*text);
    const char *start = text->at;
    while (text->at < text->end && !is_blank(*text->at))
        text->at++;
    return (Slice){ start, text->at };
}

static inline const char *slice_find_byte(Slice text, char byte)
{
    return memchr(text.at, byte, slice_length(text));
}

/* Faster than memmem() on single lines, if the needle's first byte is rare. */
static inline const char *slice_find(Slice text, const char *needle)
{
    for (; (text.at = slice_find_byte(text, *needle)); text.at++)
        if (slice_starts(text, needle))
            return text.at;
    return NULL;
}

static inline void string_assign_slice(GString *string, Slice text)
{
    g_string_append_len(g_string_truncate(string, 0), text.at, slice_length(text));
}
