#include "src/lab/authorship.h"

#include "src/base/files.h"

#include <sys/random.h>
#include <unistd.h>

enum { KEY_SIZE = 32 };

/* Linked into place, so that of several first runs all end up with one key. */
static void make_key(const char *path)
{
    char key[KEY_SIZE];
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    g_auto(Fd) fd = make_parent_dirs(path, NULL) ? g_mkstemp(draft) : -1;
    if (fd < 0)
        return;
    if (getrandom(key, sizeof key, 0) == KEY_SIZE && write_all(fd, key, sizeof key) &&
        fdatasync(fd) == 0)
        (void)!link(draft, path);
    unlink(draft);
}

/* NULL if there is no key. */
static char *keyed_digest(const json_t *value, bool may_make_key)
{
    g_autofree char *path = g_build_filename(g_get_user_state_dir(), "bisector", "key", NULL);
    if (may_make_key && !g_file_test(path, G_FILE_TEST_EXISTS))
        make_key(path);
    size_t length = 0;
    g_autofree char *key = file_read(path, KEY_SIZE, &length, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!key || length != KEY_SIZE || !json_append(text, value, JSON_COMPACT | JSON_SORT_KEYS))
        return NULL;
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key, length, text->str,
                                     (gssize)text->len);
}

static char *seal_of(const json_t *settings, bool may_make_key)
{
    g_autoptr(json_t) unsealed = json_copy((json_t *)settings);
    json_object_del(unsealed, "seal");
    return keyed_digest(unsealed, may_make_key);
}

char *authorship_digest(const json_t *array)
{
    char *digest = keyed_digest(array, true);
    return digest ? digest : g_uuid_string_random();
}

void authorship_seal(json_t *settings)
{
    g_autofree char *seal = seal_of(settings, true);
    if (seal)
        json_object_set_new(settings, "seal", json_string(seal));
}

bool authorship_is_ours(const json_t *settings)
{
    g_autofree char *seal = json_get_text(settings, "seal") ? seal_of(settings, false) : NULL;
    return seal && g_str_equal(seal, json_get_text(settings, "seal"));
}

void authorship_carry(const json_t *earlier, json_t *settings)
{
    if (authorship_is_ours(earlier))
        authorship_seal(settings);
}
