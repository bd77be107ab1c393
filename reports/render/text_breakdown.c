#include "reports/render/text_breakdown.h"

void text_bad_boards(const json_t *answer, Page *page)
{
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(answer, "boards"), i, row)
        if (json_get_bool(row, "stands_out"))
            page_line(page, INK_WARN, "Board %s fails more than the others (p = %.2g).",
                      json_get_text(row, "name"), json_get_number(row, "p"));
}
