#include "src/cli/args.h"

#include "src/base/error.h"
#include "src/base/files.h"

enum { SPLICE_DEPTH_LIMIT = 8, FILE_LIMIT = 1000 };

typedef struct {
    const Command *command;
    const Option **tables;
    Args *args;
    GStrvBuilder *operands;
    unsigned depth, files;
} Parser;

void args_clear(Args *args)
{
    json_decref(args->given);
    json_decref(args->options);
    g_strfreev(args->operands);
    g_strfreev(args->command);
}

/* Git's "@", "@~2" and "@{u}" are revisions, not files. */
static bool names_file(const char *word)
{
    return word[0] == '@' && word[1] && !strchr("~^{:", word[1]);
}

/* While the word at `at` is `@FILE`, puts the file's lines in its place. `files` counts them. */
static bool expand_at(char ***words, size_t at, unsigned *files, GError **error)
{
    while ((*words)[at] && names_file((*words)[at])) {
        if (++*files > FILE_LIMIT)
            return fail(error, "%s: more than %d files of arguments; does one include itself?",
                        (*words)[at], FILE_LIMIT);
        g_auto(GStrv) lines = file_read_lines((*words)[at] + 1, error);
        if (!lines)
            return false;
        g_autoptr(GStrvBuilder) spliced = g_strv_builder_new();
        for (size_t i = 0; i < at; i++)
            g_strv_builder_add(spliced, (*words)[i]);
        for (char **line = lines; *line; line++)
            g_strv_builder_add(spliced, g_strchomp(*line));
        g_strv_builder_addv(spliced, (const char **)*words + at + 1);
        g_strfreev(*words);
        *words = g_strv_builder_end(spliced);
    }
    return true;
}

bool args_find_command(char ***words, size_t *at, GError **error)
{
    unsigned files = 0;
    for (*at = 0; expand_at(words, *at, &files, error);) {
        char **rest = *words + *at;
        if (!rest[0] && *at)
            --*at; /* the last file was empty */
        if (!rest[0] || !rest[1] || !g_str_has_prefix(rest[0], "--"))
            return true;
        *at += g_str_equal(rest[0], "--cli-options") && rest[2] ? 2 : 1;
    }
    return false;
}

static const Option *find_long(const Parser *parser, const char *name, GError **error)
{
    const Option *found = option_find(parser->tables, name);
    const Option *flag;
    if (found)
        return found;
    for (size_t i = 0; *name && (flag = option_at(parser->tables, i)); i++) {
        if (!g_str_has_prefix(flag->name, name))
            continue;
        if (found && !g_str_equal(found->name, flag->name))
            return fail_null(error, "--%s could be --%s or --%s", name, found->name, flag->name);
        found = found ? found : flag;
    }
    return found ? found
                 : fail_null(error, "unknown flag --%s; did you mean --%s?", name,
                             option_nearest(parser->tables, name));
}

static const Option *find_short(const Parser *parser, char letter, GError **error)
{
    const Option *flag;
    for (size_t i = 0; (flag = option_at(parser->tables, i)); i++)
        if (flag->letter == letter)
            return flag;
    return fail_null(error, "unknown flag -%c; see `bisector %s --help`", letter,
                     parser->command->name);
}

/* `*value` is what came attached to the flag, or NULL. */
static const Option *find_flag(const Parser *parser, const char *word, const char **value,
                               GError **error)
{
    if (word[1] != '-') {
        *value = word[2] ? word + 2 + (word[2] == '=') : NULL;
        return find_short(parser, word[1], error);
    }
    const char *equals = strchrnul(word, '=');
    g_autofree char *name = g_strndup(word + 2, equals - word - 2);
    *value = *equals ? equals + 1 : NULL;
    bool may_negate =
        !*value && g_str_has_prefix(name, "no-") && !option_find(parser->tables, name);
    const Option *negated = may_negate ? find_long(parser, name + 3, NULL) : NULL;
    if (!negated || negated->type != OPTION_SWITCH)
        return find_long(parser, name, error);
    *value = "false";
    return negated;
}

static json_t *take_remaining(const char *attached, char ***words)
{
    json_t *rest = json_array();
    if (attached)
        json_array_append_new(rest, json_string_nocheck(attached));
    while ((*words)[1])
        json_array_append_new(rest, json_string_nocheck(*++*words));
    return rest;
}

