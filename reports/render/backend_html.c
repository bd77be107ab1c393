/* A page that needs no other file. */
#include "generated/assets.h"
#include "reports/render/backend.h"
#include "src/base/text.h"

#include <math.h>

enum { TEXT_ANSWER_LIMIT = 64 << 10, SHA256_BYTES = 32 };

struct HtmlPage {
    GString *headline; /* text */
    GString *card, *facts, *sections;
    GString *style; /* the stylesheet, and then the titles of each table's columns */
    size_t n_tables;
    Figure command, verdict, anchor;
    char *report;
    Ink verdict_ink;
    size_t section_start, section_filling; /* where the last doc_section() began and ended */
    size_t block_filling;                  /* where the text of the open block starts */
};

/* Classes of the stylesheet. */
static const char *const INK_CLASSES[] = { "plain", "good", "bad",  "warn",
                                           "bold",  "code", "note", "marked" };

void html_add_literal(Document *doc, const char *format, ...)
{
    if (!doc->page || doc->is_hidden)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *markup = strchr(format, '%') ? g_markup_vprintf_escaped(format, args) : NULL;
    va_end(args);
    g_autofree char *valid = markup ? g_utf8_make_valid(markup, -1) : NULL;
    g_string_append(doc->out, valid ? valid : format);
}

static void drop_empty_section(HtmlPage *page)
{
    if (page->section_filling && page->sections->len == page->section_filling)
        g_string_truncate(page->sections, page->section_start);
    page->section_start = page->section_filling = 0;
}

static void begin_cell(Document *doc)
{
    const DocumentTable *table = &doc->table;
    const TableColumn *column = &table->columns[table->cells % table->width];
    if (column == table->columns && table->cells)
        html_add(doc, "</tr>\n");
    if (column == table->columns && table->row_ink)
        html_add(doc, "<tr class=%s>", INK_CLASSES[table->row_ink]);
    else if (column == table->columns)
        html_add(doc, "<tr>");
    if (column->is_hidden)
        return;
    if (!isnan(table->sort_value))
        html_add(doc, "<td class=n data-value=%.6g>", table->sort_value);
    else if (column->is_number || column->is_long)
        g_string_append(doc->out, column->is_long ? "<td class=wrap>" : "<td class=n>");
    else
        g_string_append(doc->out, column->is_name ? "<th>" : "<td>");
}

static void open_block(Document *doc, Block block, Ink ink)
{
    HtmlPage *page = doc->page;
    if (block == BLOCK_HEADING) {
        drop_empty_section(page);
        doc->out = page->sections;
        html_add(doc, "</section>\n<section><h2>");
    } else if (block == BLOCK_SUBHEADING || block == BLOCK_FOLD) {
        html_add(doc, "<%s", block == BLOCK_FOLD ? "details" : "h3");
        if (*page->anchor.text)
            html_add(doc, " id='%s'", page->anchor.text);
        g_string_append(doc->out, block == BLOCK_FOLD ? "><summary>" : ">");
        *page->anchor.text = '\0';
    } else if (block == BLOCK_LINE) {
        html_add(doc, "<p class='prose %s'>", INK_CLASSES[ink]);
    } else if (block == BLOCK_HEADLINE) {
        doc->is_hidden = page->headline->len > 0;
    }
}

static void begin(Document *doc, Block block, Ink ink)
{
    /* Neighbours of one kind share an element, if there is something to put between them. */
    static const struct {
        const char *open, *between, *close;
    } tags[BLOCK_CELL + 1] = {
        [BLOCK_LINE] = { NULL, "\n", "</p>\n" },
        [BLOCK_ITEM] = { "<ul><li>", "<li>", "</ul>\n" },
        [BLOCK_HEADING] = { .close = "</h2>\n" },
        [BLOCK_SUBHEADING] = { .close = "</h3>\n" },
        [BLOCK_FOLD] = { .close = "</summary>" },
        [BLOCK_LOG] = { "<pre tabindex=0>\n", NULL, "</pre>\n" },
        [BLOCK_DIFF] = { "<pre class=diff tabindex=0>", "", "</pre>\n" },
    };
    bool ends_heading = doc->block == BLOCK_HEADING || doc->block == BLOCK_SUBHEADING;
    if (ends_heading && doc->out->str[doc->out->len - 1] == ':')
        g_string_truncate(doc->out, doc->out->len - 1);
    if (block == BLOCK_CELL) {
        begin_cell(doc);
    } else if (block == doc->block && tags[block].between &&
               (block != BLOCK_LINE || ink == doc->ink)) {
        g_string_append(doc->out, tags[block].between);
    } else {
        g_string_append(doc->out, tags[doc->block].close ? tags[doc->block].close : "");
        g_string_append(doc->out, tags[block].open ? tags[block].open : "");
        open_block(doc, block, ink);
    }
    doc->page->block_filling = doc->out->len;
}

