#include "steps/languages/c/rewrite.h"

#include "src/base/error.h"
#include "steps/languages/c/edits.h"

#include <string.h>

#define TYPE_WORDS                                                                                 \
    "auto bool char const double enum extern float int long register short signed static struct "  \
    "union unsigned void volatile _Bool"

/* How a name on a line gives its value. */
typedef struct {
    enum { NO_VALUE, PARAMETER, READ, WRITTEN } role;
    int first, last;               /* the expression whose value is reported */
    int target_first, target_last; /* WRITTEN: what it is assigned to */
} NameUse;

static const CFunction *function_at(const CSource *source, int index)
{
    for (unsigned i = 0; i < source->functions->len; i++) {
        const CFunction *function = &g_array_index(source->functions, CFunction, i);
        if (index > function->name && index < c_token(source, function->body)->partner)
            return function;
    }
    return NULL;
}

static int expression_end(const CSource *source, int index)
{
    int open_conditions = 0;
    for (; *c_token(source, index)->text; index = c_token(source, index)->partner + 1) {
        open_conditions += c_is(source, index, "?") - c_is(source, index, ":");
        if (open_conditions < 0 || c_is(source, index, "; ) ] }") ||
            (!open_conditions && c_is(source, index, ",")))
            break;
    }
    return index - 1;
}

static bool starts_declaration(const CSource *source, int index)
{
    if (c_is(source, index, TYPE_WORDS))
        return true;
    int next = index + 1;
    while (c_is(source, next, "* const"))
        next++;
    return c_is_name(source, index) && c_is_name(source, next);
}

/* Whether the name is in the part of a declaration that is not an initialiser. */
static bool is_declared_here(const CSource *source, int index)
{
    bool passed_comma = false;
    int i = index - 1;
    for (; i >= 0 && !c_is(source, i, "; { ( ["); i = MIN(i, c_token(source, i)->partner) - 1) {
        if (c_is(source, i, "}") && !c_is(source, c_token(source, i)->partner - 1, "="))
            break;
        if (c_is(source, i, "=") && !passed_comma)
            return false;
        passed_comma |= c_is(source, i, ",");
    }
    bool in_expression = c_is(source, i, "[") ||
                         (c_is(source, i, "(") && !c_is(source, i - 1, "for")) ||
                         (c_is(source, i, "{") && c_is(source, i - 1, "= ,"));
    bool in_for_header =
        c_is(source, i, ";") && c_is(source, expression_end(source, index) + 1, ")");
    return !in_expression && !in_for_header && starts_declaration(source, i + 1);
}

static bool ends_operand(const CSource *source, int index)
{
    int opener = c_token(source, index)->partner;
    if (c_is(source, index, ")"))
        return !c_is(source, opener - 1, "if while for") && !c_is(source, opener + 1, TYPE_WORDS);
    return c_is(source, index, "] ++ --") || c_is_name(source, index) ||
           (c_token(source, index)->kind != C_PUNCTUATION &&
            c_token(source, index)->kind != C_WORD);
}

/* The name with its members, subscripts, arguments and leading stars. */
static void widen(const CSource *source, NameUse *use)
{
    while (c_is(source, use->first - 1, ". ->") && ends_operand(source, use->first - 2)) {
        use->first -= 2;
        while (c_is(source, use->first, "] )")) {
            use->first = c_token(source, use->first)->partner;
            use->first -= c_is(source, use->first - 1, "]") || c_is_name(source, use->first - 1);
        }
    }
    while (c_is(source, use->last + 1, ". -> [ ( ++ --"))
        use->last = c_token(source, use->last + 1)->partner + c_is(source, use->last + 1, ". ->");
    while (c_is(source, use->first - 1, "* ++ --") && !ends_operand(source, use->first - 2))
        use->first--;
}

static NameUse assigned(const CSource *source, NameUse target)
{
    int first = target.last + 2;
    return (NameUse){ c_is(source, first, "{") ? NO_VALUE : WRITTEN, first,
                      expression_end(source, first), target.first, target.last };
}