static json_t *take_value(const Option *flag, const char *attached, char ***words, GError **error)
{
    if (flag->traits & FLAG_TAKES_REST)
        return take_remaining(attached, words);
    if (flag->type == OPTION_SWITCH)
        return option_parse(flag, attached ? attached : "", error);
    g_auto(GStrv) wanted = g_strsplit(flag->value, " ", -1);
    g_autoptr(json_t) values = json_array();
    for (char **each = wanted; *each; each++, attached = NULL) {
        const char *next = (*words)[1];
        if (!attached && (!next || g_str_equal(next, "--")))
            return fail_null(error, "it needs %s", flag->value);
        json_t *value = option_parse(flag, attached ? attached : *++*words, error);
        if (!value)
            return NULL;
        json_array_append_new(values, value);
        if (flag->traits & FLAG_OR_LIST && strpbrk(json_string_value(value), "=,"))
            break;
    }
    return json_incref(json_array_size(values) > 1 ? values : json_array_get(values, 0));
}

static bool parse_words(Parser *parser, char **words, GError **error);

static bool splice_cli_options(Parser *parser, const char *path, GError **error)
{
    g_autoptr(Node) root = yaml_load(path, error);
    if (!root)
        return false;
    const Node *line = node_get(root, "cmd-line");
    if (!line || (line->text && !line->text[strspn(line->text, " \n")]))
        return true;
    if (!line->text || parser->depth == SPLICE_DEPTH_LIMIT)
        return fail(error, "%s:%u: cmd-line must be text, and must not include itself", path,
                    line->line);
    g_auto(GStrv) words = NULL;
    parser->depth++;
    bool ok =
        g_shell_parse_argv(line->text, NULL, &words, error) && parse_words(parser, words, error);
    if (!ok && parser->depth == 1)
        g_prefix_error(error, "%s:%u: ", path, line->line);
    parser->depth--;
    return ok;
}

/* Moves `*words` to the last word that the flag took. */
static bool parse_flag(Parser *parser, char ***words, GError **error)
{
    const char *attached;
    const Option *flag = find_flag(parser, **words, &attached, error);
    if (!flag)
        return false;
    g_autoptr(json_t) value = take_value(flag, attached, words, error);
    if (!value)
        return fail_prefixed(error, "--%s: ", flag->name);
    json_t *given = parser->args->given;
    if (g_str_equal(flag->name, "cli-options"))
        return splice_cli_options(parser, json_string_value(value), error);
    if (flag->traits & FLAG_REPEATED)
        json_append_at(given, flag->name, json_incref(value));
    else
        json_object_set(given, flag->name, value);
    return true;
}

static bool take_rest(Parser *parser, char **rest, GError **error)
{
    if (!parser->command->takes_command) {
        g_strv_builder_addv(parser->operands, (const char **)rest);
        return true;
    }
    g_strfreev(parser->args->command);
    parser->args->command = g_strdupv(rest);
    return *rest || fail(error, "no command follows --");
}

/* A flag takes its values as they are, so `@FILE` counts only where a flag or an operand could. */
static bool parse_words(Parser *parser, char **given, GError **error)
{
    g_auto(GStrv) words = g_strdupv(given);
    for (size_t at = 0; expand_at(&words, at, &parser->files, error);) {
        char **word = words + at;
        if (!*word)
            return true;
        if (g_str_equal(*word, "--"))
            return take_rest(parser, word + 1, error);
        if ((*word)[0] != '-' || !(*word)[1])
            g_strv_builder_add(parser->operands, *word);
        else if (!parse_flag(parser, &word, error))
            return false;
        at = word - words + 1;
    }
    return false;
}

bool args_parse(const Command *command, char **words, Args *args, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (OptionTables table = command->flags; table && *table; table++)
        g_ptr_array_add(tables, (void *)*table);
    g_ptr_array_add(tables, (void *)global_flags);
    g_ptr_array_add(tables, NULL);

    *args = (Args){ .given = json_object() };
    g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
    Parser parser = { command, (const Option **)tables->pdata, args, operands, 0, 0 };
    bool ok = parse_words(&parser, words, error);
    args->operands = g_strv_builder_end(operands);
    args->operand_count = g_strv_length(args->operands);
    args->options = json_copy(args->given);
    options_add_defaults(command->flags, args->options);
    return ok && (args->operand_count <= command->most_operands ||
                  fail(error, "unexpected argument '%s'%s", args->operands[command->most_operands],
                       command->takes_command ? "; a command goes after --" : ""));
}
