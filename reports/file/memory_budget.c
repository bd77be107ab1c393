#include "reports/file/memory_budget.h"

#include "src/base/error.h"

#include <sys/stat.h>

enum { LEAST_ROOM = 512 << 20, ROOM_PER_STORED_BYTE = 1000 };
enum { CONTAINER_BYTES = 256, ITEM_BYTES = 64 }; /* as jansson holds them */

Room room_of_file(int fd)
{
    struct stat status;
    uint64_t size = fstat(fd, &status) == 0 ? status.st_size : 0;
    return (Room){ LEAST_ROOM + size * ROOM_PER_STORED_BYTE };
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

bool room_take_bytes(Room *room, uint64_t length, GError **error)
{
    if (length > room->left)
        return fail(error, "it expands past the limit of %d MiB plus %d times its size",
                    LEAST_ROOM >> 20, ROOM_PER_STORED_BYTE);
    room->left -= length;
    return true;
}

bool room_take(Room *room, const char *text, size_t length, GError **error)
{
    return room_take_bytes(room, parsed_size(text, length), error);
}

bool room_fits(Room room, const char *text, size_t length, GError **error)
{
    return length * (CONTAINER_BYTES + 1) <= room.left || room_take(&room, text, length, error);
}
