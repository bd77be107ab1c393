/* Stands between the code under test and malloc(), by way of the linker's --wrap. */
#include "diverge_harness.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_BLOCKS = 1024, MAX_FILLED = 1 << 16, MAX_GUARDED = 64, GUARDED_SIZE = 1 << 16 };

static Block blocks[MAX_BLOCKS];
static atomic_size_t n_blocks; /* goes on counting when they are full */
static size_t n_guarded;
static uintptr_t lowest = UINTPTR_MAX, highest; /* of all blocks so far */

bool heap_is_known(void)
{
    return n_blocks <= MAX_BLOCKS;
}

static Block *add_block(void *start, size_t size)
{
    size_t index = start ? n_blocks++ : MAX_BLOCKS;
    if (index >= MAX_BLOCKS)
        return NULL;
    lowest = (uintptr_t)start < lowest ? (uintptr_t)start : lowest;
    highest = (uintptr_t)start + size > highest ? (uintptr_t)start + size : highest;
    blocks[index] = (Block){ .start = start, .size = size };
    return &blocks[index];
}

const Block *heap_find(const void *start)
{
    size_t count = n_blocks; /* once they are full, only a guarded block cannot have been reused */
    for (size_t i = count <= MAX_BLOCKS ? count : MAX_BLOCKS; i--;)
        if (blocks[i].start == start && (count <= MAX_BLOCKS || blocks[i].is_guarded))
            return &blocks[i];
    return NULL;
}

void *heap_new(size_t size)
{
    void *start = calloc(1, size ? size : 1);
    add_block(start, size);
    return start;
}

void *heap_new_guarded(size_t size)
{
    static char *regions[MAX_GUARDED];
    if (n_guarded == MAX_GUARDED || size > GUARDED_SIZE || n_blocks >= MAX_BLOCKS)
        return heap_new(size);
    char **region = &regions[n_guarded++];
    if (!*region) {
        *region = mmap(NULL, 2 * GUARDED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(*region, GUARDED_SIZE, PROT_READ | PROT_WRITE);
    }
    void *start = memset(*region + GUARDED_SIZE - size, 0, size);
    Block *block = add_block(start, size);
    if (block)
        block->is_guarded = true;
    return start;
}

/* Blocks that point to each other were mostly made at about the same time, so the search starts
 * at the one that holds the pointer. */
static Block *block_around(uintptr_t address, size_t near)
{
    size_t count = n_blocks;
    for (size_t step = 0; step < count; step++) {
        Block *block = &blocks[(near + step) % count];
        if (!block->is_freed && address - (uintptr_t)block->start <= block->size)
            return block;
    }
    return NULL;
}

static void keep_from(const char *bytes, size_t size, size_t near)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t address;
        memcpy(&address, bytes + at, sizeof address);
        Block *block = address >= lowest && address <= highest ? block_around(address, near) : NULL;
        if (block && !block->is_kept) {
            block->is_kept = true;
            keep_from(block->start, block->size < MAX_FILLED ? block->size : MAX_FILLED,
                      block - blocks);
        }
    }
}

void heap_keep(const void *bytes, size_t size)
{
    if (n_blocks && heap_is_known())
        keep_from(bytes, size, 0);
}

bool heap_has_leaks(void)
{
    for (size_t i = 0; heap_is_known() && i < n_blocks; i++)
        if (blocks[i].start && !blocks[i].is_freed && !blocks[i].is_kept && !blocks[i].is_guarded)
            return true;
    return false;
}

void heap_end_case(void)
{
    for (size_t i = 0; i < n_blocks && i < MAX_BLOCKS; i++)
        if (blocks[i].is_freed && !blocks[i].is_guarded)
            free(blocks[i].start);
    n_blocks = n_guarded = 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__wrap_malloc(size_t size)
{
    void *start = malloc(size);
    if (start)
        memset(start, UNSET_BYTE, size < MAX_FILLED ? size : MAX_FILLED);
    add_block(start, size);
    return start;
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *start = calloc(count, size);
    add_block(start, count * size);
    return start;
}

char *__wrap_strndup(const char *text, size_t most)
{
    char *copy = strndup(text, most);
    add_block(copy, copy ? strlen(copy) + 1 : 0);
    return copy;
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

void __wrap_free(void *start)
{
    if (!start)
        return;
    Block *block = (Block *)heap_find(start);
    if (block && block->is_freed)
        abort();
    block = block ? block : add_block(start, 0);
    if (block && block->size <= MAX_FILLED) {
        block->is_freed = true;
        return;
    }
    if (block)
        block->start = NULL;
    free(start);
}

void *__wrap_realloc(void *start, size_t size)
{
    Block *block = start ? (Block *)heap_find(start) : NULL;
    if (block && !size) {
        __wrap_free(start);
        return NULL;
    }
    if (start && !block)
        return realloc(start, size);
    void *moved = __wrap_malloc(size);
    if (moved && block) {
        memcpy(moved, start, block->size < size ? block->size : size);
        __wrap_free(start);
    }
    return moved;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
