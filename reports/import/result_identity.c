#include "reports/import/result_identity.h"

#include "src/base/text.h"

#include <inttypes.h>

enum { HEAD_LENGTH = 1024 };

static bool keep_bytes(const char *bytes, size_t length, void *head, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(head, bytes, MIN(length, HEAD_LENGTH - ((GString *)head)->len));
    return ((GString *)head)->len < HEAD_LENGTH;
}

/* Whether a JUnit suite or a Go event tells when it ran, to a fraction of a second. */
static bool is_stamped(const GString *head)
{
    static GRegex *stamp;
    if (!stamp)
        stamp = regex_compile(
            "(?m)(?:<testsuites?\\s[^>]*\\btimestamp=|^\\{\"Time\":)\"[-0-9T :]+\\.0*[1-9]", NULL);
    return g_regex_match(stamp, head->str, 0, NULL);
}

char *result_identity(const ResultInput *input, const struct stat *status, const CaseSet *cases)
{
    g_autoptr(GString) head = g_string_new(NULL);
    result_input_read(input, keep_bytes, head, NULL);
    if (is_stamped(head)) {
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) /* a log may have grown */
            g_string_append_printf(head, " %" PRIu64, case_set_total(cases, outcome));
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, head->str, head->len);
    }
    if (!S_ISREG(status->st_mode))
        return g_uuid_string_random();
    g_autofree char *real = realpath(input->name, NULL);
    return g_strdup_printf("%s %" PRId64 ".%09ld", real ? real : input->name,
                           (int64_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}
