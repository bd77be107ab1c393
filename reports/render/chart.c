#include "reports/render/chart.h"

#include "reports/render/backend.h"
#include "src/model/map.h"

#include <math.h>

static const double THINNEST_BOX = 1.5; /* pixels */
static const double BAR_GAP = 0.08;     /* of a slot, on each side */

static double x_of(const Chart *chart, double across)
{
    return 100 * across / fmax(chart->slots, 1);
}

static double y_of(const Chart *chart, double value)
{
    return chart->height * (1 - fmin(value / chart->top, 1));
}

double chart_ceiling(double value)
{
    static const double round_numbers[] = { 1, 2, 3, 4, 6, 8 };
    if (!(value > 0))
        return 1;
    double unit = pow(10, floor(log10(value)));
    for (size_t i = 0; i < G_N_ELEMENTS(round_numbers); i++)
        if (round_numbers[i] * unit >= value)
            return round_numbers[i] * unit;
    return 10 * unit;
}

Figure chart_percent(double fraction)
{
    return figure("%g%%", 100 * fraction);
}

Figure chart_number(double value)
{
    return grouped((uint64_t)value);
}

void chart_grid_line(const Chart *chart, double value, const char *label)
{
    chart_line(chart, "grid", (Interval){ 0, chart->slots }, (Interval){ value, value });
    html_add(chart->doc, "<text class=tick x=-8 y=%.1f>%s</text>", y_of(chart, value), label);
}

void chart_begin(const Chart *chart, const char *title, Figure (*label)(double value))
{
    doc_begin(chart->doc, BLOCK_NONE, INK_PLAIN);
    g_autofree char *caption = doc_reword(chart->doc, title);
    html_add(chart->doc,
             "<figure><figcaption>%s</figcaption><svg class=chart height=%d aria-label='%s'>\n",
             caption, chart->height, caption);
    for (int half = 0; label && half <= 2; half++)
        chart_grid_line(chart, chart->top * half / 2, label(chart->top * half / 2).text);
}

void chart_legend(Document *doc, const char *legend)
{
    doc_begin(doc, BLOCK_NONE, INK_PLAIN);
    g_autofree char *words = doc_reword(doc, legend);
    g_auto(GStrv) entries = g_strsplit(words, "|", -1);
    html_add(doc, "<ul class=legend>");
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        html_add(doc, "<li><i class='%s'></i>%s", parts[0], parts[1]);
    }
    html_add(doc, "</ul>");
}

void chart_end(const Chart *chart, const char *left, const char *right, const char *legend)
{
    html_add(chart->doc, "</svg><p class=ends><span>%s</span> <span>%s</span></p>", left, right);
    if (legend)
        chart_legend(chart->doc, legend);
    html_add(chart->doc, "</figure>\n");
}

void chart_group(const Chart *chart, const char *anchor, const char *tip, ...)
{
    va_list args;
    va_start(args, tip);
    g_autofree char *text = g_strdup_vprintf(tip, args);
    va_end(args);
    if (anchor)
        html_add(chart->doc, "<a href='#%s' tabindex=-1><title>%s</title>", anchor, text);
    else
        html_add(chart->doc, "<a><title>%s</title>", text);
}

void chart_group_end(const Chart *chart)
{
    html_add(chart->doc, "</a>\n");
}

void chart_box(const Chart *chart, const char *style, Interval across, Interval up)
{
    double bottom = y_of(chart, up.low);
    double height = fmax(bottom - y_of(chart, up.high), THINNEST_BOX);
    if (up.high > up.low && across.high > across.low)
        html_add(chart->doc, "<rect class='%s' x=%.3f%% width=%.3f%% y=%.1f height=%.1f />", style,
                 x_of(chart, across.low), x_of(chart, across.high - across.low), bottom - height,
                 height);
}

void chart_shade(const Chart *chart, Interval across)
{
    enum { PIXELS_ABOVE = 16 };
    html_add(chart->doc, "<rect class=cluster x=%.3f%% width=%.3f%% y=-%d height=%d />",
             x_of(chart, across.low), x_of(chart, across.high - across.low), PIXELS_ABOVE,
             chart->height + PIXELS_ABOVE);
}

void chart_bar(const Chart *chart, const char *style, double slot, Interval up)
{
    chart_box(chart, style, (Interval){ slot + BAR_GAP, slot + 1 - BAR_GAP }, up);
}

