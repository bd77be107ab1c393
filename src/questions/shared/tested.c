#include "src/questions/shared/tested.h"

#include "src/base/parse.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/model/map.h"
#include "src/questions/shared/next_command.h"

enum { STEPS_SHOWN = 12, LINES_OF_A_STEP = 4, WORDS_SHOWN = 24 };

/* These change how long an answer takes or where things are kept, and not what it means. */
static const char UNTOLD_FLAGS[] =
    "log|desc|format|quiet|verbose|debug|cli-options|output|upload-report|upload-wait|"
    "worktree-dir|keep-worktrees|builders|cache-size|switch-cost|flash-cost|max-runs|timeout|"
    "iterations|block|no-reuse|check-ends|revert|manual|slurm|srun|clean|versions";

typedef struct {
    const char *name;
    char *command; /* NULL for a step that has none */
} TestedStep;

/* All but the arrays may be NULL. */
typedef struct {
    const char *kind, *description, *folder;
    const char *ids[2], *names[2]; /* of OLD and NEW */
    const char *commit;            /* where there is no range */
    char *steps_file;
    GArray *steps;                      /* of TestedStep */
    GPtrArray *flags, *boards, *inputs; /* of strings; flags are quoted for the shell */
} Tested;

static Tested tested_begin(const char *kind)
{
    return (Tested){ kind, .steps = g_array_new(false, false, sizeof(TestedStep)),
                     .flags = g_ptr_array_new_with_free_func(g_free),
                     .boards = g_ptr_array_new_with_free_func(g_free),
                     .inputs = g_ptr_array_new_with_free_func(g_free) };
}

static void tested_clear(Tested *tested)
{
    for (size_t i = 0; i < tested->steps->len; i++)
        g_free(g_array_index(tested->steps, TestedStep, i).command);
    g_array_unref(tested->steps);
    g_ptr_array_unref(tested->flags);
    g_ptr_array_unref(tested->boards);
    g_ptr_array_unref(tested->inputs);
    g_free(tested->steps_file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tested, tested_clear)

/* Reports of the first release kept commands with their secrets. */
static char *masked_words(const char *const *words)
{
    g_autofree char *line = shell_join(words);
    return secrets_masked(line);
}

static void add_step(Tested *tested, const char *name, const json_t *argv, const char *script)
{
    g_auto(GStrv) words = json_to_strv(argv);
    TestedStep step = { name, *words   ? masked_words((const char *const *)words)
                              : script ? g_strchomp(secrets_masked(script))
                                       : NULL };
    g_array_append_val(tested->steps, step);
}

static void add_steps(Tested *tested, const json_t *steps)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if (json_object_get(step, "steps"))
            add_steps(tested, json_object_get(step, "steps"));
        else
            add_step(tested, json_get_text_or(step, "name", ""), json_object_get(step, "argv"),
                     json_get_text(step, "cmd"));
    }
}

static void add_steps_given(Tested *tested, char **words, bool lacks_steps)
{
    if (words[0] && words[1] && g_str_equal(words[0], "--steps"))
        tested->steps_file = g_strdup(words[1]);
    for (; *words && !g_str_equal(*words, "--"); words++)
        if (words[1] && parse_choice(*words, "--option|--measure", NULL) >= 0)
            g_ptr_array_add(tested->flags,
                            masked_words((const char *[]){ *words, words[1], NULL }));
    if (*words && lacks_steps) {
        g_autoptr(json_t) argv = json_from_strv((const char *const *)words + 1);
        add_step(tested, "test", argv, NULL);
    }
}

static bool is_default(const Option *flag, const json_t *value)
{
    g_autoptr(json_t) usual = flag->fallback ? option_parse(flag, flag->fallback, NULL) : NULL;
    return json_equal(value, usual) || (json_is_false(value) && !usual);
}

static void add_flags(Tested *tested, const json_t *options)
{
    const Command *command = command_find(tested->kind, NULL);
    const Option *flag;
    for (size_t i = 0; command && (flag = option_at(command->flags, i)); i++) {
        const json_t *value = json_object_get(options, flag->name);
        if (!value || is_default(flag, value) || parse_choice(flag->name, UNTOLD_FLAGS, NULL) >= 0)
            continue;
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        flag_add_words(builder, flag->name, flag->type, value);
        g_auto(GStrv) words = g_strv_builder_end(builder);
        if (*words)
            g_ptr_array_add(tested->flags, masked_words((const char *const *)words));
    }
}

