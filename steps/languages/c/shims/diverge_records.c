/* Describes, builds and shows structs. An input names each member, so that the versions may differ
 * in their order. */
#include "diverge_harness.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SHOWN = 4096, MAX_NAME = 256, MAX_ARRAY = 4096 };

typedef struct {
    const char *name;
    size_t size, n_members;
    unsigned digest; /* of its declaration */
    Field *members;
    bool is_partial;
    bool has_raw_bytes; /* unions, bit fields and the like, which an input fills as bytes */
} Record;

static const Field raw_bytes = { .name = "..." };
static Record *records;
static size_t n_records;
static const void *shown[MAX_SHOWN];
static size_t n_shown;

static void *grown(void *array, size_t count, size_t size)
{
    void *more = realloc(array, count * size);
    if (!more)
        abort();
    return more;
}

void bisector_record(const char *name, unsigned long size, unsigned digest)
{
    records = grown(records, n_records + 1, sizeof *records);
    records[n_records++] = (Record){ .name = name, .size = size, .digest = digest };
}

void bisector_member(const char *name, unsigned long offset, int kind, unsigned long size,
                     int is_array)
{
    Record *record = &records[n_records - 1];
    record->is_partial |= !name;
    record->has_raw_bytes |= !name || !kind;
    if (!name)
        return;
    record->members = grown(record->members, record->n_members + 1, sizeof(Field));
    record->members[record->n_members++] = (Field){ name, offset, size, kind, is_array };
}

static const Record *record_for(int kind)
{
    return &records[record_of(kind) - 1];
}

const char *record_name(int kind)
{
    return record_for(kind)->name;
}

size_t size_of(int kind)
{
    return kind & BISECTOR_POINTER ? sizeof(void *)
           : record_of(kind)       ? record_for(kind)->size
                                   : (size_t)(kind & BISECTOR_SIZE);
}

static bool is_integer(const Field *member)
{
    return member->kind & (BISECTOR_SIGNED | BISECTOR_UNSIGNED) && !member->is_array &&
           !(member->kind & (BISECTOR_POINTER | BISECTOR_BOOL | BISECTOR_CHAR));
}

/* The pointer or array whose length a member tells: the one before it, past other such lengths. */
static const Field *measured_by(const Record *record, const Field *member)
{
    const Field *before = member;
    while (before > record->members && is_integer(before) && is_length_name(before->name))
        before--;
    bool is_other_record = record_of(before->kind) && record_for(before->kind) != record;
    bool holds_items = before->is_array || (before->kind & BISECTOR_POINTER &&
                                            (before->kind & BISECTOR_SIZE || is_other_record));
    return before < member && holds_items ? before : NULL;
}

/* A pointer to structs, with their number after it. */
static bool is_struct_list(const Record *record, const Field *member)
{
    return record_of(member->kind) && !member->is_array &&
           member + 1 < record->members + record->n_members &&
           measured_by(record, member + 1) == member;
}

/* The bytes that no member of a known type holds. */
static bool is_raw(const Record *record, size_t offset)
{
    for (const Field *each = record->members; each < record->members + record->n_members; each++)
        if (each->kind && offset >= each->offset && offset < each->offset + each->size)
            return false;
    return true;
}

static size_t count_raw(const Record *record)
{
    size_t count = 0;
    for (size_t at = 0; at < record->size && count < MAX_ARRAY; at++)
        count += is_raw(record, at);
    return count;
}

static void describe_item(int kind)
{
    out_text(kind & BISECTOR_POINTER ? "none|" : "");
    if (record_of(kind)) {
        out_text(record_name(kind));
    } else if (kind & BISECTOR_POINTER && kind & BISECTOR_CHAR) {
        out_text("c_string");
    } else {
        out_text(kind & BISECTOR_POINTER ? "list(" : "");
        describe_number(kind);
        out_text(kind & BISECTOR_POINTER ? ",1..)" : "");
    }
}

static bool is_text_array(const Field *field)
{
    return field->is_array && (field->kind & (BISECTOR_CHAR | BISECTOR_POINTER)) == BISECTOR_CHAR;
}

