/* Turns inputs into a C function's arguments. Each buffer ends at a page that cannot be touched,
 * so that running over it crashes at once. */
#include "diverge_harness.h"

#include <ctype.h>
#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_PARAMETERS = 32, REGION = 1 << 18, MAX_ITEMS = 4096, SPARE_BYTES = 32768 };
enum { MAX_STRING = 1 << 20 };

typedef struct Parameter {
    union {
        long double number;
        char *pointer;
    } slot;
    const char *name;
    struct Parameter *length; /* the parameter that tells this buffer's */
    char *region;
    size_t declared, count, capacity; /* in items */
    int kind;
    bool is_length;
} Parameter;

static Parameter parameters[MAX_PARAMETERS];
static int n_parameters;

void bisector_parameter(const char *name, int kind, long count)
{
    if (n_parameters < MAX_PARAMETERS)
        parameters[n_parameters] = (Parameter){ .name = name, .kind = kind, .declared = count };
    n_parameters++;
}

void *bisector_slot(int index)
{
    return &parameters[index].slot;
}

static bool is_buffer(const Parameter *parameter)
{
    return parameter->kind & BISECTOR_POINTER;
}

static bool is_read_only_string(const Parameter *parameter)
{
    return parameter->kind & BISECTOR_CHAR && parameter->kind & BISECTOR_CONST;
}

static bool can_be_length(const Parameter *parameter, const Parameter *buffer)
{
    if (parameter->kind & (BISECTOR_POINTER | BISECTOR_FLOAT | BISECTOR_BOOL | BISECTOR_CHAR))
        return false;
    const char *name = parameter->name;
    if (strcasestr(name, "len") || strcasestr(name, "size") || strcasestr(name, "sz"))
        return true;
    /* Beside a string, a plain `int n` is as likely to be an index. */
    if (is_read_only_string(buffer) && parameter->kind & BISECTOR_SIGNED)
        return false;
    return strcasestr(name, "count") || strcasestr(name, "cnt") || strcasestr(name, "cap") ||
           strcasestr(name, "bytes") || strstr(name, "nmemb") || strncmp(name, "num", 3) == 0 ||
           (tolower(name[0]) == 'n' && (strlen(name) <= 2 || name[1] == '_'));
}

/* The next parameter that is named like a length; failing that, the one before. */
static Parameter *find_length(Parameter *buffer)
{
    Parameter *end = parameters + n_parameters;
    if (buffer->declared)
        return NULL;
    if (is_read_only_string(buffer)) { /* unless it is alone with one, it ends at its NUL */
        bool shares = buffer > parameters && is_buffer(buffer - 1) &&
                      buffer[-1].kind & BISECTOR_CHAR && !is_read_only_string(buffer - 1);
        return buffer + 1 < end && !shares && can_be_length(buffer + 1, buffer) ? buffer + 1 : NULL;
    }
    for (Parameter *next = buffer + 1; next < end; next++)
        if (can_be_length(next, buffer))
            return next;
    for (Parameter *before = buffer; before-- > parameters;)
        if (can_be_length(before, buffer) && !(before > parameters && before[-1].length == before))
            return before;
    return NULL;
}

static void describe_number(int kind)
{
    int bits = 8 * (kind & BISECTOR_SIZE);
    if (kind & BISECTOR_FLOAT)
        out_format(bits == 32 ? "%.7e..%.7e" : "float", -FLT_MAX * 0.999, FLT_MAX * 0.999);
    else if (kind & BISECTOR_BOOL)
        out_text("0..1");
    else if (kind & BISECTOR_SIGNED)
        out_format("-%llu..%llu", 1ULL << (bits - 1), (1ULL << (bits - 1)) - 1);
    else
        out_format("0..%llu", ~0ULL >> (64 - bits));
}

static void describe(const Parameter *parameter)
{
    size_t declared = parameter->declared;
    bool is_narrow = parameter->length && (parameter->length->kind & BISECTOR_SIZE) == 1;
    size_t most = declared ? declared : is_narrow ? INT8_MAX : MAX_ITEMS;
    out_text("parameter ");
    if (!is_buffer(parameter)) {
        describe_number(parameter->kind);
    } else if (parameter->kind & BISECTOR_CHAR) {
        out_format("c_string(0..%zu)", most - (declared > 0));
    } else {
        out_text("list(");
        describe_number(parameter->kind);
        out_format(",%zu..%zu)", parameter->length ? 0 : declared ? declared : 1, most);
    }
    out_text("\n");
}

