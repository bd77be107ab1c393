#include "src/questions/shared/boards_view.h"

void board_name_cell(Document *doc, const char *name, bool fails_more)
{
    doc_row(doc, fails_more ? INK_BAD : INK_PLAIN);
    doc_cell(doc, INK_PLAIN, "%s", name);
    if (fails_more)
        doc_add_badge(doc, INK_BAD, "fails more than the others");
}

void bad_boards_view(Document *doc, const Breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->boards->len; i++) {
        const BreakdownRow *board = &g_array_index(breakdown->boards, BreakdownRow, i);
        if (board->stands_out)
            doc_line(doc, INK_WARN, "Board %s fails more than the others (p = %.2g).", board->name,
                     board->p);
    }
}
