/* The types that inputs are drawn from, read from the notation of docs/diverge.md. No I/O. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Holds every 64-bit integer, signed or not, and every double. */
typedef long double Number;

enum { INPUT_MAX_LENGTH = 4096, INPUT_MAX_NESTING = 64 };

typedef enum {
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_LITERAL, /* one value */
    TYPE_LIST,    /* also strings, binaries and maps; its one part is the element */
    TYPE_TUPLE,
    TYPE_UNION, /* a user type is a union of one part, which lets it refer to itself */
} TypeKind;

typedef struct {
    TypeKind kind;
    Number min, max;  /* the range of a number, or of a list's length */
    bool is_text;     /* an integer that stands for a character */
    bool is_default;  /* the literal that stands for an argument that is left out */
    char tag;         /* the letter that opens a list or tuple in the adapter protocol */
    char *literal;    /* as the adapter protocol writes it */
    GPtrArray *parts; /* of InputType */
    unsigned height;  /* of its smallest value */
    unsigned serial;  /* types written earlier have lower ones */
} InputType;

/* Owns types, and the definitions that their names refer to. */
typedef struct TypeTable TypeTable;

TypeTable *type_table_new(void);
void type_table_free(TypeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TypeTable, type_table_free)

/* The definition is read when it is first used. A later one replaces an earlier one. */
void type_table_define(TypeTable *table, const char *name, const char *definition);

/* Types separated by commas, as one tuple that the table owns. */
const InputType *type_table_parse(TypeTable *table, const char *text, GError **error);

/* Whether an argument of this type may be left out. */
bool type_has_default(const InputType *type);

static inline const InputType *type_part(const InputType *type, unsigned index)
{
    return g_ptr_array_index(type->parts, index);
}
