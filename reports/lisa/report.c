#include "reports/lisa/report.h"

#include "reports/lisa/cases.h"
#include "reports/lisa/steps.h"
#include "src/base/error.h"
#include "src/base/parse.h"

enum { LISA_REPORT_VERSION = 0 };

typedef struct {
    LisaGraph *graph;
    LisaSteps steps;
    const LisaVisitor *visitor;
} LisaImport;

LisaFormat lisa_format(const char *start, size_t length)
{
    const char *preamble = g_strstr_len(start, (gssize)MIN(length, 64), "!report-preamble");
    if (preamble && !memchr(start, '{', preamble - start))
        return LISA_YAML;
    return length > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 ? LISA_PICKLE
                                                                              : LISA_NONE;
}

static double number_of(const Value *value)
{
    double number = 0;
    return value && value->text && parse_number(value->text, &number, NULL) ? MIN(number, 1e9) : 0;
}

static double allowed_bad_of(const Value *macro)
{
    return number_of(value_get(value_get(macro, "stat_test"), "allowed_bad_percent"));
}

static json_t *settings_of(const Value *report, const Value *root)
{
    const char *iterations = value_text(root, "iterations");
    int64_t count;
    return json_pack("{s{sosfsbsfso}}", "options", "iterations",
                     iterations && parse_count(iterations, &count, NULL) ? json_integer(count)
                                                                         : json_string("inf"),
                     "allowed-bad", allowed_bad_of(root), "early-bailout",
                     g_strcmp0(value_text(root, "bail_out_early"), "true") == 0, "timeout",
                     number_of(value_get(root, "timeout")), "desc",
                     json_text(value_text(report, "description")));
}

static bool read_attempts(LisaImport *import, const Value *result, Spool *spool, StepResult *step,
                          GError **error)
{
    const Value *trials = value_get(result, "res_list");
    for (size_t i = 0; i < value_length(trials); i++) {
        const Value *log = value_get(value_at(trials, i), "log");
        const Value *status = value_get(value_at(trials, i), "ret");
        int64_t number = 0;
        if (!status ||
            (status->text && !g_ascii_string_to_signed(status->text, 10, -255, 255, &number, NULL)))
            return value_fail(value_at(trials, i), error, "a trial has no exit status");
        uint64_t start = spool_length(spool);
        if (log && log->text && lisa_graph_spend(import->graph, log->size))
            spool_append(spool, log->text, log->size);
        Attempt attempt = { (int)number, !status->text, spool_since(spool, start) };
        g_array_append_val(step->attempts, attempt);
        if (!lisa_graph_spend(import->graph, 1024))
            break;
    }
    return true;
}

/* LISA stores the command's verdict, and lets the database overrule it only when reporting. */
static void read_database(LisaImport *import, const Value *result, StepResult *step)
{
    step->cases = lisa_cases(import->graph, value_get(result, "db"));
    if (value_text(result, "results_path"))
        step_result_set_data(step, "artifacts", json_text(value_text(result, "results_path")));
    Verdict of_cases = case_set_verdict(step->cases);
    if (step->verdict == VERDICT_GOOD)
        step_result_set_verdict(step, case_set_size(step->cases) ? of_cases : VERDICT_UNTESTABLE);
    else if (of_cases != VERDICT_BAD)
        step_result_set_data(step, "besides_cases", json_string(verdict_name(step->verdict)));
}

static bool read_command(LisaImport *import, const Value *result, Spool *spool, StepResult *step,
                         GError **error)
{
    if (!verdict_from_name(value_text(result, "bisect_ret"), &step->verdict))
        return value_fail(result, error, "a step's result has no verdict");
    if (!read_attempts(import, result, spool, step, error))
        return false;
    const Attempt *last = step_result_last_attempt(step);
    bool passed = step->verdict <= VERDICT_GOOD && (!last || (!last->status && !last->timed_out));
    step->outcome = passed ? OUTCOME_PASSED : OUTCOME_FAILED;
    step->is_test = g_str_has_suffix(step->class_name, "test") || g_str_equal(step->cat, "test") ||
                    step->verdict == VERDICT_BAD;
    if (value_get(result, "db"))
        read_database(import, result, step);
    return true;
}

static bool read_sequence(LisaImport *import, const Value *sequence, unsigned depth, Spool *spool,
                          GPtrArray *steps, GError **error);

