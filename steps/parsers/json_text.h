/* For formats that are whole JSON documents, perhaps amid other output. */
#pragma once
#include "steps/parsers/findings.h"

typedef struct {
    const char *producer; /* for messages */
    const char *key;      /* of the array that holds the results */
    void (*read)(Findings *findings, const json_t *results);
} JsonFormat;

/* The three functions of a ResultFormat. */
void *json_text_start(Findings *findings, const JsonFormat *format);
bool json_text_read_line(const char *bytes, size_t length, void *context, GError **error);
void json_text_finish(void *context);
