#include "steps/tee.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#define QUOTING                                                                                    \
    "(?(DEFINE)"                                                                                   \
    "  (?<parens> \\( (?: (?&quoted) | (?&parens) | [^()'\"`] )*+ \\) )"                           \
    "  (?<expansion> ` (?: \\\\. | [^`] )*+ ` | \\$ (?&parens)"                                    \
    "    | \\$\\{ (?: (?&quoted) | [^}] )*+ \\} )"                                                 \
    "  (?<literal> \\$' (?: \\\\. | [^'] )*+ ' | '[^']*+' )"                                       \
    "  (?<quoted> \\\\. | (?&expansion) | (?&literal)"                                             \
    "    | \" (?: \\\\. | (?&expansion) | [^\"] )*+ \" ))"

/* One operator, comment, run of blanks or word. Whatever is quoted or substituted, a redirection,
 * and a whole [[ test ]] or (( sum )) each lie inside a word. */
static const char TOKEN[] =
    QUOTING "[ \\t]++ | \\\\\\n | \\#[^\\n]*+ | \\[\\[\\s .*? \\s\\]\\] | (?=\\(\\() (?&parens)"
            "| <<< | <<-?[ \\t]*+"
            "| (?: (?&quoted) | [<>=@?*+!] (?&parens) | [<>]& | >\\| | &> | <(?!<)"
            "    | [^ \\t\\n|&;()<'\"`] )++"
            "| \\|[|&]? | &&? | [;()\\n]";

/* One piece of a word, outside double quotes and inside them. */
#define QUOTED_PIECE "(?&expansion) | \\$(?:\\w++|[-@*\\#?$!]) | \\\\?."
static const char PIECE[] = QUOTING "(?&literal) |" QUOTED_PIECE;

/* What follows a pipe, if that is tee and cannot be a pattern of `case`. */
static const char TEE[] = "(?:\\s|\\\\\\n|\\#[^\\n]*+)*+"
                          "(?:(?:sudo|stdbuf|command|busybox)(?:[ ]+-\\w+)*[ ]+)?(?:[\\w/]*/)?tee"
                          "(?:[ \\t]++[^\\s|&;)]|[ \\t]*+(?:$|[\\n;]|&&))";

/* The words of a command, each with a space after it, if the next one is a script. ssh and the like
 * join their arguments, so there the script must be the only one. */
static const char GIVES_TO_SHELL[] =
    "(?:^|[ /])(?:(bash)|(?:a|da|k|mk|z)?sh|su(?: \\w+)?) (?:[-+]\\w*o \\w+ |[-+]\\S* )*"
    "-\\w*c\\w* (?:[-+]\\w*o \\w+ |[-+]\\S* )*$";
static const char JOINS_ARGUMENTS[] = "(?:^|[ /])(?:ssh|adb|eval) ";
static const char GIVES_JOINED[] =
    "(?(DEFINE)(?<flags>(?:-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw] \\S+ |-\\S+ "
    "|\"?\\$\\S*(?i:opt|flag|arg)\\S* )*+))"
    "(?:^|[ /])(?:ssh (?&flags)\\S+ (?&flags)|adb (?:\\S+ )*shell (?:-\\S+ )*|eval )$";

/* The same, if that shell is certain to be our child, and not behind `docker exec` or the like. */
static const char STARTS_SHELL[] = "^(?:\\S*/)?(?:ba|a|da|k|mk|z)?sh (?:-\\S+ )+$";

static const char MARK[] = "\x01"; /* stands for an expansion while a script is out of its quotes */

typedef enum { DIALECT_NONE, DIALECT_POSIX, DIALECT_BASH } ShellDialect;

typedef struct {
    GRegex *token, *piece, *quoted_piece, *tee;
} ShellPatterns;

typedef struct {
    const ShellPatterns *patterns;
    ShellDialect dialect;
    bool is_local; /* its shell can call us */
    const char *script, *at;
    GString *out;
    GPtrArray *here_ends; /* the words that end the here-documents begun on this line */
    bool wants_here_end;  /* the next word is one of them */
    size_t word_end;      /* in `out`, of the latest word */
    bool is_unreadable;
} ScriptScan;

/* The pipeline that is being read. Its places are in ScriptScan's `out`. */
typedef struct {
    bool has_begun;
    size_t start;
    unsigned tees;             /* at its end so far */
    size_t test_end, pipe_end; /* either side of the pipe into the first of those */
    bool after_pipe;           /* so a line end does not end it */
    bool in_command;           /* so a word is no keyword */
    bool after_compound;       /* so a word that is no redirection begins another pipeline */
} ShellPipeline;

static char *rewrite(const ShellPatterns *patterns, const char *script, ShellDialect dialect,
                     bool is_local);

