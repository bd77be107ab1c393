#include "src/base/parse.h"

#include "src/base/error.h"
#include <math.h>

bool parse_switch(const char *text, bool *value, GError **error)
{
    *value = !*text || parse_choice(text, "y|yes|true|on|1", NULL) >= 0;
    return *value || parse_choice(text, "n|no|false|off|0", NULL) >= 0 ||
           fail(error, "'%s' is neither true nor false", text);
}

bool parse_count(const char *text, int64_t *value, GError **error)
{
    return g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, value, NULL) ||
           fail(error, "'%s' is not a whole number from 0 to %d", text, G_MAXINT32);
}

/* Returns what follows a number of at least 0, or NULL. */
static const char *scan_number(const char *text, double *value)
{
    char *rest;
    *value = g_ascii_strtod(text, &rest);
    return rest > text && isfinite(*value) && *value >= 0 ? rest + strspn(rest, " ") : NULL;
}

bool parse_number(const char *text, double *value, GError **error)
{
    const char *rest = scan_number(text, value);
    return (rest && !*rest) || fail(error, "'%s' is not a number of at least 0", text);
}

bool parse_duration(const char *text, double *seconds, GError **error)
{
    static const double unit_seconds[] = { 0.001, 1, 60, 60, 3600, 86400 };
    *seconds = 0;
    if (parse_choice(text, "inf|.inf", NULL) >= 0)
        return true;
    const char *rest = scan_number(text, seconds);
    int unit = rest ? parse_choice(*rest ? rest : "s", "ms|s|m|min|h|d", NULL) : -1;
    if (unit < 0 || !isfinite(*seconds * unit_seconds[unit]))
        return fail(error, "'%s' is not a duration such as 30, 90s, 5m, 2h or inf", text);
    *seconds *= unit_seconds[unit];
    return true;
}

bool parse_percent(const char *text, double *percent, GError **error)
{
    const char *rest = scan_number(text, percent);
    return (rest && (!*rest || g_str_equal(rest, "%")) && *percent <= 100) ||
           fail(error, "'%s' is not a percentage from 0 to 100", text);
}

/* A number with no % sign is a percentage from 1 up, and a fraction below `fraction_limit`. */
static bool parse_fraction(const char *text, double fraction_limit, double *fraction,
                           GError **error)
{
    if (!parse_percent(text, fraction, error))
        return false;
    if (strchr(text, '%') || *fraction >= 1)
        *fraction /= 100;
    else if (*fraction > 0 && *fraction >= fraction_limit)
        return fail(error, "'%s' is ambiguous: write %s%% or %g%%", text, text, *fraction * 100);
    return (*fraction > 0 && *fraction < 1) ||
           fail(error, "'%s' is not above 0%% and below 100%%", text);
}

bool parse_alpha(const char *text, double *fraction, GError **error)
{
    return parse_fraction(text, 0.5, fraction, error);
}

bool parse_rate_change(const char *text, double *fraction, GError **error)
{
    return parse_fraction(text, 0, fraction, error);
}

int parse_choice(const char *text, const char *choices, GError **error)
{
    size_t length = strlen(text);
    const char *choice = choices;
    for (int index = 0; *choice; index++) {
        size_t choice_length = strcspn(choice, "|");
        if (choice_length == length && g_ascii_strncasecmp(choice, text, length) == 0)
            return index;
        choice += choice_length + (choice[choice_length] == '|');
    }
    error_set(error, "'%s' is not one of %s", text, choices);
    return -1;
}
