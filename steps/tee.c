#include "steps/tee.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* One operator, comment, run of blanks or word. Whatever is quoted or substituted, a redirection,
 * and a whole [[ test ]] or (( sum )) each lie inside a word. */
static const char TOKEN[] =
    "(?(DEFINE)"
    "  (?<parens> \\( (?: (?&quoted) | (?&parens) | [^()'\"`] )*+ \\) )"
    "  (?<expansion> \\\\. | ` (?: \\\\. | [^`] )*+ ` | \\$ (?&parens)"
    "    | \\$\\{ (?: (?&quoted) | [^}] )*+ \\} )"
    "  (?<quoted> (?&expansion) | \\$' (?: \\\\. | [^'] )*+ ' | '[^']*+'"
    "    | \" (?: (?&expansion) | [^\"] )*+ \" ))"
    "[ \\t]++ | \\#[^\\n]*+ | \\[\\[\\s .*? \\s\\]\\] | (?=\\(\\() (?&parens)"
    "| <<< | <<-?[ \\t]*+"
    "| (?: (?&quoted) | [<>=@?*+!] (?&parens) | [<>]& | >\\| | &> | <(?!<)"
    "    | [^ \\t\\n|&;()<'\"`] )++"
    "| \\|[|&]? | &&? | [;()\\n]";

/* What follows a pipe, if that is tee and cannot be a pattern of `case`. */
static const char TEE[] = "(?:\\s|\\\\\\n|#[^\\n]*+)*+(?:(?:sudo|stdbuf|command)(?: +-\\w+)* "
                          "+)?(?:[\\w/]*/)?tee"
                          "(?:[ \\t]++[^\\s|&;)]|[ \\t]*+(?:$|[\\n;]|&&))";

typedef struct {
    GRegex *token, *tee;
    const char *at;
    GString *out;
    GPtrArray *here_ends; /* the words that end the here-documents begun on this line */
    bool wants_here_end;  /* the next word is one of them */
    bool after_pipe;      /* so a line end does not end the pipeline */
    size_t word_end;      /* in `out`, of the latest word */
    unsigned tees;        /* at the end of the pipeline so far */
    bool in_command;      /* so a word is no keyword */
    size_t negation_end;  /* in `out`, of the pipeline's "!"; or 0 */
    bool has_changed;
} ScriptScan;

/* Of the match at the very start; 0 if there is none. */
static size_t match_length(const GRegex *regex, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    if (g_regex_match(regex, text, 0, &match))
        g_match_info_fetch_pos(match, 0, NULL, &end);
    return end;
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

static void end_pipeline(ScriptScan *scan, const char *ending)
{
    g_autoptr(GString) added = g_string_new(NULL);
    /* Nothing waits for the status of a pipeline in the background. */
    if (scan->tees && !g_str_equal(ending, "&")) {
        g_string_printf(added, " && (exit ${PIPESTATUS[@]: -%u:1})", scan->tees + 1);
        if (scan->negation_end) {
            g_string_insert(scan->out, (gssize)scan->negation_end, " {");
            scan->word_end += strlen(" {");
            g_string_append(added, "; }");
        }
        scan->has_changed = true;
    } else if (g_str_equal(ending, "||")) {
        /* In `a | b || c | tee log`, what we add runs even if c does not, and must not see a. */
        g_string_assign(added, " && :");
    }
    g_string_insert(scan->out, (gssize)scan->word_end, added->str);
    scan->tees = 0;
    scan->negation_end = 0;
    scan->in_command = false;
}

/* Looks for a "!" before the pipeline, given the word that has just been copied. */
static void note_negation(ScriptScan *scan, const char *word)
{
    static const char *const keywords[] = { "!",    "{",     "if",    "then", "elif",
                                            "else", "while", "until", "do",   NULL };
    scan->in_command |= !g_strv_contains(keywords, word);
    if (!scan->in_command)
        scan->negation_end = g_str_equal(word, "!") ? scan->out->len : 0;
}

static void take_token(ScriptScan *scan, const char *token)
{
    bool is_blank = strchr(" \t#", *token) || g_str_equal(token, "\\\n");
    bool is_operator = !token[strspn(token, "|&;()\n")];
    bool is_pipe = g_str_equal(token, "|") || g_str_equal(token, "|&");
    if (is_pipe)
        scan->tees = match_length(scan->tee, scan->at) ? scan->tees + 1 : 0;
    else if (is_operator && !scan->after_pipe)
        end_pipeline(scan, token);
    g_string_append(scan->out, token);
    if (*token == '\n') {
        copy_here_documents(scan);
    } else if (!is_blank) {
        if (scan->wants_here_end)
            g_ptr_array_add(scan->here_ends, g_shell_unquote(token, NULL));
        scan->wants_here_end = g_str_has_prefix(token, "<<") && token[2] != '<';
        if (!is_operator)
            note_negation(scan, token);
        scan->after_pipe = is_pipe;
        scan->word_end = scan->out->len;
    }
}

char *script_keep_status_through_tee(const char *script)
{
    if (!strstr(script, "tee") || strstr(script, "pipefail") || strstr(script, "PIPESTATUS"))
        return g_strdup(script);
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_DOTALL;
    g_autoptr(GRegex) token = g_regex_new(TOKEN, flags | G_REGEX_EXTENDED, 0, NULL);
    g_autoptr(GRegex) tee = g_regex_new(TEE, flags, 0, NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) here_ends = g_ptr_array_new_with_free_func(g_free);
    ScriptScan scan = { token, tee, script, out, .here_ends = here_ends };
    for (size_t length; (length = match_length(token, scan.at));) {
        g_autofree char *text = g_strndup(scan.at, length);
        scan.at += length;
        take_token(&scan, text);
    }
    end_pipeline(&scan, "");
    return g_strdup(scan.has_changed && !*scan.at ? out->str : script);
}

/* Where SHELL [-FLAGS...] -c SCRIPT has its script, if the shell's name fits; else NULL. */
static char **find_script(char **argv, const char *shells)
{
    if (!argv[0] || !g_regex_match_simple(shells, argv[0], G_REGEX_RAW, 0))
        return NULL;
    bool takes_script = false;
    for (argv++; *argv && **argv == '-'; argv++)
        takes_script |= (*argv)[1] != '-' && strchr(*argv, 'c');
    return takes_script && *argv ? argv : NULL;
}

char **argv_keep_status_through_tee(char **argv)
{
    char **script = find_script(argv, "(^|/)bash$");
    if (script) {
        g_autofree char *given = *script;
        *script = script_keep_status_through_tee(given);
    }
    return argv;
}

const char *script_that_loses_status_in_tee(char **argv)
{
    char **script = find_script(argv, "(^|/)(|a|da|k|z)sh$");
    g_autofree char *changed = script ? script_keep_status_through_tee(*script) : NULL;
    return script && !g_str_equal(changed, *script) ? *script : NULL;
}