bool parameters_describe(int arity)
{
    int n_drawn = n_parameters;
    for (int i = 0; i < n_parameters; i++) {
        Parameter *parameter = &parameters[i];
        if (n_parameters > MAX_PARAMETERS || !(parameter->kind & BISECTOR_SIZE) ||
            parameter->declared > MAX_ITEMS) {
            out_format("error cannot generate %s: up to %d parameters may be numbers, strings, or "
                       "buffers of up to %d numbers\n",
                       parameter->name, MAX_PARAMETERS, MAX_ITEMS);
            return false;
        }
        if (!is_buffer(parameter))
            continue;
        parameter->region = mmap(NULL, 2 * REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(parameter->region, REGION, PROT_READ | PROT_WRITE);
        parameter->length = arity == n_parameters ? NULL : find_length(parameter);
        if (parameter->length && !parameter->length->is_length) {
            parameter->length->is_length = true;
            n_drawn--;
        }
    }
    if (arity >= 0 && arity != n_drawn) {
        out_format("error the function takes %d values, not %d\n", n_drawn, arity);
        return false;
    }
    for (int i = 0; i < n_parameters; i++)
        if (!parameters[i].is_length)
            describe(&parameters[i]);
    return true;
}

static void store(int kind, void *place, long double number)
{
    size_t size = kind & BISECTOR_SIZE;
    uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    if (kind & BISECTOR_FLOAT && size == sizeof(float))
        *(float *)place = (float)number;
    else if (kind & BISECTOR_FLOAT && size == sizeof(double))
        *(double *)place = (double)number;
    else if (kind & BISECTOR_FLOAT)
        *(long double *)place = number;
    else if (size == 1)
        *(uint8_t *)place = bits;
    else if (size == 2)
        *(uint16_t *)place = bits;
    else if (size == 4)
        *(uint32_t *)place = bits;
    else
        *(uint64_t *)place = bits;
}

static long double read_number(char **input)
{
    *input += **input == ' ';
    if (**input == 'f')
        return strtod(*input + 1, input);
    if (**input == 'a') { /* true or false */
        long count = strtol(*input + 1, input, 10);
        for (long i = 0; i < count; i++)
            strtol(*input, input, 10);
        return count == sizeof "true" - 1;
    }
    if (**input == '-')
        return strtoll(*input, input, 10);
    return strtoull(*input, input, 10);
}

/* The items wait at the start of the region until the buffer's size is known. */
static void read_items(Parameter *buffer, char **input)
{
    size_t size = buffer->kind & BISECTOR_SIZE;
    bool is_list = (*input)[1] && strchr("lsbt", (*input)[1]);
    buffer->count = is_list ? strtoul(*input + 2, input, 10) : 1;
    for (size_t i = 0; i < buffer->count; i++)
        store(buffer->kind, buffer->region + i * size, read_number(input));
    if (buffer->length && buffer->length->count < buffer->count)
        buffer->length->count = buffer->count;
}

static void place_items(Parameter *buffer)
{
    size_t size = buffer->kind & BISECTOR_SIZE;
    size_t given = buffer->count;
    if (buffer->length)
        buffer->count = buffer->length->count;
    memset(buffer->region + given * size, 0, (buffer->count - given) * size);
    buffer->capacity = buffer->count + !!(buffer->kind & BISECTOR_CHAR);
    if (buffer->declared > buffer->capacity)
        buffer->capacity = buffer->declared;
    else if (!buffer->length && !buffer->declared && !is_read_only_string(buffer))
        buffer->capacity += (buffer->kind & BISECTOR_CHAR ? SPARE_BYTES : SPARE_BYTES / 8) / size;
    buffer->slot.pointer = buffer->region + REGION - buffer->capacity * size;
    memset(buffer->slot.pointer - 64, 0, 64 + buffer->capacity * size);
    memcpy(buffer->slot.pointer, buffer->region, given * size);
}

void parameters_read(char *input)
{
    strtol(input + 2, &input, 10); /* " tN" */
    for (int i = 0; i < n_parameters; i++)
        parameters[i].count = 0;
    for (Parameter *each = parameters; each < parameters + n_parameters; each++) {
        if (is_buffer(each))
            read_items(each, &input);
        else if (!each->is_length)
            store(each->kind, &each->slot, read_number(&input));
    }
    for (Parameter *each = parameters; each < parameters + n_parameters; each++) {
        if (is_buffer(each))
            place_items(each);
        else if (each->is_length)
            store(each->kind, &each->slot, each->count);
    }
}

void parameters_show(void)
{
    for (const Parameter *each = parameters; each < parameters + n_parameters; each++) {
        out_text(each > parameters ? ", " : "");
        if (is_buffer(each))
            out_items(each->kind, each->slot.pointer, each->count);
        else
            out_value(each->kind, &each->slot);
    }
}

/* By position, since the versions may name their parameters differently. */
void parameters_show_written(void)
{
    for (int i = 0; i < n_parameters; i++) {
        const Parameter *each = &parameters[i];
        if (!is_buffer(each))
            continue;
        size_t size = each->kind & BISECTOR_SIZE;
        size_t count = each->capacity;
        if (each->kind & BISECTOR_CHAR && !each->length) {
            count = strnlen(each->slot.pointer, count);
        } else {
            static const char zero[sizeof(long double)];
            while (count > each->count &&
                   !memcmp(each->slot.pointer + (count - 1) * size, zero, size))
                count--;
        }
        /* The input still lies at the start of the region. */
        if (count == each->count && memcmp(each->slot.pointer, each->region, count * size) == 0)
            continue;
        out_format(", leaving arg%d = ", i + 1);
        out_items(each->kind, each->slot.pointer, count);
    }
}

static const Parameter *holder_of(const char *pointer)
{
    for (const Parameter *each = parameters; each < parameters + n_parameters; each++)
        if (is_buffer(each) && pointer >= each->slot.pointer && pointer <= each->region + REGION)
            return each;
    return NULL;
}

bool parameters_can_be_written(void)
{
    for (const Parameter *each = parameters; each < parameters + n_parameters; each++)
        if (is_buffer(each) && !(each->kind & BISECTOR_CONST))
            return true;
    return false;
}

bool parameters_hold(const char *pointer)
{
    return holder_of(pointer);
}

bool parameters_show_pointer(const char *pointer)
{
    const Parameter *holder = holder_of(pointer);
    if (holder)
        out_format("arg%td+%td", holder - parameters + 1, pointer - holder->slot.pointer);
    return holder;
}

size_t parameters_string_length(const char *text)
{
    const Parameter *holder = holder_of(text);
    return strnlen(text, holder ? (size_t)(holder->region + REGION - text) : MAX_STRING);
}
