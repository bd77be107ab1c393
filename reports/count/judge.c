#include "reports/count/judge.h"

#include "reports/count/tally.h"
#include "src/base/screen.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/model/patches.h"

static const char *const RESULT_NAMES[READING_COUNT] = {
    [READING_PASS] = "pass",
    [READING_FAIL] = "fail",
    [READING_UNTESTABLE] = "untestable",
    [READING_SET_ASIDE] = "set-aside",
    [READING_LAB_FAULT] = "lab-fault",
    [READING_RETRY] = "retry",
};

const char *reading_name(Reading result)
{
    return RESULT_NAMES[result];
}

Reading reading_from_name(const char *name)
{
    for (int result = 0; result < READING_COUNT; result++)
        if (g_strcmp0(name, RESULT_NAMES[result]) == 0)
            return result;
    return READING_LAB_FAULT;
}

typedef struct {
    const Criteria *criteria;
    bool passed;
    bool met;                     /* something looked for took part, however it ended */
    bool cut_short;               /* a test hung or bailed out, so it may not have got that far */
    const StepResult *failed;     /* the last with a failure that is looked for */
    const StepResult *recognised; /* the first such that also has the signature */
    const Case *failed_case;      /* the case that failed in `recognised`; or NULL */
    const StepResult *faulty;     /* the step whose faults count, if it did not end well */
    const StepResult *by_verdict[VERDICT_COUNT];
    GError *error;
} StepsFound;

/* A failure that printed nothing is known only by how it ended. */
static bool ending_matches(const GRegex *signature, const StepResult *step)
{
    if (case_set_size(step->cases) || json_get_text(step->data, "message"))
        return false;
    g_autofree char *ending = step_result_describe(step);
    g_autofree char *by_number = step_result_describe_by_number(step);
    return g_regex_match(signature, ending, G_REGEX_MATCH_ANCHORED, NULL) ||
           g_regex_match(signature, by_number, G_REGEX_MATCH_ANCHORED, NULL);
}

static bool has_signature(StepsFound *findings, const StepResult *step, const char *message)
{
    const GRegex *signature = findings->criteria->signature;
    const Attempt *attempt = step_result_last_attempt(step);
    bool matches = !signature || (message && g_regex_match(signature, message, 0, NULL)) ||
                   ending_matches(signature, step);
    bool is_unread = attempt && step != findings->failed;
    g_autofree char *line = NULL;
    if (!matches && is_unread && !findings->error)
        log_find_line(attempt->log, signature, &line, &findings->error);
    return matches || line;
}

static void note_failure(StepsFound *findings, const StepResult *step, const char *message)
{
    if (!findings->recognised && has_signature(findings, step, message))
        findings->recognised = step;
    findings->failed = step;
}

static bool is_wanted(const char *glob, const StepResult *step, const char *name)
{
    if (glob_matches(glob, name))
        return true;
    g_autofree char *label = g_strconcat(step->name, "/", name, NULL);
    return glob_matches(glob, label);
}

/* What the name of every wanted case ends in. It rules most out at a fraction of a match's cost. */
static const char *plain_ending(const char *glob)
{
    const char *ending = glob ? glob : "";
    for (const char *at = ending; *at; at++)
        ending = strchr("*?]\\/", *at) ? at + 1 : ending;
    return ending;
}

static void examine_cases(StepsFound *findings, const StepResult *step, const CaseSet *cases)
{
    const char *glob = findings->criteria->case_glob;
    const char *ending = plain_ending(glob);
    for (size_t i = 0, count = case_set_size(cases); i < count; i++) {
        const Case *item = case_set_at(cases, i);
        if (glob && !(g_str_has_suffix(item->name, ending) && is_wanted(glob, step, item->name)))
            continue;
        findings->met = true;
        findings->passed |= item->counts[OUTCOME_PASSED] > 0;
        /* As for the step's verdict: JUnit calls any unexpected exception an error. */
        if (!item->counts[OUTCOME_FAILED] && !item->counts[OUTCOME_ERROR])
            continue;
        bool was_known = findings->recognised != NULL;
        note_failure(findings, step, item->message);
        if (!was_known && findings->recognised && cases == step->cases) /* never an unmasked name */
            findings->failed_case = item;
    }
}

static void examine_step(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    StepsFound *findings = context;
    const char *glob = findings->criteria->case_glob;
    if (step->rounds)
        return;
    if (step->name == findings->criteria->fault.step && step->outcome != OUTCOME_PASSED)
        findings->faulty = step;
    if (!findings->by_verdict[step->verdict])
        findings->by_verdict[step->verdict] = step;
    examine_cases(findings, step, step->cases);
    if (step->cases)
        examine_cases(findings, step, step->cases->unmasked);
    findings->cut_short |= step_result_besides_cases(step) == VERDICT_BAD ||
                           (step->verdict == VERDICT_BAD && !case_set_size(step->cases));
    if (glob && !(step->is_test && glob_matches(glob, step->name)))
        return;
    findings->met |= step->is_test;
    findings->passed |= step->is_test && step->verdict == VERDICT_GOOD;
    if (step->verdict == VERDICT_BAD)
        note_failure(findings, step, step->reason);
    if (step->verdict == VERDICT_BAD && step->unmasked_reason)
        note_failure(findings, step, step->unmasked_reason);
}

