#include "steps/parsers/tap_line.h"

static bool starts_with_word(Slice text, const char *word)
{
    return slice_starts_any_case(text, word) &&
           (slice_length(text) == strlen(word) || !g_ascii_isalnum(text.at[strlen(word)]));
}

/* False if the text is no directive. */
static bool apply_directive(Slice text, bool has_name, TapLine *line)
{
    bool is_ok = line->outcome == OUTCOME_PASSED;
    line->is_todo = starts_with_word(text, "todo");
    if (slice_starts_any_case(text, "skip"))
        line->outcome = OUTCOME_SKIPPED;
    else if (line->is_todo || starts_with_word(text, "xfail"))
        line->outcome = is_ok ? OUTCOME_PASSED : OUTCOME_SKIPPED;
    else if (!is_ok && (slice_starts(text, "ERROR") || (!has_name && slice_starts(text, "error "))))
        line->outcome = OUTCOME_ERROR; /* the second is kselftest's */
    else
        return false;
    return true;
}

/* The name ends at a directive or a comment such as "# time=3ms", but not at "issue #12". */
static void split_description(Slice text, TapLine *line)
{
    line->text = text;
    line->is_todo = false;
    line->remark = (Slice){ text.end, text.end };
    Slice rest = text;
    for (const char *mark; (mark = slice_find_byte(rest, '#'));) {
        rest.at = mark + 1;
        if (mark > text.at && !is_blank(mark[-1]))
            continue;
        Slice remark = slice_trim(rest);
        bool is_directive =
            apply_directive(remark, !slice_is_empty(slice_trim((Slice){ text.at, mark })), line);
        bool is_comment = slice_is_empty(rest) || is_blank(*rest.at);
        if ((is_directive || is_comment) && line->text.end == text.end) {
            line->text.end = mark;
            line->remark = remark;
        }
        if (is_directive)
            break;
    }
    line->text = slice_trim(line->text);
}

static bool at_word_end(Slice text)
{
    return slice_is_empty(text) || is_blank(*text.at);
}

static bool parse_result(Slice text, bool needs_number, TapLine *line)
{
    line->outcome = slice_take(&text, "not ") ? OUTCOME_FAILED : OUTCOME_PASSED;
    if (!slice_take(&text, "ok") || !at_word_end(text))
        return false;
    text = slice_trim(text);
    Slice rest = text;
    if (slice_take_number(&rest, &line->number) &&
        (at_word_end(rest) || !g_ascii_isalnum(*rest.at)))
        text = slice_trim(rest);
    else if (needs_number)
        return false;
    else
        line->number = 0;
    if (slice_is(text, "-") || slice_starts(text, "- "))
        text.at++;
    split_description(text, line);
    return true;
}

static bool parse_plan(Slice text, TapLine *line)
{
    if (!slice_take(&text, "1..") || !slice_take_number(&text, &line->number))
        return false;
    text = slice_trim(text);
    return slice_is_empty(text) || *text.at == '#' || slice_starts(text, "todo ");
}

const char *tap_find_version(Slice text)
{
    const char *end = text.end;
    while (text.end > text.at && g_ascii_isdigit(text.end[-1]))
        text.end--;
    if (text.end == end || !slice_ends(text, "TAP version "))
        return NULL;
    text.end -= strlen("TAP version ");
    return text.end - slice_ends(text, "K");
}

static TapKind parse_statement(Slice text, bool is_kernel, TapLine *line)
{
    switch (slice_is_empty(text) ? 0 : *text.at) {
    case 'o':
    case 'n':
        return parse_result(text, is_kernel, line) ? TAP_RESULT : TAP_NOISE;
    case '1':
        return parse_plan(text, line) ? TAP_PLAN : TAP_NOISE;
    case 'K':
    case 'T':
        return tap_find_version(text) == text.at ? TAP_VERSION : TAP_NOISE;
    case 'B':
    case 'b':
        return slice_starts_any_case(text, "Bail out!") ? TAP_BAIL_OUT : TAP_NOISE;
    default:
        return TAP_NOISE;
    }
}

static TapKind parse_comment(bool is_kernel, TapLine *line)
{
    Slice text = line->text;
    if (slice_take(&text, "Subtest:") || slice_is(text, "Subtest")) {
        line->outcome = OUTCOME_PASSED;
        split_description(text.at == line->text.at ? slice_of("") : text, line);
        return TAP_HEADING;
    }
    if (is_kernel && slice_take(&text, "RUN  ") && slice_ends(text, " ...")) {
        line->text = slice_trim((Slice){ text.at, text.end - strlen(" ...") });
        return TAP_HEADING;
    }
    /* kselftest's runner: "# selftests: COLLECTION: PROGRAM". */
    if (is_kernel && slice_take(&text, "selftests: ") && slice_ends(slice_take_word(&text), ":"))
        return TAP_HEADING;
    return TAP_COMMENT;
}

static size_t take_indentation(Slice *text)
{
    size_t indent = 0;
    while (slice_take(text, "    "))
        indent += 4;
    for (; text->at < text->end && is_blank(*text->at); text->at++)
        indent += *text->at == '\t' ? 8 : 1;
    return indent;
}

void tap_line_parse(Slice text, bool is_kernel, TapLine *line)
{
    size_t indent = take_indentation(&text);
    bool is_comment = false;
    line->indent = indent;
    while ((is_kernel || !is_comment) && slice_take(&text, "#")) {
        is_comment = true;
        line->indent = indent;
        indent += 1 + take_indentation(&text);
    }
    line->text = slice_trim(text);
    line->kind =
        is_kernel || !is_comment ? parse_statement(line->text, is_kernel, line) : TAP_NOISE;
    if (line->kind != TAP_NOISE)
        line->indent = indent;
    else if (is_comment)
        line->kind = parse_comment(is_kernel, line);
}
