/* Makes each statement of preprocessed code count its runs, and outlines the code. */
#include "steps/languages/c/edits.h"
#include "steps/languages/c/rewrite.h"

#include <string.h>

enum { EXACT, ANY_LITERALS, ANY_LIMITS, DIGESTS };
enum { FIRST_LINE_OF_MACROS = 3 }; /* before it, there is no room to include or define one */

#define LOOSER_THAN_OR "? , = += -= *= /= %= &= |= ^= <<= >>="

typedef struct {
    const CSource *source;
    Edits edits;
    COutline *outline;
    const char *file;      /* that the outline last named */
    bool returns_int;      /* the function in hand */
    GPtrArray *locals;     /* its parameters and the variables that it assigns, in order */
    GHashTable *unwatched; /* globals */
} Prober;

static void mix(guint64 *digest, const char *text)
{
    for (; *text; text++)
        *digest = (*digest ^ (guchar)*text) * 0x100000001b3;
    *digest = (*digest ^ ' ') * 0x100000001b3;
}

/* A number that equals its line's may be __LINE__, which any edit above it changes. */
static bool is_literal(const CToken *token)
{
    return token->kind == C_STRING || token->kind == C_CHARACTER ||
           (token->kind == C_NUMBER && (token->line < FIRST_LINE_OF_MACROS ||
                                        g_ascii_strtoll(token->text, NULL, 10) != token->line));
}

/* So that 0x10 is the same as 16, but 16 is not of the same form as 16u or 16.0. */
static void mix_literal(guint64 digests[DIGESTS], const CToken *token)
{
    char *suffix = "", number[24];
    guint64 value = token->kind == C_NUMBER ? g_ascii_strtoull(token->text, &suffix, 0) : 0;
    bool is_integer = token->kind == C_NUMBER && strchr("uUlL", *suffix);
    bool is_small = is_integer && !*suffix && value <= G_MAXINT;
    g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT, value);
    mix(&digests[EXACT], is_small ? number : token->text);
    mix(&digests[ANY_LIMITS], is_small ? number : token->text);
    mix(&digests[ANY_LITERALS], is_integer                ? suffix
                                : token->kind == C_NUMBER ? "0.0"
                                                          : (char[]){ *token->text, '\0' });
}

static guint64 digest_without_locals(const Prober *prober, int first, int last)
{
    guint64 digest = 0;
    for (int i = first; i <= last; i++) {
        const char *text = c_token(prober->source, i)->text;
        unsigned number = 0;
        bool is_local =
            !c_is(prober->source, i - 1, ". ->") &&
            g_ptr_array_find_with_equal_func(prober->locals, text, g_str_equal, &number);
        digest += number;
        mix(&digest, is_local ? "@" : text);
    }
    return digest;
}

/* Digests of the tokens, and the names among them. `context` tells where they stand. */
static void append_entry(Prober *prober, int first, int last, guint32 context, bool is_outcome)
{
    const CSource *source = prober->source;
    g_autoptr(GString) names = g_string_new(NULL);
    guint64 digests[DIGESTS] = { context, context, context };
    bool is_in_table = false;
    for (int i = first; i <= last; i++) {
        const CToken *token = c_token(source, i);
        /* A table has one form, however many rows it has. */
        is_in_table |= c_is(source, i, "{") && c_is(source, i - 1, "=");
        guint64 form = digests[ANY_LITERALS];
        if (is_literal(token)) {
            mix_literal(digests, token);
            digests[ANY_LITERALS] = is_in_table ? form : digests[ANY_LITERALS];
            continue;
        }
        mix(&digests[EXACT], token->text);
        if (!is_in_table || !c_is(source, i, "{ } , -"))
            mix(&digests[ANY_LITERALS], token->text);
        mix(&digests[ANY_LIMITS],
            c_is(source, i, "<= >=") ? (char[]){ *token->text, '\0' } : token->text);
        if (c_is_name(source, i) && !c_is(source, i - 1, ". ->"))
            g_string_append(g_string_append_c(names, ' '), token->text);
        if (c_is(source, i, "__assert_fail")) /* its arguments hold the line's number */
            i = c_token(source, i + 1)->partner;
    }
    if (is_outcome)
        digests[1] = digest_without_locals(prober, first, last);
    for (int i = 0; i < (is_outcome ? 2 : DIGESTS); i++)
        g_string_append_printf(prober->outline->text, "%c%" G_GINT64_MODIFIER "x", i ? '/' : ' ',
                               digests[i]);
    g_string_append_printf(prober->outline->text, "%s\n", names->str);
}

