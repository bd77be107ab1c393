#include "reports/render/backend.h"
#include "src/model/map.h"

#include <inttypes.h>
#include <math.h>

/* Cuts `title` at its '='. */
static TableColumn parse_column(char *title, bool is_page, bool is_default_name)
{
    size_t signs = strspn(title, "#*&+-~<");
    char *page_title = strchr(title, '=');
    if (page_title)
        *page_title++ = '\0';
    else if (is_page)
        title[signs] = g_ascii_toupper(title[signs]);
    return (TableColumn){
        .title = is_page && page_title ? page_title : title + signs,
        .is_number = strcspn(title, "#") < signs,
        .is_name = strcspn(title, "*") < signs || (is_default_name && !signs),
        .is_long = strcspn(title, "&") < signs,
        .is_picture = strcspn(title, "~") < signs,
        .is_worst_when_small = strcspn(title, "<") < signs,
        .is_hidden = strcspn(title, is_page ? "-" : "+~") < signs,
    };
}

void doc_table(Document *doc, const char *id, TableFlags flags, const char *columns, ...)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    va_list args;
    va_start(args, columns);
    g_autofree char *format = doc_reword(doc, columns);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    GStrv titles = g_strsplit(text, "|", -1);
    size_t width = g_strv_length(titles);
    TableColumn *parsed = g_new(TableColumn, width);
    for (size_t i = 0; i < width; i++)
        parsed[i] = parse_column(titles[i], doc_is_page(doc), !i && !strchr(text, '*'));
    doc->table = (DocumentTable){ g_strdup(id),      .flags = flags, .titles = titles,
                                  .columns = parsed, .width = width, .sort_value = NAN };
}

void doc_table_title(Document *doc, const char *title, const char *lead)
{
    doc->table.title = doc_reword(doc, title);
    doc->table.lead = g_strdup(lead);
}

/* Put off until there is a cell. What goes before the table is written while it is set aside. */
static void start_table(Document *doc)
{
    DocumentTable table = doc->table;
    doc->table.columns = NULL;
    if (table.title)
        doc_heading(doc, INK_BOLD, "%s", table.title);
    else if (!(table.flags & TABLE_NO_GAP))
        doc_gap(doc);
    if (table.lead && doc_is_page(doc))
        doc_line(doc, INK_NOTE, "%s", table.lead);
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    doc->table = table;
    doc->table.is_started = true;
    doc->backend->begin_table(doc);
}

static void next_cell(Document *doc)
{
    DocumentTable *table = &doc->table;
    g_assert(table->columns);
    if (!table->is_started)
        start_table(doc);
    doc->is_hidden = false;
    doc->backend->begin(doc, BLOCK_CELL, INK_PLAIN);
    doc->block = BLOCK_CELL;
    doc->is_hidden = table->columns[table->cells++ % table->width].is_hidden;
    table->sort_value = NAN;
    table->row_ink = INK_PLAIN;
}

void doc_row(Document *doc, Ink ink)
{
    while (doc->table.cells % doc->table.width)
        next_cell(doc);
    doc->table.row_ink = ink;
}

void doc_end_table(Document *doc)
{
    DocumentTable *table = &doc->table;
    if (!table->columns)
        return;
    if (!table->is_started && table->flags & TABLE_EVEN_EMPTY)
        start_table(doc);
    doc_row(doc, INK_PLAIN);
    doc->is_hidden = false;
    if (table->is_started)
        doc->backend->end_table(doc);
    doc->block = BLOCK_NONE;
    g_free(table->id);
    g_free(table->title);
    g_free(table->lead);
    g_strfreev(table->titles);
    g_free(table->columns);
    *table = (DocumentTable){ 0 };
}

void doc_cell(Document *doc, Ink ink, const char *format, ...)
{
    next_cell(doc);
    DOC_WRITE_ARGUMENTS(doc, ink, NULL, format);
}

void doc_cells(Document *doc, const char *format, ...)
{
    next_cell(doc);
    DOC_WRITE_ARGUMENTS(doc, INK_PLAIN, next_cell, format);
}

void doc_count_cell(Document *doc, Ink ink, uint64_t count)
{
    doc_cell(doc, count ? ink : INK_PLAIN, "%" PRIu64, count);
}

void doc_number_cell(Document *doc, double value, const char *format, ...)
{
    doc->table.sort_value = value;
    if (isnan(value)) {
        doc_cells(doc, "%s", doc_is_page(doc) ? "–" : "-");
        return;
    }
    next_cell(doc);
    DOC_WRITE_ARGUMENTS(doc, INK_PLAIN, NULL, format);
}

void doc_badge_cell(Document *doc, Ink ink, const char *text)
{
    doc_cell(doc, ink, "%s", doc_is_page(doc) ? "" : text);
    doc_add_badge(doc, ink, text);
}

void doc_commit_cells(Document *doc, Ink row_ink, const char *id, const char *subject)
{
    doc_row(doc, row_ink);
    next_cell(doc);
    doc_add_tip(doc, INK_CODE, point_label(id).text, id);
    doc_cells(doc, "%s", subject);
}

static double place_on(Interval scale, double value)
{
    return 100 * (value - scale.low) / (scale.high - scale.low);
}

void doc_interval_cell(Document *doc, double value, Interval interval, Interval scale)
{
    next_cell(doc);
    if (!isnan(value))
        html_add(doc,
                 "<svg class='range%s'><line x1=%.1f%% x2=%.1f%% /><circle cx=%.1f%% r=4 /></svg>",
                 scale.low < 0 ? " signed" : "", place_on(scale, interval.low),
                 place_on(scale, interval.high), place_on(scale, value));
}

void doc_estimate_cells(Document *doc, Rate rate, double top)
{
    Interval interval = rate.interval;
    double low = isnan(rate.rate) ? NAN : interval.low;
    if (doc_is_page(doc)) {
        doc_number_cell(doc, rate.rate, "%s", percent(rate.rate).text);
        doc_number_cell(doc, low, "%s", interval_text(interval).text);
    } else {
        doc_number_cell(doc, rate.rate, "%.1f%%", 100 * rate.rate);
        doc_number_cell(doc, low, "%.1f to %.1f%%", 100 * low, 100 * interval.high);
    }
    doc_interval_cell(doc, rate.rate, interval, (Interval){ 0, top });
}

void doc_rate_cells(Document *doc, Rate rate)
{
    doc_cells(doc, "%" PRIu64 "|%" PRIu64, rate.counts.passed, rate.counts.failed);
    doc_estimate_cells(doc, rate, 1);
}
