#include "steps/runners/transcript.h"

Transcript *transcript_new(void)
{
    Transcript *transcript = g_new0(Transcript, 1);
    transcript->tests = g_array_new(FALSE, FALSE, sizeof(TestRun));
    transcript->operands = json_array();
    transcript->options = json_array();
    transcript->files = json_array();
    transcript->namesakes = json_array();
    transcript->open = g_hash_table_new(NULL, NULL);
    transcript->texts = g_string_chunk_new(1 << 14);
    return transcript;
}

void transcript_free(Transcript *transcript)
{
    g_array_unref(transcript->tests);
    json_decref(transcript->operands);
    json_decref(transcript->options);
    json_decref(transcript->files);
    json_decref(transcript->namesakes);
    g_clear_pointer(&transcript->subtests, transcript_free);
    g_hash_table_unref(transcript->open);
    g_string_chunk_free(transcript->texts);
    g_free(transcript);
}

const char *transcript_text(Transcript *transcript, const char *text, gssize length)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    return g_string_chunk_insert_const(transcript->texts, valid);
}

TestRun *transcript_start(Transcript *transcript, const char *id)
{
    guint index = transcript->tests->len;
    TestRun test = { .id = id,
                     .scope = transcript->scope,
                     .file = transcript->file,
                     .seed = transcript->seed,
                     .state = TEST_RUNNING };
    g_array_append_val(transcript->tests, test);
    g_hash_table_insert(transcript->open, (char *)id, GUINT_TO_POINTER(index));
    transcript->events++;
    return transcript_at(transcript, index);
}

TestRun *transcript_find_open(const Transcript *transcript, const char *id)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(transcript->open, id, NULL, &index))
        return NULL;
    return transcript_at(transcript, GPOINTER_TO_UINT(index));
}

void transcript_update(Transcript *transcript, const char *id, TestState state, double seconds)
{
    TestRun *test = transcript_find_open(transcript, id);
    if (!test)
        return;
    test->state = state;
    test->seconds = seconds >= 0 && seconds < G_MAXINT ? seconds : 0;
    test->is_deferred |= state == TEST_WAITING;
    if (state != TEST_RUNNING && state != TEST_WAITING)
        g_hash_table_remove(transcript->open, id);
    transcript->events++;
}

const TestRun *transcript_running(const Transcript *transcript)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, transcript->open);
    for (gpointer index; g_hash_table_iter_next(&iter, NULL, &index);)
        if (transcript_at(transcript, GPOINTER_TO_UINT(index))->state == TEST_RUNNING)
            return transcript_at(transcript, GPOINTER_TO_UINT(index));
    return NULL;
}

void transcript_end_scope(Transcript *transcript, const char *scope)
{
    for (guint i = transcript->tests->len; i && !transcript_at(transcript, i - 1)->scope; i--)
        transcript_at(transcript, i - 1)->scope = scope;
    g_hash_table_remove_all(transcript->open);
    if (transcript->subtests)
        transcript_end_scope(transcript->subtests,
                             transcript_text(transcript->subtests, scope, -1));
}

void transcript_filter(Transcript *transcript, bool (*keep)(const TestRun *, void *context),
                       void *context)
{
    guint kept = 0;
    for (guint i = 0; i < transcript->tests->len; i++)
        if (keep(transcript_at(transcript, i), context))
            *transcript_at(transcript, kept++) = *transcript_at(transcript, i);
    g_array_set_size(transcript->tests, kept);
}

void transcript_defer(Transcript *transcript, bool (*is_meant)(const TestRun *, void *context),
                      void *context)
{
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(TestRun));
    guint kept = 0;
    for (guint i = 0; i < transcript->tests->len; i++) {
        TestRun test = *transcript_at(transcript, i);
        if (test.is_deferred && is_meant(&test, context))
            g_array_append_val(moved, test);
        else
            *transcript_at(transcript, kept++) = test;
    }
    g_array_append_vals(g_array_set_size(transcript->tests, kept), moved->data, moved->len);
    if (transcript->subtests)
        transcript_defer(transcript->subtests, is_meant, context);
}

void transcript_close(Transcript *transcript)
{
    g_hash_table_remove_all(transcript->open);
    if (transcript->subtests)
        transcript_close(transcript->subtests);
}