static void describe_member(const Record *record, const Field *member)
{
    size_t count = member->size / size_of(member->kind);
    count = count < MAX_ARRAY ? count : MAX_ARRAY;
    out_format("as('%s',", member->name);
    if (is_struct_list(record, member)) {
        out_format("list(%s,0..127))", record_name(member->kind));
        return;
    }
    if (is_text_array(member)) {
        out_format("c_string(0..%zu))", count - 1);
        return;
    }
    out_text(member->is_array ? "list(" : "");
    describe_item(member->kind);
    out_format(member->is_array ? ",0..%zu))" : ")", count);
}

/* Pointers of other types stay null. */
void records_describe(void)
{
    for (const Record *record = records; record < records + n_records; record++) {
        const char *comma = "";
        out_format("type %s {", record->name);
        for (const Field *each = record->members; each < record->members + record->n_members;
             each++) {
            if (!(each->kind & BISECTOR_SIZE || record_of(each->kind)) || !each->size ||
                !size_of(each->kind) || measured_by(record, each))
                continue;
            out_text(comma);
            describe_member(record, each);
            comma = ",";
        }
        if (record->has_raw_bytes)
            out_format("%sas('%s',%s_bytes)", comma, raw_bytes.name, record->name);
        out_text("}\n");
        if (record->has_raw_bytes) /* bytes mean something else once the layout has changed */
            out_format("shared %s_bytes as('%x,%zu',list(0..255,0..%zu))\n", record->name,
                       record->digest, record->size, count_raw(record));
    }
}

/* The length of the sequence that starts here; -1, without moving, for a number. */
static long read_length(char **input)
{
    return (*input)[0] && (*input)[1] && strchr("ltsabmw", (*input)[1])
               ? strtol(*input + 2, input, 10)
               : -1;
}

static void skip_value(char **input)
{
    long length = read_length(input);
    if (length < 0)
        read_number(input);
    while (length-- > 0)
        skip_value(input);
}

static void read_members(const Record *record, char *place, char **input);

/* Gives the number of items that a pointer leads to. */
static size_t read_item(int kind, void *place, char **input)
{
    bool is_pointer = kind & BISECTOR_POINTER;
    if (is_pointer && read_null(input))
        return 0;
    if (record_of(kind)) {
        size_t count = 1;
        if (is_pointer)
            *(void **)place = records_read(kind, input, &count);
        else
            read_members(record_for(kind), place, input);
        return count;
    }
    if (!is_pointer) {
        store(kind, place, read_number(input));
        return 1;
    }
    long length = read_length(input);
    size_t count = length < 0 ? 1 : length, size = kind & BISECTOR_SIZE;
    char *items = *(char **)place = heap_new((count + !!(kind & BISECTOR_CHAR)) * size);
    for (size_t i = 0; i < count; i++)
        store(kind, items + i * size, read_number(input));
    return count;
}

static size_t read_member(const Field *member, char *place, char **input)
{
    if (!member->is_array)
        return read_item(member->kind, place, input);
    size_t size = size_of(member->kind), count = 0;
    for (long left = read_length(input); left > 0; left--) {
        if (count < member->size / size)
            read_item(member->kind, place + size * count++, input);
        else
            skip_value(input);
    }
    return count;
}

/* By the name that tags the next value, or else by its position. NULL if there is none. */
static const Field *next_member(const Record *record, size_t position, char **input)
{
    if (strncmp(*input, " w2", 3) != 0)
        return position < record->n_members ? &record->members[position] : NULL;
    char name[MAX_NAME] = "";
    *input += 3;
    for (long i = 0, length = read_length(input); i < length; i++)
        name[i < MAX_NAME - 1 ? i : 0] = (char)read_number(input);
    for (size_t i = 0; i < record->n_members; i++)
        if (strcmp(record->members[i].name, name) == 0)
            return &record->members[i];
    return strcmp(name, raw_bytes.name) == 0 ? &raw_bytes : NULL;
}

