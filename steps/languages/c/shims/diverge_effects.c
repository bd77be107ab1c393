/* Notices what a call does to static variables, errno and the output, and undoes it. */
#include "diverge_harness.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_PRINTED = 64 << 20, SHOWN_BYTES = 4096 };

extern char bisector_first_data, bisector_last_data, bisector_first_bss, bisector_last_bss;

typedef struct {
    char *start, *saved;
    size_t size;
} Memory;

typedef struct {
    Field field;
    Memory memory;
} Global;

typedef uint64_t __attribute__((may_alias, aligned(1))) Word;

static Memory state[2];
static Global *globals;
static size_t n_globals;
static bool is_output_empty; /* known to be, which spares system calls */

void bisector_global(const char *name, const void *place, int kind, unsigned long size,
                     int is_array)
{
    for (size_t i = 0; i < n_globals; i++)
        if (globals[i].memory.start == place)
            return;
    Global *more = realloc(globals, (n_globals + 1) * sizeof *globals);
    if (!more)
        abort();
    globals = more;
    globals[n_globals++] =
        (Global){ { name, 0, size, kind, is_array }, { (char *)place, NULL, size } };
}

/* Not by memcmp() and memcpy(), in which a sanitizer would object to the gaps between variables. */
static size_t first_change(const Memory *memory, size_t at)
{
    while (at + sizeof(Word) <= memory->size &&
           *(Word *)(memory->start + at) == *(Word *)(memory->saved + at))
        at += sizeof(Word);
    while (at < memory->size && memory->start[at] == memory->saved[at])
        at++;
    return at;
}

static bool has_changed(const Memory *memory)
{
    return first_change(memory, 0) < memory->size;
}

static void save(Memory *memory)
{
    memory->saved = calloc(1, memory->size + 1);
    for (size_t at = 0; (at = first_change(memory, at)) < memory->size; at++)
        memory->saved[at] = memory->start[at];
}

static void restore(const Memory *memory)
{
    for (size_t at = 0; (at = first_change(memory, at)) < memory->size; at++)
        memory->start[at] = memory->saved[at];
}

static Memory between(char *first, const char *last)
{
    return (Memory){ first, NULL, last > first ? last - first : 0 };
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Global *)a)->field.name, ((const Global *)b)->field.name);
}

void effects_start(void)
{
    state[0] = between(&bisector_first_data, &bisector_last_data);
    state[1] = between(&bisector_first_bss, &bisector_last_bss);
    save(&state[0]);
    save(&state[1]);
    for (size_t i = 0; i < n_globals; i++)
        save(&globals[i].memory);
    if (globals)
        qsort(globals, n_globals, sizeof *globals, by_name);
    fflush(NULL);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        int file = memfd_create("output", MFD_ALLOW_SEALING);
        if (ftruncate(file, MAX_PRINTED) != 0 || fcntl(file, F_ADD_SEALS, F_SEAL_GROW) != 0 ||
            dup2(file, stream) < 0)
            abort();
    }
}

static bool report_output(int stream)
{
    off_t length = lseek(stream, 0, SEEK_CUR);
    out_is_opaque |= length < 0;
    if (length <= 0)
        return false;
    const unsigned char *text = mmap(NULL, length, PROT_READ, MAP_SHARED, stream, 0);
    uint64_t rest = 0;
    for (off_t i = SHOWN_BYTES; i < length; i++)
        rest = (rest ^ text[i]) * 0x100000001b3 + 1;
    out_text(stream == STDOUT_FILENO ? "effect prints " : "effect prints to stderr ");
    out_string(text, length < SHOWN_BYTES ? length : SHOWN_BYTES);
    out_format(length > SHOWN_BYTES ? " and more (\"%llx\")\n" : "\n", (unsigned long long)rest);
    munmap((void *)text, length);
    return true;
}

bool effects_changed_state(void)
{
    bool is_changed = has_changed(&state[0]) || has_changed(&state[1]);
    is_output_empty &= !is_changed; /* a second call follows */
    return is_changed;
}

/* Only what a call has changed can point to its blocks. */
static void keep_blocks_of(const Memory *memory)
{
    for (size_t at = 0; (at = first_change(memory, at)) < memory->size;) {
        const char *word = memory->start + at - (uintptr_t)(memory->start + at) % sizeof(void *);
        heap_keep(word, sizeof(void *));
        at = word + sizeof(void *) - memory->start;
    }
}

bool effects_report(int error_number)
{
    parameters_keep_blocks();
    if (heap_has_leaks()) {
        keep_blocks_of(&state[0]);
        keep_blocks_of(&state[1]);
        for (size_t i = 0; i < n_globals; i++)
            keep_blocks_of(&globals[i].memory);
        out_text(heap_has_leaks() ? "effect leaks memory\n" : "");
    }
    if (error_number)
        out_format("effect sets errno to %d (%s)\n", error_number, strerror(error_number));
    for (const Global *each = globals; each < globals + n_globals; each++) {
        if (!has_changed(&each->memory))
            continue;
        out_format("effect global %s = ", each->field.name);
        records_forget();
        field_show(&each->field, each->memory.start);
        out_text("\n");
    }
    fflush(outside_has_written() ? NULL : stdout);
    bool has_printed = report_output(STDOUT_FILENO);
    has_printed |= report_output(STDERR_FILENO);
    is_output_empty = !has_printed;
    return has_printed;
}

void effects_undo(void)
{
    restore(&state[0]);
    restore(&state[1]);
    for (size_t i = 0; i < n_globals; i++)
        restore(&globals[i].memory);
    if (!is_output_empty) {
        fflush(stdout);
        lseek(STDOUT_FILENO, 0, SEEK_SET);
        lseek(STDERR_FILENO, 0, SEEK_SET);
    }
    is_output_empty = false;
}
