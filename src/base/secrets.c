#include "src/base/secrets.h"

#include "src/base/secrets_spot.h"

#include <fnmatch.h>

/* Masking a shorter one would strike ordinary words or numbers, and so change results. */
enum { SHORTEST_MASKED = 6, SHORTEST_MASKED_MIXED = 4, SHORTEST_MASKED_NUMBER = 12 };

enum { LONGEST_WORD = 16, BASE64_LINE = 76 };

static const char *const variables[] = { ARTIFACTORY_TOKEN, ARTIFACTORIAL_TOKEN };

typedef struct {
    const char *name;
    const char *text; /* NULL if there is none to mask */
    size_t length;
    size_t shown; /* this much of its start is a label, which stays */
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
    return (Secret){ variables[index], length >= SHORTEST_MASKED ? token : NULL, length, 0 };
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *part_of(const char *text, size_t start, size_t end)
{
    return g_strndup(text + start, end - start);
}

bool secrets_recognise(const char *name, const char *value)
{
    g_autoptr(GArray) spots = secret_spots(value);
    return spots->len || secret_is_named(name, value);
}

static bool is_ordinary(const char *name, const char *text, const char *public_text)
{
    static const char words_of_results[] = "testsuites testcase classname message failures failed "
                                           "errors passed skipped output action package result";
    size_t length = strlen(text);
    if (length < SHORTEST_MASKED_MIXED || secret_is_path(text))
        return true;
    if (strspn(text, "0123456789.") == length)
        return length < SHORTEST_MASKED_NUMBER;
    bool is_word = length <= LONGEST_WORD && matches("^[A-Z_-]+$", text);
    if (length < SHORTEST_MASKED && (is_word || matches("^[0-9A-F]+$", text)))
        return true;
    return (is_word || length < SHORTEST_MASKED) &&
           (strcasestr(name, text) || strcasestr(public_text, text) ||
            strcasestr(words_of_results, text));
}

static void insert_by_length(const char *name, const char *text, size_t shown)
{
    Secret secret = { g_intern_string(name), g_intern_string(text), strlen(text), shown };
    added = added ? added : g_array_new(false, false, sizeof(Secret));
    guint at = 0;
    for (; at < added->len && g_array_index(added, Secret, at).length >= secret.length; at++)
        if (g_array_index(added, Secret, at).text == secret.text)
            return;
    g_array_insert_val(added, at, secret);
}

/* Within a longer text, such as user:password, it may start at any of three offsets in a group. The
 * digits at each end that it shares with its neighbours are left out. */
static void insert_base64(const char *name, const char *text)
{
    for (size_t offset = 0; strlen(text) >= SHORTEST_MASKED && offset < 3; offset++) {
        g_autofree char *shifted = g_strdup_printf("%*s%s", (int)offset, "", text);
        g_autofree char *encoded = g_base64_encode((const guchar *)shifted, strlen(shifted));
        g_autofree char *own = part_of(encoded, (offset * 8 + 5) / 6, strlen(shifted) * 8 / 6);
        /* The `base64` program wraps its lines. */
        for (size_t at = 0; !offset && at + SHORTEST_MASKED <= strlen(own); at += BASE64_LINE) {
            g_autofree char *line = g_strndup(own + at, BASE64_LINE);
            insert_by_length(name, line, 0);
        }
        insert_by_length(name, own, 0);
        insert_by_length(name, g_strdelimit(g_strdelimit(own, "+", '-'), "/", '_'), 0);
    }
}

static void insert_url_encoded(const char *name, const char *text)
{
    /* What common encoders leave as it is. */
    static const char *const spared[] = { "", "/", "!*'()" };
    for (size_t i = 0; i < G_N_ELEMENTS(spared); i++) {
        g_autofree char *escaped = g_uri_escape_string(text, spared[i], false);
        g_autoptr(GString) in_form = g_string_new(escaped);
        g_string_replace(in_form, "%20", "+", 0);
        insert_by_length(name, escaped, 0);
        insert_by_length(name, in_form->str, 0);
    }
}

/* As JSON that keeps to ASCII. */
static void insert_ascii_json(const char *name, const char *text)
{
    g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, NULL, NULL);
    g_autoptr(GString) spelling = g_string_new(NULL);
    for (size_t i = 0; units && units[i]; i++)
        if (units[i] > 127)
            g_string_append_printf(spelling, "\\u%04x", units[i]);
        else
            g_string_append_printf(spelling, "%s%c", strchr("\\\"", units[i]) ? "\\" : "",
                                   units[i]);
    if (units)
        insert_by_length(name, spelling->str, 0);
}