static bool read_macro(LisaImport *import, const Value *result, unsigned depth, Spool *spool,
                       StepResult *macro, GError **error)
{
    const Value *rounds = value_get(result, "res_list");
    macro->rounds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    macro->allowed_bad = allowed_bad_of(value_get(result, "step"));
    for (size_t i = 0; i < value_length(rounds); i++) {
        g_ptr_array_add(macro->rounds, step_results_new());
        if (!read_sequence(import, value_at(rounds, i), depth + 1, spool, macro->rounds->pdata[i],
                           error))
            return false;
    }
    step_result_judge_macro(macro);
    return true;
}

static double seconds_of(const Value *sequence, const Value *result, size_t index)
{
    const Value *times = value_get(sequence, "step_res_run_times");
    return value_at(times, 2 * index) == result ? number_of(value_at(times, 2 * index + 1)) : 0;
}

static bool read_sequence(LisaImport *import, const Value *sequence, unsigned depth, Spool *spool,
                          GPtrArray *steps, GError **error)
{
    const Value *results = value_get(sequence, "steps_res");
    if (!results)
        return value_fail(sequence, error, "an iteration has no results; is the file cut short?");
    if (depth > LISA_MACRO_DEPTH_LIMIT ||
        !lisa_graph_spend(import->graph, LISA_OBJECT_WORK * (1 + value_length(results))))
        return value_fail(sequence, error, "its aliases expand past the limit");
    for (size_t i = 0; i < value_length(results); i++) {
        const Value *result = value_at(results, i);
        const json_t *stored = lisa_steps_find(&import->steps, result, error);
        if (!stored)
            return false;
        StepResult *step =
            step_result_new(json_get_text(stored, "name"), json_get_text(stored, "cat"),
                            json_get_text(stored, "class"));
        g_ptr_array_add(steps, step);
        step->seconds = seconds_of(sequence, result, i);
        if (g_str_equal(step->class_name, "macro")
                ? !read_macro(import, result, depth, spool, step, error)
                : !read_command(import, result, spool, step, error))
            return false;
    }
    return true;
}

static const char *origin_from(const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[16] = '\0';
    return iteration_origin(digest);
}

/* From the first iteration's times, which resuming in LISA keeps, unlike the creation time: two
 * copies of one run then share their ids. */
static const char *origin_of(const Value *first)
{
    const Value *step_time = value_at(value_get(first, "step_res_run_times"), 1);
    const char *run_time = value_text(first, "run_time");
    g_autofree char *times =
        g_strconcat(run_time ? run_time : "", step_time ? step_time->text : NULL, NULL);
    return *times ? origin_from(times) : iteration_new_origin();
}

static bool copy_iterations(LisaImport *import, const Value *sequences, GError **error)
{
    const char *origin = origin_of(value_at(sequences, 0));
    for (size_t i = 0; i < value_length(sequences); i++) {
        const Value *sequence = value_at(sequences, i);
        g_autoptr(Iteration) iteration = iteration_new();
        iteration->number = iteration->serial = i + 1;
        iteration->origin = origin;
        iteration->seconds = number_of(value_get(sequence, "run_time"));
        if (!read_sequence(import, sequence, 0, iteration->spool, iteration->steps, error) ||
            (!lisa_graph_spend(import->graph, 0) &&
             !value_fail(sequence, error, "its aliases expand past the limit")) ||
            !import->visitor->iteration(iteration, import->visitor->context, error))
            return false;
        /* What follows an abort is another session. */
        if (iteration_verdict(iteration, NULL) == VERDICT_ABORT)
            origin = origin_from(origin);
    }
    return true;
}

bool lisa_read(LisaGraph *graph, const LisaVisitor *visitor, GError **error)
{
    const Value *report = lisa_graph_document(graph, 1);
    const Value *result = value_get(report, "result");
    /* The root step comes last in the file, so a file that has it is whole. */
    const Value *root = value_get(result, "step");
    if (number_of(value_get(lisa_graph_document(graph, 0), "report_version")) > LISA_REPORT_VERSION)
        return fail(error, "it is of a later LISA report version than %d", LISA_REPORT_VERSION);
    if (!root || !value_get(result, "res_list"))
        return fail(error, "this LISA report is cut short");
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
    g_autoptr(json_t) name_uses = json_object(), unlisted = json_array();
    g_autoptr(json_t) settings = settings_of(report, root);
    LisaImport import = { graph, { stored, name_uses, unlisted }, visitor };
    return lisa_steps_store(&import.steps, root, settings, error) &&
           visitor->begin(settings, value_text(report, "creation_time"), visitor->context, error) &&
           copy_iterations(&import, value_get(result, "res_list"), error);
}
