#include "src/model/message.h"

#include "src/base/text.h"

enum { LOG_TAIL = 8 << 10, ADDRESS_DIGITS = 7 };

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]))
        length++;
    return length;
}

static size_t uuid_length(const char *text)
{
    enum { UUID_LENGTH = 36 };
    char uuid[UUID_LENGTH + 1];
    if (strnlen(text, UUID_LENGTH) < UUID_LENGTH || text[8] != '-')
        return 0;
    *(char *)mempcpy(uuid, text, UUID_LENGTH) = 0;
    return g_uuid_string_is_valid(uuid) ? UUID_LENGTH : 0;
}

static bool is_address(const char *word, size_t length)
{
    size_t digits = strspn(word, G_CSET_DIGITS);
    if (length > 2 && g_ascii_strncasecmp(word, "0x", 2) == 0)
        return true;
    return length >= ADDRESS_DIGITS && strspn(word, G_CSET_DIGITS "abcdefABCDEF") == length &&
           (digits < length || length == 16 || (length == 8 && *word == '0'));
}

/* Appends the mask for what starts here, or else one word or byte. Returns how much was read. */
static size_t mask_next(GString *out, const char *text)
{
    size_t length = uuid_length(text), word = word_length(text);
    if (length || is_address(text, word)) {
        g_string_append(out, "ADDR");
        return MAX(length, word);
    }
    if (g_str_has_prefix(text, "/tmp/")) {
        g_string_append(out, "/tmp/TMP");
        return strlen("/tmp/") + strcspn(text + strlen("/tmp/"), "/ '\":");
    }
    bool is_signed = *text == '-' && (!out->len || strchr(" =(", out->str[out->len - 1]));
    if (g_ascii_isdigit(text[is_signed])) {
        g_string_append_c(out, 'N');
        length = is_signed;
        do
            length += 1 + strspn(text + length + 1, G_CSET_DIGITS);
        while (text[length] == '.' && g_ascii_isdigit(text[length + 1]));
        return length;
    }
    /* Padding varies with the width of a number. */
    bool is_padding = *text == ' ' && (!out->len || strchr(" [", out->str[out->len - 1]));
    g_string_append_len(out, text, is_padding ? 0 : MAX(word, 1));
    return MAX(word, 1);
}

char *message_mask(const char *message)
{
    g_autofree char *flat = g_strdelimit(g_strdup(message), "\n\r\t", ' ');
    g_autofree char *plain = printable(flat);
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = plain; *at && out->len < MASKED_MESSAGE_LIMIT;)
        at += mask_next(out, at);
    const char *valid_end;
    g_utf8_validate_len(out->str, MIN(out->len, MASKED_MESSAGE_LIMIT), &valid_end);
    return g_strchomp(g_strndup(out->str, valid_end - out->str));
}

static bool has_word(const char *line, const char *const *words)
{
    for (; *words; words++)
        for (const char *at = line; (at = strstr(at, *words)); at++) {
            char before = at > line ? at[-1] : ' ', after = at[strlen(*words)];
            if (!g_ascii_isalnum(before) && before != '_' && !g_ascii_isalnum(after) &&
                after != '_')
                return true;
        }
    return false;
}

/* A runner's line on a test that starts or passes, whose name may hold a word such as "assert". */
static bool is_routine(const char *line)
{
    static const char *const starts[] = { "ok ", "[       OK ]", "[ RUN      ]", "=== RUN ", NULL };
    static const char *const passed[] = { "PASS", "PASSED", "Passed", "TPASS", NULL };
    static const char *const failed[] = { "FAIL",  "FAILED", "Failed",         "failed", "ERROR",
                                          "Error", "error",  "AssertionError", "assert", NULL };
    line += strspn(line, " \t");
    for (const char *const *start = starts; *start; start++)
        if (g_str_has_prefix(line, *start))
            return true;
    return g_str_has_suffix(line, " ... ok") || (has_word(line, passed) && !has_word(line, failed));
}

static int weight_of_words(const char *line)
{
    static const char *const signs[][10] = {
        { "", NULL },
        { "fail", "error", "timed out", "timeout", NULL },
        { "panic", "bug:", "oops", "assert", "segmentation", "segfault", "exception",
          "error:", "fatal", NULL },
    };
    for (int weight = G_N_ELEMENTS(signs); *line && weight > 0; weight--)
        for (const char *const *sign = signs[weight - 1]; *sign; sign++)
            if (strstr(line, *sign))
                return weight;
    return 0;
}

/* 0 for a blank line, and more the likelier it is to name a cause. */
static int weight_of(const char *line)
{
    g_autoptr(GString) lower = g_string_ascii_down(g_string_new(line));
    g_string_replace(lower, " 0 error", " ", 0);
    g_string_replace(lower, " 0 fail", " ", 0);
    int weight = weight_of_words(lower->str);
    return weight > 1 && is_routine(line) ? 1 : weight;
}

char **message_lines(Log log)
{
    g_autoptr(GString) tail = log_tail(log, LOG_TAIL, NULL);
    if (!tail)
        return g_new0(char *, 1);
    for (size_t i = 0; i < tail->len; i++)
        if (!tail->str[i])
            tail->str[i] = ' ';
    char **lines = g_strsplit_set(tail->str, "\r\n", -1);
    /* The first line of a tail is cut, unless it is the only one. */
    if (tail->len < log.length && lines[0] && lines[1] && lines[2])
        *lines[0] = '\0';
    return lines;
}

int message_cause_strength(const char *line)
{
    int weight = weight_of(line);
    return MAX(weight - 1, 0);
}

bool message_names_cause(const char *line)
{
    return message_cause_strength(line) > 0;
}

char *message_from_log(Log log)
{
    g_auto(GStrv) lines = message_lines(log);
    const char *best = NULL;
    int best_weight = 1;
    for (size_t i = 0; lines[i]; i++) {
        int weight = weight_of(g_strstrip(lines[i]));
        if (weight >= best_weight) {
            best = lines[i];
            best_weight = weight;
        }
    }
    return g_strdup(best);
}
