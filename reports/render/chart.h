/* Charts, which only a page shows. Across, places are percentages, so a chart fits any width while
 * its text and marks keep their size. Styles are classes of the stylesheet; each differs in shape
 * too. */
#pragma once
#include "reports/render/table.h"

typedef struct {
    Document *doc;
    int height;   /* pixels */
    double slots; /* across: the things drawn are numbered from 0 */
    double top;   /* the value at the top; the bottom is 0 */
} Chart;

/* The least round number that is at least `value`; 1 if that is not positive. */
double chart_ceiling(double value);

/* Opens a figure, and draws its grid with `label` for the values. NULL: no grid. */
void chart_begin(const Chart *chart, const char *title, Figure (*label)(double value));

/* For a grid of the view's own. */
void chart_grid_line(const Chart *chart, double value, const char *label);

/* Closes it, with labels under its two ends. `legend` is "style=meaning|..."; or NULL. */
void chart_end(const Chart *chart, const char *left, const char *right, const char *legend);

void chart_legend(Document *doc, const char *legend);

/* Labels for the grid. */
Figure chart_percent(double fraction);
Figure chart_number(double value);

/* What is drawn between these has a tooltip, and leads to the element `anchor` unless NULL.
 * The Tab key skips it, since a chart may have hundreds: the page must list that element too. */
void chart_group(const Chart *chart, const char *anchor, const char *tip, ...) G_GNUC_PRINTF(3, 4);
void chart_group_end(const Chart *chart);

/* Places across are in slots: slot 3 spans 3 to 4. A box of any height at all is visible. */
void chart_box(const Chart *chart, const char *style, Interval across, Interval up);
/* A shade behind some slots, which reaches a little above the chart. Draw it first. */
void chart_shade(const Chart *chart, Interval across);
/* A box in most of one slot. */
void chart_bar(const Chart *chart, const char *style, double slot, Interval up);
void chart_line(const Chart *chart, const char *style, Interval across, Interval up);
void chart_dot(const Chart *chart, const char *style, double across, double value);
/* One character, centred there. */
void chart_sign(const Chart *chart, const char *style, double across, double value,
                const char *sign);
/* A dot, centred there, that is large enough to click on. */
enum { DOT_PIXELS = 18 };
void chart_numbered_dot(const Chart *chart, double across, double value, size_t number);
/* A dashed line from top to bottom, with a label above it that stays inside the chart. */
void chart_flag(const Chart *chart, double across, const char *label);

/* A commit's observed rate with its interval; a cross if it could not be tested. */
void chart_estimate(const Chart *chart, const char *style, double slot, Rate rate, const char *id,
                    const char *subject);
/* A rate that holds for a stretch: a line in the band of its interval. */
void chart_level(const Chart *chart, Interval across, Rate rate);

/* The top of a chart whose highest rate is that. */
double chart_rate_ceiling(double highest);

/* What is drawn between these is the next cell of a table. */
enum { LANE_PIXELS = 22 };
void chart_lane_begin(const Chart *chart);
void chart_lane_end(const Chart *chart);

/* How a strip draws one character: from `top` to `bottom`, in pixels down to STRIP_PIXELS. */
enum { STRIP_PIXELS = 18 };
typedef struct {
    char mark; /* 0 ends a list */
    const char *style;
    int top, bottom;
} StripStroke;

/* The next cell of a table: a strip with a slot for each character of `marks`. */
void chart_strip_cell(Document *doc, const char *marks, const StripStroke *strokes);