static void name_file(Prober *prober, int token)
{
    const char *file = c_token(prober->source, token)->file;
    g_autofree char *base = g_path_get_basename(file);
    if (file != prober->file)
        g_string_append_printf(prober->outline->text, "file %s\n", base);
    prober->file = file;
}

/* Gives its number. */
static unsigned outline_site(Prober *prober, int line_token, int first, int last, guint32 context)
{
    g_string_append_printf(prober->outline->text, "site %d",
                           c_token(prober->source, line_token)->line);
    append_entry(prober, first, last, context, false);
    return prober->outline->n_sites++;
}

/* The site for one outcome of an expression; `kind` is its word in the outline. */
static unsigned outline_outcome(Prober *prober, const char *kind, int first, int last)
{
    g_string_append_printf(prober->outline->text, "%s %d", kind,
                           c_token(prober->source, first)->line);
    append_entry(prober, first, last, 0, true);
    return prober->outline->n_sites++;
}

/* The probe follows the token `after`, so that a #pragma stays next to its loop. */
static void add_site(Prober *prober, int after, int line_token, int first, int last,
                     guint32 context)
{
    g_string_append_printf(edit_at(prober->edits.after, after), " bisector_counts[%u]++;",
                           outline_site(prober, line_token, first, last, context));
}

/* The first of `texts` from there on, outside brackets; or the end of the block. */
static int find(const CSource *source, int index, const char *texts)
{
    while (*c_token(source, index)->text && !c_is(source, index, texts) &&
           !c_is(source, index, "}"))
        index = MAX(index, c_token(source, index)->partner) + 1;
    return index;
}

static int skip_labels(const CSource *source, int index)
{
    while (c_is(source, index, "case default") ||
           (c_is_name(source, index) && c_is(source, index + 1, ":"))) {
        int colon = find(source, index, ":");
        if (!c_is(source, colon, ":"))
            break;
        index = colon + 1;
    }
    return index;
}

static bool has_outside_brackets(const CSource *source, int first, int last, const char *texts)
{
    for (int i = first; i <= last; i = MAX(i, c_token(source, i)->partner) + 1)
        if (c_is(source, i, texts))
            return true;
    return false;
}

static bool names_variable(const CSource *source, int first, int last)
{
    for (int i = first; i <= last; i++) {
        if (c_is(source, i, "sizeof") && c_is(source, i + 1, "("))
            i = c_token(source, i + 1)->partner;
        else if (c_is_name(source, i))
            return true;
    }
    return false;
}

/* Notes whether each operand of a condition was true or false. */
static void add_outcomes(Prober *prober, int first, int last)
{
    const CSource *source = prober->source;
    if (!has_outside_brackets(source, first, last, LOOSER_THAN_OR)) {
        int split = find(source, first, "&& || ) ] ;"), opener = first;
        if (split > first && split < last) {
            add_outcomes(prober, first, split - 1);
            add_outcomes(prober, split + 1, last);
            return;
        }
        while (c_is(source, opener, "!"))
            opener++;
        if (c_is(source, opener, "(") && c_token(source, opener)->partner == last &&
            !c_is(source, opener + 1, "{")) {
            add_outcomes(prober, opener + 1, last - 1);
            return;
        }
        if (!has_outside_brackets(source, first, last, "== != < > <= >= + - * / % & | ^ << >>"))
            first = opener;
    }
    if (!names_variable(source, first, last))
        return;
    unsigned yes = outline_outcome(prober, "true", first, last);
    unsigned no = outline_outcome(prober, "false", first, last);
    g_string_append(edit_at(prober->edits.before, first), "((");
    g_string_append_printf(edit_at(prober->edits.after, last),
                           ") ? (bisector_counts[%u] = 1) : (bisector_counts[%u] = 1, 0))", yes,
                           no);
}

