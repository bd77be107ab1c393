#include "steps/languages/c/edits.h"

#include <string.h>

Edits edits_start(const CSource *source)
{
    return (Edits){ source, g_new0(GString *, source->tokens->len),
                    g_new0(GString *, source->tokens->len) };
}

GString *edit_at(GString **edits, int index)
{
    if (!edits[index])
        edits[index] = g_string_new(NULL);
    return edits[index];
}

static void take_edit(GString *out, GString *edit)
{
    if (edit) {
        g_string_append(out, edit->str);
        g_string_free(edit, true);
    }
}

char *edits_apply(Edits *edits)
{
    const CSource *source = edits->source;
    GString *out = g_string_new(NULL);
    size_t copied = 0;
    for (int i = 0; i < (int)source->tokens->len; i++) {
        const CToken *token = c_token(source, i);
        g_string_append_len(out, source->text + copied, (gssize)(token->offset - copied));
        take_edit(out, edits->before[i]);
        g_string_append(out, token->text);
        take_edit(out, edits->after[i]);
        copied = token->offset + strlen(token->text);
    }
    g_free(edits->before);
    g_free(edits->after);
    return g_string_free(out, false);
}
