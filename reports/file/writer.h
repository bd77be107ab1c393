/* Turns records and iterations into sealed lines, frames and summaries on one descriptor. */
#pragma once
#include "reports/file/container.h"
#include "src/base/json.h"
#include "src/model/iteration.h"

typedef struct Writer Writer;

/* Borrows the descriptor. The file already holds the first `name_count` of `names`. */
Writer *writer_new(int fd, Container container, const GPtrArray *names, size_t name_count);
void writer_free(Writer *writer);

bool writer_add_record(Writer *writer, json_t *record, GError **error);
bool writer_add_iteration(Writer *writer, const Iteration *iteration, GError **error);

/* Makes all that was added readable. */
bool writer_flush(Writer *writer, GError **error);

/* Ends the open frame, if any, and follows it with its summary. */
bool writer_end_frame(Writer *writer, GError **error);
