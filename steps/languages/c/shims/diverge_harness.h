/* Shared by the parts of the C adapter of `bisector diverge`. */
#pragma once
#include "diverge_hooks.h"

#include <stdbool.h>
#include <stddef.h>

/* The answer so far, in memory that the code under test cannot reach through malloc. */
void out_start(void);
void out_text(const char *text);
__attribute__((format(printf, 1, 2))) void out_format(const char *format, ...);
/* Values that unequal ones could share the text of set this. */
extern bool out_is_opaque;
void out_string(const unsigned char *text, size_t length);
void out_value(int kind, const void *value);
void out_items(int kind, const void *items, size_t count);
size_t out_mark(void);
/* Takes back what was written since the mark, and gives a copy to free. */
char *out_take(size_t mark);
bool out_is_full(void);
void out_discard(void);
void out_drop_partial_line(void);
/* Safe in a signal handler, like out_text() and the two above. */
void out_flush(void);

/* Says which parameters take generated values, or why the function cannot be called. `arity` is
 * -1, or how many values each input has. */
bool parameters_describe(int arity);
/* Calls the constructors only if `is_call`. */
void parameters_read(char *input, bool is_call);
/* True if the result is a constructor's, which it then keeps. */
bool parameters_take_result(const void *value);
/* An effect for each struct or constructed object that has changed. */
void parameters_show_effects(void);
void parameters_keep_blocks(void);
void parameters_show(void);
/* An aside for what a buffer of text holds after its NUL. */
void parameters_show_asides(void);
/* Those that the function could write to. */
void parameters_show_written(void);
/* Whether the function can give its outcome through one of them. */
bool parameters_can_be_written(void);
/* False if it points into none of them. */
bool parameters_show_pointer(const char *pointer);
/* Never reads past a buffer's end. */
size_t parameters_string_length(const char *text);

/* Reading inputs, and describing their types. */
long double read_number(char **input);
bool read_null(char **input); /* moves on only if it is there */
void store(int kind, void *place, long double number);
void describe_number(int kind);
bool is_length_name(const char *name);

/* A member of a struct, or a global. */
typedef struct {
    const char *name;
    size_t offset, size;
    int kind; /* of each item, if it is an array */
    bool is_array;
} Field;

static inline int record_of(int kind)
{
    return kind / BISECTOR_RECORD_UNIT;
}

size_t size_of(int kind);
const char *record_name(int kind);
void records_describe(void);
/* A struct of that kind or a list of them, in a block of the heap. */
void *records_read(int kind, char **input, size_t *count);
/* A struct, or a pointer to one. */
void record_show(int kind, const void *value);
void field_show(const Field *field, const void *place);
/* For an input, also the bytes of unions and bit fields. In a result they could be addresses. */
extern bool records_show_raw;
/* Starts a value, within which a struct that comes again is only referred to. */
void records_forget(void);

/* The blocks that the code has from malloc() in this case. Freeing waits for the case's end, so
 * that what was freed can be told from what was not. */
typedef struct {
    void *start;
    size_t size; /* 0 if it is not known */
    bool is_freed, is_kept;
    bool is_guarded; /* it is not from malloc() */
} Block;
enum { UNSET_BYTE = 0xa5 };  /* fills new blocks */
void *heap_new(size_t size); /* zeroed */
/* The same, but it ends at a page that cannot be touched, as far as those last. */
void *heap_new_guarded(size_t size);
const Block *heap_find(const void *start);
bool heap_is_known(void); /* false once there were too many blocks */
/* Notes that the blocks to which these bytes may point are still in use, and so on from those. */
void heap_keep(const void *bytes, size_t size);
bool heap_has_leaks(void); /* blocks that are neither freed nor kept */
void heap_end_case(void);

/* What statements and comparisons did. */
void cover_begin_case(void);
void cover_report(void);

/* Effects outside the process, which are noticed but not compared. */
void outside_begin_case(void);
bool outside_has_written(void); /* to any file */
void outside_report(void);

/* Static variables, errno and output. */
void effects_start(void);
/* Writes their lines, and tells whether the call printed. */
bool effects_report(int error_number);
bool effects_changed_state(void);
/* Leaves all as it was before the first call. */
void effects_undo(void);
