/* Values that come from outside the search: examples, recorded calls and hints. No I/O. */
#pragma once
#include "stats/search/inputs/value.h"

/* A value with no type. Its tag is that of the adapter protocol, 'i' for an integer, or 'u' for
 * text as the bytes of its UTF-8, which become code points where the type has those. */
typedef struct {
    char tag;
    Number number;
    GPtrArray *items; /* of GivenValue; NULL for a number */
} GivenValue;

/* From the adapter protocol's words. Moves past the value; NULL if it is malformed. */
GivenValue *given_decode(const char **words);
GivenValue *given_new(char tag, Number number);
GivenValue *given_text(char tag, const char *bytes, size_t length);
void given_free(GivenValue *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GivenValue, given_free)

char *given_encode(const GivenValue *value);

/* Whether it stands for an argument that is left out. */
bool given_is_left_out(const GivenValue *value);

/* Values separated by commas, in the notation of --example, as a tuple. */
GivenValue *given_parse(const char *text, GError **error);

/* The value as an input of that type; NULL if it cannot be one. */
Input *given_fit(const GivenValue *value, const InputType *slot);

/* A type, in the notation of --types, that holds all these values and others like them. */
char *given_infer_type(const GPtrArray *values);

static inline const GivenValue *given_item(const GivenValue *value, unsigned index)
{
    return g_ptr_array_index(value->items, index);
}
