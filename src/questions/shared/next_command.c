#include "src/questions/shared/next_command.h"

#include "reports/render/figure.h"
#include "src/base/text.h"
#include "src/model/condition.h"
#include "src/questions/shared/patch_notes.h"

static void add_value(GStrvBuilder *words, OptionType type, const json_t *value)
{
    double number = json_number_value(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_value(words, type, json_array_get(value, i));
    if (json_is_string(value))
        g_strv_builder_add(words, json_string_value(value));
    else if (json_is_number(value) && (type == OPTION_ALPHA || type == OPTION_CHANGE))
        g_strv_builder_add(words, figure("%.12g%%", 100 * number).text);
    else if (json_is_number(value))
        g_strv_builder_add(words,
                           figure("%.15g%s", number, type == OPTION_DURATION ? "s" : "").text);
}

void flag_add_words(GStrvBuilder *words, const char *name, OptionType type, const json_t *value)
{
    g_autofree char *flag = g_strconcat(json_is_false(value) ? "--no-" : "--", name, NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_strv_builder_add(words, flag);
        add_value(words, type, json_array_get(value, i));
    }
    if (json_is_string(value) || json_is_number(value) || json_is_boolean(value)) {
        g_strv_builder_add(words, flag);
        add_value(words, type, value);
    }
}

char *next_patch_flags(const Report *report)
{
    PatchNotes *notes = patch_notes_read(report, NULL);
    char *flags = g_strdup(notes ? patch_notes_flags(notes) : "");
    patch_notes_free(notes);
    return flags;
}

static void add_carried(GStrvBuilder *words, const Report *report, const char *carried)
{
    g_auto(GStrv) names = g_strsplit(carried, "|", -1);
    for (char **name = names; *name; name++)
        flag_add_words(words, *name, OPTION_TEXT, json_object_get(report_options(report), *name));
}

char *next_command(const Report *report, const char *const *start, const char *carried)
{
    if (!json_array_size(json_object_get(report->settings, "steps")))
        return NULL;
    const char *condition = condition_of_settings(report->settings);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "bisector");
    g_strv_builder_addv(words, (const char **)start);
    add_carried(words, report, carried);
    add_carried(words, report, "early-bailout");
    if (condition)
        g_strv_builder_add_many(words, "--condition", condition, NULL);
    g_auto(GStrv) first_words = g_strv_builder_end(words);
    g_auto(GStrv) given = report_steps_words(report);
    g_autofree char *first = shell_join((const char *const *)first_words);
    g_autofree char *patches = next_patch_flags(report);
    g_autofree char *steps = shell_join((const char *const *)given);
    return g_strconcat(first, patches, " ", *steps ? steps : "--steps FILE", NULL);
}

char *report_word(const Report *report)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *below = g_strconcat(here, "/", NULL);
    const char *path = report->path;
    if (g_str_has_prefix(path, below) && !strchr("-/", path[strlen(below)]))
        path += strlen(below);
    return shell_join((const char *[]){ path, NULL });
}

char *resume_command(const Report *report, const char *more)
{
    g_autofree char *path = report_word(report);
    return g_strdup_printf("bisector %s --resume%s%s%s --report %s", report_kind(report),
                           json_get_bool(report_options(report), "in-place") ? " --in-place" : "",
                           more ? " " : "", more ? more : "", path);
}

const char *next_folder(const Report *report)
{
    const char *folder = json_get_text_or(report->header, "subdir", "");
    return *folder ? folder : NULL;
}

static void add_command(Document *doc, const char *command)
{
    doc_verbatim(doc, "  ", command);
    if (g_str_has_suffix(command, " -- COMMAND"))
        doc_line(doc, INK_NOTE, "  Fill in {COMMAND}, which holds a secret.");
    if (strstr(command, "=... ") || g_str_has_suffix(command, "=..."))
        doc_line(doc, INK_NOTE, "  Fill in each {...}, which may hold a secret.");
}

void next_command_add(Document *doc, const char *folder, const char *command)
{
    if (folder)
        doc_add(doc, INK_PLAIN, ", in the folder {%s}", folder);
    doc_add(doc, INK_PLAIN, ":");
    add_command(doc, command);
}

void next_command_view(Document *doc, const char *sentence, const char *command)
{
    if (!command)
        return;
    doc_line(doc, INK_PLAIN, "%s", sentence);
    add_command(doc, command);
}
