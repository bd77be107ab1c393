/* What a view writes its answer on. The same calls make text, Markdown or an HTML page.
 *
 * A document is a run of blocks: lines, headings, the cells of tables. A block lasts until the next
 * one starts, and doc_add() continues it. Whatever the arguments hold is shown as text, with its
 * control characters escaped. In a format, but never in an argument, {braces} mark what a page sets
 * as code. Calls marked "Page" write nothing in text and Markdown. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Document Document;
typedef enum { DOCUMENT_TEXT, DOCUMENT_COLOUR, DOCUMENT_MARKDOWN, DOCUMENT_HTML } DocumentFormat;
typedef void (*View)(Document *doc, const void *answer);

/* A page ends with the answer as text, so for a page the view is called twice. */
void doc_render(GString *out, DocumentFormat format, View view, const void *answer);

/* Just the first headline, as plain text; "" if the view has none. */
void doc_render_headline(GString *out, View view, const void *answer);

/* Ask before doing work that only a page needs. */
bool doc_is_page(const Document *doc);

/* With `has_versions`, "commit" reads "version" from here on, in formats and in the titles of
 * sections, tables, columns, charts and facts. Arguments stay as they are, and use doc_noun(). */
void doc_name_points(Document *doc, bool has_versions);
const char *doc_noun(const Document *doc);

/* The last three are plain except on a page, where a note is small and a mark is highlighted. */
typedef enum { INK_PLAIN, INK_GOOD, INK_BAD, INK_WARN, INK_BOLD, INK_CODE, INK_NOTE, INK_MARK } Ink;

/* One line, whatever its arguments hold. A page drops its indent, and puts a warning in a box. */
void doc_line(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same, but it keeps tabs and line feeds: pass users' one-line text through printable().
 * A page wraps by itself, so it drops those of the format that only wrap a sentence. */
void doc_lines(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A line, which on a page is an item of a list. */
void doc_item(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* An empty line; on a page, the end of a paragraph. */
void doc_gap(Document *doc);
/* A gap and a line. On a page, the first starts a section and the second a part of one; both
 * lose a final ':'. */
void doc_heading(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doc_subheading(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A program's output. In text, each line follows `margin`, and a tab is a space. */
void doc_log(Document *doc, const char *margin, const char *text);
/* The same with the margin "  | ", and one line marked. Lines count from 1, and 0 marks none. */
void doc_marked_log(Document *doc, const char *text, size_t marked);
/* As doc_log(), for text that is to be pasted: tabs stay, and only the first line has the margin.
 * Markdown has this and a marked log as blocks of code. */
void doc_verbatim(Document *doc, const char *margin, const char *text);
/* As doc_log(), for one line of a difference: '+' starts an added one, '-' a removed one. */
void doc_diff_line(Document *doc, const char *margin, const char *line);
/* Calls `view`. A page shows what it prints as text, with its columns and indents. */
void doc_as_text(Document *doc, View view, const void *answer);

/* These continue the open block. */
void doc_add(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doc_add_link(Document *doc, const char *anchor, const char *text);
void doc_add_tip(Document *doc, Ink ink, const char *text, const char *tooltip);
void doc_add_badge(Document *doc, Ink ink, const char *text); /* Page */
void doc_add_break(Document *doc);                            /* Page */

/* A page starts with a card: the verdict, the headline, what is written before the first section
 * or after doc_card(), and the facts. So these can be called wherever the text has them. */

/* Page: the command and the report (or NULL) that the top of the page names. */
void doc_source(Document *doc, const char *command, const char *report);
/* Page: the badge and the colour of the card. */
void doc_verdict(Document *doc, Ink ink, const char *verdict);
/* A line. A page takes the first as its title, less a final '.' or ':', and drops any other. */
void doc_headline(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Page: a title in other words than the text's. Call it before doc_headline(). */
void doc_page_headline(Document *doc, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Page: one of the large figures. */
void doc_fact(Document *doc, const char *label, const char *value);
/* Page: what follows goes on the card, until the next section. */
void doc_card(Document *doc);
/* Page: the same, but below the facts. Give all of those first. */
void doc_below_facts(Document *doc);

/* Page: starts a section, which is left out if it stays empty. `lead` may be NULL. */
void doc_section(Document *doc, const char *title, const char *lead);
/* Page: names the next subheading or fold, for links. */
void doc_anchor(Document *doc, const char *anchor);
/* A line. On a page, what lies between these two is folded away behind it. */
void doc_fold(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doc_fold_end(Document *doc);
/* Page: says what was left out, if `count` is more than `shown`. */
void doc_left_out(Document *doc, size_t count, size_t shown, const char *things);
