/* How much memory reading a report may take. Compression lets a small file stand for any amount
 * of JSON, which grows a hundredfold again when parsed. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t left; /* bytes */
} Room;

/* In proportion to the file's size, and far above what a real report of that size needs. */
Room room_of_file(int fd);

/* Whether this JSON text could be parsed in the room that is left. */
bool room_fits(Room room, const char *text, size_t length, GError **error);

/* The same, for text that stays in memory once parsed. */
bool room_take(Room *room, const char *text, size_t length, GError **error);

/* For text that stays in memory as it is. */
bool room_take_bytes(Room *room, uint64_t length, GError **error);
