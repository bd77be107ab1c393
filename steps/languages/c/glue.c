#include "steps/languages/c/rewrite.h"

#include "src/base/error.h"

#include <string.h>

enum { LONGEST_CONSTANT = 80 };

static const CFunction *choose(const CSource *source, const char *name, GError **error)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    const CFunction *last[2] = { NULL, NULL }; /* by is_static */
    unsigned counts[2] = { 0, 0 };
    for (unsigned i = 0; i < source->functions->len; i++) {
        const CFunction *function = &g_array_index(source->functions, CFunction, i);
        const char *own = c_token(source, function->name)->text;
        if (g_str_equal(own, name))
            return function;
        if (g_str_equal(own, "main"))
            continue;
        g_string_append_printf(listed, "%s%s", listed->len ? ", " : "", own);
        last[function->is_static] = function;
        counts[function->is_static]++;
    }
    if (!*name && counts[!counts[0]] == 1)
        return last[!counts[0]];
    const char *names = listed->len ? listed->str : "none";
    return *name ? fail_null(error, "no function %s; there are: %s", name, names)
                 : fail_null(error, "choose a function with --function: %s", names);
}

static void append_constant(GString *out, const CToken *token)
{
    if (token->kind == C_NUMBER) {
        char *end;
        guint64 integer = g_ascii_strtoull(token->text, &end, 0);
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        if (!*end || strchr("uUlL", *end))
            g_string_append_printf(out, "%" G_GUINT64_FORMAT, integer);
        else
            g_string_append_printf(
                out, "f%s", g_ascii_dtostr(text, sizeof text, g_ascii_strtod(token->text, NULL)));
        return;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (const char *at = token->text + 1; at[0] && at[1]; at++) {
        static const char letters[] = "ntr0";
        const char *escape = *at == '\\' && *++at ? strchr(letters, *at) : NULL;
        g_string_append_c(bytes, escape ? "\n\t\r"[escape - letters] : *at);
    }
    g_string_append_printf(out, "s%zu", bytes->len);
    for (size_t i = 0; i < bytes->len; i++)
        g_string_append_printf(out, " %u", (unsigned char)bytes->str[i]);
}

static void append_constants(GString *out, const CSource *source)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(out, "const char bisector_constants[] = \"\"\n");
    for (unsigned i = 0; i < source->constants->len; i++) {
        const CToken *token = &g_array_index(source->constants, CToken, i);
        if (strlen(token->text) > LONGEST_CONSTANT || !g_hash_table_add(seen, token->text))
            continue;
        append_constant(g_string_append(out, "\"constant "), token);
        g_string_append(out, "\\n\"\n");
    }
    g_string_append(out, ";\n");
}

/* The size in `int a[4]`, or "0". One that is another parameter is 0 while describing. */
static char *declared_count(const CSource *source, int name)
{
    int first = name + 2;
    while (c_is(source, first, "static const restrict"))
        first++;
    int last = c_token(source, name + 1)->partner - 1;
    return c_is(source, name + 1, "[") && first <= last ? c_text(source, first, last)
                                                        : g_strdup("0");
}

char *c_glue(const CSource *source, const char *name, GError **error)
{
    const CFunction *function = choose(source, name, error);
    if (!function)
        return NULL;
    name = c_token(source, function->name)->text;
    g_autoptr(GArray) names = c_parameters(source, function);
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) slots = g_string_new(NULL);
    g_autoptr(GString) zeros = g_string_new(NULL);
    for (unsigned i = 0; i < names->len; i++) {
        const char *parameter = c_token(source, g_array_index(names, int, i))->text;
        g_autofree char *count = declared_count(source, g_array_index(names, int, i));
        g_string_append_printf(declarations, "bisector_parameter(\"%s\", BISECTOR_KIND(%s), %s);",
                               parameter, parameter, count);
        g_string_append_printf(slots, "%sBISECTOR_SLOT(%u, %s)", i ? ", " : "", i, parameter);
        g_string_append(zeros, ", 0");
    }
    /* A function with the same parameters lets the compiler say what their types are. */
    g_autofree char *parameters = c_text(source, function->name + 2, function->body - 2);
    GString *out = g_string_new(NULL);
    g_string_printf(out,
                    "\n#line 1 \"<the call: parameters must be numbers, strings or buffers>\"\n"
                    "#define BISECTOR_CALL %s(%s)\n"
                    "static int bisector_twin(int bisector_is_call%s%s) {\n"
                    "    int bisector_kind = BISECTOR_RESULT_KIND(BISECTOR_CALL);\n"
                    "    if (!bisector_is_call) { %s return bisector_kind; }\n"
                    "    __auto_type bisector_value = BISECTOR_VALUE(BISECTOR_CALL);\n"
                    "    bisector_result(bisector_kind, &bisector_value);\n"
                    "    return 0;\n"
                    "}\n"
                    "int bisector_glue(int is_call) { return bisector_twin(is_call%s); }\n"
                    "const char bisector_function[] = \"%s\";\n",
                    name, slots->str, names->len ? ", " : "", names->len ? parameters : "",
                    declarations->str, zeros->str, name);
    append_constants(out, source);
    return g_string_free(out, false);
}
