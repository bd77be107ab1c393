#include "reports/render/backend.h"
#include "src/base/text.h"

void doc_render(GString *out, DocumentFormat format, View view, const void *answer)
{
    if (format == DOCUMENT_HTML) {
        html_render(out, view, answer);
        return;
    }
    Document doc = { format == DOCUMENT_MARKDOWN ? &markdown_backend : &text_backend, out,
                     .has_colour = format == DOCUMENT_COLOUR };
    view(&doc, answer);
    doc_begin(&doc, BLOCK_NONE, INK_PLAIN);
}

void doc_render_headline(GString *out, View view, const void *answer)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    Document doc = { &text_backend, rest, .headline = out };
    view(&doc, answer);
    doc_begin(&doc, BLOCK_NONE, INK_PLAIN);
}

bool doc_is_page(const Document *doc)
{
    return doc->page != NULL;
}

void doc_name_points(Document *doc, bool has_versions)
{
    doc->has_versions = has_versions;
}

const char *doc_noun(const Document *doc)
{
    return doc->has_versions ? "version" : "commit";
}

char *doc_reword(const Document *doc, const char *words)
{
    if (!words || !doc->has_versions)
        return g_strdup(words);
    GString *text = g_string_new(words);
    g_string_replace(text, "commit", "version", 0);
    g_string_replace(text, "Commit", "Version", 0);
    return g_string_free(text, false);
}

void doc_begin(Document *doc, Block block, Ink ink)
{
    doc_end_table(doc);
    doc->is_hidden = false;
    if (doc->headline && doc->headline->len)
        doc->headline = NULL;
    doc->backend->begin(doc, block, ink);
    doc->block = block;
    doc->ink = ink;
}

static void write_text(Document *doc, Ink ink, const char *text, bool is_multiline)
{
    if (doc->headline && doc->block == BLOCK_HEADLINE)
        append_printable(doc->headline, text, -1, false);
    if (doc->is_hidden || !*text)
        return;
    g_autoptr(GString) safe = g_string_new(NULL);
    append_printable(safe, text, -1, is_multiline || doc_is_page(doc));
    doc->backend->write(doc, ink, safe->str);
}

static void unwrap(char *format)
{
    for (char *at = format; (at = strchr(at, '\n')); at++)
        if (at > format && at[-1] != ':' && (g_ascii_isalpha(at[1]) || at[1] == '{'))
            *at = ' ';
}

/* Formats ever longer starts of the format, so that a sign in an argument means nothing. */
static void write_format(Document *doc, Ink ink, void (*next_cell)(Document *doc),
                         bool is_multiline, const char *format, va_list args)
{
    g_autoptr(GString) start = g_string_new(NULL);
    size_t written = 0;
    bool unwraps = is_multiline && doc_is_page(doc);
    g_autofree char *reworded = doc->has_versions || unwraps ? doc_reword(doc, format) : NULL;
    if (unwraps)
        unwrap(reworded);
    for (const char *at = reworded ? reworded : format;; at++) {
        size_t length = strcspn(at, next_cell ? "{}|" : "{}");
        g_string_append_len(start, at, (gssize)length);
        at += length;
        if ((*at == '{' || *at == '}') && !doc_is_page(doc))
            continue;
        va_list copy;
        va_copy(copy, args);
        g_autofree char *text = g_strdup_vprintf(start->str, copy);
        va_end(copy);
        write_text(doc, *at == '}' ? INK_CODE : ink, text + written, is_multiline);
        written = strlen(text);
        if (!*at)
            return;
        if (*at == '|' && next_cell)
            next_cell(doc);
    }
}

void doc_write(Document *doc, Ink ink, void (*next_cell)(Document *doc), const char *format,
               va_list args)
{
    write_format(doc, ink, next_cell, false, format, args);
}

#define DEFINE_BLOCK(name, block, is_multiline)                                                    \
    void name(Document *doc, Ink ink, const char *format, ...)                                     \
    {                                                                                              \
        doc_begin(doc, block, ink);                                                                \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        write_format(doc, ink, NULL, is_multiline, format, args);                                  \
        va_end(args);                                                                              \
    }

