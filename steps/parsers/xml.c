#include "steps/parsers/xml.h"

#include "steps/parsers/xml_legal.h"

#include <expat.h>

/* Expat reads an unfinished tag or comment again with every block. */
enum { TAG_LIMIT = 16 << 20, OPENING_LENGTH = 10 };

typedef struct {
    Findings *findings;
    const XmlDialect *dialect;
    void *parser;
    GString *text;
    XML_Parser xml;
    GString *outside; /* bytes before or after a document that have yet to be searched */
    GString *unread;  /* the block being made legal, or its end that waits for the next */
    bool is_utf16, has_begun, in_document, is_broken;
    unsigned depth;
    uint64_t first_line, fed;
} XmlReader;

static void locate(void *context)
{
    XmlReader *reader = context;
    if (reader->in_document)
        reader->findings->line = reader->first_line + XML_GetCurrentLineNumber(reader->xml);
}

static void refuse(XmlReader *reader, const char *cause)
{
    findings_gap(reader->findings, "bad XML: %s", cause);
    reader->is_broken = true;
    XML_StopParser(reader->xml, false);
}

static void on_text(void *context, const char *bytes, int length)
{
    string_add_message(((XmlReader *)context)->text, (Slice){ bytes, bytes + length });
}

static void on_open(void *context, const char *name, const char **attributes)
{
    XmlReader *reader = context;
    if (++reader->depth > RESULT_DEPTH_LIMIT) {
        refuse(reader, "elements nest more than 200 deep");
        return;
    }
    const char *colon = strchr(name, ':');
    bool wants_text =
        reader->dialect->open(reader->parser, slice_of(colon ? colon + 1 : name), attributes);
    XML_SetCharacterDataHandler(reader->xml, wants_text ? on_text : NULL);
}

/* Another document, or a program's other output, may follow. */
static void end_document(XmlReader *reader)
{
    int offset, size;
    const char *buffer = XML_GetInputContext(reader->xml, &offset, &size);
    offset += XML_GetCurrentByteCount(reader->xml);
    if (buffer)
        g_string_append_len(reader->outside, buffer + offset, size - offset);
    locate(reader);
    reader->first_line = reader->findings->line - 1;
    reader->in_document = false;
    XML_StopParser(reader->xml, false);
}

static void on_close(void *context, const char *name G_GNUC_UNUSED)
{
    XmlReader *reader = context;
    if (reader->is_broken)
        return;
    XML_SetCharacterDataHandler(reader->xml, NULL);
    reader->dialect->close(reader->parser);
    if (--reader->depth == 0)
        end_document(reader);
}

static void on_doctype(void *context, const char *name G_GNUC_UNUSED,
                       const char *system G_GNUC_UNUSED, const char *public G_GNUC_UNUSED,
                       int has_declarations)
{
    if (has_declarations)
        refuse(context, "a DOCTYPE with declarations, such as entities, is not read");
}

void *xml_start(Findings *findings, const XmlDialect *dialect, void *parser, GString *text)
{
    XmlReader *reader = findings_allocate(findings, sizeof(XmlReader));
    reader->findings = findings;
    reader->dialect = dialect;
    reader->parser = parser;
    reader->text = text;
    reader->xml = XML_ParserCreate(NULL);
    reader->outside = g_string_new(NULL);
    reader->unread = findings_string(findings);
    findings->locate = locate;
    findings->parser = reader;
    return reader;
}

static void begin_document(XmlReader *reader)
{
    XML_ParserReset(reader->xml, NULL);
    XML_SetUserData(reader->xml, reader);
    XML_SetElementHandler(reader->xml, on_open, on_close);
    XML_SetStartDoctypeDeclHandler(reader->xml, on_doctype);
    reader->has_begun = reader->in_document = true;
    reader->fed = 0;
}

static void parse(XmlReader *reader, Slice text, bool is_last)
{
    reader->fed += slice_length(text);
    bool ok = XML_Parse(reader->xml, text.at, slice_length(text), is_last) == XML_STATUS_OK;
    if (!reader->in_document || reader->is_broken)
        return;
    XML_Index parsed = XML_GetCurrentByteIndex(reader->xml);
    if (!ok)
        refuse(reader, is_last ? "the document is cut off"
                               : XML_ErrorString(XML_GetErrorCode(reader->xml)));
    else if (parsed >= 0 && reader->fed - parsed > TAG_LIMIT)
        refuse(reader, "a tag or comment is over 16 MiB long");
}

static bool opens_document(const XmlReader *reader, Slice text)
{
    if (!slice_starts(text, "<"))
        return false;
    for (const char *const *opening = reader->dialect->openings; *opening; opening++)
        if (slice_starts(text, *opening))
            return true;
    return slice_starts(text, "<?xml ");
}

/* Parses the documents that begin in `outside`, and keeps what may be the start of one more. */
static void search_outside(XmlReader *reader, bool is_last)
{
    while (!reader->in_document && reader->outside->len) {
        g_autoptr(GString) bytes = reader->outside;
        reader->outside = g_string_new(NULL);
        Slice text = slice_of_string(bytes);
        for (; slice_length(text) > (is_last ? 0 : 2 * OPENING_LENGTH) &&
               !opens_document(reader, text);
             text.at++)
            reader->first_line += *text.at == '\n';
        if (!opens_document(reader, text)) {
            string_assign_slice(reader->outside, text);
            return;
        }
        begin_document(reader);
        parse(reader, text, false);
    }
}

static void read_text(XmlReader *reader, Slice text)
{
    if (reader->is_broken)
        return;
    if (reader->in_document)
        parse(reader, text, false);
    else
        g_string_append_len(reader->outside, text.at, slice_length(text));
    search_outside(reader, false);
}

bool xml_read_block(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    XmlReader *reader = context;
    Slice text = { bytes, bytes + length };
    bool is_utf16 = slice_starts(text, "\xff\xfe") || slice_starts(text, "\xfe\xff");
    if (is_utf16 && !reader->has_begun && !reader->outside->len) {
        reader->is_utf16 = true;
        begin_document(reader);
    }
    GString *unread = g_string_append_len(reader->unread, bytes, length);
    size_t ready = reader->is_utf16 ? unread->len : xml_make_legal(unread);
    read_text(reader, (Slice){ unread->str, unread->str + ready });
    g_string_erase(unread, 0, ready);
    return true;
}

void xml_finish(void *context)
{
    XmlReader *reader = context;
    read_text(reader, slice_of_string(reader->unread));
    for (search_outside(reader, true); reader->in_document && !reader->is_broken;
         search_outside(reader, true))
        parse(reader, slice_of(""), true);
    if (!reader->has_begun)
        findings_gap(reader->findings, "there is no %s", reader->dialect->title);
    reader->dialect->finish(reader->parser);
    reader->findings->locate = NULL;
    XML_ParserFree(reader->xml);
    g_string_free(reader->outside, true);
}
