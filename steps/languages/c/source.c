#include "steps/languages/c/source.h"

#include <stdlib.h>
#include <string.h>

static const char keywords[] =
    "auto bool break case char const continue default do double else enum extern float for goto "
    "if inline int long register restrict return short signed sizeof static struct switch typedef "
    "union unsigned void volatile while _Bool __restrict __restrict__ __attribute__ __asm__ "
    "__typeof__ __extension__";

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *skip_token(const char *at, CTokenKind *kind)
{
    static const char *const operators[] = { "<<=", ">>=", "->", "++", "--", "<<", ">>",
                                             "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                             "-=",  "*=",  "/=", "%=", "&=", "|=", "^=" };
    if (*at == '"' || *at == '\'') {
        *kind = *at == '"' ? C_STRING : C_CHARACTER;
        return skip_quoted(at);
    }
    bool is_number = g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]));
    const char *end = at;
    while (
        g_ascii_isalnum(*end) || *end == '_' || (unsigned char)*end > 127 ||
        (is_number && (*end == '.' || ((*end == '+' || *end == '-') && strchr("eEpP", end[-1])))))
        end++;
    *kind = is_number ? C_NUMBER : end > at ? C_WORD : C_PUNCTUATION;
    for (size_t i = 0; end == at && i < G_N_ELEMENTS(operators); i++)
        if (strncmp(at, operators[i], strlen(operators[i])) == 0)
            end += strlen(operators[i]);
    return MAX(end, at + 1);
}

/* Past one comment, line continuation or blank; `at` itself if there is none. */
static const char *skip_blank(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at == '\\')
        return at + 1 + (at[1] == '\r') + (at[1 + (at[1] == '\r')] == '\n');
    return at + g_ascii_isspace(*at);
}

static void add_token(GArray *tokens, CToken token, const char *at, const char *end)
{
    token.text = g_strndup(at, end - at);
    token.partner = (int)tokens->len;
    g_array_append_val(tokens, token);
}

/* Reads `# LINE "FILE" FLAGS`, in which the flags 1 and 3 start a system header. */
static void read_marker(const char *at, CToken *place, GHashTable *foreign)
{
    char *rest;
    place->line = (int)strtol(at + 1, &rest, 10) - 1;
    if (!g_str_has_prefix(rest, " \""))
        return;
    const char *end = skip_quoted(rest + 1);
    g_autofree char *file = g_strndup(rest + 2, MAX(end - rest - 3, 0));
    place->file = g_intern_string(file);
    if (strncmp(end, " 1 3", 4) == 0 || *file == '<' || g_str_has_suffix(file, "diverge_hooks.h"))
        g_hash_table_add(foreign, (char *)place->file);
    place->is_own = !g_hash_table_contains(foreign, place->file);
}

static void read_tokens(CSource *source)
{
    g_autoptr(GHashTable) foreign = g_hash_table_new(NULL, NULL);
    bool in_directive = false;
    CToken place = { .line = 1 };
    const char *at = source->text;
    while (*at) {
        if (!in_directive && at[0] == '#' && at[1] == ' ' && g_ascii_isdigit(at[2]))
            read_marker(at, &place, foreign);
        const char *end = skip_blank(at);
        in_directive = *at == '#' || (in_directive && *at != '\n');
        if (end == at) {
            CToken token = place;
            token.offset = at - source->text;
            end = skip_token(at, &token.kind);
            if (!in_directive)
                add_token(source->tokens, token, at, end);
            if (token.kind != C_WORD && token.kind != C_PUNCTUATION)
                add_token(source->constants, token, at, end);
        }
        for (; at < end; at++)
            place.line += *at == '\n';
    }
    add_token(source->tokens, (CToken){ C_PUNCTUATION, .offset = at - source->text }, at, at);
}

static void match_brackets(CSource *source)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < (int)source->tokens->len; i++) {
        if (c_is(source, i, "( [ {")) {
            g_array_append_val(open, i);
        } else if (c_is(source, i, ") ] }") && open->len) {
            int opener = g_array_index(open, int, open->len - 1);
            g_array_set_size(open, open->len - 1);
            g_array_index(source->tokens, CToken, opener).partner = i;
            g_array_index(source->tokens, CToken, i).partner = opener;
        }
    }
}

/* The declarations before that body are its parameters, as in `f(a) int a; {`. Takes them back. */
static void add_old_style_function(CSource *source, int body)
{
    for (unsigned n = source->declarations->len; n--;) {
        CSpan span = g_array_index(source->declarations, CSpan, n);
        for (int name = span.first; name < span.last; name++) {
            int closer = c_token(source, name + 1)->partner;
            if (!c_is_name(source, name) || !c_is(source, name + 1, "(") ||
                !c_is_name(source, name + 2) || c_token(source, closer + 1)->kind != C_WORD)
                continue;
            CFunction function = { name, body, c_is(source, span.first, "static"), span.first };
            g_array_append_val(source->functions, function);
            g_array_set_size(source->declarations, n);
            return;
        }
    }
}

