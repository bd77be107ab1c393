/* One HTTP request. Redirects are the caller's to follow, since it knows where a token may go. */
#pragma once
#include "src/base/spool.h"

/* An error's code: whether another try could help. */
enum { HTTP_FOR_GOOD = 0, HTTP_FOR_NOW = -1, HTTP_GIVEN_UP = -2 };

/* The first `length` bytes of a file. */
typedef struct {
    int fd;
    uint64_t length;
    const char *name;
} Payload;

/* Asked about once a second, with the time since a byte last moved; false gives up. */
typedef struct {
    bool (*goes_on)(double still_seconds, void *context);
    void *context;
} StallCheck;

typedef struct {
    const char *url;
    const char *const *headers; /* may be NULL */
    const Payload *payload;     /* NULL: GET */
    /* With `file_field`, a POST of a form, with one text field too; otherwise a PUT. */
    const char *file_field, *text_field, *text;
    BytesFunc receive; /* the body of a successful reply */
    void *context;
    StallCheck stall_check;
    int64_t *retry_after; /* gets the seconds that the reply asks us to wait, or 0 */
} HttpRequest;

/* True for success, and for a redirect, which sets `*location`. Errors do not name the URL. */
bool http_request(const HttpRequest *request, char **location, GError **error);

bool http_is_url(const char *text);

/* "https://host:443", as libcurl reads the URL; NULL unless it is one of HTTP or HTTPS. */
char *http_origin(const char *url, GError **error);

/* Without a user and password. */
char *http_public_url(const char *url);
