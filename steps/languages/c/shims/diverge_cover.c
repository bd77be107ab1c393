/* Reports the statements and comparisons that did something new, and what was compared. The
 * compiler calls the hooks here, by -fsanitize-coverage. */
#include "diverge_harness.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#ifndef SITES
#define SITES 0
#endif

enum {
    WAYS = 16,
    EXACT_COUNTS = 12,
    SLOTS = 4096,
    MAX_HINTS = 64,
    MAX_CASES = 16,
    LONGEST_TEXT = 32
};
enum { FIRST_COMPARISON = 1 << 26 }; /* beyond the numbers of statements */

typedef struct {
    long long numbers[2];
    double floats[2];
    unsigned char outcomes; /* a bit each for less, equal and greater */
    char kind;              /* of the last operands that differed: 'i', 'f', 's' or none */
    unsigned char lengths[2], texts[2][LONGEST_TEXT];
} Comparison;

static unsigned counts[SITES + 1];
static const unsigned no_counts[64];
unsigned *bisector_counts = counts;
static unsigned short told_counts[SITES + 1];
static unsigned char told_outcomes[SLOTS];
static Comparison comparisons[SLOTS];
static unsigned short touched[SLOTS];
static unsigned n_touched;

int bisector_answer(unsigned site, int value)
{
    static long long first[SITES + 1]; /* plus an offset, so that 0 means none */
    long long answer = value + (1LL << 32);
    if (!first[site])
        first[site] = answer;
    counts[site] |= first[site] != answer;
    return value;
}

void cover_begin_case(void)
{
    memset(counts, 0, sizeof counts);
    for (; n_touched; n_touched--) {
        Comparison *each = &comparisons[touched[(n_touched - 1) % SLOTS]];
        each->outcomes = each->kind = 0;
    }
}

static bool tell(bool has_news, unsigned number)
{
    out_format(has_news ? " %u" : "cover %u", number);
    return true;
}

/* Small counts all differ, and larger ones by powers of four. */
static bool tell_statements(void)
{
    bool has_news = false;
    for (unsigned site = 0; site < SITES; site++) {
        if (site % 64 == 0 && site + 64 <= SITES &&
            memcmp(counts + site, no_counts, sizeof no_counts) == 0)
            site += 63;
        if (!counts[site])
            continue;
        unsigned way = counts[site] <= EXACT_COUNTS ? counts[site] - 1 : EXACT_COUNTS;
        for (unsigned most = 32; way < WAYS - 1 && counts[site] > most; most *= 4)
            way++;
        if (!(told_counts[site] >> way & 1))
            has_news = tell(has_news, site * WAYS + way);
        told_counts[site] |= 1 << way;
    }
    return has_news;
}

static void tell_hint(const Comparison *each)
{
    out_text("hint");
    for (int side = 0; side < 2; side++) {
        if (each->kind == 'i')
            out_format(" %lld", each->numbers[side]);
        else if (each->kind == 'f')
            out_format(" f%.16e", each->floats[side]);
        else
            out_format(" s%u", each->lengths[side]);
        for (unsigned i = 0; each->kind == 's' && i < each->lengths[side]; i++)
            out_format(" %u", each->texts[side][i]);
    }
    out_text("\n");
}

void cover_report(void)
{
    bool has_news = tell_statements();
    unsigned count = n_touched < SLOTS ? n_touched : SLOTS;
    for (unsigned i = 0; i < count; i++) {
        unsigned slot = touched[i], fresh = comparisons[slot].outcomes & ~told_outcomes[slot];
        for (unsigned way = 0; fresh >> way; way++)
            if (fresh >> way & 1)
                has_news = tell(has_news, FIRST_COMPARISON + slot * WAYS + way);
        told_outcomes[slot] |= fresh;
    }
    if (!has_news)
        return;
    out_text("\n");
    for (unsigned n_hints = 0; count-- && n_hints < MAX_HINTS;) {
        if (comparisons[touched[count]].kind) {
            tell_hint(&comparisons[touched[count]]);
            n_hints++;
        }
    }
}

