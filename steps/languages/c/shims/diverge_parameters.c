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
enum { MAX_STRING = 1 << 20, ASIDE_BYTES = 256 };

typedef struct Parameter {
    union {
        long double number;
        char *pointer;
    } slot;
    const char *name;
    struct Parameter *length; /* the parameter that tells this buffer's */
    struct Signature *maker;  /* of the constructor that makes it */
    char *region;
    char *before;                     /* the text of an object before the call */
    size_t declared, count, capacity; /* in items */
    int kind, use, constructor;
    bool is_length, is_null;
    bool is_unended; /* text with a length and no NUL */
} Parameter;

typedef struct Signature {
    Parameter items[MAX_PARAMETERS];
    int count;
} Signature;

static Signature target;
static Signature *current = &target; /* being declared, or called */
static Parameter *being_made;

void bisector_parameter(const char *name, int kind, long count, int use, int constructor)
{
    if (current->count < MAX_PARAMETERS)
        current->items[current->count] = (Parameter){
            .name = name, .kind = kind, .declared = count, .use = use, .constructor = constructor
        };
    current->count++;
}

void *bisector_slot(int index)
{
    Parameter *parameter = &current->items[index];
    bool is_by_value = record_of(parameter->kind) && !(parameter->kind & BISECTOR_POINTER);
    return is_by_value ? (void *)parameter->slot.pointer : &parameter->slot;
}

static bool is_object(const Parameter *parameter)
{
    return parameter->constructor || record_of(parameter->kind);
}

static bool is_buffer(const Parameter *parameter)
{
    return parameter->kind & BISECTOR_POINTER && !is_object(parameter);
}

static bool is_struct_array(const Parameter *parameter)
{
    return is_object(parameter) && !parameter->constructor &&
           (parameter->length || parameter->declared);
}

static bool is_read_only_string(const Parameter *parameter)
{
    return parameter->kind & BISECTOR_CHAR && parameter->kind & BISECTOR_CONST;
}

static bool is_size_name(const char *name)
{
    return strcasestr(name, "len") || strcasestr(name, "size") || strcasestr(name, "sz");
}

bool is_length_name(const char *name)
{
    return is_size_name(name) || strcasestr(name, "count") || strcasestr(name, "cnt") ||
           strcasestr(name, "cap") || strcasestr(name, "bytes") || strstr(name, "nmemb") ||
           strncmp(name, "num", 3) == 0 ||
           (tolower(name[0]) == 'n' && (strlen(name) <= 2 || name[1] == '_'));
}

static bool can_be_length(const Parameter *parameter, const Parameter *buffer)
{
    if (parameter->kind & (BISECTOR_POINTER | BISECTOR_FLOAT | BISECTOR_BOOL | BISECTOR_CHAR) ||
        is_object(parameter))
        return false;
    /* Beside a string, a plain `int n` is as likely to be an index. */
    return is_read_only_string(buffer) && parameter->kind & BISECTOR_SIGNED
               ? is_size_name(parameter->name)
               : is_length_name(parameter->name);
}

