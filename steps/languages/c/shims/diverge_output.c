/* Writes C values as text. */
#include "diverge_harness.h"

#include <float.h>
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
bool out_is_opaque;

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

size_t out_mark(void)
{
    return used;
}

char *out_take(size_t mark)
{
    char *text = strndup(buffer + mark, used - mark);
    used = mark;
    return text;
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
static void out_float(long double value, size_t size)
{
    char text[48];
    /* One that a double holds reads like it, so that a change of type alone is no difference. */
    bool is_single = size == sizeof(float), is_double = !is_single && (double)value == value;
    for (int digits = is_single ? 6 : is_double ? 15 : LDBL_DIG + 3; digits <= 36; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if ((is_single   ? strtof(text, NULL)
             : is_double ? strtod(text, NULL)
                         : strtold(text, NULL)) == value ||
            value != value)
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
                                           : *(const long double *)value,
                  size);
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

void out_string(const unsigned char *text, size_t length)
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

/* A block of the heap has a known size; what was never written at its end is left out. */
static void out_block(int kind, const Block *block)
{
    size_t size = kind & BISECTOR_SIZE, length = block->size;
    while (length && ((const unsigned char *)block->start)[length - 1] == UNSET_BYTE)
        length--;
    size_t count = (length + size - 1) / size;
    out_items(kind, block->start, count * size > block->size ? count - 1 : count);
}

static void out_pointer(int kind, const char *pointer)
{
    const Block *block = heap_find(pointer);
    if (block && block->is_freed) {
        out_text("<freed>");
    } else if (record_of(kind)) {
        record_show(kind, &pointer);
    } else if (kind & BISECTOR_CHAR) {
        out_string((const unsigned char *)pointer, block && block->size
                                                       ? strnlen(pointer, block->size)
                                                       : parameters_string_length(pointer));
    } else if (block && block->size && kind & BISECTOR_SIZE) {
        out_block(kind, block);
    } else if (!parameters_show_pointer(pointer)) {
        out_text("<pointer>");
        out_is_opaque = true;
    }
}

void out_value(int kind, const void *value)
{
    if (kind & BISECTOR_POINTER) {
        const char *pointer = *(const char *const *)value;
        if (!pointer || (uintptr_t)pointer == UINTPTR_MAX / 0xff * UNSET_BYTE)
            out_text(pointer ? "<unset>" : "NULL");
        else
            out_pointer(kind, pointer);
    } else if (record_of(kind)) {
        record_show(kind, value);
    } else if (kind & BISECTOR_SIZE) {
        out_number(kind, value);
    } else {
        out_text(kind ? "void" : "{...}");
        out_is_opaque |= !kind;
    }
}
