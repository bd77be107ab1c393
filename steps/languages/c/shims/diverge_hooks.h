/* What the instrumented copy of a C file calls. It comes before the user's code, so it includes
 * nothing, and the compiler rather than a parser tells each type. */
#pragma once

#ifndef BISECTOR_IS_DECLARED /* the generated code after the preprocessor needs the macros again   \
                              */
enum {
    BISECTOR_SIZE = 0x1f, /* mask: bytes in the number, or in each one pointed to */
    BISECTOR_SIGNED = 0x20,
    BISECTOR_UNSIGNED = 0x40,
    BISECTOR_FLOAT = 0x80,
    BISECTOR_BOOL = 0x100,
    BISECTOR_CHAR = 0x200,
    BISECTOR_POINTER = 0x400,
    BISECTOR_CONST = 0x800,
    BISECTOR_VOID = 0x1000,
    BISECTOR_RECORD_UNIT = 0x10000, /* times the number of a struct, from 1 */
};
enum { BISECTOR_SINGLE, BISECTOR_PASSED_ON, BISECTOR_INDEXED };
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BISECTOR_POINTERS(T, kind) \
    T *: (kind) | BISECTOR_POINTER, const T *: (kind) | BISECTOR_POINTER | BISECTOR_CONST
#define BISECTOR_FORMS(T, kind) T: (kind) | sizeof(T), BISECTOR_POINTERS(T, (kind) | sizeof(T))
#define BISECTOR_BOTH_SIGNS(T) \
    BISECTOR_FORMS(signed T, BISECTOR_SIGNED), BISECTOR_FORMS(unsigned T, BISECTOR_UNSIGNED)
#define BISECTOR_RECORD(T, number) \
    T: (number) * BISECTOR_RECORD_UNIT, BISECTOR_POINTERS(T, (number) * BISECTOR_RECORD_UNIT)
/* NOLINTEND(bugprone-macro-parentheses) */
#define BISECTOR_KIND(x) _Generic((x), \
    BISECTOR_BOTH_SIGNS(char), BISECTOR_BOTH_SIGNS(short), BISECTOR_BOTH_SIGNS(int), \
    BISECTOR_BOTH_SIGNS(long), BISECTOR_BOTH_SIGNS(long long), \
    BISECTOR_FORMS(float, BISECTOR_FLOAT), BISECTOR_FORMS(double, BISECTOR_FLOAT), \
    BISECTOR_FORMS(long double, BISECTOR_FLOAT), \
    BISECTOR_FORMS(_Bool, BISECTOR_UNSIGNED | BISECTOR_BOOL), \
    BISECTOR_FORMS(char, ((char)-1 < 0 ? BISECTOR_SIGNED : BISECTOR_UNSIGNED) | BISECTOR_CHAR), \
    BISECTOR_POINTERS(void, BISECTOR_UNSIGNED | 1), \
    default: __builtin_classify_type(x) == __builtin_classify_type((void *)0) ? BISECTOR_POINTER : 0)
/* clang-format on */

/* `more` are BISECTOR_ARGUMENTs of the enclosing function. */
#define BISECTOR_NOTE(point, x, more)                                                              \
    _Static_assert(BISECTOR_KIND(x), "a point must be a number, a string or a pointer");           \
    if (bisector_note(point, BISECTOR_KIND(x), (const void *)&(x))) {                              \
        more bisector_explained();                                                                 \
    }
#define BISECTOR_ARGUMENT(x) bisector_argument(#x, BISECTOR_KIND(x), (const void *)&(x));
#define BISECTOR_FRAME                                                                             \
    int bisector_depth __attribute__((cleanup(bisector_leave))) = bisector_enter(__func__);

#define BISECTOR_SLOT(index, x) (*(__typeof__(x) *)bisector_slot(index))
#define BISECTOR_IS_VOID(call) __builtin_types_compatible_p(__typeof__(call), void)
#define BISECTOR_VALUE(call) __builtin_choose_expr(BISECTOR_IS_VOID(call), ((call), 0), (call))
#define BISECTOR_RESULT_KIND(call)                                                                 \
    (BISECTOR_IS_VOID(call) ? BISECTOR_VOID : BISECTOR_TYPE(BISECTOR_VALUE(call)))

/* `item` is the variable, or its first element. A typedef may hide that it is an array itself. */
#define BISECTOR_ITEM(item)                                                                        \
    (__builtin_types_compatible_p(__typeof__(item), __typeof__((void)0, item))                     \
         ? BISECTOR_TYPE(item)                                                                     \
         : 0)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BISECTOR_MEMBER(T, name, item)                                                             \
    bisector_member(#name, __builtin_offsetof(T, name), BISECTOR_ITEM(((T *)0)->item),             \
                    sizeof(((T *)0)->name), sizeof(#name) != sizeof(#item));
/* NOLINTEND(bugprone-macro-parentheses) */
#define BISECTOR_GLOBAL(name, item)                                                                \
    bisector_global(#name, (const void *)&(name), BISECTOR_ITEM(item), sizeof(name),               \
                    sizeof(#name) != sizeof(#item));

#pragma GCC visibility push(default)

/* True if this is the value to explain. */
int bisector_note(int point, int kind, const void *value);
void bisector_argument(const char *name, int kind, const void *value);
void bisector_explained(void);
int bisector_enter(const char *function);
void bisector_leave(const int *depth);

/* `count` is that of an array parameter, else 0. `use` is what the function does with a
 * pointer. `constructor` is a function's number, or 0. */
void bisector_parameter(const char *name, int kind, long count, int use, int constructor);
void *bisector_slot(int index);
void bisector_result(int kind, const void *value);

/* Members belong to the latest struct. One with no name says that some are left out. */
void bisector_record(const char *name, unsigned long size, unsigned digest);
void bisector_member(const char *name, unsigned long offset, int kind, unsigned long size,
                     int is_array);
void bisector_global(const char *name, const void *place, int kind, unsigned long size,
                     int is_array);

extern unsigned *bisector_counts; /* for each statement */
/* The call does something that is not compared. */
void bisector_unseen(const char *what);
/* Gives the value back. The site has run once it has had two different ones. */
int bisector_answer(unsigned site, int value);

/* Generated: declares the parameters and gives the result's kind, or calls the function. Number 0
 * is the one to compare, and the others are constructors. */
int bisector_glue(int function, int is_call);
extern const char *const bisector_functions[];
extern const char bisector_constants[];

#pragma GCC visibility pop