/* Also as a step may encode it. Result files, too, are masked before they are parsed. */
static void insert_spellings(const char *name, const char *text)
{
    static const char *const escapes[][5][2] = {
        { { "&", "&amp;" },
          { "<", "&lt;" },
          { ">", "&gt;" },
          { "\"", "&quot;" },
          { "'", "&apos;" } },
        { { "&", "&amp;" }, { "<", "&lt;" }, { ">", "&gt;" }, { "\"", "&#34;" }, { "'", "&#39;" } },
        { { "\\", "\\\\" },
          { "\"", "\\\"" },
          { "&", "\\u0026" },
          { "<", "\\u003c" },
          { ">", "\\u003e" } },
        { { "\\", "\\\\" }, { "\"", "\\\"" }, { "\t", "\\t" }, { "/", "\\/" } },
        { { "'", "'\\''" } },
    };
    insert_by_length(name, text, 0);
    for (size_t format = 0; format < G_N_ELEMENTS(escapes); format++) {
        g_autoptr(GString) spelling = g_string_new(text);
        /* Writers differ in how far down the list they go. */
        for (size_t i = 0; i < G_N_ELEMENTS(*escapes) && escapes[format][i][0]; i++)
            if (g_string_replace(spelling, escapes[format][i][0], escapes[format][i][1], 0))
                insert_by_length(name, spelling->str, 0);
    }
    insert_ascii_json(name, text);
    insert_url_encoded(name, text);
    insert_base64(name, text);
}

/* One that is too ordinary to be masked everywhere is still masked after its label, as `env` and
 * `set -x` print it. */
static void insert_labelled(const char *name, const char *label, const char *text,
                            const char *public_text)
{
    g_autoptr(GString) whole = g_string_new(label);
    g_strdelimit(whole->str, WORD_BREAK, ' ');
    g_string_replace(whole, "'", "", 0);
    if (!strchr(label, ':') || strchr(label, '"') == strrchr(label, '"')) /* not JSON */
        g_string_replace(whole, "\"", "", 0);
    size_t shown = whole->len;
    g_string_append(whole, text);
    if (!shown || !*text || secret_is_path(text) || strstr(public_text, whole->str))
        return;
    insert_by_length(name, whole->str, shown);
    if (g_str_has_suffix(label, ":")) /* HTTP's basic authentication */
        insert_base64(name, whole->str);
}

/* Line by line, since a terminal or a prefix changes what lies between lines. */
static void add_value(const char *name, const char *label, const char *value,
                      const char *public_text)
{
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!is_ordinary(name, g_strstrip(*line), public_text))
            insert_spellings(name, *line);
        else if (line == lines)
            insert_labelled(name, label, *line, public_text);
}

void secrets_add_written(const char *name, const char *value, const char *public_text)
{
    g_autoptr(GArray) spots = secret_spots(value);
    for (guint i = 0; i < spots->len; i++) {
        SecretSpot spot = g_array_index(spots, SecretSpot, i);
        g_autofree char *label = part_of(value, spot.label, spot.start);
        g_autofree char *written = part_of(value, spot.start, spot.end);
        /* What the program gets, once a shell or a URL's parser has read it. */
        g_autofree char *read = strchr(written, '\\') ? g_shell_unquote(written, NULL)
                                                      : g_uri_unescape_string(written, NULL);
        add_value(name, label, written, public_text);
        if (read && !g_str_equal(read, written))
            add_value(name, label, read, public_text);
    }
}

void secrets_add(const char *name, const char *value, const char *public_text)
{
    secrets_add_written(name, value, public_text);
    if (!secret_is_named(name, value))
        return;
    g_autofree char *label = g_strconcat(name, "=", NULL);
    add_value(name, label, value, public_text);
}

bool secrets_is_distinctive(const char *name, const char *value)
{
    return secret_is_named(name, value) && !is_ordinary(name, value, value);
}

static void hide(GString *text, const char *name, const char *before, const char *secret)
{
    const char *label = is_ordinary(name, secret, "") ? before : "";
    g_autofree char *shown = g_strconcat(label, secret, NULL);
    g_autofree char *hidden = g_strconcat(label, "***", NULL);
    g_string_replace(text, shown, hidden, 0);
}

void secrets_hide(GString *text, const char *word)
{
    g_autoptr(GRegex) label = g_regex_new("(\\w++)(?:=|: )", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(label, word, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *before = g_match_info_fetch(match, 0);
        g_autofree char *name = g_match_info_fetch(match, 1);
        int end;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        if (secret_is_named(name, word + end))
            hide(text, name, before, word + end);
    }
    g_autoptr(GArray) spots = secret_spots(word);
    for (guint i = 0; i < spots->len; i++) {
        SecretSpot spot = g_array_index(spots, SecretSpot, i);
        g_autofree char *before = part_of(word, spot.label, spot.start);
        g_autofree char *secret = part_of(word, spot.start, spot.end);
        hide(text, "", before, secret);
    }
}

/* A command that only reads reports has added none of these. */
static char *without_inherited(const char *text)
{
    GString *masked = g_string_new(text);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name);
        if (!value || !*value || !strstr(masked->str, value) ||
            !secrets_is_distinctive(*name, value))
            continue;
        g_autofree char *stars = g_strnfill(strlen(value), '*');
        g_string_replace(masked, value, stars, 0);
    }
    return g_string_free(masked, false);
}