static void read_raw(const Record *record, char *place, char **input)
{
    if (strncmp(*input, " w2", 3) != 0) {
        bisector_unseen("takes a struct with a union or bit field, whose layout has changed");
        skip_value(input);
        return;
    }
    *input += 3;
    skip_value(input);
    size_t at = 0;
    for (long left = read_length(input); left > 0; left--) {
        unsigned char byte = (unsigned char)read_number(input);
        while (at < record->size && !is_raw(record, at))
            at++;
        if (at < record->size)
            place[at++] = (char)byte;
    }
}

static void read_members(const Record *record, char *place, char **input)
{
    const Field *end = record->members + record->n_members;
    for (long i = 0, length = read_length(input); i < length; i++) {
        const Field *member = next_member(record, i, input);
        if (member == &raw_bytes) {
            read_raw(record, place, input);
            continue;
        }
        if (!member || !(member->kind & BISECTOR_SIZE || record_of(member->kind))) {
            skip_value(input);
            continue;
        }
        size_t count = read_member(member, place + member->offset, input);
        for (const Field *next = member + 1; next < end && measured_by(record, next) == member;
             next++)
            store(next->kind, place + next->offset, count);
    }
}

void *records_read(int kind, char **input, size_t *count)
{
    const Record *record = record_for(kind);
    /* A user's --types may give one struct as a list of its members. */
    bool is_list = strncmp(*input, " l0", 3) == 0 ||
                   (strncmp(*input, " l", 2) == 0 && (*input + strcspn(*input + 1, " "))[2] == 't');
    *count = is_list ? read_length(input) : 1;
    char *start = heap_new_guarded(*count * record->size);
    for (size_t i = 0; i < *count; i++)
        read_members(record, start + i * record->size, input);
    return start;
}

bool records_show_raw;

void records_forget(void)
{
    n_shown = 0;
}

void field_show(const Field *field, const void *place)
{
    size_t size = size_of(field->kind), length = field->size;
    if (!field->is_array || !size) {
        out_value(field->kind, place);
        return;
    }
    const unsigned char *bytes = place;
    while (length && (!bytes[length - 1] || (size == 1 && bytes[length - 1] == UNSET_BYTE)))
        length--;
    if (is_text_array(field)) {
        out_string(bytes, length);
        return;
    }
    out_text("{");
    for (size_t at = 0; at < length; at += size) {
        out_text(at ? ", " : "");
        out_value(field->kind, bytes + at);
    }
    out_text("}");
}

static void show_members(const Record *record, const char *place)
{
    out_is_opaque |= record->is_partial;
    out_text("{");
    for (size_t i = 0; i < record->n_members; i++) {
        out_format("%s.%s = ", i ? ", " : "", record->members[i].name);
        field_show(&record->members[i], place + record->members[i].offset);
    }
    for (size_t at = 0, n_shown_raw = 0; record->has_raw_bytes && at < record->size; at++)
        if (is_raw(record, at) && place[at] && records_show_raw)
            out_format("%s byte %zu = %u", n_shown_raw++ ? "," : ";", at, (unsigned char)place[at]);
    out_text("}");
}

void record_show(int kind, const void *value)
{
    const Record *record = record_for(kind);
    if (!(kind & BISECTOR_POINTER)) {
        show_members(record, value);
        return;
    }
    const char *start = *(const char *const *)value;
    for (size_t i = 0; i < n_shown; i++) {
        if (shown[i] == start) {
            out_format("<struct %zu again>", i + 1);
            return;
        }
    }
    if (n_shown == MAX_SHOWN) {
        out_is_opaque = true;
        return;
    }
    shown[n_shown++] = start;
    const Block *block = heap_find(start);
    bool is_array = block && record->size && block->size % record->size == 0 &&
                    (block->is_guarded || (block->size && !record->is_partial));
    size_t count = is_array ? block->size / record->size : 1;
    out_text(count ? "" : "(no struct)");
    for (size_t i = 0; i < count; i++) {
        out_text(i ? " then " : "&");
        show_members(record, start + i * record->size);
    }
}
