#include "reports/render/html.h"

#include "src/base/text.h"

const char *tone_class(Tone tone)
{
    static const char *const classes[] = { "plain", "good", "bad", "warn" };
    return classes[tone];
}

void html_answer(Html *html, Tone tone, const char *verdict, const char *headline, ...)
{
    va_list args;
    va_start(args, headline);
    g_autofree char *raw = g_strdup_vprintf(headline, args);
    va_end(args);
    doc_verdict(html, (Ink)tone, verdict);
    doc_page_headline(html, "%s", raw);
    doc_begin(html, BLOCK_NONE, INK_PLAIN);
}

void html_answer_lines(Html *html, Tone tone, const char *verdict, const char *text)
{
    int length = (int)strcspn(text, "\n");
    html_answer(html, tone, verdict, "%.*s", length - (length && text[length - 1] == '.'), text);
    if (text[length])
        html_add(html, "<p class=prose>%s</p>", text + length + 1);
}

void html_section(Html *html, const char *title, const char *lead)
{
    html_add(html, "</section>\n<section><h2>%s</h2>\n", title);
    if (lead)
        html_add(html, "<p class=note>%s</p>\n", lead);
}

void html_left_out(Html *html, size_t count, size_t shown, const char *things)
{
    if (count > shown)
        html_add(html,
                 "<p class=note>Left out: %s more %s. <code>--format json</code> has all.</p>\n",
                 grouped(count - shown).text, things);
}

char *text_of(TextRenderer render, const json_t *answer)
{
    Page page = { .text = g_string_new(NULL) };
    render(answer, &page);
    return g_strstrip(g_string_free(page.text, false));
}

void html_prose(Html *html, Tone tone, TextRenderer render, const json_t *answer)
{
    g_autofree char *text = text_of(render, answer);
    if (*text)
        html_add(html, "<p class='prose %s'>%s</p>\n", tone_class(tone), text);
}

void html_output(Html *html, const char *text)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    append_printable(safe, text, -1, true);
    html_add(html, "<pre tabindex=0>\n%s</pre>\n", safe->str);
}

void html_text_section(Html *html, const char *title, TextRenderer render, const json_t *answer)
{
    g_autofree char *text = text_of(render, answer);
    if (!*text)
        return;
    html_section(html, title, NULL);
    html_output(html, text);
}

void html_fact(Html *html, const char *label, const char *value)
{
    html_add(html, "<dl class=fact><dt>%s<dd>%s</dl>", label, value);
}

typedef struct {
    const HtmlKind *kind;
    const json_t *answer;
} JsonPage;

static void view_json(Document *doc, const void *data)
{
    const JsonPage *page = data;
    doc_source(doc, page->kind->command, text_in(page->answer, "report"));
    if (doc_is_page(doc))
        page->kind->body(doc, page->answer);
    else
        page->kind->text(page->answer, &(Page){ .text = doc->out });
}

void html_document(Page *page, const HtmlKind *kind, const json_t *answer)
{
    doc_render(page->text, DOCUMENT_HTML, view_json, &(JsonPage){ kind, answer });
}
