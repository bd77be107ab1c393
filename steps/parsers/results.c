#include "steps/parsers/results.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "steps/parsers/console.h"
#include "steps/parsers/findings.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const ResultFormat *const result_formats[] = {
    &format_junit,
    &format_tap,
    &format_ktap,
    &format_gotest,
    &format_lava,
    &format_ltp,
    &format_nunit,
    &format_trx,
    &format_hyperfine,
    &format_google_benchmark,
    &format_pytest_benchmark,
    &format_gobench,
    NULL,
};

const ResultFormat *result_format_find(const char *name, GError **error)
{
    static const struct {
        const char *name;
        const ResultFormat *format;
    } aliases[] = {
        { "junit-xml", &format_junit }, { "kunit", &format_ktap },
        { "kselftest", &format_ktap },  { "go", &format_gotest },
        { "go-test", &format_gotest },  { "kirk", &format_ltp },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (same_key(aliases[i].name, name))
            return aliases[i].format;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; result_formats[i]; i++) {
        if (same_key(result_formats[i]->name, name))
            return result_formats[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", result_formats[i]->name);
    }
    return fail_null(error, "'%s' is not a result format (%s)", name, known->str);
}

Results *results_new(void)
{
    Results *results = g_new0(Results, 1);
    results->cases = case_set_new();
    return results;
}

void results_free(Results *results)
{
    case_set_free(results->cases);
    g_clear_pointer(&results->measurements, g_array_unref);
    g_free(results->fault);
    g_free(results->unmasked_fault);
    g_free(results->gap);
    g_free(results);
}

void results_add_all(Results *results, const Results *more)
{
    bool was_empty = !case_set_size(results->cases) && !results->measurements;
    results->samples_are_runs = (was_empty || results->samples_are_runs) && more->samples_are_runs;
    results->has_case_times |= more->has_case_times;
    measurements_add_all(&results->measurements, more->measurements);
    case_set_add_all(results->cases, more->cases);
    if (!results->fault)
        results->unmasked_fault = g_strdup(more->unmasked_fault);
    results->fault = results->fault ? results->fault : g_strdup(more->fault);
    results->gap = results->gap ? results->gap : g_strdup(more->gap);
}

void results_note_gap(Results *results, const char *format, ...)
{
    if (results->gap)
        return;
    va_list arguments;
    va_start(arguments, format);
    results->gap = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

Verdict results_verdict(const Results *results, char **reason)
{
    const CaseSet *cases = results->cases;
    *reason = g_strdup(results->fault ? results->fault : results->gap);
    Verdict by_cases = case_set_verdict(cases);
    if (results->fault || by_cases == VERDICT_BAD)
        return VERDICT_BAD;
    if (!*reason && by_cases != VERDICT_GOOD)
        *reason = g_strdup(case_set_size(cases) ? "no test case passed or failed"
                                                : "the results hold no test case");
    return *reason ? VERDICT_UNTESTABLE : VERDICT_GOOD;
}

bool result_input_read(const ResultInput *input, BytesFunc receive, void *context, GError **error)
{
    if (input->produce)
        return input->produce(input->producer, receive, context, error);
    if (!input->path)
        return log_read(input->log, receive, context, error);
    g_auto(Fd) fd = open(input->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", input->path);
    char block[1 << 16];
    uint64_t left = input->limit ? input->limit : UINT64_MAX;
    bool ok = !input->offset || lseek(fd, (off_t)input->offset, SEEK_SET) >= 0 ||
              fail_errno(error, "cannot read %s", input->path);
    for (ssize_t length; ok && (length = read(fd, block, MIN(left, sizeof block)));
         left -= MAX(length, 0))
        ok = length > 0 ? receive(block, length, context, error)
                        : errno == EINTR || fail_errno(error, "cannot read %s", input->path);
    return ok;
}

static bool parse(Results *results, const ResultFormat *format, const ResultInput *input,
                  GError **error)
{
    if (!format && !result_format_recognise(input, &format, error))
        return false;
    if (!format) {
        results_note_gap(results, "%s " HOLDS_NO_RESULTS, input->name ? input->name : "the output");
        return true;
    }
    Findings *findings = findings_new(results, input);
    void *parser = format->start(findings);
    bool ok = format->read_block ? result_input_read(input, format->read_block, parser, error)
                                 : console_read(input, format->read_line, parser, error);
    format->finish(parser);
    findings_finish(findings);
    return ok;
}

static bool produce_unmasked(void *log, BytesFunc receive, void *context, GError **error)
{
    return log_read_unmasked(*(const Log *)log, receive, context, error);
}

static uint64_t count_wrong(const Results *results)
{
    return case_set_total(results->cases, OUTCOME_FAILED) +
           case_set_total(results->cases, OUTCOME_ERROR) + (results->fault != NULL);
}

/* Names and messages must come from the masked text, so the plain one is only for judging. */
bool results_read(Results *results, const ResultFormat *format, const ResultInput *input,
                  GError **error)
{
    if (!log_hides_text(input->log))
        return parse(results, format, input, error);
    ResultInput unmasked = { .produce = produce_unmasked, .producer = (void *)&input->log };
    g_autoptr(Results) masked = results_new();
    g_autoptr(Results) plain = results_new();
    masked->wants_case_times = results->wants_case_times;
    if (!parse(masked, format, input, error) || !parse(plain, format, &unmasked, error))
        return false;
    if (count_wrong(plain) > count_wrong(masked) && !masked->fault)
        masked->fault = g_strdup("the masking of a secret hides a failure in the results");
    if (plain->gap)
        results_note_gap(masked, "the masking of a secret hides a gap in the results");
    case_set_note_unmasked(masked->cases, plain->cases);
    masked->unmasked_fault = masked->fault ? g_strdup(plain->fault) : NULL;
    results_add_all(results, masked);
    return true;
}

static void add_reason(StepResult *step, const char *reason)
{
    g_autofree char *earlier = step->reason;
    step->reason = earlier && reason ? g_strconcat(earlier, "; ", reason, NULL)
                                     : g_strdup(reason ? reason : earlier);
}

void step_take_results(StepResult *step, Results *results, bool is_explained)
{
    g_autofree char *reason = NULL;
    Verdict by_cases = results_verdict(results, &reason);
    bool command_failed = step->verdict == VERDICT_BAD && !is_explained;
    if (command_failed || results->fault || results->gap)
        step_result_set_data(
            step, "besides_cases",
            json_string(
                verdict_name(command_failed || results->fault ? VERDICT_BAD : VERDICT_UNTESTABLE)));
    add_reason(step,
               command_failed && by_cases == VERDICT_GOOD ? "though no test case failed" : reason);
    step_result_set_verdict(step, command_failed ? VERDICT_BAD : by_cases);
    if (step->verdict == VERDICT_UNTESTABLE && (results->gap || !case_set_size(results->cases)))
        step->outcome = OUTCOME_ERROR;
    g_free(step->unmasked_reason);
    step->unmasked_reason = g_steal_pointer(&results->unmasked_fault);
    if (results->has_case_times && step->attempts->len)
        step_result_set_data(step, "case_times", json_true());
    measurements_merge_repeats(results->measurements);
    measurements_add_all(&step->measurements, results->measurements);
    if (case_set_size(results->cases))
        step->cases = g_steal_pointer(&results->cases);
}
