/* Artifactory and Artifactorial, as the environment names them: NAME_FOLDER and NAME_TOKEN. A
 * token is sent only to the scheme, host and port of its folder. Error codes are those of http.h.
 */
#pragma once
#include "src/remote/http.h"

/* Fails unless a service is named, and soundly. */
bool service_check(GError **error);

/* Returns the URL from which to get it back. `retry_after` is that of HttpRequest. */
char *service_upload(const Payload *payload, StallCheck stall_check, int64_t *retry_after,
                     GError **error);

/* From any URL, with no service needed. The file appears only once it is whole. */
bool service_download(const char *url, const char *path, GError **error);