static void add_range(Tested *tested, const json_t *header)
{
    const json_t *names = json_object_get(header, "names");
    for (int end = 0; end < 2; end++) {
        tested->ids[end] = json_get_text(header, end ? "new" : "old");
        tested->names[end] = json_string_value(json_array_get(names, end));
    }
    if (tested->ids[0] && g_strcmp0(tested->ids[0], tested->ids[1]) == 0) {
        tested->commit = tested->ids[0];
        tested->ids[0] = tested->ids[1] = NULL;
        return;
    }
    /* The checkout means nothing to a search that makes its own. */
    if (!tested->ids[0] && !tested->ids[1] && !g_str_equal(tested->kind, "diverge"))
        tested->commit = json_get_text(header, "commit");
}

static Tested tested_of_report(const Report *report)
{
    Tested tested = tested_begin(report_kind(report));
    const json_t *header = report->header, *options = report_options(report);
    const json_t *targets = json_object_get(report->settings, "targets");
    tested.description = json_get_text(options, "desc");
    tested.folder = next_folder(report);
    add_range(&tested, header);
    if (json_array_size(json_object_get(header, "command")))
        add_step(&tested, "test", json_object_get(header, "command"), NULL);
    else
        add_steps(&tested, json_object_get(report->settings, "steps"));
    add_flags(&tested, options);
    g_auto(GStrv) given = report_steps_words(report);
    add_steps_given(&tested, given, false);
    g_autofree char *patches = next_patch_flags(report);
    if (*patches)
        g_ptr_array_add(tested.flags, g_strdup(patches + strlen(" ")));
    const json_t *files = json_object_get(header, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        g_ptr_array_add(tested.inputs, g_strdup(json_text_value(json_array_get(files, i))));
    for (size_t i = 0; i < json_array_size(targets); i++)
        g_ptr_array_add(tested.boards,
                        g_strdup(json_get_text_or(json_array_get(targets, i), "name", "")));
    return tested;
}

static void begin_row(Document *doc, const char *label)
{
    doc_item(doc, INK_PLAIN, "  %-8s ", label);
}

static void text_row(Document *doc, const char *label, const char *text)
{
    if (!text)
        return;
    begin_row(doc, label);
    doc_add(doc, INK_PLAIN, "{%s}", text);
}

static void list_row(Document *doc, const char *label, const GPtrArray *items, const char *between)
{
    if (items->len)
        begin_row(doc, label);
    for (size_t i = 0; i < MIN(items->len, WORDS_SHOWN); i++)
        doc_add(doc, INK_PLAIN, "%s{%s}", i ? between : "", (const char *)items->pdata[i]);
    if (items->len > WORDS_SHOWN)
        doc_add(doc, INK_PLAIN, " and %u more", items->len - WORDS_SHOWN);
}

static void add_end(Document *doc, const char *name, const char *id)
{
    if (name && !g_str_has_prefix(id, name))
        doc_add(doc, INK_PLAIN, "{%s} ({%s})", name, point_label(id).text);
    else
        doc_add(doc, INK_PLAIN, "{%s}", point_label(id).text);
}

static void range_row(Document *doc, const Tested *tested)
{
    if (tested->commit)
        text_row(doc, "Commit:", point_label(tested->commit).text);
    if (!tested->ids[1])
        return;
    begin_row(doc, "Range:");
    if (tested->ids[0])
        add_end(doc, tested->names[0], tested->ids[0]);
    doc_add(doc, INK_PLAIN, "%s", tested->ids[0] ? " to " : "back from ");
    add_end(doc, tested->names[1], tested->ids[1]);
}

static void add_script(Document *doc, const char *script)
{
    g_auto(GStrv) lines = g_strsplit(script ? script : "", "\n", LINES_OF_A_STEP + 1);
    for (size_t i = 0; lines[i]; i++) {
        if (i)
            doc_item(doc, INK_PLAIN, "%13s", "");
        doc_add(doc, INK_PLAIN, "{%s}", i < LINES_OF_A_STEP ? lines[i] : "...");
    }
}

static void step_rows(Document *doc, const Tested *tested)
{
    const TestedStep *steps = (const void *)tested->steps->data;
    size_t count = tested->steps->len;
    if (count == 1 && !tested->steps_file && steps->command) {
        begin_row(doc, "Command:");
        add_script(doc, steps->command);
        return;
    }
    text_row(doc, "Steps:", tested->steps_file);
    for (size_t i = 0; i < MIN(count, STEPS_SHOWN); i++) {
        begin_row(doc, i || tested->steps_file ? "" : "Steps:");
        doc_add(doc, INK_PLAIN, "%s%s", steps[i].name, steps[i].command ? ": " : "");
        add_script(doc, steps[i].command);
    }
    if (count > STEPS_SHOWN)
        doc_item(doc, INK_PLAIN, "%11sand %zu more", "", count - STEPS_SHOWN);
}

static void tested_view(Document *doc, const void *data)
{
    const Tested *tested = data;
    if (!tested->ids[1] && !tested->commit && !tested->steps_file &&
        !(tested->steps->len + tested->flags->len + tested->inputs->len))
        return;
    doc_heading(doc, INK_BOLD, "What was tested:");
    text_row(doc, "About:", tested->description);
    range_row(doc, tested);
    list_row(doc, "Inputs:", tested->inputs, " ");
    step_rows(doc, tested);
    text_row(doc, "Folder:", tested->folder);
    list_row(doc, "Boards:", tested->boards, ", ");
    list_row(doc, "Flags:", tested->flags, " ");
}

/* The text of a run starts with its description and its commit, as in LISA. */
static void run_tested_view(Document *doc, const void *data)
{
    Tested tested = *(const Tested *)data;
    if (!doc_is_page(doc))
        tested.description = tested.commit = NULL;
    tested_view(doc, &tested);
}

static json_t *end_json(const Tested *tested, int end)
{
    return tested->ids[end] ? json_pack("{soso}", "id", json_text(tested->ids[end]), "name",
                                        json_text(tested->names[end]))
                            : json_null();
}

static json_t *tested_json(const void *data)
{
    const Tested *tested = data;
    json_t *steps = json_array();
    for (size_t i = 0; i < tested->steps->len; i++) {
        TestedStep step = g_array_index(tested->steps, TestedStep, i);
        json_array_append_new(steps, json_pack("{soso}", "name", json_text(step.name), "command",
                                               json_text(step.command)));
    }
    return json_pack(
        "{s{so so so so so so so so so so}}", "question", "description",
        json_text(tested->description), "old", end_json(tested, 0), "new", end_json(tested, 1),
        "commit", json_text(tested->commit), "inputs", json_from_strv(strings_of(tested->inputs)),
        "steps_file", json_text(tested->steps_file), "steps", steps, "folder",
        json_text(tested->folder), "boards", json_from_strv(strings_of(tested->boards)), "flags",
        json_from_strv(strings_of(tested->flags)));
}

static bool write_with(const Tested *tested, const void *answer, const AnswerFormats *formats,
                       const Args *args, GError **error)
{
    bool is_run = parse_choice(tested->kind, "run|replay", NULL) >= 0;
    AnswerPart part = { is_run ? run_tested_view : tested_view, tested_json, tested };
    return answer_write_with(answer, formats, &part, args, error);
}

bool answer_write_tested(const Report *report, const void *answer, const AnswerFormats *formats,
                         const Args *args, GError **error)
{
    g_auto(Tested) tested = tested_of_report(report);
    return write_with(&tested, answer, formats, args, error);
}

bool answer_write_read(const char *command, char **steps_given, const void *answer,
                       const AnswerFormats *formats, const Args *args, GError **error)
{
    g_auto(Tested) tested = tested_begin(command);
    /* A comparison names its two sides itself. */
    for (size_t i = 0; !g_str_equal(command, "compare") && i < args->operand_count; i++)
        g_ptr_array_add(tested.inputs, g_strdup(args->operands[i]));
    if (steps_given)
        add_steps_given(&tested, steps_given, true);
    add_flags(&tested, args->given);
    return write_with(&tested, answer, formats, args, error);
}
