/* A C file as tokens and function definitions, before or after the preprocessor. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { C_WORD, C_NUMBER, C_STRING, C_CHARACTER, C_PUNCTUATION } CTokenKind;

typedef struct {
    CTokenKind kind;
    char *text;
    size_t offset;
    int line;
    const char *file; /* interned, from a line marker; else NULL */
    bool is_own;      /* that file is the user's */
    int partner;      /* index of the matching bracket; else its own */
} CToken;

typedef struct {
    int name; /* token indices; the parameters' bracket follows the name */
    int body;
    bool is_static;
    int first;
} CFunction;

typedef struct {
    int first, last;
} CSpan;

typedef struct {
    char *text;
    GArray *tokens;       /* of CToken, outside comments and directives; the last is "" */
    GArray *constants;    /* of CToken: numbers, strings and characters, in directives too */
    GArray *functions;    /* of CFunction */
    GArray *declarations; /* of CSpan: all else outside functions, each up to its semicolon */
} CSource;

CSource *c_source_new(const char *text);
void c_source_free(CSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CSource, c_source_free)

/* Outside the file, the empty last token. */
const CToken *c_token(const CSource *source, int index);

/* Whether the token is one of `texts`, which spaces separate. */
bool c_is(const CSource *source, int index, const char *texts);

/* A word that is not a keyword. */
bool c_is_name(const CSource *source, int index);

/* The source from the first token to the last, both included, on one line. */
char *c_text(const CSource *source, int first, int last);

/* The token index, as int, of each variable, member or type that a declaration declares. */
GArray *c_declared_names(const CSource *source, CSpan declaration);

/* The token index, as int, of each parameter's name. */
GArray *c_parameters(const CSource *source, const CFunction *function);
