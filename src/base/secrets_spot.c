#include "src/base/secrets_spot.h"

#include "src/base/text.h"

#define SECRET_WORD                                                                                \
    "(?:TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|SSHPASS|STOREPASS|"       \
    "(?:ACCESS|API|AUTH|DEPLOY|ENCRYPTION|LICEN[CS]E|MASTER|PRIVATE|SECRET|SIGNING|SSH)[_-]?KEY)"
#define SHORT_WORD "(?:PASS|PWD|PW|PAT|AUTH)"
#define GAP "[ \\t" WORD_BREAK "]"
#define QUOTE "(?:\\\\?\"|')"
#define SAME_COMMAND "\\b(?:(?!&&)[^;|\\n])*?" GAP

enum { URL_ANNOUNCEMENTS = 2 };

/* Each starts at its label and ends where its secret starts. A group holds a name. */
static const char *const announcements[] = {
    /* https://user:password@host, and a token in place of the user */
    "://\\K[^\\s:/@" WORD_BREAK "]*+:(?=[^\\s/" WORD_BREAK "]+@(?!sha256:))",
    "https?://(?=[\\w-]{20,}+@)",
    "\\b(?i:authorization)" QUOTE "?: *" QUOTE "?(?:[A-Za-z-]++ ++(?![-\\\\]))?+",
    "\\bBearer +",
    "\\bcurl" SAME_COMMAND "(?:-[A-Za-z]*u|-U|--user|--proxy-user)(?:=|" GAP "*+)\\K" QUOTE
    "?[^\\s:" WORD_BREAK "]*+:",
    "\\bsshpass(?:" GAP "+-v)?" GAP "+\\K-p" GAP "*+",
    "\\b(?:docker|podman|helm|oc|az|skopeo)\\b[^;|\\n]{0,20}\\blogin" SAME_COMMAND "\\K-p" GAP "*+",
    "\\b(?:mysql|mysqldump|mysqladmin|mariadb)" SAME_COMMAND "\\K-p",
    "\\bipmitool" SAME_COMMAND "\\K-P" GAP "*+",
    "\\bredis-cli" SAME_COMMAND "\\K-a" GAP "++",
    /* Tokens of GitHub, GitLab and Slack */
    "\\b(?=(?:gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\\w-]{16})",
    /* These count only if the name is a secret's: --flag value, name=value, "name": "value", and
     * Header-Name: value. */
    "(?<![\\w.-])--?+(?!(?:no|ask|with|without|use|skip|show|print|check)-)([\\w.-]*(?"
    "i:" SECRET_WORD "|" SHORT_WORD "))" GAP "++(?!-)",
    "(?<![\\w.-])-*+([A-Za-z_][\\w.-]*+)=",
    QUOTE "([\\w.-]++)" QUOTE ": *" QUOTE,
    "(?<![\\w.-])(\\w++-[\\w-]++): +",
};

/* `compiled` keeps the pattern, since some are tried on the whole environment. */
static bool matches(GRegex **compiled, const char *pattern, const char *text)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_match(*compiled, text, 0, NULL);
}

static bool is_switch(const char *value)
{
    static GRegex *compiled;
    return matches(&compiled, "^([0-9]{0,2}|true|false|yes|no|on|off|none|null|\\*+)$", value);
}

bool secret_is_named(const char *name, const char *value)
{
    static const char secret[] = SECRET_WORD "([^A-Z]|$)|(^PASS|[_.-]" SHORT_WORD ")[_0-9]*$";
    static const char about_one[] =
        "[_.-](FILE|PATH|DIR|DIRECTORY|ID|NAME|USER|USERNAME|TYPE|LIMIT|COUNT|SIZE|LENGTH|TTL|"
        "TIMEOUT|PROMPT|MODE|BACKEND|ENDPOINT|VERSION|CMD|COMMAND|HELPER|STDIN|ENV|FD|FORMAT|"
        "PATTERN|POLICY|(?<!WEBHOOK_)UR[LI])$";
    /* A compiler's pass or a test's, and a parser's token. */
    static const char other_sense[] =
        "(^D?|[_.-])(LLVM|MLIR|GCC|CLANG|OPT|COMPILER|CODEGEN|IR|RTL|RENDER|SHADER|RUN|PRINT|DEBUG|"
        "BEFORE|AFTER|FIRST|SECOND|LAST|SINGLE|MULTI|EXPECT|EXPECTED|MUST|SHOULD|ON|ENABLE|"
        "DISABLE|SKIP|TWO|NUM|TOTAL|TESTS)[_-]PASS[_0-9]*$|"
        "(^D?|[_.-])(MAX|MIN|NUM|EOS|BOS|PAD|UNK|STOP|START|END)[_-]TOKEN";
    static GRegex *compiled[3];
    return matches(&compiled[0], secret, name) && !matches(&compiled[1], about_one, name) &&
           !matches(&compiled[2], other_sense, name) && !is_switch(value);
}

bool secret_is_path(const char *value)
{
    return g_str_has_prefix(value, "~/") || g_str_has_prefix(value, "./") ||
           g_str_has_prefix(value, "../") ||
           (strchr(value, '/') && g_file_test(value, G_FILE_TEST_EXISTS));
}

