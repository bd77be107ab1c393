/* Writes C values as text. */
#include "diverge_harness.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ANSWERS = 4, CAPACITY = 64 << 20, RESERVE = 16 << 20 };

static char *buffer;
static size_t used;

void out_start(void)
{
    buffer = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void out_text(const char *text)
{
    size_t length = strlen(text);
    if (used + length < CAPACITY) {
        memcpy(buffer + used, text, length + 1);
        used += length;
    }
}

void out_format(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    out_text(text);
}

bool out_is_full(void)
{
    return used > CAPACITY - RESERVE;
}

void out_discard(void)
{
    used = 0;
}

void out_drop_partial_line(void)
{
    while (used && buffer[used - 1] != '\n')
        used--;
}

void out_flush(void)
{
    for (size_t done = 0; done < used;) {
        ssize_t written = write(ANSWERS, buffer + done, used - done);
        if (written <= 0)
            _exit(1);
        done += written;
    }
    used = 0;
}

/* With the fewest digits that read back as the same number. */
static void out_float(double value, bool is_single)
{
    char text[40];
    for (int digits = is_single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
    out_text(value != value ? "nan" : text);
    if (!strpbrk(text, ".en"))
        out_text(".0");
}

static void out_number(int kind, const void *value)
{
    size_t size = kind & BISECTOR_SIZE;
    if (kind & BISECTOR_FLOAT) {
        out_float(size == sizeof(float)    ? *(const float *)value
                  : size == sizeof(double) ? *(const double *)value
                                           : (double)*(const long double *)value,
                  size == sizeof(float));
        return;
    }
    long long number = size == 1   ? *(const int8_t *)value
                       : size == 2 ? *(const int16_t *)value
                       : size == 4 ? *(const int32_t *)value
                                   : *(const int64_t *)value;
    if (kind & BISECTOR_SIGNED)
        out_format("%lld", number);
    else
        out_format("%llu", number & (~0ULL >> (64 - 8 * size)));
}

static void out_string(const unsigned char *text, size_t length)
{
    out_text("\"");
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\')
            out_text("\\");
        if (text[i] >= ' ' && text[i] <= '~')
            out_text((char[]){ (char)text[i], '\0' });
        else
            out_format(text[i] == '\n' ? "\\n" : text[i] == '\t' ? "\\t" : "\\%03o", text[i]);
    }
    out_text("\"");
}

void out_items(int kind, const void *items, size_t count)
{
    if (kind & BISECTOR_CHAR) {
        out_string(items, count);
        return;
    }
    out_text("{");
    for (size_t i = 0; i < count; i++) {
        out_text(i ? ", " : "");
        out_number(kind, (const char *)items + i * (kind & BISECTOR_SIZE));
    }
    out_text("}");
}

void out_value(int kind, const void *value)
{
    if (!(kind & BISECTOR_POINTER)) {
        if (kind & BISECTOR_SIZE)
            out_number(kind, value);
        else
            out_text(kind ? "void" : "{...}");
        return;
    }
    const char *pointer = *(const char *const *)value;
    if (!pointer)
        out_text("NULL");
    else if (kind & BISECTOR_CHAR)
        out_string((const unsigned char *)pointer, parameters_string_length(pointer));
    else if (!parameters_show_pointer(pointer))
        out_text("<pointer>");
}