/* The element for text of that ink in the open block, or NULL. */
static const char *element_of(const Document *doc, Ink ink, bool is_first)
{
    static const char *const elements[] = {
        [INK_BOLD] = "b", [INK_CODE] = "code", [INK_NOTE] = "small", [INK_MARK] = "mark"
    };
    if (doc->block == BLOCK_DIFF)
        return ink == INK_GOOD ? "ins" : ink == INK_BAD ? "del" : "span";
    bool is_blocks_own =
        doc->block == BLOCK_CELL ? is_first && ink == INK_BOLD : ink == doc->ink && ink != INK_CODE;
    return is_blocks_own ? NULL : elements[ink];
}

static void write_html(Document *doc, Ink ink, const char *text)
{
    bool is_first = doc->out->len == doc->page->block_filling;
    const char *element = element_of(doc, ink, is_first);
    const DocumentTable *table = &doc->table;
    guint64 count;
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    if (doc->block == BLOCK_HEADLINE)
        append_printable(doc->page->headline, text, -1, false);
    else if (element)
        g_string_append_printf(doc->out, "<%s>%s</%s>", element, escaped, element);
    else if (doc->block == BLOCK_CELL &&
             table->columns[(table->cells - 1) % table->width].is_number && strlen(text) > 3 &&
             g_ascii_string_to_unsigned(text, 10, 1000, G_MAXUINT64, &count, NULL))
        g_string_append(doc->out, grouped(count).text);
    else
        g_string_append(doc->out, escaped);
}

static void add_column_title(Document *doc, const TableColumn *column)
{
    if (!column->is_picture) {
        html_add(doc, "<th class='%s%s' scope=col>%s", column->is_number ? "n" : "word",
                 column->is_worst_when_small ? " rising" : "", column->title);
        return;
    }
    g_auto(GStrv) labels = g_strsplit(column->title, " to ", -1);
    html_add(doc, "<th class=picture scope=col aria-label='%s'><div class=scale>", column->title);
    for (char **label = labels; *label; label++)
        html_add(doc, "<span>%s</span>", *label);
    html_add(doc, "</div>");
}

/* On a narrow screen a row folds into several lines, and each cell shows its title. One rule does
 * that for a whole column, with no script and no bytes in each cell. */
static void add_label_rule(HtmlPage *page, size_t place, const char *title)
{
    g_string_append_printf(page->style, ".t%zu td:nth-child(%zu){--label:'", page->n_tables, place);
    for (const char *at = title; *at; at++)
        if (g_ascii_ispunct(*at) || g_ascii_iscntrl(*at))
            g_string_append_printf(page->style, "\\%x ", *at);
        else
            g_string_append_c(page->style, *at);
    g_string_append(page->style, "'}\n");
}

static void begin_table(Document *doc)
{
    const DocumentTable *table = &doc->table;
    bool folds = !(table->flags & TABLE_SIDE_BY_SIDE);
    html_add(doc, "<div class=table><table id='%s' class='%s t%zu'><thead><tr>", table->id,
             folds ? "folds" : "side-by-side", ++doc->page->n_tables);
    for (size_t i = 0, place = 0; i < table->width; i++) {
        const TableColumn *column = &table->columns[i];
        if (column->is_hidden)
            continue;
        add_column_title(doc, column);
        place++;
        if (*column->title && !column->is_picture && folds)
            add_label_rule(doc->page, place, column->title);
    }
    html_add(doc, "<tbody>");
}

static void end_table(Document *doc)
{
    html_add(doc, "</table></div>\n");
}

const DocumentBackend html_backend = { begin, write_html, begin_table, end_table };

void doc_add_link(Document *doc, const char *anchor, const char *text)
{
    html_add(doc, "<a href='#%s'>", anchor);
    doc_add(doc, INK_PLAIN, "%s", text);
    html_add(doc, "</a>");
}

void doc_add_tip(Document *doc, Ink ink, const char *text, const char *tooltip)
{
    html_add(doc, "<span title='%s'>", tooltip);
    doc_add(doc, ink, "%s", text);
    html_add(doc, "</span>");
}

void doc_add_badge(Document *doc, Ink ink, const char *text)
{
    if (*text)
        html_add(doc, " <span class='badge %s'>%s</span>", INK_CLASSES[ink], text);
}

void doc_add_break(Document *doc)
{
    html_add(doc, "<br>");
}

void doc_source(Document *doc, const char *command, const char *report)
{
    if (!doc->page)
        return;
    doc->page->command = figure("%s", command);
    g_free(doc->page->report);
    doc->page->report = g_strdup(report);
}