/* The next parameter that is named like a length; failing that, the one before. */
static Parameter *find_length(Signature *signature, Parameter *buffer)
{
    Parameter *parameters = signature->items, *end = parameters + signature->count;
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

void describe_number(int kind)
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

static void describe(const Parameter *parameter);

static void describe_object(const Parameter *parameter)
{
    if (parameter->maker) {
        const char *comma = "";
        out_text("{");
        for (int i = 0; i < parameter->maker->count; i++) {
            if (parameter->maker->items[i].is_length)
                continue;
            out_text(comma);
            describe(&parameter->maker->items[i]);
            comma = ",";
        }
        out_text("}");
        return;
    }
    const char *name = record_name(parameter->kind);
    if (is_struct_array(parameter)) {
        out_format("list(%s,%zu..%zu)", name, parameter->declared,
                   parameter->declared ? parameter->declared : INT8_MAX);
        return;
    }
    out_format(parameter->kind & BISECTOR_POINTER ? "%s|%s|%s|none" : "%s", name, name, name);
}

static void describe(const Parameter *parameter)
{
    size_t declared = parameter->declared;
    bool is_narrow = parameter->length && (parameter->length->kind & BISECTOR_SIZE) == 1;
    size_t most = declared ? declared : is_narrow ? INT8_MAX : MAX_ITEMS;
    if (is_object(parameter)) {
        describe_object(parameter);
    } else if (!is_buffer(parameter)) {
        describe_number(parameter->kind);
    } else if (is_read_only_string(parameter) && parameter->length) {
        out_format("{c_string(0..%zu),default|default|default|'unended'}", most);
    } else if (parameter->kind & BISECTOR_CHAR) {
        out_format("c_string(0..%zu)", most - (declared > 0));
    } else {
        out_text("list(");
        describe_number(parameter->kind);
        out_format(",%zu..%zu)", parameter->length ? 0 : declared ? declared : 1, most);
    }
}

static bool may_be_struct_array(const Parameter *parameter, const Signature *signature)
{
    const Parameter *next = parameter + 1;
    bool has_length = next < signature->items + signature->count && can_be_length(next, parameter);
    return record_of(parameter->kind) && parameter->kind & BISECTOR_POINTER &&
           !parameter->constructor &&
           (parameter->use == BISECTOR_INDEXED ||
            (parameter->use == BISECTOR_PASSED_ON && has_length));
}

/* Gives how many of its parameters take generated values; -1 after an error. */
static int prepare(Signature *signature, int arity)
{
    int n_drawn = signature->count;
    for (int i = 0; i < signature->count; i++) {
        Parameter *parameter = &signature->items[i];
        if (signature->count > MAX_PARAMETERS || parameter->declared > MAX_ITEMS ||
            !(parameter->kind & BISECTOR_SIZE || is_object(parameter))) {
            out_format("error cannot generate %s: up to %d parameters may be numbers, strings, "
                       "structs, buffers of up to %d numbers, or what a --constructor returns\n",
                       parameter->name, MAX_PARAMETERS, MAX_ITEMS);
            return -1;
        }
        if (parameter->constructor) {
            current = parameter->maker = calloc(1, sizeof(Signature));
            bisector_glue(parameter->constructor, false);
            if (prepare(parameter->maker, -1) < 0)
                return -1;
        }
        if (is_buffer(parameter)) {
            parameter->region =
                mmap(NULL, 2 * REGION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            mprotect(parameter->region, REGION, PROT_READ | PROT_WRITE);
        } else if (!may_be_struct_array(parameter, signature)) {
            continue;
        }
        parameter->length = arity == signature->count ? NULL : find_length(signature, parameter);
        if (parameter->length && !parameter->length->is_length) {
            parameter->length->is_length = true;
            n_drawn--;
        }
    }
    return n_drawn;
}

bool parameters_describe(int arity)
{
    int n_drawn = prepare(&target, arity);
    if (n_drawn >= 0 && arity >= 0 && arity != n_drawn)
        out_format("error the function takes %d values, not %d\n", n_drawn, arity);
    if (n_drawn < 0 || (arity >= 0 && arity != n_drawn))
        return false;
    for (int i = 0; i < target.count; i++) {
        if (target.items[i].is_length)
            continue;
        out_text("parameter ");
        describe(&target.items[i]);
        out_text("\n");
    }
    records_describe();
    return true;
}

void store(int kind, void *place, long double number)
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

bool read_null(char **input)
{
    static const char none[] = " a4 78 111 110 101";
    bool is_null =
        strncmp(*input, none, sizeof none - 1) == 0 && !isdigit((*input)[sizeof none - 1]);
    *input += is_null ? sizeof none - 1 : 0;
    return is_null;
}

long double read_number(char **input)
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
    bool has_ending = buffer->kind & BISECTOR_CHAR && strncmp(*input, " t2 s", 5) == 0;
    *input += has_ending ? 3 : 0;
    buffer->is_null = read_null(input);
    bool is_text = (*input)[1] == 'a' && size == 1 && !(buffer->kind & BISECTOR_BOOL);
    bool is_list = is_text || ((*input)[1] && strchr("lsbt", (*input)[1]));
    buffer->count = buffer->is_null ? 0 : is_list ? strtoul(*input + 2, input, 10) : 1;
    for (size_t i = 0; i < buffer->count; i++)
        store(buffer->kind, buffer->region + i * size, read_number(input));
    buffer->is_unended = has_ending && strncmp(*input, " a7", 3) == 0;
    if (has_ending)
        read_number(input);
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
    buffer->capacity = buffer->count + (buffer->kind & BISECTOR_CHAR && !buffer->is_unended);
    if (buffer->declared > buffer->capacity)
        buffer->capacity = buffer->declared;
    else if (!buffer->length && !buffer->declared && !is_read_only_string(buffer))
        buffer->capacity += (buffer->kind & BISECTOR_CHAR ? SPARE_BYTES : SPARE_BYTES / 8) / size;
    buffer->slot.pointer = buffer->region + REGION - buffer->capacity * size;
    memset(buffer->slot.pointer - 64, 0, 64 + buffer->capacity * size);
    memcpy(buffer->slot.pointer, buffer->region, given * size);
    if (buffer->is_null)
        buffer->slot.pointer = NULL;
}

/* Arrays that share a length get zeros up to it. */
static void pad_structs(Parameter *array)
{
    size_t size = size_of(array->kind & ~BISECTOR_POINTER);
    if (!array->is_null && array->length && array->count < array->length->count)
        array->slot.pointer = memcpy(heap_new_guarded(array->length->count * size),
                                     array->slot.pointer, array->count * size);
}

static void read_signature(Signature *signature, char **input, bool is_call);

bool parameters_take_result(const void *value)
{
    if (!being_made)
        return false;
    size_t size = size_of(being_made->kind);
    if (record_of(being_made->kind) && !(being_made->kind & BISECTOR_POINTER))
        being_made->slot.pointer = memcpy(heap_new(size), value, size);
    else
        memcpy(&being_made->slot, value, size);
    return true;
}

static void read_object(Parameter *parameter, char **input, bool is_call)
{
    parameter->is_null = parameter->kind & BISECTOR_POINTER && read_null(input);
    parameter->slot.pointer = NULL;
    if (parameter->is_null)
        return;
    if (!parameter->maker) {
        parameter->slot.pointer = records_read(parameter->kind, input, &parameter->count);
        Parameter *length = parameter->length;
        if (length && length->count < parameter->count)
            length->count = parameter->count;
        return;
    }
    read_signature(parameter->maker, input, is_call);
    being_made = parameter;
    if (is_call)
        bisector_glue(parameter->constructor, true);
    being_made = NULL;
}

static void read_signature(Signature *signature, char **input, bool is_call)
{
    Parameter *parameters = signature->items, *end = parameters + signature->count;
    if ((*input)[1] == 't')
        strtol(*input + 2, input, 10);
    for (Parameter *each = parameters; each < end; each++)
        each->count = 0;
    for (Parameter *each = parameters; each < end; each++) {
        if (is_object(each))
            read_object(each, input, is_call);
        else if (is_buffer(each))
            read_items(each, input);
        else if (!each->is_length)
            store(each->kind, &each->slot, read_number(input));
    }
    for (Parameter *each = parameters; each < end; each++) {
        if (is_buffer(each))
            place_items(each);
        else if (is_struct_array(each))
            pad_structs(each);
        else if (each->is_length)
            store(each->kind, &each->slot, each->count);
    }
    current = signature;
}

static bool can_change(const Parameter *parameter)
{
    return is_object(parameter) && parameter->kind & BISECTOR_POINTER &&
           !(parameter->kind & BISECTOR_CONST);
}

static char *text_of(const Parameter *object)
{
    size_t mark = out_mark();
    records_forget();
    out_value(object->kind, &object->slot);
    return out_take(mark);
}

void parameters_read(char *input, bool is_call)
{
    read_signature(&target, &input, is_call);
    for (Parameter *each = target.items; is_call && each < target.items + target.count; each++) {
        free(each->before);
        each->before = can_change(each) ? text_of(each) : NULL;
    }
}

void parameters_show_effects(void)
{
    for (int i = 0; i < target.count; i++) {
        const Parameter *each = &target.items[i];
        out_is_opaque |= each->before && !heap_is_known(); /* it may have been freed */
        char *after = each->before && heap_is_known() ? text_of(each) : NULL;
        if (after && strcmp(each->before, after) != 0) {
            out_format("effect leaves arg%d = ", i + 1);
            out_text(after);
            out_text("\n");
        }
        free(after);
    }
}

void parameters_keep_blocks(void)
{
    for (const Parameter *each = target.items; each < target.items + target.count; each++) {
        if (is_object(each))
            heap_keep(&each->slot.pointer, sizeof each->slot.pointer);
        else if (is_buffer(each) && !each->is_null &&
                 !(each->kind & (BISECTOR_CONST | BISECTOR_CHAR)))
            heap_keep(each->slot.pointer, each->capacity * (each->kind & BISECTOR_SIZE));
    }
}

static void show_signature(Signature *signature)
{
    for (int i = 0; i < signature->count; i++) {
        const Parameter *each = &signature->items[i];
        out_text(i ? ", " : "");
        current = signature;
        records_forget();
        if (each->is_null) {
            out_text("NULL");
        } else if (each->maker) {
            out_format("%s(", bisector_functions[each->constructor]);
            show_signature(each->maker);
            out_text(")");
        } else if (is_buffer(each)) {
            out_items(each->kind, each->slot.pointer, each->count);
            out_text(each->is_unended ? " /* with no NUL */" : "");
        } else {
            out_value(each->kind, bisector_slot(i));
        }
    }
}

void parameters_show(void)
{
    records_show_raw = true;
    show_signature(&target);
    records_show_raw = false;
}

/* By position, since the versions may name their parameters differently. */
void parameters_show_written(void)
{
    for (int i = 0; i < target.count; i++) {
        const Parameter *each = &target.items[i];
        if (!is_buffer(each) || each->is_null)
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

void parameters_show_asides(void)
{
    for (int i = 0; i < target.count; i++) {
        const Parameter *each = &target.items[i];
        if (!is_buffer(each) || each->is_null || each->length || !(each->kind & BISECTOR_CHAR) ||
            each->kind & BISECTOR_CONST)
            continue;
        const char *text = each->slot.pointer;
        size_t end =
            each->count + ASIDE_BYTES < each->capacity ? each->count + ASIDE_BYTES : each->capacity;
        uint64_t digest = 0;
        for (size_t at = strnlen(text, end); at < end; at++)
            if (text[at] && (at >= each->count || text[at] != each->region[at]))
                digest = (digest ^ (at << 8 | (unsigned char)text[at])) * 0x100000001b3;
        if (digest)
            out_format("aside %llx what argument %d holds after its NUL\n",
                       (unsigned long long)digest, i + 1);
    }
}

/* Also gives the position of the argument that it belongs to. */
static const Parameter *holder_in(const Signature *signature, const char *pointer, int *position)
{
    for (int i = 0; i < signature->count; i++) {
        const Parameter *each = &signature->items[i];
        const Parameter *inner = each->maker ? holder_in(each->maker, pointer, position) : NULL;
        *position = i + 1;
        if (inner)
            return inner;
        if (is_buffer(each) && !each->is_null && pointer >= each->slot.pointer &&
            pointer <= each->region + REGION)
            return each;
    }
    return NULL;
}

bool parameters_can_be_written(void)
{
    for (const Parameter *each = target.items; each < target.items + target.count; each++)
        if (each->kind & BISECTOR_POINTER && !(each->kind & BISECTOR_CONST))
            return true;
    return false;
}

bool parameters_show_pointer(const char *pointer)
{
    int position;
    const Parameter *holder = holder_in(&target, pointer, &position);
    if (holder)
        out_format("arg%d+%td", position, pointer - holder->slot.pointer);
    return holder;
}

size_t parameters_string_length(const char *text)
{
    const Parameter *holder = holder_in(&target, text, &(int){ 0 });
    return strnlen(text, holder ? (size_t)(holder->region + REGION - text) : MAX_STRING);
}
