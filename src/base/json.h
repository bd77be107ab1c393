/* Conveniences over jansson. Getters take NULL, and give a zero value for a missing key. */
#pragma once
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

const char *json_get_text(const json_t *object, const char *key);
const char *json_get_text_or(const json_t *object, const char *key, const char *fallback);
json_int_t json_get_int(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);
/* UINT64_MAX unless the key holds an integer. */
uint64_t json_get_limit(const json_t *object, const char *key);

/* The text of a string; "" for anything else. */
const char *json_text_value(const json_t *value);

void json_set_count(json_t *object, const char *key, uint64_t count);

/* Takes the value, and appends it to the key's array, which it creates if need be. */
void json_append_at(json_t *object, const char *key, json_t *value);

/* Any bytes as a JSON string, with invalid UTF-8 replaced. NULL gives null. */
json_t *json_text(const char *text);

/* Null for NaN and infinity, which JSON lacks. */
json_t *json_finite(double value);

/* Adds the keys of `more` to the object, takes `more`, and returns the object. */
json_t *json_with(json_t *object, json_t *more);

json_t *json_from_strv(const char *const *strings);

/* The strings of an array; never NULL. Free with g_strfreev(). */
char **json_to_strv(const json_t *array);

/* Appends the value with jansson's JSON_* flags. False if it holds invalid UTF-8. */
bool json_append(GString *out, const json_t *value, size_t flags);

/* The same as a new string, which ends early at invalid UTF-8. */
char *json_serialise(const json_t *value, size_t flags);
