/* Matching names and patterns, and writing text that is safe to show. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A pattern for bytes that need not be UTF-8. */
GRegex *regex_compile(const char *pattern, GError **error);

/* The same for one of our own that scans much text. It is compiled at first use, to machine code,
 * and kept in the static variable `regex`. */
const GRegex *regex_once(GRegex **regex, const char *pattern);

bool glob_matches(const char *pattern, const char *text);

/* The number of the line that holds that byte, from 1. */
unsigned line_at(const char *text, size_t offset);

/* Equal but for letter case and '-' against '_'. */
bool same_key(const char *a, const char *b);

/* Finds the valid name nearest to a misspelt one. Names are borrowed. */
typedef struct {
    const char *typed;
    const char *best;
    size_t distance;
} Nearest;
void nearest_consider(Nearest *nearest, const char *name);

/* Appends text with colour codes dropped, and other control characters and invalid UTF-8
 * written as \xNN. Line feeds and tabs stay only if `multiline`. Length -1: up to the NUL. */
void append_printable(GString *out, const char *text, gssize length, bool multiline);
char *printable(const char *text);

/* "0.4ms", "12.3s", "4m05s", "3h07m", "2d04h" */
char *format_duration(double seconds);

/* "" for 1, else "s". */
const char *plural_s(uint64_t count);

/* A copy with a backslash before each of the `special` characters. */
char *backslash_escape(const char *text, const char *special);

/* One line for a POSIX shell, quoted only where needed. */
char *shell_join(const char *const *argv);

/* Whether to write colour to that descriptor. */
bool wants_colour(int fd);

/* The array's strings, ended by NULL. They are borrowed until the array next changes. */
static inline const char *const *strings_of(GPtrArray *array)
{
    g_ptr_array_add(array, NULL);
    g_ptr_array_steal_index(array, array->len - 1); /* the slot stays, and holds NULL */
    return (const char *const *)array->pdata;
}
