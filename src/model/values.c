#include "src/model/values.h"

#include "src/model/cases.h"
#include "stats/quantile.h"

#include <math.h>

enum { UNIT_LIMIT = 32 }; /* bytes */

const char *const usage_names[] = { "time", "cpu", "memory" };
const char *const usage_units[] = { "s", "s", "B" };

UsageKind usage_kind(const char *name)
{
    UsageKind kind = 0;
    while (kind < USAGE_KINDS && !g_str_equal(name, usage_names[kind]))
        kind++;
    return kind;
}

/* A program may print "900 ms" in one run and "1.2 s" in the next. */
static const struct {
    const char *spellings, *base;
    double times, over;
} scales[] = {
    { " ns nsec nanoseconds ", "s", 1, 1e9 },
    { " us µs μs usec microseconds ", "s", 1, 1e6 },
    { " ms msec milliseconds ", "s", 1, 1e3 },
    { " sec secs second seconds ", "s", 1, 1 },
    { " min minutes ", "s", 60, 1 },
    { " byte bytes ", "B", 1, 1 },
    { " kB KB ", "B", 1e3, 1 },
    { " MB ", "B", 1e6, 1 },
    { " GB ", "B", 1e9, 1 },
    { " KiB ", "B", 0x1p10, 1 },
    { " MiB ", "B", 0x1p20, 1 },
    { " GiB ", "B", 0x1p30, 1 },
    { " kB/s KB/s ", "B/s", 1e3, 1 },
    { " MB/s ", "B/s", 1e6, 1 },
    { " GB/s ", "B/s", 1e9, 1 },
    { " KiB/s ", "B/s", 0x1p10, 1 },
    { " MiB/s ", "B/s", 0x1p20, 1 },
    { " GiB/s ", "B/s", 0x1p30, 1 },
    { " uJ µJ ", "J", 1, 1e6 },
    { " mJ ", "J", 1, 1e3 },
    { " uW µW ", "W", 1, 1e6 },
    { " mW ", "W", 1, 1e3 },
};

/* "4.1 ms" must equal "0.0041 s", since any difference in an exact number is a change. */
static double without_rounding_error(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL);
}

static const char *to_base_unit(const char *unit, double *number)
{
    if (strlen(unit) < 2)
        return unit;
    g_autofree char *word = g_strconcat(" ", unit, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scales); i++)
        if (strstr(scales[i].spellings, word)) {
            *number = without_rounding_error(*number * scales[i].times / scales[i].over);
            return scales[i].base;
        }
    return unit;
}

bool unit_is_scaled(const char *unit)
{
    return g_str_equal(unit, "s") || g_str_equal(unit, "B") ||
           to_base_unit(unit, &(double){ 0 }) != unit;
}

bool unit_is_rate(const char *unit)
{
    return g_regex_match_simple("/([mun]?s|sec|second|min)$|^([fqrt]ps|iops|[kmgt]?(bps|flops))$",
                                unit, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static const char *intern_valid(const char *text, size_t limit)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, limit));
    return case_name_intern(valid);
}

void measurements_append(Measurements **list, const Measurement *items, size_t count)
{
    if (!*list)
        *list = g_array_new(false, false, sizeof(Measurement));
    g_array_append_vals(*list, items, count);
}

void measurements_add_missing(Measurements **list, const char *name, const char *why)
{
    measurements_append(list,
                        &(Measurement){ intern_valid(name, CASE_NAME_LIMIT), case_name_intern(""),
                                        intern_valid(why, CASE_MESSAGE_LIMIT), NAN },
                        1);
}

void measurements_add(Measurements **list, const char *name, double number, const char *unit)
{
    unit = to_base_unit(unit ? unit : "", &number);
    if (isfinite(number))
        measurements_append(list,
                            &(Measurement){ intern_valid(name, CASE_NAME_LIMIT),
                                            intern_valid(unit, UNIT_LIMIT), NULL, number },
                            1);
    else
        measurements_add_missing(list, name, "it is not a finite number");
}

/* Only between thousands: "1,5" must not read as 15, nor "0,125" as 125. */
static void drop_commas(char *text)
{
    if (!strchr(text, ',') ||
        !g_regex_match_simple("^[-+]?[1-9]\\d{0,2}(,\\d{3})+(?![\\d,])", text, G_REGEX_RAW, 0))
        return;
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ',')
            *to++ = *from;
    *to = '\0';
}

static bool is_unit(const char *text)
{
    return !strpbrk(text, "0123456789,. ") && !g_str_equal(text, "e") && !strchr("*-+", *text);
}

void measurements_add_text(Measurements **list, const char *name, const char *text,
                           const char *unit)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    drop_commas(copy);
    char *rest;
    double number = g_ascii_strtod(copy, &rest);
    bool has_digits = rest > copy;
    if (rest[0] == 'm' && g_ascii_isdigit(rest[1]) && g_str_has_suffix(rest, "s"))
        number = without_rounding_error(number * 60 + g_ascii_strtod(rest + 1, &rest));
    rest += strspn(rest, " \t");
    if (has_digits && (!*rest || is_unit(rest)))
        measurements_add(list, name, number, *rest ? rest : unit);
    else
        measurements_add_missing(list, name, "it is not a number");
}

void measurements_add_all(Measurements **list, const Measurements *more)
{
    if (measurements_size(more))
        measurements_append(list, measurement_at(more, 0), more->len);
}

typedef struct {
    size_t place;
    GArray *numbers;
} Repeats;

static void repeats_free(void *data)
{
    g_array_unref(((Repeats *)data)->numbers);
    g_free(data);
}

void measurements_merge_repeats(Measurements *list)
{
    if (measurements_size(list) < 2)
        return;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, repeats_free);
    size_t kept = 0;
    for (size_t i = 0; i < list->len; i++) {
        Measurement item = *measurement_at(list, i);
        Repeats *repeats = g_hash_table_lookup(by_name, item.name);
        if (!repeats) {
            repeats = g_new(Repeats, 1);
            *repeats = (Repeats){ kept, g_array_new(false, false, sizeof(double)) };
            g_hash_table_insert(by_name, (void *)item.name, repeats);
            *measurement_at(list, kept++) = item;
        }
        Measurement *first = measurement_at(list, repeats->place);
        if (!first->missing && (item.missing || item.unit != first->unit))
            first->missing =
                item.missing ? item.missing : case_name_intern("its samples differ in unit");
        g_array_append_val(repeats->numbers, item.number);
    }
    g_array_set_size(list, kept);
    for (size_t i = 0; i < kept; i++) {
        Measurement *item = measurement_at(list, i);
        GArray *numbers = ((Repeats *)g_hash_table_lookup(by_name, item->name))->numbers;
        item->number = item->missing ? NAN : median_in_place((double *)numbers->data, numbers->len);
    }
}
