#include "reports/render/html_table.h"

#include <math.h>

static const double CONFIDENCE = 0.95;

void html_table(Html *html, const char *id, const char *titles)
{
    g_auto(GStrv) each = g_strsplit(titles, "|", -1);
    html_add(html, "<div class=table><table id='%s'><thead><tr>", id);
    for (char **title = each; *title; title++) {
        const char *style = **title == '#' ? "n" : **title == '~' ? "picture" : "word";
        html_add(html, "<th class=%s scope=col>%s", style, *title + strspn(*title, "#~"));
    }
    html_add(html, "<tbody>");
}

void html_table_end(Html *html)
{
    html_add(html, "</table></div>\n");
}

void html_row(Html *html, Tone tone, const char *name)
{
    if (tone == TONE_PLAIN)
        html_add(html, "\n<tr><th>%s", name);
    else
        html_add(html, "\n<tr class=%s><th>%s", tone_class(tone), name);
}

void html_commit_row(Html *html, Tone tone, const char *id, const char *subject)
{
    html_add(html, "\n<tr class=%s><td><code title='%s'>%.12s</code><th>%s", tone_class(tone), id,
             id, subject);
}

void html_board_row(Html *html, const json_t *board)
{
    bool fails_more = json_get_bool(board, "stands_out") || json_get_bool(board, "outlier") ||
                      json_get_bool(board, "fails_more");
    html_row(html, fails_more ? TONE_BAD : TONE_PLAIN, text_in(board, "name"));
    if (fails_more)
        html_add(html, " <span class='badge bad'>fails more than the others</span>");
    if (json_get_bool(board, "retired"))
        html_add(html, " <span class='badge warn'>retired</span>");
}

void html_board_rates(Html *html, const json_t *boards)
{
    if (!json_array_size(boards))
        return;
    html_section(html, "Boards", NULL);
    html_table(html, "boards", "Board|" RATE_TITLES);
    for (size_t i = 0; i < json_array_size(boards); i++) {
        html_board_row(html, json_array_get(boards, i));
        html_rate_cells(html, rate_of(json_array_get(boards, i)));
    }
    html_table_end(html);
}

void html_count_cell(Html *html, uint64_t count)
{
    html_add(html, "<td class=n>%s", grouped(count).text);
}

void html_number_cell(Html *html, double value, const char *shown)
{
    if (isnan(value))
        html_add(html, "<td class=n>–");
    else
        html_add(html, "<td class=n data-value=%.6g>%s", value, shown);
}

void html_badge_cell(Html *html, Tone tone, const char *text)
{
    if (*text)
        html_add(html, "<td><span class='badge %s'>%s</span>", tone_class(tone), text);
    else
        html_add(html, "<td>");
}

Interval interval_of(const json_t *pair)
{
    return (Interval){ json_number_value(json_array_get(pair, 0)),
                       json_number_value(json_array_get(pair, 1)) };
}

Rate rate_of(const json_t *object)
{
    Counts counts = { .failed = json_get_int(object, "failed"),
                      .passed = json_get_int(object, "passed") };
    Rate rate = { counts, counts_total(counts) ? counts_rate(counts) : NAN,
                  rate_interval(counts, CONFIDENCE) };
    if (json_object_get(object, "interval"))
        rate.interval = interval_of(json_object_get(object, "interval"));
    else if (json_object_get(object, "high"))
        rate.interval =
            (Interval){ json_get_number(object, "low"), json_get_number(object, "high") };
    return rate;
}

static double place_on(Interval scale, double value)
{
    return 100 * (value - scale.low) / (scale.high - scale.low);
}

void html_interval_cell(Html *html, double value, Interval interval, Interval scale)
{
    if (isnan(value)) {
        html_add(html, "<td>");
        return;
    }
    html_add(html,
             "<td><svg class='range%s'><line x1=%.1f%% x2=%.1f%% /><circle cx=%.1f%% r=4 /></svg>",
             scale.low < 0 ? " signed" : "", place_on(scale, interval.low),
             place_on(scale, interval.high), place_on(scale, value));
}

void html_estimate_cells(Html *html, Rate rate, double top)
{
    html_number_cell(html, rate.rate, percent(rate.rate).text);
    html_number_cell(html, isnan(rate.rate) ? NAN : rate.interval.low,
                     interval_text(rate.interval).text);
    html_interval_cell(html, rate.rate, rate.interval, (Interval){ 0, top });
}

void html_rate_cells(Html *html, Rate rate)
{
    html_count_cell(html, rate.counts.failed);
    html_count_cell(html, rate.counts.passed);
    html_estimate_cells(html, rate, 1);
}

typedef struct {
    double rank;
    json_t *item;
} Ranked;

static int by_rank(const void *a, const void *b)
{
    double left = ((const Ranked *)a)->rank, right = ((const Ranked *)b)->rank;
    return (left > right) - (left < right);
}

GPtrArray *ranked(const json_t *array, double (*rank)(const json_t *item))
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(Ranked));
    size_t i;
    json_t *item;
    json_array_foreach (array, i, item)
        g_array_append_vals(order, &(Ranked){ rank(item), item }, 1);
    g_array_sort(order, by_rank);
    GPtrArray *items = g_ptr_array_sized_new(order->len);
    for (i = 0; i < order->len; i++)
        g_ptr_array_add(items, g_array_index(order, Ranked, i).item);
    return items;
}