static bool examine(const Criteria *criteria, const Iteration *iteration, StepsFound *findings,
                    GError **error)
{
    *findings = (StepsFound){ .criteria = criteria };
    iteration_walk(iteration, NULL, examine_step, findings);
    if (findings->error)
        g_propagate_error(error, findings->error);
    return !findings->error;
}

static Reading conclude(const StepsFound *findings, const Iteration *iteration)
{
    bool failed = findings->criteria->case_glob
                      ? findings->failed != NULL
                      : steps_verdict(iteration->steps, NULL, VERDICT_BAD) == VERDICT_BAD;
    bool testable = steps_verdict(iteration->steps, NULL, VERDICT_UNTESTABLE) != VERDICT_UNTESTABLE;
    /* A failure stands even if the board then died: the fault being hunted may have killed it. */
    if (failed && testable)
        return findings->recognised || !findings->criteria->signature ? READING_FAIL
                                                                      : READING_SET_ASIDE;
    if (iteration_verdict(iteration, NULL) == VERDICT_ABORT)
        return READING_LAB_FAULT;
    if (!testable || (!findings->met && !findings->cut_short))
        return READING_UNTESTABLE;
    return findings->passed ? READING_PASS : READING_SET_ASIDE;
}

bool criteria_judge(const Criteria *criteria, const Iteration *iteration, Reading *result,
                    GError **error)
{
    StepsFound findings;
    if (!examine(criteria, iteration, &findings, error))
        return false;
    *result = conclude(&findings, iteration);
    return true;
}

/* A short secret is masked only after its label, and so by fewer asterisks. */
static bool seems_masked(const char *text, size_t length)
{
    return secrets_seem_masked(text, length) || (secrets_exist() && memchr(text, '*', length));
}

static bool note_masked_line(const char *line, size_t length, void *found,
                             GError **error G_GNUC_UNUSED)
{
    *(bool *)found |= seems_masked(line, length);
    return true;
}

static bool step_may_hide_match(const Criteria *criteria, const StepResult *step)
{
    const char *glob = criteria->case_glob;
    bool has_failed = step->verdict == VERDICT_BAD && (!glob || glob_matches(glob, step->name));
    bool is_masked = step->reason && seems_masked(step->reason, strlen(step->reason));
    for (size_t i = 0; i < case_set_size(step->cases); i++) {
        const Case *item = case_set_at(step->cases, i);
        if (!item->counts[OUTCOME_FAILED] && !item->counts[OUTCOME_ERROR])
            continue;
        g_autofree char *label = g_strconcat(step->name, "/", item->name, NULL);
        if (!glob || is_wanted(glob, step, item->name)) {
            has_failed = true;
            is_masked |= item->message && seems_masked(item->message, strlen(item->message));
        } else if (secrets_may_hide_match(glob, item->name) ||
                   secrets_may_hide_match(glob, label)) {
            return true;
        }
    }
    const Attempt *attempt = step_result_last_attempt(step);
    if (!has_failed || !criteria->signature)
        return false;
    bool is_read = !attempt || log_read_lines(attempt->log, note_masked_line, &is_masked, NULL);
    return is_masked || !is_read;
}

bool criteria_may_miss_failure(const Criteria *criteria, const Iteration *iteration)
{
    if (!criteria->case_glob && !criteria->signature)
        return false;
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; i < steps->len; i++)
        if (step_may_hide_match(criteria, steps->pdata[i]))
            return true;
    return false;
}

const StepResult *iteration_failed_build(const Iteration *iteration)
{
    if (iteration_is_unpatchable(iteration))
        return NULL;
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (!step->is_test && !step->rounds && step->verdict == VERDICT_UNTESTABLE)
            return step;
    }
    return NULL;
}

LogExcerpt log_excerpt_copy(const LogExcerpt *log)
{
    LogExcerpt copy = *log;
    copy.what = g_strdup(log->what);
    copy.cut = log_cut_copy(&log->cut);
    copy.message = g_strdup(log->message);
    return copy;
}

void log_excerpt_clear(LogExcerpt *log)
{
    g_free(log->what);
    g_free(log->message);
    log_cut_clear(&log->cut);
    *log = (LogExcerpt){ 0 };
}

