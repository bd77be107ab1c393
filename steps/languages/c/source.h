/* A C file as tokens and function definitions, without running the preprocessor. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { C_WORD, C_NUMBER, C_STRING, C_CHARACTER, C_PUNCTUATION } CTokenKind;

typedef struct {
    CTokenKind kind;
    char *text;
    size_t offset;
    int line;
    int partner; /* index of the matching bracket; else its own */
} CToken;

typedef struct {
    int name; /* token indices; the parameters' bracket follows the name */
    int body;
    bool is_static;
} CFunction;

typedef struct {
    char *text;
    GArray *tokens;    /* of CToken, outside comments and directives; the last is "" */
    GArray *constants; /* of CToken: numbers, strings and characters, in directives too */
    GArray *functions; /* of CFunction */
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

/* The token index, as int, of each parameter's name. */
GArray *c_parameters(const CSource *source, const CFunction *function);
