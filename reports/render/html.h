/* Writing a self-contained page. Markup enters only as a string literal and every argument is
 * escaped, so there is no way to write a user's text as markup. */
#pragma once
#include "reports/render/backend.h"
#include "reports/render/page.h"

typedef Document Html;

typedef void (*TextRenderer)(const json_t *answer, Page *page);

typedef struct {
    const char *command;
    /* Starts with html_answer(). */
    void (*body)(Html *html, const json_t *answer);
    /* Ends the page, so that it lacks nothing that the terminal is told. */
    TextRenderer text;
} HtmlKind;

void html_document(Page *page, const HtmlKind *kind, const json_t *answer);

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_WARN } Tone;

/* A class of the stylesheet, which gives a colour and, on a badge, a sign. */
const char *tone_class(Tone tone);

/* Opens the first section, and names the page. The arguments are plain text. */
void html_answer(Html *html, Tone tone, const char *verdict, const char *headline, ...)
    G_GNUC_PRINTF(4, 5);

/* The same, where the headline is the first line of a text. */
void html_answer_lines(Html *html, Tone tone, const char *verdict, const char *text);

/* Ends the section before, and opens another. `lead` may be NULL. */
void html_section(Html *html, const char *title, const char *lead);

/* Says what the page leaves out, if `count` is more than `shown`. */
void html_left_out(Html *html, size_t count, size_t shown, const char *things);

/* What a part of a text renderer prints, without blank lines at its ends. */
char *text_of(TextRenderer render, const json_t *answer);
/* The same as a paragraph, if it prints anything. */
void html_prose(Html *html, Tone tone, TextRenderer render, const json_t *answer);
/* The same as a section, with its columns and indents kept. */
void html_text_section(Html *html, const char *title, TextRenderer render, const json_t *answer);

/* Lines of output. Colour codes are dropped, and other control characters written as \xNN. */
void html_output(Html *html, const char *text);

/* One of the large figures under the answer. Neighbours line up in a row. */
void html_fact(Html *html, const char *label, const char *value);
