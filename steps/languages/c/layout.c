/* Generates code that tells the adapter how structs are laid out, and where the globals are. */
#include "steps/languages/c/rewrite.h"

typedef struct {
    char *type; /* "struct tag", or the name of a typedef */
    int name, opener;
} Record;

static void clear_record(void *record)
{
    g_free(((Record *)record)->type);
}

static GHashTable *own_words(const CSource *source)
{
    GHashTable *words = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < (int)source->tokens->len; i++)
        if (c_token(source, i)->is_own && c_is(source, i - 1, "struct"))
            g_hash_table_add(words, c_token(source, i)->text);
    return words;
}

static void add_records(GArray *records, const CSource *source, CSpan span, GHashTable *used)
{
    for (int i = span.first; i < span.last; i++) {
        bool has_tag = c_is_name(source, i + 1);
        int opener = i + 1 + has_tag;
        if (!c_is(source, i, "struct") || !c_is(source, opener, "{"))
            continue;
        int name = has_tag ? i + 1 : c_token(source, opener)->partner + 1;
        const char *text = c_token(source, name)->text;
        bool is_named = c_is(source, i - 1, "typedef") && c_is_name(source, name) &&
                        c_is(source, name + 1, "; ,");
        if (has_tag ? g_hash_table_contains(used, text) : is_named && c_token(source, name)->is_own)
            g_array_append_vals(
                records,
                &(Record){ g_strconcat(has_tag ? "struct " : "", text, NULL), name, opener }, 1);
    }
}

/* NAME[0][0] for an array of two dimensions; NULL for one with no size. */
static char *first_item(const CSource *source, int name, bool may_lack_size)
{
    GString *item = g_string_new(c_token(source, name)->text);
    for (int i = name + 1; c_is(source, i, "["); i = c_token(source, i)->partner + 1) {
        if (c_is(source, i + 1, "]") && !may_lack_size)
            return g_string_free(item, true);
        g_string_append(item, "[0]");
    }
    return g_string_free(item, false);
}

/* Bit fields, flexible arrays and members with no name make it partial. */
static void append_members(GString *out, const CSource *source, const Record *record)
{
    int closer = c_token(source, record->opener)->partner;
    for (CSpan span = { .last = record->opener }; span.last + 1 < closer;) {
        span.first = ++span.last;
        while (span.last < closer && !c_is(source, span.last, ";"))
            span.last = MAX(span.last, c_token(source, span.last)->partner) + 1;
        g_autoptr(GArray) names = c_declared_names(source, span);
        bool is_partial = !names->len;
        for (unsigned i = 0; i < names->len; i++) {
            int name = g_array_index(names, int, i);
            g_autofree char *item = first_item(source, name, false);
            if (!item || c_is(source, name + 1, ":"))
                is_partial = true;
            else
                g_string_append_printf(out, "BISECTOR_MEMBER(%s, %s, %s)\n", record->type,
                                       c_token(source, name)->text, item);
        }
        if (is_partial)
            g_string_append(out, "bisector_member(0, 0, 0, 0, 0);\n");
    }
}

static bool names_function(const CSource *source, int index)
{
    for (unsigned i = 0; c_is_name(source, index) && i < source->functions->len; i++)
        if (c_is(source, index,
                 c_token(source, g_array_index(source->functions, CFunction, i).name)->text))
            return true;
    return false;
}

/* One that refers to functions is left out, or all that those call would have to be linked. */
static bool defines_variables(const CSource *source, CSpan span)
{
    bool is_const = false, is_value = false;
    for (int i = span.first; i <= span.last; i++) {
        if (c_is(source, i, "typedef extern") || (is_value && names_function(source, i)))
            return false;
        is_value |= c_is(source, i, "=");
        if (!is_value && c_is(source, i, "const * }"))
            is_const = c_is(source, i, "const");
    }
    return !is_const && c_token(source, span.last)->is_own;
}

GHashTable *c_unwatched_globals(const CSource *source)
{
    GHashTable *unwatched = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < source->declarations->len; i++) {
        CSpan span = g_array_index(source->declarations, CSpan, i);
        bool is_extern = c_is(source, span.first, "extern");
        if (c_token(source, span.last)->is_own ? is_extern || c_is(source, span.first, "typedef") ||
                                                     defines_variables(source, span)
                                               : !is_extern)
            continue;
        g_autoptr(GArray) names = c_declared_names(source, span);
        for (unsigned j = 0; j < names->len; j++)
            g_hash_table_add(unwatched, c_token(source, g_array_index(names, int, j))->text);
    }
    return unwatched;
}

static void append_globals(GString *out, const CSource *source, GString *outline)
{
    for (unsigned i = 0; i < source->declarations->len; i++) {
        CSpan span = g_array_index(source->declarations, CSpan, i);
        if (!c_token(source, span.last)->is_own || !defines_variables(source, span))
            continue;
        bool is_static = c_is(source, span.first, "static");
        g_autoptr(GArray) names = c_declared_names(source, span);
        for (unsigned j = 0; j < names->len; j++) {
            int name = g_array_index(names, int, j);
            g_autofree char *item = first_item(source, name, !c_is(source, name + 3, ";"));
            const char *text = c_token(source, name)->text;
            if (item)
                g_string_append_printf(out, "BISECTOR_GLOBAL(%s, %s)\n", text, item);
            g_string_append_printf(outline, "global %s%s\n", text, is_static ? " private" : "");
        }
    }
}

char *c_layout(const CSource *source, bool with_records, COutline *outline)
{
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(Record));
    g_array_set_clear_func(records, clear_record);
    g_autoptr(GHashTable) used = own_words(source);
    for (unsigned i = 0; with_records && i < source->declarations->len; i++)
        add_records(records, source, g_array_index(source->declarations, CSpan, i), used);
    GString *out =
        g_string_new("\n#line 1 \"<structs and globals>\"\n#define BISECTOR_IS_DECLARED\n"
                     "#include \"diverge_hooks.h\"\n"
                     "#define BISECTOR_TYPE(x) _Generic((x), ");
    for (unsigned i = 0; i < records->len; i++)
        g_string_append_printf(out, "BISECTOR_RECORD(%s, %u), ",
                               g_array_index(records, Record, i).type, i + 1);
    g_string_append(out, "default: BISECTOR_KIND(x))\n"
                         "static void __attribute__((constructor)) bisector_layout(void) {\n");
    for (unsigned i = 0; i < records->len; i++) {
        const Record *record = &g_array_index(records, Record, i);
        g_autofree char *text =
            c_text(source, record->opener, c_token(source, record->opener)->partner);
        g_string_append_printf(out, "bisector_record(\"%s\", sizeof(%s), %uU);\n",
                               c_token(source, record->name)->text, record->type, g_str_hash(text));
        append_members(out, source, record);
    }
    append_globals(out, source, outline->text);
    return g_string_free(g_string_append(out, "}\n"), false);
}
