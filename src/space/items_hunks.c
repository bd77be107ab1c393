/* The difference between two commits, as `git diff` cuts it. A change of a file's mode is an item
 * too, and so is the whole of a file that is added, deleted or binary. */
#include "src/space/items.h"

#include "src/git/command.h"

#include <stdio.h>
#include <stdlib.h>

enum { FUNCTION_LIMIT = 40 }; /* bytes, in a label */

typedef struct {
    GString *title; /* the file's "diff --git" line; NULL if `text` is a whole patch */
    GString *names; /* its "---" and "+++" lines; NULL for its mode */
    GString *text;  /* for a hunk, from the closing "@@" on */
    long old_start, old_count, new_count;
} PatchHunk;

static void hunk_free(void *data)
{
    PatchHunk *hunk = data;
    GString *texts[] = { hunk->title, hunk->names, hunk->text };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i])
            g_string_free(texts[i], true);
    g_free(hunk);
}

static void append(GString *out, const GString *text)
{
    g_string_append_len(out, text->str, (gssize)text->len);
}

/* Git looks for a hunk from its new place, so that must allow for the hunks that are left out. */
static void write_patch(const Items *items, const TestSet *set, GString *out)
{
    const PatchHunk *last = NULL;
    long shift = 0;
    for (guint i = 0; i < set->len; i++) {
        const PatchHunk *hunk = items->parts->pdata[test_set_at(set, i)];
        bool is_new_file =
            !last || !last->title || !hunk->title || !g_string_equal(last->title, hunk->title);
        shift = is_new_file ? 0 : shift;
        if (hunk->title && is_new_file)
            append(out, hunk->title);
        if (hunk->names && (is_new_file || !last->names))
            append(out, hunk->names);
        if (hunk->names)
            g_string_append_printf(out, "@@ -%ld,%ld +%ld,%ld ", hunk->old_start, hunk->old_count,
                                   hunk->old_start + shift + !hunk->old_count - !hunk->new_count,
                                   hunk->new_count);
        append(out, hunk->text);
        shift += hunk->new_count - hunk->old_count;
        last = hunk;
    }
}

/* A stretch of git's output. It may hold any bytes. */
typedef struct {
    const char *start, *end;
} DiffPart;

/* The first line after the first one that starts so; or the end. */
static const char *line_starting(DiffPart part, const char *prefix)
{
    g_autofree char *wanted = g_strconcat("\n", prefix, NULL);
    const char *found = memmem(part.start, part.end - part.start, wanted, strlen(wanted));
    return found ? found + 1 : part.end;
}

static GString *copy_of(const char *start, const char *end)
{
    return g_string_new_len(start, end - start);
}

/* Takes the hunk's texts and the note. */
static void add_hunk(Items *items, PatchHunk hunk, guint file, const char *path, char *note)
{
    g_autofree char *label = g_strconcat(path, note, NULL);
    g_free(note);
    g_ptr_array_add(items->labels, g_utf8_make_valid(g_strchomp(label), -1));
    g_ptr_array_add(items->parts, g_memdup2(&hunk, sizeof hunk));
    g_array_append_val(items->groups, file);
}

/* Reads "START" or "START,COUNT", and returns what follows. */
static const char *read_range(const char *text, long *start, long *count)
{
    char *end;
    *start = strtol(text, &end, 10);
    *count = *end == ',' ? strtol(end + 1, &end, 10) : 1;
    return end;
}

/* A hunk is named by its first changed line, as the new file numbers it, and by its function. */
static void add_text_hunk(Items *items, PatchHunk hunk, DiffPart part, guint file, const char *path)
{
    long line;
    const char *at = read_range(part.start + strlen("@@ -"), &hunk.old_start, &hunk.old_count);
    at = read_range(at + strlen(" +"), &line, &hunk.new_count) + strlen(" ");
    hunk.text = copy_of(at, part.end);
    const char *function = at + strlen("@@"), *body = line_starting(part, "");
    for (at = body; at < part.end && strchr(" \n", *at); line++)
        at = line_starting((DiffPart){ at, part.end }, "");
    int length = (int)MIN(strcspn(function, "(\n"), FUNCTION_LIMIT);
    add_hunk(items, hunk, file, path, g_strdup_printf(":%ld%.*s", line, length, function));
}

static void add_file(Items *items, DiffPart part, guint file, const char *path, char status)
{
    const char *first_hunk = line_starting(part, "@@ -");
    DiffPart head = { part.start, first_hunk };
    if (status != 'M' || first_hunk == part.end) {
        add_hunk(items, (PatchHunk){ .text = copy_of(part.start, part.end) }, file, path,
                 g_strdup(status == 'A'   ? " (added)"
                          : status == 'D' ? " (deleted)"
                                          : ""));
        return;
    }
    const char *title_end = line_starting(head, ""), *names = line_starting(head, "--- ");
    const char *mode = line_starting(head, "old mode ");
    if (mode < head.end)
        add_hunk(items,
                 (PatchHunk){ copy_of(part.start, title_end),
                              .text = copy_of(mode, line_starting(head, "index ")) },
                 file, path, g_strdup(" (mode)"));
    for (const char *start = first_hunk, *end; start < part.end; start = end) {
        end = line_starting((DiffPart){ start, part.end }, "@@ -");
        add_text_hunk(
            items,
            (PatchHunk){ copy_of(part.start, title_end), .names = copy_of(names, first_hunk) },
            (DiffPart){ start, end }, file, path);
    }
}

#define DIFF_TREE                                                                                  \
    "-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--no-renames",                      \
        "--ignore-submodules=none"

Items *items_of_hunks(const char *top, const char *old, const char *new, GError **error)
{
    g_auto(GStrv) changes =
        command_fields(top, GIT_ARGS(DIFF_TREE, "-z", "--name-status", old, new), error);
    size_t length = 0;
    g_autofree char *diff =
        changes ? command_output(top, GIT_ARGS(DIFF_TREE, "-U3", "--binary", old, new), NULL,
                                 &length, error)
                : NULL;
    if (!diff)
        return NULL;
    Items *items = items_new(ITEMS_HUNKS, hunk_free);
    items->write = write_patch;
    items->groups = g_array_new(false, false, sizeof(guint));
    DiffPart rest = { diff, diff + length };
    for (char **change = changes; change[0] && change[1]; change += 2) {
        const char *end = line_starting(rest, "diff --git ");
        if (*change[0] == 'T') /* one of another type is deleted and added */
            end = line_starting((DiffPart){ end, rest.end }, "diff --git ");
        add_file(items, (DiffPart){ rest.start, end }, change - changes, change[1], *change[0]);
        rest.start = end;
    }
    return items_checked(items, "the difference is empty, so there are no hunks", error);
}
