#include "src/base/secrets.h"

/* Masking a shorter one would strike ordinary words, and so change results. */
enum { SHORTEST_MASKED = 6 };

static const char *const variables[] = { ARTIFACTORY_TOKEN, ARTIFACTORIAL_TOKEN };

/* Without the blanks that a token read from a file brings along. NULL if there is none to mask. */
static const char *token_at(size_t index, size_t *length)
{
    const char *token = g_getenv(variables[index]);
    if (!token)
        return NULL;
    token += strspn(token, " \t\r\n");
    *length = strcspn(token, " \t\r\n");
    return *length >= SHORTEST_MASKED ? token : NULL;
}

char **secrets_withhold(char **env, bool all)
{
    size_t length;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (all || !token_at(i, &length))
            env = g_environ_unsetenv(env, variables[i]);
    return env;
}

const char *secrets_find(const char *text)
{
    size_t length;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *token = token_at(i, &length);
        if (token && memmem(text, strlen(text), token, length))
            return variables[i];
    }
    return NULL;
}

void secrets_mask(char *bytes, size_t length)
{
    size_t size;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *token = token_at(i, &size);
        for (char *at = bytes; token && (at = memmem(at, bytes + length - at, token, size));
             at += size)
            memset(at, '*', size);
    }
}

bool secrets_exist(void)
{
    size_t length;
    return token_at(0, &length) || token_at(1, &length);
}

/* The length of the longest end of the text that a token starts with. */
static size_t doubtful_end(const GString *text)
{
    size_t longest = 0;
    size_t size;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *token = token_at(i, &size);
        for (size_t end = token ? MIN(size - 1, text->len) : 0; end > longest; end--)
            if (memcmp(text->str + text->len - end, token, end) == 0)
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