static NameUse use_of(const CSource *source, int index)
{
    NameUse none = { .role = NO_VALUE };
    NameUse use = { READ, .first = index, .last = index };
    const CFunction *function = function_at(source, index);
    if (!function || !c_is_name(source, index))
        return none;
    if (index < function->body) {
        g_autoptr(GArray) names = c_parameters(source, function);
        for (unsigned i = 0; i < names->len; i++)
            if (g_array_index(names, int, i) == index)
                return (NameUse){ .role = PARAMETER };
        return none;
    }
    if (is_declared_here(source, index))
        return c_is(source, index + 1, "=") ? assigned(source, use) : none;
    bool is_cast = c_is(source, index - 1, "(") && c_is(source, index + 1, ")") &&
                   g_str_has_suffix(c_token(source, index)->text, "_t");
    bool is_label = c_is(source, index + 1, ":") && c_is(source, index - 1, "; { }");
    if (is_cast || is_label || c_is(source, index - 1, "goto case struct enum union sizeof"))
        return none;
    widen(source, &use);
    if (c_is(source, use.first - 1, "& .") && !ends_operand(source, use.first - 2))
        return none;
    if (c_is(source, use.last + 1, "="))
        return assigned(source, use);
    if (c_is(source, use.last + 1, "+= -= *= /= %= &= |= ^= <<= >>="))
        use.last = expression_end(source, use.last + 2);
    return use;
}

static int find_point(const CSource *source, const TracePoint *point, GError **error)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    int seen = 0;
    for (int i = 0; i < (int)source->tokens->len; i++) {
        const CToken *token = c_token(source, i);
        if (token->line != point->line || use_of(source, i).role == NO_VALUE)
            continue;
        if (g_str_equal(token->text, point->name) && ++seen == point->occurrence)
            return i;
        g_string_append_printf(listed, "%s%s", listed->len ? ", " : "", token->text);
    }
    g_autofree char *base = g_path_get_basename(point->file);
    g_autofree char *nth = g_strdup_printf(":%d", point->occurrence);
    error_set(error, "%s:%d: no point %s%s; on that line: %s", base, point->line, point->name,
              point->occurrence > 1 ? nth : "", listed->len ? listed->str : "nothing");
    return -1;
}

static char *note_text(const CSource *source, const CFunction *function, unsigned number,
                       const char *variable)
{
    GString *note = g_string_new(NULL);
    g_string_printf(note, "{ BISECTOR_NOTE(%u, %s, ", number, variable);
    g_autoptr(GArray) names = c_parameters(source, function);
    for (unsigned i = 0; i < names->len; i++)
        g_string_append_printf(note, "BISECTOR_ARGUMENT(%s)",
                               c_token(source, g_array_index(names, int, i))->text);
    return g_string_free(g_string_append(note, ") }"), false);
}

static void add_point(Edits *edits, int index, unsigned number)
{
    const CSource *source = edits->source;
    const CFunction *function = function_at(source, index);
    NameUse use = use_of(source, index);
    g_autofree char *variable = use.role == PARAMETER ? g_strdup(c_token(source, index)->text)
                                                      : g_strdup_printf("bisector_%u", number);
    g_autofree char *note = note_text(source, function, number, variable);
    if (use.role == PARAMETER) {
        g_string_append_printf(edit_at(edits->after, function->body), "(%s);", note);
        return;
    }
    g_autofree char *target = c_text(source, use.target_first, use.target_last);
    g_autofree char *type =
        use.role == READ ? g_strdup("__auto_type") : g_strdup_printf("__typeof__(%s)", target);
    g_string_append_printf(edit_at(edits->before, use.first), "({ %s %s = (", type, variable);
    g_autofree char *end = g_strdup_printf("); %s %s; })", note, variable);
    g_string_prepend(edit_at(edits->after, use.last), end);
}

char *c_instrument(const CSource *source, const char *path, const GPtrArray *points, GError **error)
{
    g_autofree int *tokens = g_new(int, points->len);
    for (unsigned i = 0; i < points->len; i++) {
        const TracePoint *point = points->pdata[i];
        bool is_here = g_str_equal(point->file, path);
        tokens[i] = is_here ? find_point(source, point, error) : -1;
        if (is_here && tokens[i] < 0)
            return NULL;
    }
    Edits edits = edits_start(source);
    for (unsigned i = 0; points->len && i < source->functions->len; i++)
        g_string_append(edit_at(edits.after, g_array_index(source->functions, CFunction, i).body),
                        " BISECTOR_FRAME ");
    /* In the order of the source, so that an expression's edits enclose those of its parts. */
    for (int token = 0; token < (int)source->tokens->len; token++)
        for (unsigned i = 0; i < points->len; i++)
            if (tokens[i] == token)
                add_point(&edits, token, i);
    return edits_apply(&edits);
}
