#include "reports/file/record.h"

#include <zlib.h>

#define SEAL_FORMAT ",\"crc\":\"%08x\"}"
enum { SEAL_LENGTH = sizeof ",\"crc\":\"12345678\"}" - 1 };

bool record_starts_with(const char *line, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

bool record_is(const json_t *record, const char *type)
{
    return g_strcmp0(json_get_text(record, "type"), type) == 0;
}

uint32_t record_add_to_crc(uint32_t crc, const char *line, size_t length)
{
    return crc32_z(crc, (const Bytef *)line, length);
}

void record_seal(GString *line, uint32_t logs_crc)
{
    g_string_append_printf(line, SEAL_FORMAT "\n",
                           record_add_to_crc(logs_crc, line->str, line->len));
}

size_t record_check_seal(const char *line, size_t length, uint32_t logs_crc)
{
    if (length <= SEAL_LENGTH)
        return 0;
    size_t body = length - SEAL_LENGTH;
    char seal[SEAL_LENGTH + 1];
    snprintf(seal, sizeof seal, SEAL_FORMAT, record_add_to_crc(logs_crc, line, body));
    return memcmp(line + body, seal, SEAL_LENGTH) == 0 ? body : 0;
}

/* Escapes take six bytes each, so base64 is the smaller from about here on. */
static bool is_mostly_binary(const guchar *bytes, size_t length)
{
    size_t controls = 0;
    for (size_t i = 0; i < length; i++)
        controls += bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' ' && bytes[i] != '\033');
    return controls > length / 16;
}

void record_append_log(GString *line, const char *step, const char *bytes, size_t length)
{
    g_autoptr(json_t) record = json_pack("{ssss}", "type", "log", "step", step);
    g_autofree char *encoded = NULL;
    const char *key = "text";
    if (is_mostly_binary((const guchar *)bytes, length)) {
        key = "base64";
        encoded = g_base64_encode((const guchar *)bytes, length);
        length = strlen(encoded);
    } else if (!g_utf8_validate_len(bytes, length, NULL)) {
        key = "latin1"; /* a console's stray byte leaves the rest legible and compressible */
        encoded = g_convert(bytes, length, "UTF-8", "ISO-8859-1", NULL, &length, NULL);
    }
    json_object_set_new(record, key, json_stringn_nocheck(encoded ? encoded : bytes, length));
    json_append(line, record, JSON_COMPACT);
}

bool record_decode_log(const char *line, size_t length, Spool *spool)
{
    g_autoptr(json_t) record = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    const json_t *text = json_object_get(record, "text");
    const json_t *latin1 = json_object_get(record, "latin1");
    const char *base64 = json_get_text(record, "base64");
    g_autofree char *decoded = NULL;
    length = json_string_length(text);
    if (base64)
        decoded = (char *)g_base64_decode(base64, &length);
    else if (json_is_string(latin1))
        decoded = g_convert(json_string_value(latin1), json_string_length(latin1), "ISO-8859-1",
                            "UTF-8", NULL, &length, NULL);
    const char *bytes = text && !decoded ? json_string_value(text) : decoded;
    if (bytes)
        spool_append(spool, bytes, length);
    return bytes;
}
