#include "steps/languages/c/rewrite.h"

#include "src/base/error.h"

#include <string.h>

enum { LONGEST_CONSTANT = 80 };

const char *c_only_function(const CSource *source, GString *names)
{
    const char *last[2] = { NULL, NULL }; /* by is_static */
    unsigned counts[2] = { 0, 0 };
    for (unsigned i = 0; i < source->functions->len; i++) {
        const CFunction *function = &g_array_index(source->functions, CFunction, i);
        const CToken *name = c_token(source, function->name);
        /* The main file goes by its bare name, and headers by their paths. */
        if (!name->is_own || strchr(name->file, '/') ||
            g_str_equal(name->text, "bisector_unused_main"))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name->text);
        last[function->is_static] = name->text;
        counts[function->is_static]++;
    }
    if (!names->len)
        g_string_append(names, "none");
    return counts[!counts[0]] == 1 ? last[!counts[0]] : NULL;
}

static const CFunction *find_function(const CSource *source, const char *name, GError **error)
{
    for (unsigned i = 0; i < source->functions->len; i++) {
        const CFunction *function = &g_array_index(source->functions, CFunction, i);
        if (g_str_equal(c_token(source, function->name)->text, name))
            return function;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    c_only_function(source, names);
    return fail_null(error, "no function %s; there are: %s", name, names->str);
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

char *c_constants(const CSource *source)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(out, "const char bisector_constants[] = \"\"\n");
    for (unsigned i = 0; i < source->constants->len; i++) {
        const CToken *token = &g_array_index(source->constants, CToken, i);
        if (strlen(token->text) > LONGEST_CONSTANT || !g_hash_table_add(seen, token->text))
            continue;
        append_constant(g_string_append(out, "\"constant "), token);
        g_string_append(out, "\\n\"\n");
    }
    return g_string_free(g_string_append(out, ";\n"), false);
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

/* What the function does with a pointer, as a BISECTOR_ constant of the hooks. */
static const char *use_of(const CSource *source, const CFunction *function, int name)
{
    const char *text = c_token(source, name)->text;
    bool has_members = false;
    for (int i = name; i < c_token(source, function->body)->partner; i++) {
        if (!c_is(source, i, text) || c_is(source, i - 1, ". ->"))
            continue;
        if (c_is(source, i + 1, "[ + ++ +=") || c_is(source, i - 1, "++"))
            return "BISECTOR_INDEXED";
        has_members |= c_is(source, i + 1, "->");
    }
    return has_members ? "BISECTOR_SINGLE" : "BISECTOR_PASSED_ON";
}

/* The last word and the stars of the type that ends before that name: "cJSON*". */
static char *type_before(const CSource *source, int name)
{
    GString *type = g_string_new(NULL);
    int i = name - 1;
    for (; c_is(source, i, "* const restrict __restrict __restrict__"); i--)
        g_string_append(type, c_is(source, i, "*") ? "*" : "");
    return g_string_free(g_string_prepend(type, c_token(source, i)->text), false);
}

/* Its number, from 1; 0 if none returns that parameter's type. */
static unsigned find_constructor(const CSource *source, const GPtrArray *functions, int parameter)
{
    g_autofree char *wanted = type_before(source, parameter);
    for (unsigned i = 1; i < functions->len; i++) {
        g_autofree char *made = type_before(source, ((CFunction *)functions->pdata[i])->name);
        if (g_str_equal(made, wanted))
            return i;
    }
    return 0;
}

/* A zero of the parameter's type, which may be a struct. */
static void append_zero(GString *out, const CSource *source, int name)
{
    int first = name;
    while (!c_is(source, first - 1, "( , register"))
        first = MIN(first - 1, c_token(source, first - 1)->partner);
    g_autofree char *type = c_text(source, first, name - 1);
    if (strchr(type, '*') || !*type || !c_is(source, name + 1, ", )"))
        g_string_append(out, ", 0");
    else
        g_string_append_printf(out, ", (%s){0}", type);
}

/* A function with the same parameters lets the compiler say what their types are. */
static void append_twin(GString *out, const CSource *source, const GPtrArray *functions,
                        unsigned number, GString *cases)
{
    const CFunction *function = functions->pdata[number];
    const char *name = c_token(source, function->name)->text;
    g_autoptr(GArray) names = c_parameters(source, function);
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) slots = g_string_new(NULL);
    g_string_append_printf(cases, "case %u: return bisector_twin_%u(is_call", number, number);
    for (unsigned i = 0; i < names->len; i++) {
        int token = g_array_index(names, int, i);
        const char *parameter = c_token(source, token)->text;
        g_autofree char *count = declared_count(source, token);
        g_string_append_printf(declarations,
                               "bisector_parameter(\"%s\", BISECTOR_TYPE(%s), %s, %s, %u);",
                               parameter, parameter, count, use_of(source, function, token),
                               number ? 0 : find_constructor(source, functions, token));
        g_string_append_printf(slots, "%sBISECTOR_SLOT(%u, %s)", i ? ", " : "", i, parameter);
        append_zero(cases, source, token);
    }
    g_string_append(cases, ");\n");
    g_autofree char *parameters = c_text(source, function->name + 2, function->body - 2);
    g_string_append_printf(out,
                           "#define BISECTOR_CALL %s(%s)\n"
                           "static int bisector_twin_%u(int bisector_is_call%s%s) {\n"
                           "    int bisector_kind = BISECTOR_RESULT_KIND(BISECTOR_CALL);\n"
                           "    if (!bisector_is_call) { %s return bisector_kind; }\n"
                           "    __auto_type bisector_value = BISECTOR_VALUE(BISECTOR_CALL);\n"
                           "    bisector_result(bisector_kind, &bisector_value);\n"
                           "    return 0;\n"
                           "}\n#undef BISECTOR_CALL\n",
                           name, slots->str, number, names->len ? ", " : "",
                           names->len ? parameters : "", declarations->str);
}

char *c_glue(const CSource *source, const char *name, char *const *constructors, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GString) names = g_string_new(NULL);
    for (const char *next = name; next; next = *constructors++) {
        const CFunction *function = find_function(source, next, error);
        if (!function)
            return NULL;
        if (c_token(source, function->name + 1)->partner + 1 != function->body)
            return fail_null(
                error,
                "cannot call %s, for the way it is declared: compare a function that calls it",
                next);
        g_ptr_array_add(functions, (CFunction *)function);
        g_string_append_printf(names, "\"%s\", ", next);
    }
    GString *out = g_string_new("#line 1 \"<the call>\"\n");
    g_autoptr(GString) cases = g_string_new(NULL);
    for (unsigned i = 0; i < functions->len; i++)
        append_twin(out, source, functions, i, cases);
    g_string_append_printf(out,
                           "int bisector_glue(int function, int is_call) {\n"
                           "switch (function) {\n%s}\nreturn 0;\n}\n"
                           "const char *const bisector_functions[] = { %s};\n",
                           cases->str, names->str);
    return g_string_free(out, false);
}