void doc_verdict(Document *doc, Ink ink, const char *verdict)
{
    if (!doc->page)
        return;
    doc->page->verdict = figure("%s", verdict);
    doc->page->verdict_ink = ink <= INK_WARN ? ink : INK_PLAIN;
}

void doc_fact(Document *doc, const char *label, const char *value)
{
    g_autofree char *name = doc_reword(doc, label);
    if (doc->page)
        html_add(&((Document){ .out = doc->page->facts, .page = doc->page }),
                 "<dl class=fact><dt>%s<dd>%s</dl>", name, value);
}

void doc_card(Document *doc)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    if (doc->page)
        doc->out = doc->page->card;
}

void doc_below_facts(Document *doc)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    if (doc->page)
        doc->out = doc->page->facts;
}

void doc_section(Document *doc, const char *title, const char *lead)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    if (!doc->page)
        return;
    drop_empty_section(doc->page);
    doc->out = doc->page->sections;
    doc->page->section_start = doc->out->len;
    g_autofree char *heading = doc_reword(doc, title);
    html_add(doc, "</section>\n<section><h2>%s</h2>\n", heading);
    if (lead)
        html_add(doc, "<p class=note>%s</p>\n", lead);
    doc->page->section_filling = doc->out->len;
}

void doc_anchor(Document *doc, const char *anchor)
{
    if (doc->page)
        doc->page->anchor = figure("%s", anchor);
}

void doc_fold_end(Document *doc)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    html_add(doc, "</details>\n");
}

void doc_left_out(Document *doc, size_t count, size_t shown, const char *things)
{
    if (doc->page && count > shown)
        doc_line(doc, INK_NOTE, "Left out: %s more %s. {--format json} has all.",
                 grouped(count - shown).text, things);
}

/* How a Content-Security-Policy names an inline style or script. */
static char *policy_hash(const char *source)
{
    guint8 digest[SHA256_BYTES];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)source, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

static void add_head(Document *doc, const char *command, const char *headline)
{
    const char *style = doc->page->style->str, *script = assets_file("page.js");
    g_autofree char *style_hash = policy_hash(style);
    g_autofree char *script_hash = policy_hash(script);
    html_add(doc,
             "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
             "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
             "style-src 'sha256-%s'; script-src 'sha256-%s'; img-src data:; base-uri 'none'; "
             "form-action 'none'\">\n"
             "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
             "<link rel=icon href='data:,'>\n<title>%s · bisector %s</title>\n",
             style_hash, script_hash, headline, command);
    g_string_append_printf(doc->out, "<style>%s</style>\n<script type=module>%s</script>\n", style,
                           script);
}

static void add_text_answer(Document *doc, View view, const void *answer)
{
    g_autoptr(GString) rendered = g_string_new(NULL);
    doc_render(rendered, DOCUMENT_TEXT, view, answer);
    char *text = g_strstrip(rendered->str);
    bool is_cut = strlen(text) > TEXT_ANSWER_LIMIT;
    if (is_cut)
        *g_utf8_find_prev_char(text, text + TEXT_ANSWER_LIMIT) = '\0';
    doc_anchor(doc, "text");
    doc_fold(doc, INK_PLAIN, "The answer as text%s", is_cut ? " (only its start)" : "");
    doc_log(doc, "", text);
    doc_fold_end(doc);
}

void html_render(GString *out, View view, const void *answer)
{
    g_autoptr(GString) headline = g_string_new(NULL), card = g_string_new(NULL);
    g_autoptr(GString) facts = g_string_new(NULL), sections = g_string_new(NULL);
    g_autoptr(GString) style = g_string_new(assets_file("page.css"));
    HtmlPage page = { headline, card, facts, sections, style, .verdict_ink = INK_PLAIN };
    Document doc = { &html_backend, card, .page = &page };
    view(&doc, answer);
    doc_begin(&doc, BLOCK_NONE, INK_PLAIN);
    drop_empty_section(&page);
    if (headline->len && strchr(".:", headline->str[headline->len - 1]))
        g_string_truncate(headline, headline->len - 1);

    doc.out = out;
    const char *tone = INK_CLASSES[page.verdict_ink];
    add_head(&doc, page.command.text, headline->str);
    html_add(&doc,
             "<header><b>bisector</b> %s<span>%s</span></header>\n<main>\n"
             "<section class='answer %s'><span class='badge %s'>%s</span><h1>%s</h1>\n",
             page.command.text, page.report ? page.report : "", tone, tone, page.verdict.text,
             headline->str);
    g_string_append(g_string_append(g_string_append(out, card->str), facts->str), sections->str);
    html_add(&doc, "</section>\n");
    add_text_answer(&doc, view, answer);
    html_add(&doc, "</main>\n<footer>Made by bisector %s</footer>\n</html>\n", BISECTOR_VERSION);
    g_free(page.report);
}
