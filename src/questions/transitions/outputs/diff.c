#include "src/questions/transitions/outputs/diff.h"

#include "src/base/text.h"
#include "src/questions/transitions/outputs/tokens.h"

#include <git2.h>

enum {
    LINE_LIMIT = 200,
    LEAD_IN = 40,
    /* libgit2's time grows faster than its input, so it gets this many lines a side at once. */
    WINDOW_LINES = 20000,
    MOST_EDITS = 50000, /* after these, every line that is left counts as changed */
};

enum { OLDER, NEWER };

typedef struct {
    const Snippet *first;
    size_t count;
} LineRange;

/* Lines of the older output, and those of the newer that replace them. */
typedef struct {
    LineRange sides[2];
} Hunk;

static void drop_equal_start(Hunk *hunk)
{
    LineRange *a = &hunk->sides[OLDER], *b = &hunk->sides[NEWER];
    for (; a->count && b->count && snippet_equal(*a->first, *b->first); a->first++, b->first++) {
        a->count--;
        b->count--;
    }
}

/* It ends in a line feed, even if the output does not. */
static GString *window_text(LineRange lines)
{
    const Snippet *last = &lines.first[MIN(lines.count, WINDOW_LINES) - 1];
    return g_string_append_c(
        g_string_new_len(lines.first->start, last->start + last->length - lines.first->start),
        '\n');
}

/* libgit2 counts lines from 1, and places an empty range at the line before it. */
static LineRange range_within(LineRange lines, int start, int count)
{
    return (LineRange){ lines.first + start - (count > 0), count };
}

/* Adds the hunks at the start of `rest`, and moves it past them. Returns their lines, or 0. */
static size_t diff_window(Hunk *rest, GArray *hunks)
{
    static gsize is_ready;
    if (g_once_init_enter(&is_ready))
        g_once_init_leave(&is_ready, git_libgit2_init());
    g_autoptr(GString) a = window_text(rest->sides[OLDER]), b = window_text(rest->sides[NEWER]);
    git_diff_options options = { GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT };
    git_patch *patch;
    if (git_patch_from_buffers(&patch, a->str, a->len, NULL, b->str, b->len, NULL, &options) < 0)
        return 0;
    const Hunk window = *rest;
    size_t edits = 0, count = git_patch_num_hunks(patch);
    bool is_cut = MAX(window.sides[OLDER].count, window.sides[NEWER].count) > WINDOW_LINES;
    /* The last hunk may come only from where the window was cut, so the next one starts with it. */
    for (size_t i = 0; i < count - (is_cut && count > 1); i++) {
        const git_diff_hunk *found;
        git_patch_get_hunk(&found, NULL, patch, i);
        Hunk hunk = { { range_within(window.sides[OLDER], found->old_start, found->old_lines),
                        range_within(window.sides[NEWER], found->new_start, found->new_lines) } };
        g_array_append_val(hunks, hunk);
        for (int side = OLDER; side <= NEWER; side++) {
            const Snippet *end = hunk.sides[side].first + hunk.sides[side].count;
            rest->sides[side].count -= end - rest->sides[side].first;
            rest->sides[side].first = end;
            edits += hunk.sides[side].count;
        }
    }
    git_patch_free(patch);
    return edits;
}

static GArray *find_hunks(const GArray *older, const GArray *newer)
{
    GArray *hunks = g_array_new(false, false, sizeof(Hunk));
    Hunk rest = { { { (void *)older->data, older->len }, { (void *)newer->data, newer->len } } };
    for (size_t edits = 0, found = 1; found && edits < MOST_EDITS; edits += found) {
        drop_equal_start(&rest);
        found = rest.sides[OLDER].count && rest.sides[NEWER].count ? diff_window(&rest, hunks) : 0;
    }
    return g_array_append_val(hunks, rest);
}

/* A long line is shown from just before it differs from its partner on the other side. */
static char *show_line(const Hunk *hunk, int side, size_t index)
{
    Snippet line = hunk->sides[side].first[index];
    LineRange others = hunk->sides[!side];
    Snippet other = index < others.count ? others.first[index] : (Snippet){ 0 };
    size_t same = 0;
    while (same < MIN(other.length, line.length) && other.start[same] == line.start[same])
        same++;
    size_t skipped = line.length > LINE_LIMIT && same > LINE_LIMIT - LEAD_IN ? same - LEAD_IN : 0;
    size_t length = line.length - skipped;
    GString *shown = g_string_new(side == NEWER ? "+" : "-");
    g_string_append(shown, skipped > 0 ? "..." : "");
    append_printable(shown, line.start + skipped, (gssize)MIN(length, LINE_LIMIT), true);
    return g_string_free(g_string_append(shown, length > LINE_LIMIT ? "..." : ""), false);
}

OutputDiff output_diff(const GString *older, const GString *newer, size_t limit)
{
    g_autoptr(GArray) older_lines = output_split_lines(older);
    g_autoptr(GArray) newer_lines = output_split_lines(newer);
    g_autoptr(GArray) hunks = find_hunks(older_lines, newer_lines);
    OutputDiff diff = { 0 };
    for (size_t i = 0; i < hunks->len; i++) {
        diff.removed += g_array_index(hunks, Hunk, i).sides[OLDER].count;
        diff.added += g_array_index(hunks, Hunk, i).sides[NEWER].count;
    }
    size_t room[2];
    room[NEWER] = MIN(diff.added, limit - MIN(diff.removed, limit / 2));
    room[OLDER] = limit - room[NEWER];
    bool all_fit = diff.removed + diff.added <= limit;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (size_t i = 0; i < 2 * (size_t)hunks->len; i++) {
        const Hunk *hunk = &g_array_index(hunks, Hunk, i / 2);
        int side = i % 2 ? NEWER : OLDER;
        for (size_t k = 0; room[side] > 0 && k < hunk->sides[side].count; k++) {
            if (!all_fit && hunk->sides[side].first[k].length == 0)
                continue;
            g_autofree char *line = show_line(hunk, side, k);
            g_strv_builder_add(lines, line);
            room[side]--;
        }
    }
    diff.lines = g_strv_builder_end(lines);
    diff.omitted = diff.removed + diff.added - g_strv_length(diff.lines);
    return diff;
}
