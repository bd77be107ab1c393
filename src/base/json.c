#include "src/base/json.h"

#include <math.h>

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_get_text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_get_text(object, key);
    return text ? text : fallback;
}

json_int_t json_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double json_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

uint64_t json_get_limit(const json_t *object, const char *key)
{
    const json_t *limit = json_object_get(object, key);
    return json_is_integer(limit) ? (uint64_t)json_integer_value(limit) : UINT64_MAX;
}

const char *json_text_value(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

void json_set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

void json_append_at(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_with(json_t *object, json_t *more)
{
    json_object_update_new(object, more);
    return object;
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_from_strv(const char *const *strings)
{
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_text(*strings));
    return array;
}

char **json_to_strv(const json_t *array)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(strings, json_string_value(json_array_get(array, i)));
    return g_strv_builder_end(strings);
}

static int append_chunk(const char *bytes, size_t length, void *out)
{
    g_string_append_len(out, bytes, length);
    return 0;
}

bool json_append(GString *out, const json_t *value, size_t flags)
{
    return json_dump_callback(value, append_chunk, out, flags | JSON_ENCODE_ANY) == 0;
}

char *json_serialise(const json_t *value, size_t flags)
{
    GString *text = g_string_new(NULL);
    json_append(text, value, flags);
    return g_string_free(text, false);
}