bool log_excerpt_of_step(LogExcerpt *log, const Iteration *iteration, const StepResult *step,
                         LogFocus focus, GError **error)
{
    log_excerpt_clear(log);
    if (!step)
        return true;
    const Attempt *attempt = step_result_last_attempt(step);
    *log = (LogExcerpt){ step->name, iteration->commit, iteration->number,
                         .what = step_result_describe(step) };
    return log_cut(&log->cut, attempt ? attempt->log : (Log){ 0 }, focus, LOG_CUT_BRIEF, error);
}

static const StepResult *step_to_show(const StepsFound *findings, Reading result)
{
    if (result == READING_FAIL && findings->criteria->fault.step)
        return findings->faulty;
    if (result == READING_FAIL) /* a stored log may have the signature masked */
        return findings->recognised ? findings->recognised : findings->failed;
    if (result == READING_SET_ASIDE)
        return findings->failed ? findings->failed : findings->by_verdict[VERDICT_BAD];
    const StepResult *aborted = findings->by_verdict[VERDICT_ABORT];
    return aborted ? aborted : findings->by_verdict[VERDICT_UNTESTABLE];
}

bool log_excerpt_of_result(LogExcerpt *log, const Iteration *iteration, const Criteria *criteria,
                           Reading result, GError **error)
{
    StepsFound findings;
    if (!examine(criteria, iteration, &findings, error))
        return false;
    const StepResult *step = step_to_show(&findings, result);
    LogFocus focus = { .signature = criteria->signature };
    /* The exit status says nothing of one case, and many runners return 0 whatever failed. */
    if (findings.failed_case && step == findings.recognised &&
        (criteria->case_glob || step_result_besides_cases(step) != VERDICT_BAD)) {
        focus.case_name = findings.failed_case->name;
        focus.message = findings.failed_case->message;
    }
    if (!log_excerpt_of_step(log, iteration, step, focus, error))
        return false;
    log->failed_case = focus.case_name;
    log->message = g_strdup(focus.message);
    return true;
}

typedef struct {
    LogExcerpt *log;
    const Criteria *criteria;
    Reading result;
} ExcerptRequest;

static bool take_excerpt(Iteration *iteration, void *context, GError **error)
{
    ExcerptRequest *request = context;
    return log_excerpt_of_result(request->log, iteration, request->criteria, request->result,
                                 error);
}

bool log_excerpt_read(LogExcerpt *log, const Report *report, uint64_t number,
                      const Criteria *criteria, Reading result, GError **error)
{
    if (!number)
        return true;
    g_autoptr(Spans) only = spans_new();
    spans_add(only, number, number);
    ExcerptRequest request = { log, criteria, result };
    Replay replay = {
        .with_logs = true, .only = only, .iteration = take_excerpt, .context = &request
    };
    return report_replay(report, &replay, error);
}

char *glob_of_name(const char *name)
{
    return backslash_escape(name, "*?[\\");
}

typedef struct {
    Criteria criteria;
    const char *commit;
    const Spans *only;
    uint64_t first; /* 0 until one is found */
} FailureSearch;

static bool note_first_failure(const Iteration *like, const Spans *numbers, void *context,
                               GError **error)
{
    FailureSearch *search = context;
    Reading result;
    if (search->first || (search->commit && g_strcmp0(like->commit, search->commit) != 0))
        return true;
    if (!criteria_judge(&search->criteria, like, &result, error))
        return false;
    g_autoptr(Spans) chosen = result == READING_FAIL ? spans_chosen(numbers, search->only) : NULL;
    search->first = chosen && chosen->len ? spans_at(chosen, 0).first : 0;
    return true;
}

bool log_excerpt_of_case(LogExcerpt *log, const Report *report, const char *name,
                         const char *commit, const Spans *only, GError **error)
{
    g_autofree char *glob = glob_of_name(name);
    FailureSearch search = { { .case_glob = glob }, commit, only, .first = 0 };
    return report_each_batch(report, note_first_failure, &search, error) &&
           log_excerpt_read(log, report, search.first, &search.criteria, READING_FAIL, error);
}

json_t *log_excerpt_to_json(const LogExcerpt *log)
{
    if (!log->step)
        return json_null();
    json_t *object =
        json_pack("{sosososIsoso}", "step", json_text(log->step), "what", json_text(log->what),
                  "commit", json_text(log->commit), "iteration", (json_int_t)log->iteration, "case",
                  json_text(log->failed_case), "message", json_text(log->message));
    return json_with(object, log_cut_to_json(&log->cut));
}

LogExcerpt log_excerpt_from_json(const json_t *object)
{
    return (LogExcerpt){ g_intern_string(json_get_text(object, "step")),
                         g_intern_string(json_get_text_or(object, "commit", "")),
                         json_get_int(object, "iteration"),
                         g_strdup(json_get_text_or(object, "what", "")),
                         log_cut_from_json(object),
                         g_intern_string(json_get_text(object, "case")),
                         g_strdup(json_get_text(object, "message")) };
}