/* What a statement returns or assigns, if that is a truth, or the answer of a call. */
static void add_value_outcomes(Prober *prober, int start, int end)
{
    const CSource *source = prober->source;
    int first = c_is(source, start, "return") ? start + 1 : find(source, start, "= ;") + 1;
    if (first >= end || has_outside_brackets(source, start, first, "static typedef constexpr") ||
        has_outside_brackets(source, first, end - 1, LOOSER_THAN_OR))
        return;
    if (has_outside_brackets(source, first, end - 1, "&& || == != < > <= >=") &&
        !c_is(source, first, "&&")) {
        add_outcomes(prober, first, end - 1);
    } else if (prober->returns_int && first == start + 1 && c_is_name(source, first) &&
               c_token(source, first + 1)->partner == end - 1 &&
               names_variable(source, first + 1, end - 1)) {
        g_string_append_printf(edit_at(prober->edits.after, start), " bisector_answer(%u, ",
                               outline_outcome(prober, "varies", first, end - 1));
        g_string_append_c(edit_at(prober->edits.before, end), ')');
    }
}

static void add_statement_outcomes(Prober *prober, int start, int last)
{
    const CSource *source = prober->source;
    int semicolon = c_is(source, start, "for") ? find(source, start + 2, ";") : 0;
    if (c_is(source, start, "if while"))
        add_outcomes(prober, start + 2, last - 1);
    else if (semicolon)
        add_outcomes(prober, semicolon + 1, find(source, semicolon + 1, ";") - 1);
    else if (!c_is(source, start, "switch"))
        add_value_outcomes(prober, start, last);
}

/* The site of the operand that starts there. */
static unsigned add_arm(Prober *prober, int first, const char *ends, guint32 context)
{
    return outline_site(prober, first, first, find(prober->source, first, ends) - 1, context);
}

/* The condition counts both arms, as a probe in an arm could change its type. */
static void add_choice(Prober *prober, int mark, guint32 context)
{
    const CSource *source = prober->source;
    int first = mark, colon = mark;
    while (first > 0 &&
           !c_is(source, first - 1, "( [ { ; , ? : return = += -= *= /= %= &= |= ^= <<= >>="))
        first = MIN(first - 1, c_token(source, first - 1)->partner);
    for (int open = 1; open && c_is(source, colon, "? :");
         open += c_is(source, colon, "?") ? 1 : -1)
        colon = find(source, colon + 1, "? : ;");
    unsigned yes = add_arm(prober, mark + 1, "? : ;", context);
    unsigned no = add_arm(prober, colon + 1, ") ] , ; : ?", context);
    add_outcomes(prober, first, mark - 1);
    g_string_append_c(edit_at(prober->edits.before, first), '(');
    g_string_append_printf(edit_at(prober->edits.before, mark),
                           " ? (bisector_counts[%u]++, 1) : (bisector_counts[%u]++, 0))", yes, no);
}

static int block(Prober *prober, int opener, guint32 context);

/* `({ ... })` holds statements. That of assert() is meant to go one way, and that of a point is
 * ours. */
static void add_inner_block(Prober *prober, int opener, guint32 context)
{
    for (int i = opener; i < c_token(prober->source, opener)->partner; i++)
        if (c_is(prober->source, i, "__assert_fail bisector_note"))
            return;
    block(prober, opener, 31 * context + 4);
}

