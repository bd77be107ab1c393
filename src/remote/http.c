#include "src/remote/http.h"

#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/remote/libcurl.h"

typedef struct {
    const Libcurl *curl;
    CURL *handle;
    const HttpRequest *request;
    uint64_t sent;
    curl_off_t moved;
    int64_t moved_at;
    GError *error;
} Transfer;

static size_t read_payload(char *bytes, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    const Payload *payload = transfer->request->payload;
    size_t length = MIN(size * count, payload->length - transfer->sent);
    if (!read_all_at(payload->fd, bytes, length, transfer->sent)) {
        error_set(&transfer->error, "cannot read %s", payload->name);
        return CURL_READFUNC_ABORT;
    }
    transfer->sent += length;
    return length;
}

static long status_of(const Transfer *transfer)
{
    long status = 0;
    transfer->curl->easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t write_reply(char *bytes, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    const HttpRequest *request = transfer->request;
    return status_of(transfer) / 100 != 2 ||
                   request->receive(bytes, size * count, request->context, &transfer->error)
               ? size * count
               : 0;
}

static int note_progress(void *context, G_GNUC_UNUSED curl_off_t to_receive, curl_off_t received,
                         G_GNUC_UNUSED curl_off_t to_send, curl_off_t sent)
{
    Transfer *transfer = context;
    StallCheck stall_check = transfer->request->stall_check;
    if (received + sent != transfer->moved)
        transfer->moved_at = g_get_monotonic_time();
    transfer->moved = received + sent;
    return !stall_check.goes_on(seconds_since(transfer->moved_at), stall_check.context);
}

static curl_mime *set_payload(Transfer *transfer)
{
    const Libcurl *curl = transfer->curl;
    const HttpRequest *request = transfer->request;
    curl_off_t length = (curl_off_t)request->payload->length;
    if (!request->file_field) {
        curl->easy_setopt(transfer->handle, CURLOPT_UPLOAD, 1L);
        curl->easy_setopt(transfer->handle, CURLOPT_INFILESIZE_LARGE, length);
        curl->easy_setopt(transfer->handle, CURLOPT_READFUNCTION, read_payload);
        curl->easy_setopt(transfer->handle, CURLOPT_READDATA, transfer);
        return NULL;
    }
    curl_mime *form = curl->mime_init(transfer->handle);
    curl_mimepart *part = curl->mime_addpart(form);
    curl->mime_name(part, request->text_field);
    curl->mime_data(part, request->text, CURL_ZERO_TERMINATED);
    part = curl->mime_addpart(form);
    curl->mime_name(part, request->file_field);
    curl->mime_filename(part, request->payload->name);
    curl->mime_data_cb(part, length, read_payload, NULL, NULL, transfer);
    curl->easy_setopt(transfer->handle, CURLOPT_MIMEPOST, form);
    return form;
}

static CURLcode perform(Transfer *transfer)
{
    const Libcurl *curl = transfer->curl;
    CURL *handle = transfer->handle;
    /* Servers that know no "100 Continue" would cost a second for each file. */
    struct curl_slist *headers = curl->slist_append(NULL, "Expect:");
    for (const char *const *header = transfer->request->headers; header && *header; header++)
        headers = curl->slist_append(headers, *header);
    curl_mime *form = transfer->request->payload ? set_payload(transfer) : NULL;
    curl->easy_setopt(handle, CURLOPT_URL, transfer->request->url);
    curl->easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl->easy_setopt(handle, CURLOPT_USERAGENT, "bisector/" BISECTOR_VERSION);
    curl->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, write_reply);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, note_progress);
    curl->easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    if (g_getenv("CURL_CA_BUNDLE"))
        curl->easy_setopt(handle, CURLOPT_CAINFO, g_getenv("CURL_CA_BUNDLE"));
    CURLcode code = curl->easy_perform(handle);
    curl->mime_free(form);
    curl->slist_free_all(headers);
    return code;
}

static void judge(Transfer *transfer, CURLcode code, char **location)
{
    enum { TIMED_OUT = 408, TOO_MANY = 429, SERVER_FAULTS = 500 };
    GError **error = &transfer->error;
    long status = status_of(transfer);
    const char *redirect = NULL;
    transfer->curl->easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &redirect);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        g_set_error(error, BISECTOR_ERROR, HTTP_GIVEN_UP, "gave up waiting for the server");
    else if (code != CURLE_OK)
        g_set_error(error, BISECTOR_ERROR, HTTP_FOR_NOW, "%s", transfer->curl->easy_strerror(code));
    else if (redirect && status / 100 == 3)
        *location = g_strdup(redirect);
    else if (status / 100 != 2)
        g_set_error(error, BISECTOR_ERROR,
                    status >= SERVER_FAULTS || status == TIMED_OUT || status == TOO_MANY
                        ? HTTP_FOR_NOW
                        : HTTP_FOR_GOOD,
                    "the server answered HTTP %ld", status);
}

bool http_request(const HttpRequest *request, char **location, GError **error)
{
    g_autofree char *origin = http_origin(request->url, error);
    if (!origin)
        return false;
    const Libcurl *curl = libcurl_load(NULL);
    Transfer transfer = { curl, curl->easy_init(), request, .moved_at = g_get_monotonic_time() };
    CURLcode code = perform(&transfer);
    if (!transfer.error)
        judge(&transfer, code, location);
    curl_off_t retry_after = 0;
    curl->easy_getinfo(transfer.handle, CURLINFO_RETRY_AFTER, &retry_after);
    *request->retry_after = CLAMP(retry_after, 0, G_MAXINT32);
    curl->easy_cleanup(transfer.handle);
    if (transfer.error)
        g_propagate_error(error, transfer.error);
    return !transfer.error;
}

bool http_is_url(const char *text)
{
    return g_ascii_strncasecmp(text, "http://", strlen("http://")) == 0 ||
           g_ascii_strncasecmp(text, "https://", strlen("https://")) == 0;
}

char *http_origin(const char *url, GError **error)
{
    static const CURLUPart wanted[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };
    const Libcurl *curl = libcurl_load(error);
    if (!curl)
        return NULL;
    CURLU *parsed = curl->url();
    char *parts[G_N_ELEMENTS(wanted)] = { NULL };
    bool ok = http_is_url(url) && curl->url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(wanted); i++)
        ok = curl->url_get(parsed, wanted[i], &parts[i], CURLU_DEFAULT_PORT) == CURLUE_OK;
    g_autofree char *origin =
        ok ? g_strdup_printf("%s://%s:%s", parts[0], parts[1], parts[2]) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        curl->free(parts[i]);
    curl->url_cleanup(parsed);
    return ok ? g_ascii_strdown(origin, -1)
              : fail_null(error, "not a valid http:// or https:// URL");
}

char *http_public_url(const char *url)
{
    g_autoptr(GRegex) user = g_regex_new("^([^/]*//)[^/?#]*@", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(user, url, -1, 0, "\\1", 0, NULL);
}
