#include "steps/parsers/json_text.h"

enum { TEXT_LIMIT = 256 << 20 }; /* it is parsed whole */

typedef struct {
    Findings *findings;
    const JsonFormat *format;
    GString *text;
} JsonText;

void *json_text_start(Findings *findings, const JsonFormat *format)
{
    JsonText *json = findings_allocate(findings, sizeof(JsonText));
    *json = (JsonText){ findings, format, g_string_append_c(findings_string(findings), '\n') };
    return json;
}

/* Google Benchmark and Python end a line with these, though JSON lacks them. */
static void append_line(GString *whole, Slice line)
{
    static const char *const words[] = { "\": NaN", "\": -NaN", "\": Infinity", "\": -Infinity" };
    Slice bare = { line.at, line.end - slice_ends(line, ",") };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (slice_ends(bare, words[i])) {
            g_string_append_len(whole, bare.at, slice_length(bare) - strlen(words[i]));
            g_string_append(whole, "\": null");
            line.at = bare.end;
            break;
        }
    g_string_append_len(whole, line.at, slice_length(line));
}

bool json_text_read_line(const char *bytes, size_t length, void *context,
                         GError **error G_GNUC_UNUSED)
{
    JsonText *json = context;
    Slice text = { bytes, bytes + length };
    while (json->text->len == 1 && text.at < text.end && (guchar)*text.at >= 0x80)
        text.at++; /* a byte order mark */
    if (json->text->len > TEXT_LIMIT) {
        findings_gap(json->findings, "%s's JSON is over 256 MiB long", json->format->producer);
        return true;
    }
    append_line(json->text, text);
    if (length < RESULT_LINE_LIMIT) /* else it is only a piece of a line */
        g_string_append_c(json->text, '\n');
    return true;
}

/* A document starts at the start of a line. */
void json_text_finish(void *context)
{
    JsonText *json = context;
    Findings *findings = json->findings;
    const char *at = json->text->str, *end = at + json->text->len;
    g_autofree char *key = g_strdup_printf("\"%s\"", json->format->key);
    bool has_document = false;
    for (const char *counted = at; (at = strstr(at, "\n{"));) {
        for (at++; counted < at; counted++)
            findings->line += *counted == '\n';
        json_error_t problem;
        g_autoptr(json_t) document =
            json_loadb(at, end - at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &problem);
        const json_t *results = json_object_get(document, json->format->key);
        has_document |= json_is_array(results);
        json->format->read(findings, results);
        if (!document && slice_find((Slice){ at, at + problem.position }, key)) {
            findings->line += MAX(problem.line, 1) - 1;
            findings_gap(findings, "bad JSON: %s", problem.text);
        }
        at += MAX(problem.position - 2, 0);
    }
    if (!has_document)
        findings_gap(findings, "there is no whole JSON report of %s", json->format->producer);
}