/* False if it could be the size in a declaration. */
static bool is_subscript(const CSource *source, int opener)
{
    return c_is_name(source, opener - 1) &&
           (c_is(source, opener - 2, "return") ||
            (c_token(source, opener - 2)->kind != C_WORD && !c_is(source, opener - 2, "* , }")));
}

static void note_unwatched_store(Prober *prober, int start, int last)
{
    const CSource *source = prober->source;
    const char *name = c_token(source, start)->text;
    if (g_hash_table_contains(prober->unwatched, name) &&
        has_outside_brackets(source, start, last, "= += -= *= /= %= &= |= ^= <<= >>= ++ --"))
        g_string_append_printf(edit_at(prober->edits.after, start - 1),
                               " bisector_unseen(\"changes %s\");", name);
}

/* The operands that need not run when their statement does, but for those that must be constant. */
static void add_arms(Prober *prober, int first, int last, guint32 context)
{
    const CSource *source = prober->source;
    for (int i = first; i <= last && !c_is(source, i, "static typedef enum struct union"); i++) {
        const char *text = c_token(source, i)->text;
        bool is_special =
            c_is(source, i, "sizeof typeof _Generic _Static_assert _Alignas") ||
            (g_str_has_prefix(text, "__") && !c_is(source, i, "__builtin_expect __extension__"));
        bool is_block = c_is(source, i, "{") && c_is(source, i - 1, "(");
        if (is_block)
            add_inner_block(prober, i, context);
        if (is_block || (c_is(source, i, "[") && !is_subscript(source, i)))
            i = c_token(source, i)->partner;
        else if (is_special && c_is(source, i + 1, "("))
            i = c_token(source, i + 1)->partner;
        else if (c_is(source, i, "?") && !c_is(source, i + 1, ":"))
            add_choice(prober, i, context);
        else if (c_is(source, i, "&& ||") && !c_is(source, i - 1, "= , { ( ? :"))
            g_string_append_printf(
                edit_at(prober->edits.after, i), " (bisector_counts[%u]++, %d) %s",
                add_arm(prober, i + 1, "&& || ) ] , ; : ?", context), *text == '&', text);
    }
}

static int statement(Prober *prober, int first, guint32 context);

static int block(Prober *prober, int opener, guint32 context)
{
    const CSource *source = prober->source;
    int closer = c_token(source, opener)->partner, next = opener + 1;
    bool is_switch = c_is(source, c_token(source, opener - 1)->partner - 1, "switch");
    if (is_switch) /* what comes before the first label never runs */
        next = find(source, next, "case default");
    while (next < closer)
        next = statement(prober, next, context) + 1;
    return closer;
}

/* The body of an `if` or a loop gets braces, to make room for its probe. */
static int branch(Prober *prober, int first, guint32 context)
{
    if (c_is(prober->source, first, "{"))
        return block(prober, first, context);
    g_string_append(edit_at(prober->edits.after, first - 1), " {");
    int last = statement(prober, first, context);
    g_string_append(edit_at(prober->edits.after, last), " }");
    return last;
}

static int do_loop(Prober *prober, int start, guint32 context)
{
    int body_end = branch(prober, start + 1, 31 * context + 3);
    int last = find(prober->source, body_end + 1, ";");
    add_site(prober, start - 1, body_end + 1, body_end + 1, last, context);
    add_statement_outcomes(prober, body_end + 1, last - 1);
    return last;
}

/* Gives its last token. Labels count as part of it. */
static int statement(Prober *prober, int first, guint32 context)
{
    const CSource *source = prober->source;
    int start = skip_labels(source, first);
    bool is_bare = c_is(source, start, "{ } ; do");
    if (is_bare && start > first)
        add_site(prober, start - 1, first, first, start - 1, context);
    if (c_is(source, start, "{"))
        return block(prober, start, context);
    if (c_is(source, start, "do"))
        return do_loop(prober, start, context);
    if (is_bare)
        return c_is(source, start, "}") && start > first ? start - 1 : start;
    bool has_body = c_is(source, start, "if while for switch");
    int last = has_body ? c_token(source, start + 1)->partner : find(source, start, ";");
    if (!c_is(source, start, "__label__"))
        add_site(prober, start - 1, start, first, last, context);
    note_unwatched_store(prober, start, last);
    add_statement_outcomes(prober, start, last);
    add_arms(prober, has_body ? start + 1 : start, last, context);
    if (has_body)
        last = branch(prober, last + 1, 31 * context + 1);
    if (!c_is(source, start, "if") || !c_is(source, last + 1, "else"))
        return last;
    /* A chain of `else if` is as deep at its end as at its start. */
    return branch(prober, last + 2, c_is(source, last + 2, "if") ? context : 31 * context + 2);
}