DEFINE_BLOCK(doc_line, BLOCK_LINE, false)
DEFINE_BLOCK(doc_lines, BLOCK_LINE, true)
DEFINE_BLOCK(doc_item, BLOCK_ITEM, false)
DEFINE_BLOCK(doc_headline, BLOCK_HEADLINE, false)
DEFINE_BLOCK(doc_heading, BLOCK_HEADING, false)
DEFINE_BLOCK(doc_subheading, BLOCK_SUBHEADING, false)
DEFINE_BLOCK(doc_fold, BLOCK_FOLD, false)

void doc_page_headline(Document *doc, const char *format, ...)
{
    doc_begin(doc, doc_is_page(doc) || doc->headline ? BLOCK_HEADLINE : BLOCK_NONE, INK_PLAIN);
    doc->is_hidden |= !doc_is_page(doc);
    DOC_WRITE_ARGUMENTS(doc, INK_PLAIN, NULL, format);
}

void doc_add(Document *doc, Ink ink, const char *format, ...)
{
    DOC_WRITE_ARGUMENTS(doc, ink, NULL, format);
}

void doc_gap(Document *doc)
{
    doc_begin(doc, BLOCK_GAP, INK_PLAIN);
}

static void add_output(Document *doc, Block block, Ink ink, const char *margin, const char *text)
{
    doc_begin(doc, block, ink);
    g_autofree char *line = g_strconcat(margin, text, NULL);
    write_text(doc, ink, doc_is_page(doc) ? text : g_strdelimit(line, "\t", ' '), false);
}

void doc_log(Document *doc, const char *margin, const char *text)
{
    if (doc_is_page(doc) && *text) {
        add_output(doc, BLOCK_LOG, INK_PLAIN, margin, text);
        return;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (line[1] || **line); line++)
        add_output(doc, BLOCK_LOG, INK_PLAIN, margin, *line);
}

/* Nothing is escaped inside, so the fence must be longer than any row of backticks there. */
static void add_fenced(Document *doc, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL), fence = g_string_new("```");
    append_printable(safe, text, -1, true);
    while (strstr(safe->str, fence->str))
        g_string_append_c(fence, '`');
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    g_string_append_printf(doc->out, "\n%s\n%s%s%s\n\n", fence->str, safe->str,
                           g_str_has_suffix(safe->str, "\n") ? "" : "\n", fence->str);
}

static void add_fenced_log(Document *doc, char **lines, size_t marked)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; lines[i] && (lines[i + 1] || *lines[i]); i++)
        g_string_append_printf(text, "%s%s\n", i + 1 == marked ? "> " : "  ", lines[i]);
    add_fenced(doc, text->str);
}

void doc_marked_log(Document *doc, const char *text, size_t marked)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (doc->backend == &markdown_backend) {
        add_fenced_log(doc, lines, marked);
        return;
    }
    if (doc_is_page(doc))
        doc_begin(doc, BLOCK_LOG, INK_PLAIN);
    for (size_t i = 0; lines[i] && (lines[i + 1] || *lines[i]); i++) {
        bool is_marked = i + 1 == marked;
        if (doc_is_page(doc)) {
            write_text(doc, is_marked ? INK_MARK : INK_PLAIN, lines[i], false);
            write_text(doc, INK_PLAIN, "\n", false);
        } else {
            const char *margin = is_marked ? "  > " : *lines[i] ? "  | " : "  |";
            add_output(doc, BLOCK_LOG, is_marked ? INK_BAD : INK_PLAIN, margin, lines[i]);
        }
    }
}

void doc_verbatim(Document *doc, const char *margin, const char *text)
{
    if (doc_is_page(doc))
        doc_log(doc, margin, text);
    else if (doc->backend == &markdown_backend)
        add_fenced(doc, text);
    else
        doc_lines(doc, INK_PLAIN, "%s%s", margin, text);
}

void doc_diff_line(Document *doc, const char *margin, const char *line)
{
    add_output(doc, BLOCK_DIFF,
               *line == '+'   ? INK_GOOD
               : *line == '-' ? INK_BAD
                              : INK_PLAIN,
               margin, line);
}

void doc_as_text(Document *doc, View view, const void *answer)
{
    if (!doc_is_page(doc)) {
        view(doc, answer);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    doc_render(text, DOCUMENT_TEXT, view, answer);
    doc_log(doc, "", g_strstrip(text->str));
}
