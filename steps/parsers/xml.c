/* JUnit XML: finds each document in the input and streams it through expat. No entity is ever
 * declared or loaded. */
#include "steps/parsers/junit_cases.h"
#include "steps/parsers/xml_legal.h"

#include <expat.h>

/* Expat reads an unfinished tag or comment again with every block. */
enum { TAG_LIMIT = 16 << 20, OPENING_LENGTH = 10 };

typedef struct {
    Findings *findings;
    JunitCases *cases;
    XML_Parser xml;
    GString *outside; /* bytes before or after a document that have yet to be searched */
    GString *unread;  /* the block being made legal, or its end that waits for the next */
    bool is_utf16, has_begun, in_document, is_broken;
    unsigned depth;
    uint64_t first_line, fed;
} Junit;

static void locate(Junit *junit)
{
    junit->findings->line = junit->first_line + XML_GetCurrentLineNumber(junit->xml);
}

static void refuse(Junit *junit, const char *cause)
{
    locate(junit);
    findings_gap(junit->findings, "bad XML: %s", cause);
    junit->is_broken = true;
    XML_StopParser(junit->xml, false);
}

static void on_text(void *context, const char *text, int length)
{
    junit_cases_text(((Junit *)context)->cases, (Slice){ text, text + length });
}

static void on_open(void *context, const char *name, const char **attributes)
{
    Junit *junit = context;
    if (++junit->depth > RESULT_DEPTH_LIMIT)
        refuse(junit, "elements nest more than 200 deep");
    else
        XML_SetCharacterDataHandler(
            junit->xml, junit_cases_open(junit->cases, name, attributes) ? on_text : NULL);
}

/* Another document, or a program's other output, may follow. */
static void end_document(Junit *junit)
{
    int offset, size;
    const char *buffer = XML_GetInputContext(junit->xml, &offset, &size);
    offset += XML_GetCurrentByteCount(junit->xml);
    if (buffer)
        g_string_append_len(junit->outside, buffer + offset, size - offset);
    locate(junit);
    junit->first_line = junit->findings->line - 1;
    junit->in_document = false;
    XML_StopParser(junit->xml, false);
}

static void on_close(void *context, const char *name G_GNUC_UNUSED)
{
    Junit *junit = context;
    if (junit->is_broken)
        return;
    XML_SetCharacterDataHandler(junit->xml, NULL);
    const char *fault = junit_cases_close(junit->cases);
    if (fault) {
        locate(junit);
        findings_fault(junit->findings, "%s", fault);
    }
    if (--junit->depth == 0)
        end_document(junit);
}

static void on_doctype(void *context, const char *name G_GNUC_UNUSED,
                       const char *system G_GNUC_UNUSED, const char *public G_GNUC_UNUSED,
                       int has_declarations)
{
    if (has_declarations)
        refuse(context, "a DOCTYPE with declarations, such as entities, is not read");
}

static void *start(Findings *findings)
{
    Junit *junit = findings_allocate(findings, sizeof(Junit));
    junit->findings = findings;
    junit->cases = junit_cases_new(findings);
    junit->xml = XML_ParserCreate(NULL);
    junit->outside = g_string_new(NULL);
    junit->unread = findings_string(findings);
    return junit;
}

static void begin_document(Junit *junit)
{
    XML_ParserReset(junit->xml, NULL);
    XML_SetUserData(junit->xml, junit);
    XML_SetElementHandler(junit->xml, on_open, on_close);
    XML_SetStartDoctypeDeclHandler(junit->xml, on_doctype);
    junit->has_begun = junit->in_document = true;
    junit->fed = 0;
}

static void parse(Junit *junit, Slice text, bool is_last)
{
    junit->fed += slice_length(text);
    bool ok = XML_Parse(junit->xml, text.at, slice_length(text), is_last) == XML_STATUS_OK;
    if (!junit->in_document || junit->is_broken)
        return;
    XML_Index parsed = XML_GetCurrentByteIndex(junit->xml);
    if (!ok)
        refuse(junit,
               is_last ? "the document is cut off" : XML_ErrorString(XML_GetErrorCode(junit->xml)));
    else if (parsed >= 0 && junit->fed - parsed > TAG_LIMIT)
        refuse(junit, "a tag or comment is over 16 MiB long");
}

static bool opens_document(Slice text)
{
    return slice_starts(text, "<?xml ") || slice_starts(text, "<testsuite") ||
           slice_starts(text, "<testcase ") || slice_starts(text, "<!DOCTYPE test");
}

/* Parses the documents that begin in `outside`, and keeps what may be the start of one more. */
static void search_outside(Junit *junit, bool is_last)
{
    while (!junit->in_document && junit->outside->len) {
        g_autoptr(GString) bytes = junit->outside;
        junit->outside = g_string_new(NULL);
        Slice text = slice_of_string(bytes);
        for (; slice_length(text) > (is_last ? 0 : 2 * OPENING_LENGTH) && !opens_document(text);
             text.at++)
            junit->first_line += *text.at == '\n';
        if (!opens_document(text)) {
            string_assign_slice(junit->outside, text);
            return;
        }
        begin_document(junit);
        parse(junit, text, false);
    }
}

static void read_text(Junit *junit, Slice text)
{
    if (junit->is_broken)
        return;
    if (junit->in_document)
        parse(junit, text, false);
    else
        g_string_append_len(junit->outside, text.at, slice_length(text));
    search_outside(junit, false);
}

static bool read_block(const char *bytes, size_t length, void *context,
                       GError **error G_GNUC_UNUSED)
{
    Junit *junit = context;
    Slice text = { bytes, bytes + length };
    bool is_utf16 = slice_starts(text, "\xff\xfe") || slice_starts(text, "\xfe\xff");
    if (is_utf16 && !junit->has_begun && !junit->outside->len) {
        junit->is_utf16 = true;
        begin_document(junit);
    }
    GString *unread = g_string_append_len(junit->unread, bytes, length);
    size_t ready = junit->is_utf16 ? unread->len : xml_make_legal(unread);
    read_text(junit, (Slice){ unread->str, unread->str + ready });
    g_string_erase(unread, 0, ready);
    return true;
}

static void finish(void *context)
{
    Junit *junit = context;
    read_text(junit, slice_of_string(junit->unread));
    for (search_outside(junit, true); junit->in_document && !junit->is_broken;
         search_outside(junit, true))
        parse(junit, slice_of(""), true);
    if (!junit->has_begun)
        findings_gap(junit->findings, "there is no JUnit XML");
    junit_cases_break(junit->cases);
    XML_ParserFree(junit->xml);
    g_string_free(junit->outside, true);
}

const ResultFormat format_junit = { "junit", start, read_block, NULL, finish };
