/* The grammar of one line of TAP or KTAP. */
#pragma once
#include "src/model/cases.h"
#include "steps/parsers/slice.h"

typedef enum {
    TAP_NOISE,
    TAP_COMMENT,
    TAP_HEADING, /* names what runs next: "# Subtest: NAME" and its kin */
    TAP_VERSION,
    TAP_PLAN,
    TAP_RESULT,
    TAP_BAIL_OUT,
} TapKind;

typedef struct {
    TapKind kind;
    size_t indent;
    Slice text;     /* a name, a comment, a reason, or noise without its indentation */
    Slice remark;   /* what follows a result's '#' */
    guint64 number; /* of a result (0: none), or how many are planned */
    Outcome outcome;
    bool is_todo; /* a result that is expected to fail */
} TapLine;

/* In the kernel's dialect "# " indents too, and results must have numbers. */
void tap_line_parse(Slice text, bool is_kernel, TapLine *line);

/* Where "TAP version N" or "KTAP version N" starts, if the line ends with it; or NULL. */
const char *tap_find_version(Slice text);
