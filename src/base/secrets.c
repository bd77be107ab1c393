#include "src/base/secrets.h"

/* Masking a shorter one would strike ordinary words or numbers, and so change results. */
enum { SHORTEST_MASKED = 6, SHORTEST_MASKED_NUMBER = 12, LONGEST_WORD = 16 };

static const char *const variables[] = { ARTIFACTORY_TOKEN, ARTIFACTORIAL_TOKEN };

typedef struct {
    const char *name;
    const char *text; /* NULL if there is none to mask */
    size_t length;
} Secret;

/* Longest first, since one may hold another. Their texts are interned. */
static GArray *added;

static size_t secret_count(void)
{
    return G_N_ELEMENTS(variables) + (added ? added->len : 0);
}

/* The services' tokens come first, without the blanks that one read from a file brings along. */
static Secret secret_at(size_t index)
{
    if (index >= G_N_ELEMENTS(variables))
        return g_array_index(added, Secret, index - G_N_ELEMENTS(variables));
    const char *token = g_getenv(variables[index]);
    token = token ? token + strspn(token, " \t\r\n") : "";
    size_t length = strcspn(token, " \t\r\n");
    return (Secret){ variables[index], length >= SHORTEST_MASKED ? token : NULL, length };
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool has_secret_name(const char *name)
{
    static const char secret[] =
        "(TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|SSHPASS|(ACCESS|API|"
        "AUTH|"
        "DEPLOY|ENCRYPTION|LICEN[CS]E|MASTER|PRIVATE|SECRET|SIGNING|SSH)[_-]?KEY)([^A-Z]|$)|"
        "(^PASS|[_-](PASS|PWD|PW|PAT|AUTH))[_0-9]*$";
    static const char about_one[] =
        "_(FILE|PATH|DIR|DIRECTORY|ID|NAME|USER|USERNAME|TYPE|LIMIT|COUNT|SIZE|LENGTH|TTL|TIMEOUT|"
        "PROMPT|MODE|BACKEND|ENDPOINT|VERSION|CMD|COMMAND|HELPER|(?<!WEBHOOK_)UR[LI])$";
    static GRegex *compiled; /* it is tried on the whole environment */
    if (!compiled)
        compiled = g_regex_new(secret, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_match(compiled, name, 0, NULL) && !matches(about_one, name);
}

/* The password of SCHEME://USER:PASSWORD@HOST; or NULL. */
static char *password_in_url(const char *value)
{
    const char *user = strstr(value, "://");
    const char *colon = user ? user + strlen("://") + strcspn(user + strlen("://"), ":/@ ") : "";
    size_t length = *colon == ':' ? strcspn(colon + 1, "/@ ") : 0;
    return length && colon[length + 1] == '@' ? g_strndup(colon + 1, length) : NULL;
}

bool secrets_recognise(const char *name, const char *value)
{
    g_autofree char *password = password_in_url(value);
    return password ||
           (has_secret_name(name) && !matches("^([0-9]{0,2}|true|false|yes|no|on|off)$", value));
}

static bool is_path(const char *text)
{
    return g_str_has_prefix(text, "~/") ||
           (strchr(text, '/') && g_file_test(text, G_FILE_TEST_EXISTS));
}

static bool is_ordinary(const char *name, const char *text, const char *public_text)
{
    static const char words_of_results[] = "testsuites testcase classname message failures failed "
                                           "errors passed skipped output action package result";
    size_t length = strlen(text);
    bool is_number = strspn(text, "0123456789.") == length;
    if (length < (is_number ? SHORTEST_MASKED_NUMBER : SHORTEST_MASKED))
        return true;
    return is_path(text) || (length <= LONGEST_WORD && matches("^[A-Z_-]+$", text) &&
                             (strcasestr(name, text) || strcasestr(public_text, text) ||
                              strcasestr(words_of_results, text)));
}

static void insert_by_length(const char *name, const char *text)
{
    Secret secret = { g_intern_string(name), g_intern_string(text), strlen(text) };
    added = added ? added : g_array_new(false, false, sizeof(Secret));
    guint at = 0;
    for (; at < added->len && g_array_index(added, Secret, at).length >= secret.length; at++)
        if (g_array_index(added, Secret, at).text == secret.text)
            return;
    g_array_insert_val(added, at, secret);
}

/* Also as XML and JSON would write it, since result files are masked before they are parsed. */
static void insert_spellings(const char *name, const char *text)
{
    static const char *const escapes[][5][2] = {
        { { "&", "&amp;" },
          { "<", "&lt;" },
          { ">", "&gt;" },
          { "\"", "&quot;" },
          { "'", "&apos;" } },
        { { "\\", "\\\\" },
          { "\"", "\\\"" },
          { "&", "\\u0026" },
          { "<", "\\u003c" },
          { ">", "\\u003e" } },
    };
    insert_by_length(name, text);
    for (size_t format = 0; format < G_N_ELEMENTS(escapes); format++) {
        g_autoptr(GString) spelling = g_string_new(text);
        /* Writers differ in how far down the list they go. */
        for (size_t i = 0; i < G_N_ELEMENTS(*escapes); i++)
            if (g_string_replace(spelling, escapes[format][i][0], escapes[format][i][1], 0))
                insert_by_length(name, spelling->str);
    }
}

void secrets_add(const char *name, const char *value, const char *public_text)
{
    if (!secrets_recognise(name, value))
        return;
    g_autofree char *password = password_in_url(value);
    /* Line by line, since a terminal or a prefix changes what lies between lines. */
    g_auto(GStrv) lines = g_strsplit(password ? password : value, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!is_ordinary(name, g_strstrip(*line), public_text))
            insert_spellings(name, *line);
}

bool secrets_must_not_be_stored(const char *name, const char *value)
{
    return has_secret_name(name) && secrets_recognise(name, value) && g_ascii_isalnum(*value) &&
           !is_path(value) && !strcasestr(name, value);
}

char *secrets_password_in(const char *text)
{
    for (const char *at = text; (at = strstr(at, "://")); at++) {
        g_autofree char *password = password_in_url(at);
        /* The shell fills in such a one. */
        if (password && !strpbrk(password, "$`\"'{"))
            return g_steal_pointer(&password);
    }
    return NULL;
}

static void hide(GString *text, const char *before, const char *secret)
{
    g_autofree char *shown = g_strconcat(before, secret, NULL);
    g_autofree char *hidden = g_strconcat(before, "***", NULL);
    g_string_replace(text, shown, hidden, 0);
}

void secrets_hide(GString *text, const char *word)
{
    g_autofree char *password = secrets_password_in(word);
    if (password)
        hide(text, ":", password);
    g_autoptr(GRegex) label = g_regex_new("(\\w++)(?:=|: )", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(label, word, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *before = g_match_info_fetch(match, 0);
        g_autofree char *name = g_match_info_fetch(match, 1);
        int end;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        const char *value = word + end;
        if (has_secret_name(name) && secrets_recognise(name, value))
            hide(text, is_ordinary(name, value, "") ? before : "", value);
    }
}

char **secrets_withhold(char **env, bool all)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (all || !secret_at(i).text)
            env = g_environ_unsetenv(env, variables[i]);
    return env;
}

const char *secrets_find(const char *text)
{
    for (size_t i = 0; i < secret_count(); i++) {
        Secret secret = secret_at(i);
        if (secret.text && memmem(text, strlen(text), secret.text, secret.length))
            return secret.name;
    }
    return NULL;
}

void secrets_mask(char *bytes, size_t length)
{
    for (size_t i = 0; i < secret_count(); i++) {
        Secret secret = secret_at(i);
        for (char *at = bytes;
             secret.text && (at = memmem(at, bytes + length - at, secret.text, secret.length));
             at += secret.length)
            memset(at, '*', secret.length);
    }
}

bool secrets_exist(void)
{
    return added || secret_at(0).text || secret_at(1).text;
}

/* The length of the longest end of the text that a secret starts with. */
static size_t doubtful_end(const GString *text)
{
    size_t longest = 0;
    for (size_t i = 0; i < secret_count(); i++) {
        Secret secret = secret_at(i);
        for (size_t end = secret.text ? MIN(secret.length - 1, text->len) : 0; end > longest; end--)
            if (memcmp(text->str + text->len - end, secret.text, end) == 0)
                longest = end;
    }
    return longest;
}

bool masker_feed(const char *bytes, size_t length, void *context, G_GNUC_UNUSED GError **error)
{
    Masker *masker = context;
    if (!masker->held && !secrets_exist()) {
        masker->receive(bytes, length, masker->context);
        return true;
    }
    GString *held = masker->held = masker->held ? masker->held : g_string_new(NULL);
    g_string_append_len(held, bytes, (gssize)length);
    secrets_mask(held->str, held->len);
    size_t safe = held->len - doubtful_end(held);
    if (safe)
        masker->receive(held->str, safe, masker->context);
    g_string_erase(held, 0, (gssize)safe);
    return true;
}

static void append_to_spool(const char *bytes, size_t length, void *spool)
{
    spool_append(spool, bytes, length);
}

Masker masker_for_spool(Spool *spool)
{
    return (Masker){ append_to_spool, .context = spool };
}

void masker_finish(Masker *masker)
{
    if (!masker->held)
        return;
    if (masker->held->len)
        masker->receive(masker->held->str, masker->held->len, masker->context);
    g_string_free(g_steal_pointer(&masker->held), true);
}