static void find_functions(CSource *source)
{
    bool is_static = false;
    int first = 0;
    for (int i = 0; i < (int)source->tokens->len; i = MAX(i, c_token(source, i)->partner) + 1) {
        int name = c_token(source, i - 1)->partner - 1;
        if (c_is(source, name, ")") && c_is(source, c_token(source, name)->partner + 1, "*"))
            name = c_token(source, name)->partner + 2; /* it returns a pointer to a function */
        if (c_is(source, i, "{") && c_is(source, i - 1, ")") && c_is_name(source, name)) {
            g_array_append_vals(source->functions, &(CFunction){ name, i, is_static, first }, 1);
            first = c_token(source, i)->partner + 1;
        } else if (c_is(source, i, "{") && c_is(source, i - 1, ";")) {
            add_old_style_function(source, i);
            first = c_token(source, i)->partner + 1;
        } else if (c_is(source, i, ";")) {
            g_array_append_vals(source->declarations, &(CSpan){ first, i }, 1);
            first = i + 1;
        }
        is_static = c_is(source, i, "static") || (is_static && !c_is(source, i, "; {"));
    }
}

static void clear_token(void *token)
{
    g_free(((CToken *)token)->text);
}

CSource *c_source_new(const char *text)
{
    CSource *source = g_new(CSource, 1);
    source->text = g_strdup(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));
    source->tokens = g_array_new(false, false, sizeof(CToken));
    source->constants = g_array_new(false, false, sizeof(CToken));
    source->functions = g_array_new(false, false, sizeof(CFunction));
    source->declarations = g_array_new(false, false, sizeof(CSpan));
    g_array_set_clear_func(source->tokens, clear_token);
    g_array_set_clear_func(source->constants, clear_token);
    read_tokens(source);
    match_brackets(source);
    find_functions(source);
    return source;
}

void c_source_free(CSource *source)
{
    g_free(source->text);
    g_array_unref(source->tokens);
    g_array_unref(source->constants);
    g_array_unref(source->functions);
    g_array_unref(source->declarations);
    g_free(source);
}

const CToken *c_token(const CSource *source, int index)
{
    int last = (int)source->tokens->len - 1;
    return &g_array_index(source->tokens, CToken, index < 0 || index > last ? last : index);
}

bool c_is(const CSource *source, int index, const char *texts)
{
    const char *text = c_token(source, index)->text;
    size_t length = strlen(text);
    for (const char *at = texts; length && (at = strstr(at, text)); at++)
        if ((at == texts || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool c_is_name(const CSource *source, int index)
{
    return c_token(source, index)->kind == C_WORD && !c_is(source, index, keywords);
}

char *c_text(const CSource *source, int first, int last)
{
    GString *text = g_string_new(NULL);
    for (int i = first; i <= last; i++)
        g_string_append_printf(text, "%s%s", i > first ? " " : "", c_token(source, i)->text);
    return g_string_free(text, false);
}

GArray *c_declared_names(const CSource *source, CSpan declaration)
{
    GArray *names = g_array_new(false, false, sizeof(int));
    bool is_value = false;
    for (int i = declaration.first; i < declaration.last;
         i = MAX(i, c_token(source, i)->partner) + 1) {
        is_value = c_is(source, i, "= :") || (is_value && !c_is(source, i, ","));
        int inner = i + 2 + c_is(source, i + 2, "const");
        bool is_pointer_to_function =
            c_is(source, i, "(") && c_is(source, i + 1, "*") && c_is(source, inner + 1, ") [");
        int name = is_pointer_to_function ? inner : i;
        if (!is_value && c_is_name(source, name) && name > declaration.first &&
            !c_is(source, i - 1, "struct union enum") &&
            (is_pointer_to_function || c_is(source, i + 1, "= , ; [ : __attribute__")))
            g_array_append_val(names, name);
    }
    return names;
}

GArray *c_parameters(const CSource *source, const CFunction *function)
{
    GArray *names = g_array_new(false, false, sizeof(int));
    int name = -1;
    for (int i = function->name + 2; i <= c_token(source, function->name + 1)->partner; i++) {
        if (c_is(source, i, ", )") && name >= 0) {
            g_array_append_val(names, name);
            name = -1;
        } else if (c_is(source, i, "(") && c_is(source, i + 1, "*")) { /* a function pointer */
            name = c_token(source, i)->partner - 1;
        } else if (c_is_name(source, i)) {
            name = i;
        }
        i = MAX(i, c_token(source, i)->partner);
    }
    return names;
}