char *secrets_masked(const char *command)
{
    char *masked = without_inherited(command);
    secrets_mask(masked, strlen(masked));
    g_autoptr(GArray) spots = secret_spots(masked);
    for (guint i = 0; i < spots->len; i++) {
        SecretSpot spot = g_array_index(spots, SecretSpot, i);
        memset(masked + spot.start, '*', spot.end - spot.start);
    }
    return masked;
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
    return secrets_find_in(text, strlen(text));
}

const char *secrets_find_in(const char *bytes, size_t length)
{
    for (size_t i = 0; i < secret_count(); i++) {
        Secret secret = secret_at(i);
        if (secret.text && memmem(bytes, length, secret.text, secret.length))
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
            memset(at + secret.shown, '*', secret.length - secret.shown);
    }
}

bool secrets_seem_masked(const char *text, size_t length)
{
    return memmem(text, length, "****", SHORTEST_MASKED_MIXED);
}

/* The length of the part of a glob, other than a star, that stands for one character. */
static size_t glob_part_length(const char *glob)
{
    const char *close = *glob == '[' && glob[1] ? strchr(glob + 2, ']') : NULL;
    return close ? (size_t)(close + 1 - glob) : *glob == '\\' && glob[1] ? 2 : 1;
}

bool secrets_may_hide_match(const char *glob, const char *name)
{
    size_t length = strlen(name), same = 0;
    if (!secrets_seem_masked(name, length))
        return false;
    while (name[same] && glob[same] && (name[same] == '*' || name[same] == glob[same]))
        same++;
    if (!name[same] && !glob[same]) /* pasted as it is, brackets and all */
        return true;
    /* Whether the glob so far can match the first so many bytes. */
    g_autofree bool *reaches = g_new0(bool, length + 1);
    reaches[0] = true;
    for (; *glob; glob += glob_part_length(glob)) {
        g_autofree char *part = g_strndup(glob, glob_part_length(glob));
        for (size_t i = 1; *glob == '*' && i <= length; i++)
            reaches[i] |= reaches[i - 1];
        for (size_t i = length; *glob != '*' && i > 0; i--)
            reaches[i] = reaches[i - 1] &&
                         (name[i - 1] == '*' || fnmatch(part, (char[]){ name[i - 1], 0 }, 0) == 0);
        reaches[0] &= *glob == '*';
    }
    return reaches[length];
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
            if (text->str[text->len - end] == *secret.text &&
                memcmp(text->str + text->len - end, secret.text, end) == 0)
                longest = end;
    }
    return longest;
}

static void deliver(Masker *masker, size_t length)
{
    if (masker->spool && memcmp(masker->held->str, masker->plain->str, length) != 0)
        spool_note_hidden(masker->spool, masker->held->str, masker->plain->str, length);
    if (length)
        masker->receive(masker->held->str, length, masker->context);
    g_string_erase(masker->held, 0, (gssize)length);
    g_string_erase(masker->plain, 0, (gssize)length);
}

bool masker_feed(const char *bytes, size_t length, void *context, G_GNUC_UNUSED GError **error)
{
    Masker *masker = context;
    if (!masker->held && !secrets_exist()) {
        masker->receive(bytes, length, masker->context);
        return true;
    }
    GString *held = masker->held = masker->held ? masker->held : g_string_new(NULL);
    masker->plain = masker->plain ? masker->plain : g_string_new(NULL);
    g_string_append_len(held, bytes, (gssize)length);
    g_string_append_len(masker->plain, bytes, (gssize)length);
    secrets_mask(held->str, held->len);
    deliver(masker, held->len - doubtful_end(held));
    return true;
}

static void append_to_spool(const char *bytes, size_t length, void *spool)
{
    spool_append(spool, bytes, length);
}

Masker masker_for_spool(Spool *spool)
{
    return (Masker){ append_to_spool, .context = spool, .spool = spool };
}

void masker_finish(Masker *masker)
{
    if (!masker->held)
        return;
    deliver(masker, masker->held->len);
    g_string_free(g_steal_pointer(&masker->plain), true);
    g_string_free(g_steal_pointer(&masker->held), true);
}
