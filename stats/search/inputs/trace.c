#include "stats/search/inputs/trace.h"

#include <string.h>

#define FNV_START 0xcbf29ce484222325U
enum { SHAPE_VALUES = 3, SHAPE_CHARACTERS = 24 };

const char *const ending_names[ENDINGS] = { "return", "raise", "crash", "timeout", "memory" };

Trace *trace_new(void)
{
    Trace *trace = g_new0(Trace, 1);
    trace->texts = g_string_new(NULL);
    trace->entries = g_array_new(false, false, sizeof(TraceEntry));
    return trace;
}

Trace *trace_copy(const Trace *trace)
{
    Trace *copy = g_memdup2(trace, sizeof *trace);
    copy->texts = g_string_new_len(trace->texts->str, (gssize)trace->texts->len);
    copy->entries = g_array_copy(trace->entries);
    copy->effects = trace->effects ? g_string_new(trace->effects->str) : NULL;
    copy->asides = trace->asides ? g_string_new(trace->asides->str) : NULL;
    copy->news = NULL;
    return copy;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    g_string_free(trace->texts, true);
    g_array_unref(trace->entries);
    if (trace->effects)
        g_string_free(trace->effects, true);
    if (trace->asides)
        g_string_free(trace->asides, true);
    if (trace->news)
        g_string_free(trace->news, true);
    g_free(trace);
}

GPtrArray *trace_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)trace_free);
}

void trace_add(Trace *trace, unsigned point, const char *text, size_t length)
{
    TraceEntry entry = { point, trace->texts->len };
    g_array_append_val(trace->entries, entry);
    g_string_append_len(trace->texts, text, (gssize)length);
    g_string_append_c(trace->texts, '\0');
}

void trace_add_line(GString **lines, const char *text, size_t length)
{
    if (!*lines)
        *lines = g_string_new(NULL);
    g_string_append_c(g_string_append_len(*lines, text, (gssize)length), '\n');
}

void trace_end(Trace *trace, CallEnding ending, const char *detail)
{
    trace->ending = ending;
    trace->detail = trace->texts->len;
    g_string_append(trace->texts, detail);
}

static guint64 mix(guint64 hash, guint64 value)
{
    return (hash ^ value) * 0x100000001b3U;
}

guint64 text_hash(const char *text, size_t length)
{
    guint64 hash = FNV_START;
    for (size_t i = 0; i < length; i++)
        hash = mix(hash, (unsigned char)text[i]);
    return hash;
}

/* Long numbers count by their number of digits, and quoted text by its length. */
static guint64 mix_form(guint64 hash, const char *text)
{
    hash = mix(hash, g_bit_storage(strlen(text)));
    for (unsigned count = 0; *text && count < SHAPE_CHARACTERS; count++) {
        size_t run = *text == '"' || *text == '\'' ? 1 + strcspn(text + 1, "\"'")
                                                   : strspn(text, "0123456789");
        bool is_exact = !run || (run == 1 && !count);
        hash = mix(hash, is_exact ? (unsigned char)*text : 256 + g_bit_storage(run));
        text += MAX(run, 1);
        text += *text == '"' || *text == '\'';
    }
    return hash;
}

guint64 trace_shape(const Trace *trace)
{
    unsigned length = trace->entries->len;
    guint64 hash = mix(mix(FNV_START, trace->ending), g_bit_storage(length));
    for (unsigned i = 0; i < MIN(length, SHAPE_VALUES); i++) {
        unsigned index = i == SHAPE_VALUES - 1 ? length - 1 : i;
        hash = mix_form(mix(hash, trace_point(trace, index)), trace_value(trace, index));
    }
    return mix_form(hash, trace_detail(trace));
}
