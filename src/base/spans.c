#include "src/base/spans.h"

#include "src/base/error.h"

#include <inttypes.h>

Spans *spans_new(void)
{
    return g_array_new(false, false, sizeof(Span));
}

void spans_add(Spans *spans, uint64_t first, uint64_t last)
{
    Span *end = spans->len ? &g_array_index(spans, Span, spans->len - 1) : NULL;
    if (end && first >= end->first && first <= end->last + 1)
        end->last = MAX(end->last, last);
    else
        g_array_append_vals(spans, &(Span){ first, last }, 1);
}

void spans_add_all(Spans *spans, const Spans *more)
{
    for (size_t i = 0; i < more->len; i++)
        spans_add(spans, spans_at(more, i).first, spans_at(more, i).last);
}

static int by_first(const void *a, const void *b)
{
    const Span *left = a;
    const Span *right = b;
    return (left->first > right->first) - (left->first < right->first);
}

void spans_sort(Spans *spans)
{
    g_autoptr(Spans) sorted = g_array_copy(spans);
    g_array_sort(sorted, by_first);
    g_array_set_size(spans, 0);
    spans_add_all(spans, sorted);
}

uint64_t spans_count(const Spans *spans)
{
    uint64_t count = 0;
    for (size_t i = 0; i < spans->len; i++)
        count += spans_at(spans, i).last - spans_at(spans, i).first + 1;
    return count;
}

uint64_t spans_last(const Spans *spans)
{
    return spans->len ? spans_at(spans, spans->len - 1).last : 0;
}

/* The first span that ends at or after the number. */
static size_t seek(const Spans *spans, uint64_t number)
{
    size_t low = 0;
    for (size_t high = spans->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (spans_at(spans, middle).last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spans_contain(const Spans *spans, uint64_t number)
{
    size_t index = seek(spans, number);
    return index < spans->len && spans_at(spans, index).first <= number;
}

Spans *spans_without(const Spans *spans, const Spans *removed)
{
    Spans *rest = spans_new();
    for (size_t i = 0; i < spans->len; i++) {
        Span span = spans_at(spans, i);
        for (size_t j = seek(removed, span.first);
             j < removed->len && spans_at(removed, j).first <= span.last; j++) {
            if (spans_at(removed, j).first > span.first)
                spans_add(rest, span.first, spans_at(removed, j).first - 1);
            span.first = spans_at(removed, j).last + 1;
        }
        if (span.first <= span.last)
            spans_add(rest, span.first, span.last);
    }
    return rest;
}

Spans *spans_within(const Spans *spans, const Spans *kept)
{
    g_autoptr(Spans) outside = spans_without(spans, kept);
    return spans_without(spans, outside);
}

/* 0 unless a number in range stands there. */
static uint64_t scan_number(const char **text)
{
    uint64_t number = 0;
    for (*text += strspn(*text, " "); g_ascii_isdigit(**text) && number <= SPAN_NUMBER_LIMIT;)
        number = number * 10 + (*(*text)++ - '0');
    *text += strspn(*text, " ");
    return number <= SPAN_NUMBER_LIMIT ? number : 0;
}

Spans *spans_parse(const char *text, GError **error)
{
    g_autoptr(Spans) spans = spans_new();
    for (const char *at = text;; at++) {
        uint64_t first = scan_number(&at);
        uint64_t last = first;
        if (*at == '-') {
            at++;
            last = scan_number(&at);
        }
        if (!first || last < first || (*at && *at != ','))
            return fail_null(error, "'%.60s' is not a list of iterations such as 1,3-5", text);
        spans_add(spans, first, last);
        if (!*at)
            break;
    }
    spans_sort(spans);
    return g_steal_pointer(&spans);
}

char *spans_format(const Spans *spans, size_t most)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(spans->len, most); i++) {
        Span span = spans_at(spans, i);
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : "", span.first);
        if (span.last > span.first)
            g_string_append_printf(text, "-%" PRIu64, span.last);
    }
    if (spans->len > most)
        g_string_append(text, ",...");
    return g_string_free(text, false);
}
