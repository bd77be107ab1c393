/* What one call of one version did: the values seen at its points, and how it ended. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { END_RETURN, END_RAISE, END_CRASH, END_TIMEOUT, END_MEMORY, ENDINGS } CallEnding;

/* As the adapter protocol spells them. */
extern const char *const ending_names[ENDINGS];

typedef struct {
    unsigned point;  /* index among that version's points */
    unsigned offset; /* of its text */
} TraceEntry;

typedef struct {
    GString *texts;   /* each ends with a NUL */
    GArray *entries;  /* of TraceEntry */
    bool is_cut;      /* the adapter left later values out */
    bool is_heavy;    /* the adapter says that the call was much work */
    bool is_opaque;   /* equal text does not show that the outcomes are equal */
    bool is_misfit;   /* the exception may only mean that an argument is of the wrong type */
    GString *effects; /* lines of "KIND TEXT"; NULL if there are none */
    GString *asides;  /* lines of "DIGEST WHAT", which may differ without mattering; or NULL */
    GString *news;    /* the adapter's lines about coverage; NULL if there are none */
    CallEnding ending;
    unsigned detail; /* offset of the result, the exception or the cause of the crash */
} Trace;

Trace *trace_new(void);
Trace *trace_copy(const Trace *trace);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* An array that frees its traces. */
GPtrArray *trace_array_new(void);

void trace_add(Trace *trace, unsigned point, const char *text, size_t length);
/* Appends a line to `effects`, `asides` or `news`. */
void trace_add_line(GString **lines, const char *text, size_t length);
void trace_end(Trace *trace, CallEnding ending, const char *detail);

static inline unsigned trace_point(const Trace *trace, unsigned index)
{
    return g_array_index(trace->entries, TraceEntry, index).point;
}

static inline const char *trace_value(const Trace *trace, unsigned index)
{
    return trace->texts->str + g_array_index(trace->entries, TraceEntry, index).offset;
}

static inline const char *trace_detail(const Trace *trace)
{
    return trace->texts->str + trace->detail;
}

static inline const char *trace_effects(const Trace *trace)
{
    return trace->effects ? trace->effects->str : "";
}

/* Whether the call was stopped by a limit, so that its values say nothing. */
static inline bool trace_was_stopped(const Trace *trace)
{
    return trace->ending == END_TIMEOUT || trace->ending == END_MEMORY;
}

/* Equal for traces that look alike: the same ending, roughly the same length, and first and last
 * values of the same form and order of size. */
guint64 trace_shape(const Trace *trace);

guint64 text_hash(const char *text, size_t length);
