/* Finds each XML document in the input, and streams its elements to the parser of one format. No
 * entity is ever declared or loaded. */
#pragma once
#include "steps/parsers/findings.h"

/* Elements balance, unless the input breaks off, and nest no deeper than RESULT_DEPTH_LIMIT. */
typedef struct {
    const char *title;
    const char *openings[4]; /* how a document without "<?xml" may start; ends with NULL */
    /* `name` has no namespace prefix. True if the element's text should be added to `text`. */
    bool (*open)(void *parser, Slice name, const char **attributes);
    void (*close)(void *parser);
    void (*finish)(void *parser);
} XmlDialect;

/* A ResultFormat's `start` returns this, and uses the next two as they are. `text` grows to
 * CASE_MESSAGE_LIMIT at most, and it is for the parser to empty it. */
void *xml_start(Findings *findings, const XmlDialect *dialect, void *parser, GString *text);
bool xml_read_block(const char *bytes, size_t length, void *reader, GError **error);
void xml_finish(void *reader);

/* Appends to a message, which starts with no blank and stays within its limit. */
static inline void string_add_message(GString *message, Slice text)
{
    while (!message->len && text.at < text.end && g_ascii_isspace(*text.at))
        text.at++;
    g_string_append_len(message, text.at,
                        MIN(slice_length(text), CASE_MESSAGE_LIMIT - message->len));
}

/* Empty if it is absent. */
static inline const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (**attributes == *name && g_str_equal(*attributes, name))
            return attributes[1];
    return "";
}

/* -1 if it is absent. */
static inline int64_t xml_number(const char **attributes, const char *name)
{
    const char *text = xml_attribute(attributes, name);
    return *text ? g_ascii_strtoll(text, NULL, 10) : -1;
}