static GPtrArray *locals_of(const CSource *source, const CFunction *function)
{
    GPtrArray *locals = g_ptr_array_new();
    g_autoptr(GArray) parameters = c_parameters(source, function);
    for (unsigned i = 0; i < parameters->len; i++)
        g_ptr_array_add(locals, c_token(source, g_array_index(parameters, int, i))->text);
    for (int i = function->body; i < c_token(source, function->body)->partner; i++) {
        char *text = c_token(source, i)->text;
        if (c_is(source, i + 1, "=") && c_is_name(source, i) && !c_is(source, i - 1, ". ->") &&
            !g_ptr_array_find_with_equal_func(locals, text, g_str_equal, NULL))
            g_ptr_array_add(locals, text);
    }
    return locals;
}

static void add_function(Prober *prober, const CFunction *function)
{
    name_file(prober, function->name);
    g_string_append_printf(prober->outline->text, "function %s\n",
                           c_token(prober->source, function->name)->text);
    prober->returns_int = c_is(prober->source, function->name - 1, "int") &&
                          !c_is(prober->source, function->name - 2, "long");
    add_site(prober, function->body, function->name, function->first, function->body, 0);
    prober->locals = locals_of(prober->source, function);
    block(prober, function->body, 1);
    g_ptr_array_unref(prober->locals);
}

static void add_datum(Prober *prober, int name, CSpan declaration)
{
    g_string_append_printf(prober->outline->text, "data %s", c_token(prober->source, name)->text);
    append_entry(prober, declaration.first, declaration.last, 0, false);
}

/* Variables, types, tags and enumerators. */
static void add_data(Prober *prober, CSpan declaration)
{
    const CSource *source = prober->source;
    name_file(prober, declaration.first);
    g_autoptr(GArray) names = c_declared_names(source, declaration);
    for (unsigned i = 0; i < names->len; i++)
        add_datum(prober, g_array_index(names, int, i), declaration);
    for (int i = declaration.first; i < declaration.last; i++) {
        if (!c_is(source, i, "struct union enum"))
            continue;
        int opener = i + 1 + c_is_name(source, i + 1);
        if (opener > i + 1 && c_is(source, opener, "{"))
            add_datum(prober, i + 1, declaration);
        for (int at = opener; c_is(source, i, "enum") && c_is(source, at, "{ ,") &&
                              c_is(source, opener, "{") && c_is_name(source, at + 1);
             at = find(source, at + 1, ","))
            add_datum(prober, at + 1, declaration);
    }
}

char *c_add_probes(const CSource *source, COutline *outline)
{
    g_autoptr(GHashTable) unwatched = c_unwatched_globals(source);
    Prober prober = { source, edits_start(source), outline, .unwatched = unwatched };
    for (unsigned i = 0; i < source->functions->len; i++) {
        const CFunction *function = &g_array_index(source->functions, CFunction, i);
        if (c_token(source, function->name)->is_own)
            add_function(&prober, function);
    }
    for (unsigned i = 0; i < source->declarations->len; i++) {
        CSpan declaration = g_array_index(source->declarations, CSpan, i);
        if (c_token(source, declaration.last)->is_own && !c_is(source, declaration.first, "extern"))
            add_data(&prober, declaration);
    }
    return edits_apply(&prober.edits);
}
