#include "src/base/text.h"

#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

GRegex *regex_compile(const char *pattern, GError **error)
{
    return g_regex_new(pattern, G_REGEX_RAW, 0, error);
}

const GRegex *regex_once(GRegex **regex, const char *pattern)
{
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    return *regex;
}

bool glob_matches(const char *pattern, const char *text)
{
    /* Equality too, so that a name with brackets can be pasted as it is. */
    return g_str_equal(pattern, text) || fnmatch(pattern, text, 0) == 0;
}

unsigned line_at(const char *text, size_t offset)
{
    unsigned line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static char fold(char letter)
{
    return letter == '_' ? '-' : g_ascii_tolower(letter);
}

bool same_key(const char *a, const char *b)
{
    while (*a && fold(*a) == fold(*b))
        a++, b++;
    return !*a && !*b;
}

static size_t edit_distance(const char *a, const char *b)
{
    enum { COMPARED = 64 };
    size_t row[COMPARED + 1];
    size_t length = strnlen(b, COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < COMPARED && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (fold(a[i]) != fold(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void nearest_consider(Nearest *nearest, const char *name)
{
    /* "command" is far from "cmd" letter by letter, yet holds all of it in order. */
    size_t distance = edit_distance(nearest->typed, name);
    size_t length_gap = labs((long)strlen(name) - (long)strlen(nearest->typed));
    distance = distance == length_gap ? distance : 2 * distance;
    if (!nearest->best || distance < nearest->distance)
        *nearest = (Nearest){ nearest->typed, name, distance };
}

static size_t colour_code_length(const char *at, const char *end)
{
    if (end - at < 3 || at[0] != '\033' || at[1] != '[')
        return 0;
    const char *last = at + 2;
    while (last < end && (g_ascii_isdigit(*last) || *last == ';'))
        last++;
    return last < end && (*last == 'm' || *last == 'K') ? (size_t)(last + 1 - at) : 0;
}

void append_printable(GString *out, const char *text, gssize length, bool multiline)
{
    const char *end = text + (length < 0 ? strlen(text) : (size_t)length);
    while (text < end) {
        size_t size = colour_code_length(text, end);
        gunichar letter =
            (guchar)*text < 0x80 ? (guchar)*text : g_utf8_get_char_validated(text, end - text);
        bool is_layout = multiline && (letter == '\n' || letter == '\t');
        if (size || (multiline && letter == '\r')) {
            size = MAX(size, 1);
        } else if (is_layout || (g_unichar_validate(letter) && !g_unichar_iscntrl(letter))) {
            size = g_utf8_next_char(text) - text;
            g_string_append_len(out, text, size);
        } else {
            size = 1;
            g_string_append_printf(out, "\\x%02x", (guchar)*text);
        }
        text += size;
    }
}

char *printable(const char *text)
{
    GString *out = g_string_new(NULL);
    append_printable(out, text, -1, false);
    return g_string_free(out, false);
}

char *format_duration(double seconds)
{
    if (seconds < 1)
        return g_strdup_printf("%.*fms", seconds < 0.01, seconds * 1000);
    if (seconds < 60)
        return g_strdup_printf("%.1fs", seconds);
    long whole = lround(MIN(seconds, 1e15));
    if (whole < 3600)
        return g_strdup_printf("%ldm%02lds", whole / 60, whole % 60);
    if (whole < 86400)
        return g_strdup_printf("%ldh%02ldm", whole / 3600, whole / 60 % 60);
    return g_strdup_printf("%ldd%02ldh", whole / 86400, whole / 3600 % 24);
}

const char *plural_s(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *backslash_escape(const char *text, const char *special)
{
    GString *escaped = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(escaped, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    return g_string_free(escaped, false);
}

char *shell_join(const char *const *argv)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_";
    GString *line = g_string_new(NULL);
    for (size_t i = 0; argv[i]; i++) {
        bool is_plain = argv[i][0] && !argv[i][strspn(argv[i], plain)];
        g_autofree char *word = is_plain ? g_strdup(argv[i]) : g_shell_quote(argv[i]);
        g_string_append_printf(line, "%s%s", i ? " " : "", word);
    }
    return g_string_free(line, false);
}

bool wants_colour(int fd)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(fd) && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
