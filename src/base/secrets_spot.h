/* Recognises secrets by what stands around them: a variable's name, or a flag in a command. One
 * thread at a time. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* In a text to be searched, it stands before and after each word that no shell will read. */
#define WORD_BREAK "\x1f"

/* Offsets into the text. What announces the secret, such as "--password ", runs up to its start. */
typedef struct {
    size_t label, start, end;
} SecretSpot;

/* Whether the name is that of a secret, and the value is more than a switch such as 1 or true. */
bool secret_is_named(const char *name, const char *value);

/* Whether the value is rather the path of a file that holds the secret. */
bool secret_is_path(const char *value);

/* The SecretSpot of each secret that is written out in a command, in order. What a shell fills in,
 * as in --token=$TOKEN, is none. */
GArray *secret_spots(const char *text);

/* Keeps the order. Does nothing if the spot overlaps another. */
void secret_spots_add(GArray *spots, SecretSpot spot);