/* The quote that is open at the end of the label; or 0. */
static char open_quote(const char *label, const char *end)
{
    char quote = 0;
    for (; label < end; label++)
        if (quote ? *label == quote : *label == '"' || *label == '\'')
            quote = quote ? 0 : *label;
    return quote;
}

/* Whether `at` starts a word that no shell will read, or is in one that is no script. */
static bool is_in_plain_word(const char *text, const char *at)
{
    const char *start = at;
    while (start > text && !strchr(" \t\n" WORD_BREAK, start[-1]))
        start--;
    return start > text && start[-1] == *WORD_BREAK &&
           (start == at || at[strcspn(at, " \t\n" WORD_BREAK)] == *WORD_BREAK);
}

static size_t unquoted_length(const char *value)
{
    size_t length = 0;
    while (!strchr(" \t\r\n'\";&|<>()" WORD_BREAK, value[length])) {
        if (value[length] == '\\' && strchr("\"" WORD_BREAK, value[length + 1]))
            break;
        length += value[length] == '\\' ? 2 : 1;
    }
    return length;
}

static size_t quoted_length(const char *value, char quote)
{
    size_t length = strcspn(value, (char[]){ quote, *WORD_BREAK, 0 });
    return length - (quote == '"' && length && value[length - 1] == '\\');
}

/* Up to the next name of a list, as in token=x&page=2 or --export=TOKEN=x,LANG=C. */
static size_t item_length(const char *value, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        size_t name = i + 1;
        while (strchr(",&;", value[i]) && (g_ascii_isalpha(value[name]) || value[name] == '_'))
            name++;
        if (name > i + 2 && value[name] == '=')
            return i;
    }
    return length;
}

static size_t length_in_url(const char *value)
{
    const char *at = memrchr(value, '@', strcspn(value, " \t\n/" WORD_BREAK));
    return at ? (size_t)(at - value) : 0;
}

/* Sets the spot's end, and moves its start past a quote. False if something is filled in there. */
static bool delimit(const char *text, SecretSpot *spot, bool is_in_url)
{
    static GRegex *variable, *expansion;
    const char *value = text + spot->start;
    char quote = open_quote(text + spot->label, value);
    bool is_plain = !quote && is_in_plain_word(text, value) && !strchr("'\"", *value);
    if (!quote && !is_in_url) {
        const char *first = value + g_str_has_prefix(value, "\\\"");
        quote = open_quote(first, first + 1);
        value = quote ? first + 1 : value;
    }
    size_t length = is_in_url  ? length_in_url(value)
                    : quote    ? quoted_length(value, quote)
                    : is_plain ? item_length(value, strcspn(value, WORD_BREAK))
                               : item_length(value, unquoted_length(value));
    g_autofree char *secret = g_strndup(value, length);
    spot->start = value - text;
    spot->end = spot->start + length;
    return !matches(&variable, "^[\"']?(\\$[{(a-z_]|\\$[0-9@*]$|[{<`=]|%[(s])", secret) &&
           (is_plain || quote == '\'' || !matches(&expansion, "(?<!\\\\)[$`]", secret));
}

static bool is_secret(const char *name, const char *value)
{
    static GRegex *pattern, *word;
    /* As in grep 'token=.*' */
    if (is_switch(value) || secret_is_path(value) ||
        matches(&pattern, "^(\\.[*+]|\\[.*\\][*+]|\\\\[dsw(])", value))
        return false;
    /* Neither token=token nor --pass licm nor pass=100% gives one away. */
    return !name || (secret_is_named(name, value) && !same_key(name, value) &&
                     !(g_str_equal(name, "pass") && matches(&word, "^([a-z_-]+|[^a-z]+)$", value)));
}

static void add_if_secret(GArray *spots, const char *text, const GMatchInfo *match, bool is_in_url)
{
    int label, start;
    g_match_info_fetch_pos(match, 0, &label, &start);
    SecretSpot spot = { .label = label, .start = start };
    g_autofree char *name = g_match_info_fetch(match, 1);
    if ((name && !secret_is_named(name, "any")) || !delimit(text, &spot, is_in_url))
        return;
    g_autofree char *value = g_strndup(text + spot.start, spot.end - spot.start);
    if (is_secret(name, value))
        secret_spots_add(spots, spot);
}

void secret_spots_add(GArray *spots, SecretSpot spot)
{
    guint at = spots->len;
    while (at && g_array_index(spots, SecretSpot, at - 1).start >= spot.end)
        at--;
    if (!at || g_array_index(spots, SecretSpot, at - 1).end <= spot.start)
        g_array_insert_val(spots, at, spot);
}

GArray *secret_spots(const char *text)
{
    static GRegex *compiled[G_N_ELEMENTS(announcements)];
    GArray *spots = g_array_new(false, false, sizeof(SecretSpot));
    if (!strpbrk(text, "=:_- "))
        return spots;
    g_autofree char *joined = g_strdup(text);
    for (char *at = joined; (at = strstr(at, "\\\n"));) /* a line that goes on */
        memset(at, ' ', 2);
    for (size_t i = 0; i < G_N_ELEMENTS(announcements); i++) {
        if (!compiled[i])
            compiled[i] = g_regex_new(announcements[i], G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(compiled[i], joined, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL))
            add_if_secret(spots, joined, match, i < URL_ANNOUNCEMENTS);
    }
    return spots;
}
