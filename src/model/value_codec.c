#include "src/model/value_codec.h"

#include <math.h>

void measures_encode(const StepResult *step, json_t *object)
{
    for (size_t i = 0; i < measurements_size(step->measurements); i++) {
        const Measurement *item = measurement_at(step->measurements, i);
        json_append_at(object, "measures",
                       json_pack("[sss*]", item->name, item->unit, item->missing));
    }
}

void measures_decode(const json_t *object, StepResult *step)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_object_get(object, "measures"), i, entry) {
        const char *missing = json_string_value(json_array_get(entry, 2));
        Measurement item = { case_name_intern(json_text_value(json_array_get(entry, 0))),
                             case_name_intern(json_text_value(json_array_get(entry, 1))),
                             missing ? case_name_intern(missing) : NULL, NAN };
        measurements_append(&step->measurements, &item, 1);
    }
}

char *values_encode(const GPtrArray *steps)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const Measurements *list = ((const StepResult *)steps->pdata[i])->measurements;
        for (size_t j = 0; j < measurements_size(list); j++) {
            char digits[G_ASCII_DTOSTR_BUF_SIZE];
            if (!measurement_at(list, j)->missing)
                g_string_append_printf(text, "%s%s", text->len ? " " : "",
                                       g_ascii_formatd(digits, sizeof digits, "%.15g",
                                                       measurement_at(list, j)->number));
        }
    }
    return g_string_free(text, !text->len);
}

double values_next(const char **text)
{
    char *end = NULL;
    double number = *text ? g_ascii_strtod(*text, &end) : NAN;
    bool is_read = end != *text && isfinite(number);
    *text = end;
    return is_read ? number : NAN;
}

void values_decode(const char *text, const GPtrArray *steps)
{
    for (size_t i = 0; i < steps->len; i++) {
        const Measurements *list = ((const StepResult *)steps->pdata[i])->measurements;
        for (size_t j = 0; j < measurements_size(list); j++)
            if (!measurement_at(list, j)->missing)
                measurement_at(list, j)->number = values_next(&text);
    }
}

/* Finer digits than these are noise, and noise does not compress. */
static const struct {
    double per_unit;
    uint64_t digits_below;
} grains[USAGE_KINDS] = { { 1e6, 100000 }, { 1e6, 10000 }, { 1.0 / 1024, 100000 } };

static uint64_t coarse(double number, UsageKind kind)
{
    if (isnan(number))
        return 0;
    double exact = CLAMP(number * grains[kind].per_unit, 1, 1e18);
    uint64_t grain = 1;
    while (exact / (double)grain >= (double)grains[kind].digits_below)
        grain *= 10;
    return (uint64_t)llround(exact / (double)grain) * grain;
}

GArray *usage_encode(const GPtrArray *steps)
{
    GArray *usage = g_array_new(false, true, sizeof(uint64_t));
    size_t known = 0;
    for (size_t i = 0; i < steps->len; i++)
        for (UsageKind kind = 0; kind < USAGE_KINDS; kind++) {
            uint64_t number = coarse(((const StepResult *)steps->pdata[i])->usage[kind], kind);
            g_array_append_val(usage, number);
            known = number ? usage->len : known;
        }
    return g_array_set_size(usage, known);
}

void usage_decode(const GArray *usage, const GPtrArray *steps)
{
    for (size_t i = 0; usage && i < usage->len && i / USAGE_KINDS < steps->len; i++) {
        uint64_t number = g_array_index(usage, uint64_t, i);
        ((StepResult *)steps->pdata[i / USAGE_KINDS])->usage[i % USAGE_KINDS] =
            number ? (double)number / grains[i % USAGE_KINDS].per_unit : NAN;
    }
}