/* Of the match at the very start; 0 if there is none. */
static size_t match_length(const GRegex *regex, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match(regex, text, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return end;
}

static bool has_match(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void add_word(GString *command, const char *word)
{
    g_autofree char *unbroken = g_strdelimit(g_strdup(word), " \t\n", '_');
    g_string_append_printf(command, "%s ", unbroken);
}

/* The shell that would run the next word of that command as a script. */
static ShellDialect dialect_of_next(const char *command, bool is_last)
{
    if (has_match(JOINS_ARGUMENTS, command))
        return is_last && has_match(GIVES_JOINED, command) ? DIALECT_POSIX : DIALECT_NONE;
    g_autoptr(GRegex) regex = g_regex_new(GIVES_TO_SHELL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, command, 0, &match))
        return DIALECT_NONE;
    return g_match_info_get_match_count(match) > 1 ? DIALECT_BASH : DIALECT_POSIX;
}

static char *rewrite_substitution(const ScriptScan *scan, const char *piece)
{
    size_t opening = g_str_has_prefix(piece, "$(") && piece[2] != '(' ? 2
                     : *piece == '`' && !strchr(piece, '\\')          ? 1
                                                                      : 0;
    /* Inside $(...), bash 5.2 loses a semicolon that follows a here-document. */
    if (!opening || !piece[opening] || has_match("(?<!<)<<(?!<)", piece))
        return g_strdup(piece);
    g_autofree char *script = g_strndup(piece + opening, strlen(piece) - opening - 1);
    g_autofree char *changed = rewrite(scan->patterns, script, scan->dialect, scan->is_local);
    return g_strdup_printf("%.*s%s%c", (int)opening, piece, changed, piece[strlen(piece) - 1]);
}

/* Takes a script out of its quotes, changes it, and quotes it again; NULL if nothing changes.
 * `marked` has a MARK for each of the `expansions`. */
static char *rewrite_quoted(const ScriptScan *scan, const char *marked, const GPtrArray *expansions,
                            ShellDialect dialect)
{
    g_autofree char *script = g_shell_unquote(marked, NULL);
    g_autofree char *changed = script ? rewrite(scan->patterns, script, dialect, false) : NULL;
    if (g_strcmp0(script, changed) == 0)
        return NULL;
    g_autofree char *quoted = g_shell_quote(changed);
    g_auto(GStrv) parts = g_strsplit(quoted, MARK, -1);
    GString *word = g_string_new(parts[0]);
    for (size_t i = 0; i < expansions->len && parts[i + 1]; i++)
        g_string_append_printf(word, "'%s'%s", (char *)expansions->pdata[i], parts[i + 1]);
    return g_string_free(word, false);
}

/* Changes the word's command substitutions, and the word itself if it is a script. */
static char *rewrite_word(const ScriptScan *scan, const char *word, const char *command)
{
    if (!strstr(word, "tee") || !strchr(word, '|') || strstr(word, MARK))
        return g_strdup(word);
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) marked = g_string_new(NULL);
    g_autoptr(GPtrArray) expansions = g_ptr_array_new_with_free_func(g_free);
    bool is_one_word = true; /* whatever the expansions give */
    for (bool in_quotes = false; *word;) {
        const GRegex *pattern = in_quotes ? scan->patterns->quoted_piece : scan->patterns->piece;
        size_t length = MAX(match_length(pattern, word), 1);
        g_autofree char *given = g_strndup(word, length);
        g_autofree char *piece = rewrite_substitution(scan, given);
        bool is_expansion = length > 1 && strchr("$`", *piece);
        word += length;
        in_quotes ^= *piece == '"';
        g_string_append(whole, piece);
        g_string_append(marked, is_expansion ? MARK : piece);
        is_one_word &= !is_expansion || (in_quotes && !has_match("^\\$(?:\\{[^}]*)?@", piece));
        if (is_expansion)
            g_ptr_array_add(expansions, g_strdup_printf(in_quotes ? "\"%s\"" : "%s", piece));
    }
    ShellDialect dialect =
        dialect_of_next(command, has_match("^[ \\t]*(?:$|[\\n;&|)#]|\\d*[<>])", scan->at));
    char *script = dialect ? rewrite_quoted(scan, marked->str, expansions, dialect) : NULL;
    /* An expansion may bring a `cd x &&` or a comment, which must stay outside the wrapping. So the
     * shell hands us the script once it has filled that in. */
    if (script && expansions->len && is_one_word && scan->is_local) {
        g_autofree char *fallback = script;
        return g_strdup_printf("\"$(/proc/%d/exe " TEE_COMMAND " -- %s %s || printf %%s %s)\"",
                               getpid(), dialect == DIALECT_BASH ? "bash" : "sh", whole->str,
                               fallback);
    }
    return script ? script : g_strdup(whole->str);
}

