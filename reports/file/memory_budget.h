/* How much memory reading a report may take. Compression lets a small file stand for any amount
 * of JSON, which grows a hundredfold again when parsed. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t left; /* bytes */
} MemoryBudget;

/* In proportion to the file's size, and far above what a real report of that size needs. */
MemoryBudget memory_budget_of_file(int fd);

/* Whether this JSON text could be parsed in the budget that is left. */
bool memory_budget_fits(MemoryBudget budget, const char *text, size_t length, GError **error);

/* The same, for text that stays in memory once parsed. */
bool memory_budget_take(MemoryBudget *budget, const char *text, size_t length, GError **error);

/* For text that stays in memory as it is. */
bool memory_budget_take_bytes(MemoryBudget *budget, uint64_t length, GError **error);
