#include "src/questions/transitions/outputs/diff.h"

#include "src/base/text.h"
#include "src/questions/transitions/outputs/tokens.h"

enum { LINE_LIMIT = 200, LEAD_IN = 40 };

typedef struct {
    Snippet text;
    bool added;
} Edit;

static guint hash_line(const void *line)
{
    return (guint)snippet_hash(0, *(const Snippet *)line);
}

static gboolean same_line(const void *a, const void *b)
{
    return snippet_equal(*(const Snippet *)a, *(const Snippet *)b);
}

static gssize adjust(GHashTable *surplus, Snippet *line, gssize change)
{
    gssize count = (gssize)g_hash_table_lookup(surplus, line) + change;
    if (change != 0)
        g_hash_table_insert(surplus, line, (void *)count);
    return count;
}

static void end_hunk(GArray *edits, GArray *additions)
{
    g_array_append_vals(edits, additions->data, additions->len);
    g_array_set_size(additions, 0);
}

/* Walks both outputs. Where they part, the line that its side has more of from here on goes. */
static GArray *find_edits(const GArray *older, const GArray *newer)
{
    Snippet *a = (Snippet *)(void *)older->data, *b = (Snippet *)(void *)newer->data;
    g_autoptr(GHashTable) surplus = g_hash_table_new(hash_line, same_line);
    for (size_t i = 0; i < older->len; i++)
        adjust(surplus, &a[i], 1);
    for (size_t j = 0; j < newer->len; j++)
        adjust(surplus, &b[j], -1);

    GArray *edits = g_array_new(false, false, sizeof(Edit));
    g_autoptr(GArray) additions = g_array_new(false, false, sizeof(Edit));
    for (size_t i = 0, j = 0; i < older->len || j < newer->len;) {
        if (i < older->len && j < newer->len && snippet_equal(a[i], b[j])) {
            end_hunk(edits, additions);
            i++;
            j++;
            continue;
        }
        bool added = i == older->len || (j < newer->len && adjust(surplus, &a[i], 0) <= 0 &&
                                         adjust(surplus, &b[j], 0) < 0);
        Snippet *line = added ? &b[j++] : &a[i++];
        adjust(surplus, line, added ? 1 : -1);
        g_array_append_val(added ? additions : edits, ((Edit){ *line, added }));
    }
    end_hunk(edits, additions);
    return edits;
}

/* Where a long line starts to differ from the one that replaces it, or that it replaces. */
static size_t start_of_change(const GArray *edits, size_t index)
{
    const Edit *edit = &g_array_index(edits, Edit, index);
    if (edit->text.length <= LINE_LIMIT || (edit->added ? index == 0 : index + 1 == edits->len))
        return 0;
    Snippet other = (edit->added ? edit - 1 : edit + 1)->text;
    size_t same = 0;
    while (same < MIN(other.length, edit->text.length) &&
           other.start[same] == edit->text.start[same])
        same++;
    return same > LINE_LIMIT - LEAD_IN ? same - LEAD_IN : 0;
}

static json_t *show_edit(const GArray *edits, size_t index)
{
    const Edit *edit = &g_array_index(edits, Edit, index);
    size_t skipped = start_of_change(edits, index), length = edit->text.length - skipped;
    g_autoptr(GString) shown = g_string_new(edit->added ? "+" : "-");
    g_string_append(shown, skipped > 0 ? "..." : "");
    append_printable(shown, edit->text.start + skipped, (gssize)MIN(length, LINE_LIMIT), true);
    g_string_append(shown, length > LINE_LIMIT ? "..." : "");
    return json_text(shown->str);
}

json_t *output_diff(const GString *older, const GString *newer, size_t limit)
{
    g_autoptr(GArray) older_lines = output_split_lines(older);
    g_autoptr(GArray) newer_lines = output_split_lines(newer);
    g_autoptr(GArray) edits = find_edits(older_lines, newer_lines);
    size_t total[2] = { 0 };
    for (size_t i = 0; i < edits->len; i++)
        total[g_array_index(edits, Edit, i).added]++;

    size_t room[2];
    room[true] = MIN(total[true], limit - MIN(total[false], limit / 2));
    room[false] = limit - room[true];
    json_t *lines = json_array();
    for (size_t i = 0; i < edits->len; i++) {
        bool added = g_array_index(edits, Edit, i).added;
        if (room[added] == 0 ||
            (edits->len > limit && g_array_index(edits, Edit, i).text.length == 0))
            continue;
        room[added]--;
        json_array_append_new(lines, show_edit(edits, i));
    }
    return json_pack("{so sI sI sI}", "lines", lines, "removed", (json_int_t)total[false], "added",
                     (json_int_t)total[true], "omitted",
                     (json_int_t)(edits->len - json_array_size(lines)));
}