static void copy_here_documents(ScriptScan *scan)
{
    while (scan->here_ends->len && *scan->at) {
        size_t length = strcspn(scan->at, "\n");
        g_autofree char *line = g_strndup(scan->at, length);
        if (g_strcmp0(line + strspn(line, "\t"), scan->here_ends->pdata[0]) == 0)
            g_ptr_array_remove_index(scan->here_ends, 0);
        length += scan->at[length] == '\n';
        g_string_append_len(scan->out, scan->at, (gssize)length);
        scan->at += length;
    }
}

/* Insert from right to left, so that the places further left stay true. */
G_GNUC_PRINTF(3, 4) static void insert(ScriptScan *scan, size_t place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_insert(scan->out, (gssize)place, text);
    scan->word_end += strlen(text);
}

/* The highest descriptor below `limit` that the script does not seem to use. */
static int spare_descriptor(const char *script, int limit)
{
    for (int fd = limit - 1; fd > 3; fd--) {
        g_autofree char *use = g_strdup_printf("\\b%d[<>]|(?:&|/fd/|flock.* )%d\\b", fd, fd);
        if (!has_match(use, script))
            return fd;
    }
    return limit - 1;
}

/* With no PIPESTATUS, the two statuses go down a pipe of their own, while the output goes round it.
 * A trap sends the test's, since `||` would turn off `set -e` inside the test. BusyBox undoes all
 * redirections but those of `exec` before it runs the trap. */
static void wrap_for_any_shell(ScriptScan *scan, const ShellPipeline *line)
{
    int out = spare_descriptor(scan->script, 10), status = spare_descriptor(scan->script, out);
    insert(
        scan, scan->word_end,
        " || echo 1 >&%d; } >&%d; } | (read a || exit; read b || :; exit $((a ? a : b))); } %d>&1",
        status, out, out);
    insert(scan, line->pipe_end, " { ");
    insert(scan, line->test_end, " ) )");
    insert(scan, line->start, "{ { exec %d>&1; (trap 'echo $? >&%d' EXIT; ( exec %d>&- %d>&-; ",
           status, status, status, out);
}

static void end_pipeline(ScriptScan *scan, ShellPipeline *line)
{
    if (line->tees && scan->dialect == DIALECT_BASH) {
        insert(scan, scan->word_end, "; (exit $(($? ? $? : ${PIPESTATUS[@]: -%u:1}))); }",
               line->tees + 1);
        insert(scan, line->start, "{ ");
    } else if (line->tees && scan->dialect == DIALECT_POSIX) {
        wrap_for_any_shell(scan, line);
    }
    *line = (ShellPipeline){ 0 };
}

static void take_pipe(ScriptScan *scan, ShellPipeline *line, const char *token)
{
    g_string_append(scan->out, token);
    line->tees =
        line->has_begun && match_length(scan->patterns->tee, scan->at) ? line->tees + 1 : 0;
    if (line->tees == 1) {
        line->test_end = scan->word_end;
        line->pipe_end = scan->out->len;
    }
    line->after_pipe = true;
    line->in_command = line->after_compound = false;
}

