#include "reports/file/dead_boards.h"

static const char DEAD_BOARD_RECORD[] = "dead-board";

static void dead_board_clear(void *board)
{
    g_array_unref(((DeadBoard *)board)->numbers);
}

GArray *report_dead_boards(const Report *report)
{
    GArray *boards = g_array_new(false, false, sizeof(DeadBoard));
    g_array_set_clear_func(boards, dead_board_clear);
    size_t i;
    const json_t *record;
    json_array_foreach (report->records, i, record) {
        if (g_strcmp0(json_get_text(record, "type"), DEAD_BOARD_RECORD) != 0)
            continue;
        g_autoptr(Spans) listed = spans_parse(json_get_text_or(record, "numbers", ""), NULL);
        g_autoptr(Spans) aside = listed ? spans_within(listed, report->aside) : spans_new();
        if (aside->len)
            g_array_append_vals(
                boards, &(DeadBoard){ json_get_text_or(record, "board", ""), g_array_ref(aside) },
                1);
    }
    return boards;
}

bool journal_add_dead_board(Journal *journal, const char *name, const Spans *numbers,
                            GError **error)
{
    g_autofree char *list = spans_format(numbers, SIZE_MAX);
    g_autoptr(json_t) record =
        json_pack("{sssoss}", "type", DEAD_BOARD_RECORD, "board", json_text(name), "numbers", list);
    return journal_append_record(journal, record, error) &&
           journal_set_aside(journal, numbers, true, error);
}
