#include "src/cli/command.h"

#include "reports/file/store.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/space/location.h"

#include <unistd.h>

#define COMMAND(name) extern const Command name;
#include "generated/commands.inc"
#undef COMMAND

const Command *const commands[] = {
#define COMMAND(name) &(name),
#include "generated/commands.inc"
    NULL
};

const Option global_flags[] = {
    { "cli-options", OPTION_TEXT, "FILE", .help = "insert the `cmd-line` of a YAML file here" },
    { "debug", OPTION_SWITCH, .help = "print the flags as they were understood" },
    { "help", OPTION_SWITCH, .help = "print this help", .letter = 'h' },
    { 0 },
};

const Option format_flags[] = {
    { "format", OPTION_CHOICE, "text|json", "how to print the answer", .fallback = "text",
      .topic = TOPIC_OUTPUT },
    { 0 },
};

const Option page_format_flags[] = {
    { "format", OPTION_CHOICE, "text|json|html|markdown", "how to print the answer",
      .fallback = "text", .topic = TOPIC_OUTPUT },
    { 0 },
};

const Option case_format_flags[] = {
    { "format", OPTION_CHOICE, "text|json|html|markdown|csv|junit", "how to print the answer",
      .fallback = "text", .topic = TOPIC_OUTPUT },
    { 0 },
};

const Command *command_find(const char *name, GError **error)
{
    Nearest nearest = { .typed = name };
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal((*command)->name, name))
            return *command;
        if (!(*command)->hidden)
            nearest_consider(&nearest, (*command)->name);
    }
    return fail_null(error, "unknown command '%s'; did you mean '%s'?", name, nearest.best);
}

const char *answer_format(const Args *args)
{
    return json_get_text_or(args->options, "format", "text");
}

typedef struct {
    const void *answer;
    const AnswerFormats *formats;
    const AnswerPart *part; /* may be NULL */
} WholeAnswer;

static void whole_view(Document *doc, const void *data)
{
    const WholeAnswer *whole = data;
    whole->formats->view(doc, whole->answer);
    if (whole->part)
        whole->part->view(doc, whole->part->data);
    if (whole->formats->ending)
        whole->formats->ending(doc, whole->answer);
}

static bool append_answer(GString *text, const WholeAnswer *whole, const char *format,
                          GError **error)
{
    const AnswerFormats *formats = whole->formats;
    const AnswerExport *export = formats->exports;
    while (export && export->format && !g_str_equal(export->format, format))
        export ++;
    if (export && export->format) {
        export->write(whole->answer, text);
    } else if (g_str_equal(format, "text")) {
        doc_render(text, wants_colour(STDOUT_FILENO) ? DOCUMENT_COLOUR : DOCUMENT_TEXT, whole_view,
                   whole);
    } else if (g_str_equal(format, "markdown")) {
        doc_render(text, DOCUMENT_MARKDOWN, whole_view, whole);
    } else if (g_str_equal(format, "html") && formats->has_page) {
        doc_render(text, DOCUMENT_HTML, whole_view, whole);
    } else if (g_str_equal(format, "json")) {
        g_autoptr(json_t) json = formats->json(whole->answer);
        if (json && whole->part)
            json_with(json, whole->part->json(whole->part->data));
        if (!json || !json_append(text, json, JSON_INDENT(2) | JSON_REAL_PRECISION(15)))
            return fail(error, "the answer holds text that is not UTF-8");
        g_string_append_c(text, '\n');
    } else {
        return fail(error, "this kind of answer has no %s format", format);
    }
    return true;
}

bool answer_write(const void *answer, const AnswerFormats *formats, const Args *args,
                  GError **error)
{
    return answer_write_with(answer, formats, NULL, args, error);
}

bool answer_write_with(const void *answer, const AnswerFormats *formats, const AnswerPart *part,
                       const Args *args, GError **error)
{
    if (args->headline) {
        doc_render_headline(args->headline, formats->view, answer);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    return append_answer(text, &(WholeAnswer){ answer, formats, part }, answer_format(args),
                         error) &&
           (fwrite(text->str, 1, text->len, stdout) == text->len ||
            fail_errno(error, "cannot write the answer"));
}

int verdict_status(Verdict verdict)
{
    static const int statuses[VERDICT_COUNT] = { STATUS_UNTESTABLE, STATUS_GOOD,  STATUS_BAD,
                                                 STATUS_UNTESTABLE, STATUS_YIELD, STATUS_ABORT };
    return statuses[verdict];
}

char *report_path_or_latest(const char *named, const char *kind, GError **error)
{
    if (named)
        return g_strdup(named);
    g_autofree char *store = current_store();
    char *latest = store_latest(store, kind, NULL);
    if (latest)
        console_notice("using the latest report, %s", latest);
    else
        error_set(error, "no report in %s; name one, or make one with `bisector run`", store);
    return latest;
}