/* By the place's offset in the program, which is the same in every process. */
static Comparison *compared(const void *place, int order)
{
    uint32_t offset = (uint32_t)((uintptr_t)place - (uintptr_t)bisector_glue);
    unsigned slot = offset * 2654435761U >> 20;
    Comparison *each = &comparisons[slot];
    if (!each->outcomes)
        touched[n_touched++ % SLOTS] = slot;
    each->outcomes |= order < 0 ? 1 : order == 0 ? 2 : 4;
    return each;
}

static void compare_integers(const void *place, long long seen, long long wanted)
{
    if (seen >> 46 == 1 || wanted >> 46 == 1) /* addresses differ from run to run */
        return;
    Comparison *each = compared(place, (seen > wanted) - (seen < wanted));
    if (seen != wanted) {
        each->kind = 'i';
        each->numbers[0] = seen;
        each->numbers[1] = wanted;
    }
}

static void compare_floats(const void *place, double seen, double wanted)
{
    Comparison *each = compared(place, (seen > wanted) - (seen < wanted));
    if (seen != wanted && isfinite(seen) && isfinite(wanted)) {
        each->kind = 'f';
        each->floats[0] = seen;
        each->floats[1] = wanted;
    }
}

static int compare_texts(const void *place, int order, const char *const texts[2], size_t most,
                         bool ends_at_nul)
{
    Comparison *each = compared(place, order);
    most = most < LONGEST_TEXT ? most : LONGEST_TEXT;
    for (int side = 0; order && side < 2; side++) {
        each->kind = 's';
        each->lengths[side] = ends_at_nul ? strnlen(texts[side], most) : most;
        memcpy(each->texts[side], texts[side], each->lengths[side]);
    }
    return order;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define CALLER __builtin_return_address(0)
#define INTEGER_HOOKS(bytes, T)                                                                    \
    void __sanitizer_cov_trace_cmp##bytes(T a, T b)                                                \
    {                                                                                              \
        compare_integers(CALLER, a, b);                                                            \
    }                                                                                              \
    void __sanitizer_cov_trace_const_cmp##bytes(T constant, T b)                                   \
    {                                                                                              \
        compare_integers(CALLER, b, constant);                                                     \
    }
INTEGER_HOOKS(1, uint8_t)
INTEGER_HOOKS(2, uint16_t)
INTEGER_HOOKS(4, int32_t)
INTEGER_HOOKS(8, int64_t)

void __sanitizer_cov_trace_cmpf(float a, float b)
{
    compare_floats(CALLER, a, b);
}

void __sanitizer_cov_trace_cmpd(double a, double b)
{
    compare_floats(CALLER, a, b);
}

/* The cases follow their number and their width. */
void __sanitizer_cov_trace_switch(int64_t value, const int64_t *cases)
{
    for (int i = 0; i < cases[0] && i < MAX_CASES; i++)
        compare_integers((const char *)CALLER + ((ptrdiff_t)i << 22), value, cases[2 + i]);
}

/* Clang traces comparisons only together with blocks, which the probes count already. */
void __sanitizer_cov_trace_pc(void)
{
}

int __wrap_strcmp(const char *a, const char *b)
{
    return compare_texts(CALLER, strcmp(a, b), (const char *[]){ a, b }, SIZE_MAX, true);
}

int __wrap_strcasecmp(const char *a, const char *b)
{
    return compare_texts(CALLER, strcasecmp(a, b), (const char *[]){ a, b }, SIZE_MAX, true);
}

int __wrap_strncmp(const char *a, const char *b, size_t most)
{
    return compare_texts(CALLER, strncmp(a, b, most), (const char *[]){ a, b }, most, true);
}

int __wrap_strncasecmp(const char *a, const char *b, size_t most)
{
    return compare_texts(CALLER, strncasecmp(a, b, most), (const char *[]){ a, b }, most, true);
}

int __wrap_memcmp(const char *a, const char *b, size_t length)
{
    return compare_texts(CALLER, memcmp(a, b, length), (const char *[]){ a, b }, length, false);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
