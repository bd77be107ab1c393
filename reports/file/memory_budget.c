#include "reports/file/memory_budget.h"

#include "src/base/error.h"

#include <sys/stat.h>

enum { LEAST_BUDGET = 512 << 20, BUDGET_PER_STORED_BYTE = 1000 };
enum { CONTAINER_BYTES = 256, ITEM_BYTES = 64 }; /* as jansson holds them */

MemoryBudget memory_budget_of_file(int fd)
{
    struct stat status;
    uint64_t size = fstat(fd, &status) == 0 ? status.st_size : 0;
    return (MemoryBudget){ LEAST_BUDGET + size * BUDGET_PER_STORED_BYTE };
}

static uint64_t parsed_size(const char *text, size_t length)
{
    uint64_t size = length;
    bool in_string = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\')
            i++;
        else if (text[i] == '"')
            in_string = !in_string;
        else if (!in_string && (text[i] == '{' || text[i] == '['))
            size += CONTAINER_BYTES;
        else if (!in_string && text[i] == ',')
            size += ITEM_BYTES;
    }
    return size;
}

bool memory_budget_take_bytes(MemoryBudget *budget, uint64_t length, GError **error)
{
    if (length > budget->left)
        return fail(error, "it expands past the limit of %d MiB plus %d times its size",
                    LEAST_BUDGET >> 20, BUDGET_PER_STORED_BYTE);
    budget->left -= length;
    return true;
}

bool memory_budget_take(MemoryBudget *budget, const char *text, size_t length, GError **error)
{
    return memory_budget_take_bytes(budget, parsed_size(text, length), error);
}

bool memory_budget_fits(MemoryBudget budget, const char *text, size_t length, GError **error)
{
    return length * (CONTAINER_BYTES + 1) <= budget.left ||
           memory_budget_take(&budget, text, length, error);
}
