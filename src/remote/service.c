#include "src/remote/service.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/json.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { REDIRECT_LIMIT = 10, REPLY_LIMIT = 1 << 16, DOWNLOAD_TRIES = 3, STILL_SECONDS = 30 };
enum { LONGEST_PAUSE_SECONDS = 300 };

/* All NULL if none is named. */
typedef struct {
    bool is_artifactory;
    char *folder;     /* with no slash at its end */
    char *properties; /* Artifactory's ";name=value..." */
    char *token;
    char *origin;
} Service;

static void service_clear(Service *service)
{
    g_free(service->folder);
    g_free(service->properties);
    g_free(service->token);
    g_free(service->origin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Service, service_clear)

static char *setting(const char *name)
{
    return g_strstrip(g_strdup(g_getenv(name) ? g_getenv(name) : ""));
}

static bool is_set(const char *name)
{
    g_autofree char *value = setting(name);
    return *value;
}

static void trim_slashes(char *text)
{
    for (size_t end = strlen(text); end && text[end - 1] == '/';)
        text[--end] = '\0';
}

static bool load(Service *service, bool is_artifactory, GError **error)
{
    const char *folder_name = is_artifactory ? "ARTIFACTORY_FOLDER" : "ARTIFACTORIAL_FOLDER";
    const char *token_name = is_artifactory ? ARTIFACTORY_TOKEN : ARTIFACTORIAL_TOKEN;
    g_autofree char *given = setting(folder_name);
    size_t length = is_artifactory ? strcspn(given, ";") : strlen(given);
    *service = (Service){ is_artifactory, g_strndup(given, length), g_strdup(given + length),
                          .token = setting(token_name) };
    trim_slashes(service->folder);
    trim_slashes(service->properties);
    if (strpbrk(service->token, " \t\r\n"))
        return fail(error, "%s holds a blank or a line break", token_name);
    if (!*given)
        return fail(error, "%s is not set", folder_name);
    service->origin = http_origin(service->folder, error);
    return service->origin || fail_prefixed(error, "%s: ", folder_name);
}

static bool load_for_upload(Service *service, GError **error)
{
    bool has_artifactorial = is_set("ARTIFACTORIAL_FOLDER") || is_set(ARTIFACTORIAL_TOKEN);
    if (is_set(ARTIFACTORY_TOKEN) || (is_set("ARTIFACTORY_FOLDER") && !has_artifactorial))
        return load(service, true, error);
    if (has_artifactorial)
        return load(service, false, error);
    return fail(error, "to upload, set ARTIFACTORY_FOLDER and ARTIFACTORY_TOKEN, or "
                       "ARTIFACTORIAL_FOLDER and ARTIFACTORIAL_TOKEN");
}

bool service_check(GError **error)
{
    g_auto(Service) service = { 0 };
    return load_for_upload(&service, error);
}

static bool is_at(const Service *service, const char *url)
{
    g_autofree char *origin = http_origin(url, NULL);
    return origin && g_strcmp0(origin, service->origin) == 0;
}

static bool holds_token(const char *url)
{
    g_autofree char *plain = g_uri_unescape_string(url, NULL);
    return secrets_find(url) || (plain && secrets_find(plain));
}

/* Artifactory's API keys begin with "AKC". Its access tokens are JWTs, or references to one, which
 * begin with "reftkn" in base64. Any other token, such as a proxy's, goes in both headers. */
static void add_token_headers(GStrvBuilder *headers, const char *token)
{
    g_autofree char *key = g_strconcat("X-JFrog-Art-Api: ", token, NULL);
    g_autofree char *bearer = g_strconcat("Authorization: Bearer ", token, NULL);
    if (!g_str_has_prefix(token, "eyJ") && !g_str_has_prefix(token, "cmVmdGtu"))
        g_strv_builder_add(headers, key);
    if (!g_str_has_prefix(token, "AKC"))
        g_strv_builder_add(headers, bearer);
}

static bool request_once(const Service *service, HttpRequest request, const char *checksum,
                         char **location, GError **error)
{
    bool is_home = is_at(service, request.url);
    if (!is_home && (request.payload || holds_token(request.url)))
        return fail(error, "refused to send %s to another origin than the service's",
                    request.payload ? "an upload" : "a token");
    bool shows_token = is_home && *service->token;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (checksum)
        g_strv_builder_add(builder, checksum);
    if (shows_token && service->is_artifactory)
        add_token_headers(builder, service->token);
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    g_autoptr(GString) url = g_string_new_len(request.url, (gssize)strcspn(request.url, "#"));
    if (shows_token && !service->is_artifactory && !request.payload && !holds_token(url->str)) {
        g_string_append(url, strchr(url->str, '?') ? "&token=" : "?token=");
        g_string_append_uri_escaped(url, service->token, NULL, false);
    }
    request.url = url->str;
    request.headers = (const char *const *)headers;
    return http_request(&request, location, error);
}

static bool follow(const Service *service, HttpRequest request, const char *checksum,
                   GError **error)
{
    g_autofree char *url = g_strdup(request.url);
    for (int hops = 0; url && hops <= REDIRECT_LIMIT; hops++) {
        g_autofree char *asked = g_steal_pointer(&url);
        request.url = asked;
        if (!request_once(service, request, checksum, &url, error))
            return false;
    }
    return !url || fail(error, "more than %d redirects", REDIRECT_LIMIT);
}

static bool keep_reply(const char *bytes, size_t length, void *context, GError **error)
{
    return g_string_append_len(context, bytes, (gssize)length)->len <= REPLY_LIMIT ||
           fail(error, "the server's reply is too long to be the service's");
}

static char *checksum_header(const Payload *payload, GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    guchar block[1 << 16];
    for (uint64_t at = 0; at < payload->length; at += sizeof block) {
        size_t length = MIN(sizeof block, payload->length - at);
        if (!read_all_at(payload->fd, block, length, at))
            return fail_null(error, "cannot read %s", payload->name);
        g_checksum_update(sum, block, (gssize)length);
    }
    return g_strconcat("X-Checksum-Md5: ", g_checksum_get_string(sum), NULL);
}

static char *put_artifactory(const Service *service, HttpRequest request, GError **error)
{
    g_autofree char *name = g_uri_escape_string(request.payload->name, NULL, false);
    g_autofree char *properties = g_uri_escape_string(service->properties, ";=,%\\|:/+", false);
    g_autofree char *url = g_strconcat(service->folder, "/", name, properties, NULL);
    g_autofree char *checksum = checksum_header(request.payload, error);
    request.url = url;
    if (!checksum || !follow(service, request, checksum, error))
        return NULL;
    g_autoptr(json_t) reply = json_loads(((GString *)request.context)->str, 0, NULL);
    return g_strdup(json_get_text_or(reply, "downloadUri", ""));
}

/* The reply is a URL or, from older servers, a path that starts with the folder's name. */
static char *post_artifactorial(const Service *service, HttpRequest request, GError **error)
{
    request.url = service->folder;
    request.file_field = "path";
    request.text_field = "token";
    request.text = service->token;
    if (!follow(service, request, NULL, error))
        return NULL;
    const char *reply = g_strstrip(((GString *)request.context)->str);
    const char *slash = strchr(reply, '/');
    if (http_is_url(reply) || !slash || strpbrk(reply, "<>\n"))
        return g_strdup(reply);
    return g_strconcat(service->folder, slash, NULL);
}

char *service_upload(const Payload *payload, StallCheck stall_check, int64_t *retry_after,
                     GError **error)
{
    g_auto(Service) service = { 0 };
    if (!load_for_upload(&service, error))
        return NULL;
    g_autoptr(GString) reply = g_string_new(NULL);
    HttpRequest request = { .payload = payload,
                            .receive = keep_reply,
                            .context = reply,
                            .stall_check = stall_check,
                            .retry_after = retry_after };
    g_autofree char *url = service.is_artifactory ? put_artifactory(&service, request, error)
                                                  : post_artifactorial(&service, request, error);
    if (!url)
        return NULL;
    if (holds_token(url))
        url[strcspn(url, "?")] = '\0';
    if (!http_is_url(url) || holds_token(url)) /* such as the login page of a proxy */
        return fail_null(error, "the server's reply gives no URL for it");
    return http_public_url(url);
}

static bool write_to_file(const char *bytes, size_t length, void *fd, GError **error)
{
    return write_all(GPOINTER_TO_INT(fd), bytes, length) || fail_errno(error, "cannot write");
}

static bool is_moving(double still_seconds, G_GNUC_UNUSED void *context)
{
    return still_seconds < STILL_SECONDS;
}

static bool download_once(const char *url, const char *path, int64_t *retry_after, GError **error)
{
    g_auto(Service) artifactory = { 0 };
    g_auto(Service) artifactorial = { 0 };
    bool uses_artifactory = load(&artifactory, true, NULL) && is_at(&artifactory, url);
    load(&artifactorial, false, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    HttpRequest request = { .url = url,
                            .receive = write_to_file,
                            .context = GINT_TO_POINTER(fd),
                            .stall_check = { .goes_on = is_moving },
                            .retry_after = retry_after };
    bool ok = follow(uses_artifactory ? &artifactory : &artifactorial, request, NULL, error);
    return (close(fd) == 0 || fail_errno(ok ? error : NULL, "cannot write %s", path)) && ok;
}

bool service_download(const char *url, const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".part", NULL);
    g_autoptr(GError) cause = NULL;
    if (!make_parent_dirs(path, error))
        return false;
    g_autofree char *shown = http_public_url(url);
    secrets_mask(shown, strlen(shown));
    int64_t asked = 0;
    for (int tries = 1; !download_once(url, draft, &asked, &cause); tries++) {
        unlink(draft);
        if (cause->code != HTTP_FOR_NOW || tries == DOWNLOAD_TRIES || signals_caught())
            return fail(error, "cannot download %s: %s", shown, cause->message);
        if (asked > LONGEST_PAUSE_SECONDS)
            return fail(error, "cannot download %s: %s, and says to try again in %" PRId64 " s",
                        shown, cause->message, asked);
        if (asked)
            console_notice("%s: waiting %" PRId64 " s, as the server asks", shown, asked);
        g_clear_error(&cause);
        fd_is_ready(signals_fd(INTERRUPT_FIRST), MAX(tries * 500, (int)asked * 1000));
    }
    return rename(draft, path) == 0 || fail_errno(error, "cannot write %s", path);
}
