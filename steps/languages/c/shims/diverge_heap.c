/* Stands between the code under test and malloc(), by way of the linker's --wrap. */
#include "diverge_harness.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCKS = 1024, MAX_FILLED = 1 << 16 };

static Block blocks[MAX_BLOCKS];
static atomic_size_t n_blocks; /* goes on counting when they are full */

bool heap_is_known(void)
{
    return n_blocks <= MAX_BLOCKS;
}

static Block *add_block(void *start, size_t size)
{
    size_t index = start ? n_blocks++ : MAX_BLOCKS;
    if (index >= MAX_BLOCKS)
        return NULL;
    blocks[index] = (Block){ start, size, false };
    return &blocks[index];
}

const Block *heap_find(const void *start)
{
    size_t count = n_blocks;
    for (size_t i = count <= MAX_BLOCKS ? count : 0; i--;)
        if (blocks[i].start == start)
            return &blocks[i];
    return NULL;
}

void *heap_new(size_t size)
{
    void *start = calloc(1, size ? size : 1);
    add_block(start, size);
    return start;
}

void heap_end_case(void)
{
    for (size_t i = 0; i < n_blocks && i < MAX_BLOCKS; i++)
        if (blocks[i].is_freed)
            free(blocks[i].start);
    n_blocks = 0;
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