/* The word that closes the compound command that this one opens; or NULL. */
static const char *closer_of(const char *word)
{
    static const char *const pairs[][2] = {
        { "(", ")" },      { "{", "}" },         { "if", "fi" },      { "case", "esac" },
        { "for", "done" }, { "select", "done" }, { "while", "done" }, { "until", "done" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(word, pairs[i][0]))
            return pairs[i][1];
    return NULL;
}

static void scan_list(ScriptScan *scan, const char *opener);

/* `command` holds the words of the simple command so far. */
static void take_word(ScriptScan *scan, ShellPipeline *line, const char *word, GString *command)
{
    static const char *const before_pipeline[] = { "!", "then", "elif", "else", "do", NULL };
    static const char *const before_name[] = { "for ", "select ", "function ", NULL };
    if (!line->in_command)
        g_string_truncate(command, 0);
    /* Before these, a word such as `if` is a pattern of `case`. */
    bool is_keyword =
        *word == '(' || (!line->in_command && (!*scan->at || !strchr(")|", *scan->at)));
    if (!line->has_begun && !(is_keyword && g_strv_contains(before_pipeline, word))) {
        line->has_begun = true;
        line->start = scan->out->len;
    }
    g_autofree char *changed = rewrite_word(scan, word, command->str);
    scan->word_end = g_string_append(scan->out, changed)->len;
    if (scan->wants_here_end)
        g_ptr_array_add(scan->here_ends, g_shell_unquote(word, NULL));
    scan->wants_here_end = g_str_has_prefix(word, "<<") && word[2] != '<';

    bool opens = is_keyword && closer_of(word);
    ShellDialect dialect = scan->dialect;
    /* A $(...) that was not read as one word has a here-document with a lone quote. */
    if (*word == '(' && g_str_has_suffix(scan->out->str, "$(") && strstr(scan->at, "<<"))
        scan->dialect = DIALECT_NONE;
    if (opens)
        scan_list(scan, word);
    scan->dialect = dialect;
    line->after_compound = opens || g_strv_contains(before_name, command->str) ||
                           g_str_has_prefix(word, "((") ||
                           (is_keyword && g_str_has_prefix(word, "[["));
    line->in_command =
        line->has_begun && !line->after_compound && !(is_keyword && g_str_equal(word, "time"));
    line->after_pipe = false;
    add_word(command, word);
}

static void take_operator(ScriptScan *scan, ShellPipeline *line, const char *token)
{
    if (g_str_equal(token, "&")) /* nothing waits for the status of such a pipeline */
        line->tees = 0;
    if (!line->after_pipe)
        end_pipeline(scan, line);
    g_string_append(scan->out, token);
    if (*token == '\n')
        copy_here_documents(scan);
}

/* Copies the rest of the compound command that `opener` began; or, given "", the whole script. */
static void scan_list(ScriptScan *scan, const char *opener)
{
    const char *closer = closer_of(opener);
    bool is_case = g_str_equal(opener, "case");
    ShellPipeline line = { .in_command = is_case || g_str_equal(opener, "for") ||
                                         g_str_equal(opener, "select") };
    g_autoptr(GString) command = g_string_new(NULL);
    add_word(command, opener);
    for (size_t length; (length = match_length(scan->patterns->token, scan->at));) {
        g_autofree char *token = g_strndup(scan->at, length);
        scan->at += length;
        if (strchr(" \t#", *token) || g_str_equal(token, "\\\n")) {
            g_string_append(scan->out, token);
        } else if (g_strcmp0(token, closer) == 0 && (!line.in_command || *token == ')')) {
            end_pipeline(scan, &line);
            scan->word_end = g_string_append(scan->out, token)->len;
            return;
        } else if (g_str_equal(token, "|") || g_str_equal(token, "|&")) {
            take_pipe(scan, &line, token);
        } else if (!token[strspn(token, "|&;)\n")]) {
            scan->is_unreadable |= *token == ')' && !is_case;
            take_operator(scan, &line, token);
        } else {
            if (line.after_compound && !strchr("<>", token[strspn(token, "&" G_CSET_DIGITS)]))
                end_pipeline(scan, &line);
            take_word(scan, &line, token, command);
        }
    }
    end_pipeline(scan, &line);
    scan->is_unreadable |= closer || *scan->at;
}

static char *rewrite(const ShellPatterns *patterns, const char *script, ShellDialect dialect,
                     bool is_local)
{
    if (!strstr(script, "tee") || strstr(script, "PIPESTATUS") || strstr(script, "pipestatus"))
        return g_strdup(script);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) here_ends = g_ptr_array_new_with_free_func(g_free);
    ScriptScan scan = { patterns, dialect, is_local, script, script, out, .here_ends = here_ends };
    scan_list(&scan, "");
    return g_strdup(scan.is_unreadable ? script : out->str);
}

static char *rewrite_script(const char *script, ShellDialect dialect, bool is_local)
{
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_DOTALL | G_REGEX_EXTENDED;
    g_autoptr(GRegex) token = g_regex_new(TOKEN, flags, 0, NULL);
    g_autoptr(GRegex) piece = g_regex_new(PIECE, flags, 0, NULL);
    g_autoptr(GRegex) quoted_piece = g_regex_new(QUOTING QUOTED_PIECE, flags, 0, NULL);
    g_autoptr(GRegex) tee = g_regex_new(TEE, flags, 0, NULL);
    return rewrite(&(ShellPatterns){ token, piece, quoted_piece, tee }, script, dialect, is_local);
}

char *script_keep_status_through_tee(const char *script, bool is_bash)
{
    return rewrite_script(script, is_bash ? DIALECT_BASH : DIALECT_POSIX, false);
}

char **argv_keep_status_through_tee(char **argv)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (char **word = argv; *word; word++) {
        ShellDialect dialect =
            strstr(*word, "tee") ? dialect_of_next(command->str, !word[1]) : DIALECT_NONE;
        bool is_local = dialect && has_match(STARTS_SHELL, command->str);
        add_word(command, *word);
        if (dialect) {
            g_autofree char *given = *word;
            *word = rewrite_script(given, dialect, is_local);
        }
    }
    return argv;
}