void chart_line(const Chart *chart, const char *style, Interval across, Interval up)
{
    html_add(chart->doc, "<line class='%s' x1=%.2f%% x2=%.2f%% y1=%.1f y2=%.1f />", style,
             x_of(chart, across.low), x_of(chart, across.high), y_of(chart, up.low),
             y_of(chart, up.high));
}

void chart_dot(const Chart *chart, const char *style, double across, double value)
{
    html_add(chart->doc, "<circle class='%s' cx=%.2f%% cy=%.1f r=4.5 />", style,
             x_of(chart, across), y_of(chart, value));
}

void chart_sign(const Chart *chart, const char *style, double across, double value,
                const char *sign)
{
    html_add(chart->doc, "<text class='sign %s' x=%.2f%% y=%.1f>%s</text>", style,
             x_of(chart, across), y_of(chart, value), sign);
}

void chart_numbered_dot(const Chart *chart, double across, double value, size_t number)
{
    double x = x_of(chart, across), y = y_of(chart, value);
    html_add(chart->doc,
             "<circle class=change cx=%.2f%% cy=%.1f r=%d /><text class=number x=%.2f%% y=%.1f>%zu"
             "</text>",
             x, y, DOT_PIXELS / 2, x, y, number);
}

void chart_flag(const Chart *chart, double across, const char *label)
{
    double x = x_of(chart, across);
    const char *side = x < 15 ? "start" : x > 85 ? "end" : "middle";
    chart_line(chart, "flag", (Interval){ across, across }, (Interval){ 0, chart->top });
    if (*label)
        html_add(chart->doc, "<text class=flag x=%.2f%% y=-10 text-anchor=%s>%s</text>", x, side,
                 label);
}

void chart_estimate(const Chart *chart, const char *style, double slot, Rate rate, const char *id,
                    const char *subject)
{
    double middle = slot + 0.5;
    chart_group(chart, NULL, "%s %s\n%s", point_label(id).text, subject,
                isnan(rate.rate) ? "no result"
                                 : figure("%s failed", rate_fraction(rate).text).text);
    if (isnan(rate.rate)) {
        chart_sign(chart, "cross", middle, 0, "×");
    } else {
        chart_line(chart, "whisker", (Interval){ middle, middle }, rate.interval);
        if (rate.interval.high > chart->top) /* it goes on above the chart */
            chart_sign(chart, "onward", middle, chart->top, "▲");
        chart_dot(chart, style, middle, rate.rate);
    }
    chart_group_end(chart);
}

void chart_level(const Chart *chart, Interval across, Rate rate)
{
    if (isnan(rate.rate))
        return;
    chart_group(chart, NULL, "%s failed: %s (%s)", rate_fraction(rate).text,
                percent(rate.rate).text, interval_text(rate.interval).text);
    chart_box(chart, "band", across, rate.interval);
    chart_line(chart, "level", across, (Interval){ rate.rate, rate.rate });
    chart_group_end(chart);
}

double chart_rate_ceiling(double highest)
{
    return fmin(chart_ceiling(1.5 * highest), 1);
}

void chart_lane_begin(const Chart *chart)
{
    doc_cells(chart->doc, "%s", "");
    html_add(chart->doc, "<svg class=lane height=%d>", chart->height);
}

void chart_lane_end(const Chart *chart)
{
    html_add(chart->doc, "</svg>");
}

void chart_strip_cell(Document *doc, const char *marks, const StripStroke *strokes)
{
    doc_cells(doc, "%s", "");
    html_add(doc, "<svg class=strip viewBox='0 0 %zu %d' preserveAspectRatio=none>", strlen(marks),
             STRIP_PIXELS);
    for (const StripStroke *stroke = strokes; stroke->mark; stroke++) {
        const char mark[] = { stroke->mark, '\0' };
        g_autoptr(GString) path = g_string_new(NULL);
        for (const char *at = marks, *pen = marks; (at = strchr(at, *mark)); pen = at) {
            size_t length = strspn(at, mark);
            g_string_append_printf(path, "m%td 0h%zu", at - pen, length);
            at += length;
        }
        if (path->len)
            html_add(doc, "<path class='%s' stroke-width=%d d='M0 %g%s'/>", stroke->style,
                     stroke->bottom - stroke->top, (stroke->top + stroke->bottom) / 2.0, path->str);
    }
    html_add(doc, "</svg>");
}
