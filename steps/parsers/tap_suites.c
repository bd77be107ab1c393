#include "steps/parsers/tap_suites.h"

#include "src/model/case_order.h"

typedef struct {
    size_t indent;
    Entry *entry;        /* a draft until the suite's name is known */
    const Entry *latest; /* of its last result */
    bool latest_has_name;
    bool is_named, has_version, has_plan, plan_came_last;
    bool has_results; /* in any of its documents */
    bool has_failure; /* in any case below */
    bool bailed_out;
    guint64 planned, seen, highest, number_sum, last_number;
    uint64_t first_scope, scope; /* they differ once its numbers have started again */
} TapSuite;

struct TapSuites {
    Findings *findings;
    bool is_kernel;
    TapSuite stack[RESULT_DEPTH_LIMIT + 1]; /* the first is the document */
    TapSuite *top;
    GString *next;    /* the name of what runs next in the top suite, if known */
    bool has_heading; /* `next` was announced, not guessed */
    bool is_ignoring; /* after a bail-out */
    Entry *file;      /* the one that prove is running; or NULL */
};

static void forget_next(TapSuites *suites)
{
    suites->next->len = 0;
    suites->has_heading = false;
}

static void start_document(TapSuites *suites)
{
    suites->top = suites->stack;
    *suites->top = (TapSuite){ .entry = suites->file ? suites->file : suites->findings->root,
                               .is_named = true };
    suites->top->scope = findings_new_scope(suites->findings);
    forget_next(suites);
}

TapSuites *tap_suites_new(Findings *findings, bool is_kernel)
{
    TapSuites *suites = findings_allocate(findings, sizeof(TapSuites));
    suites->findings = findings;
    suites->is_kernel = is_kernel;
    suites->next = findings_string(findings);
    start_document(suites);
    return suites;
}

static Entry *case_numbered(TapSuites *suites, const TapSuite *suite, guint64 number)
{
    char name[24], *at = name + sizeof name;
    do
        *--at = '0' + number % 10;
    while (number /= 10);
    *--at = '#';
    return findings_entry(suites->findings, suite->entry, (Slice){ at, name + sizeof name });
}

/* A case with no name goes by its number. Each call is for another case, whatever its name. */
static inline Entry *case_in(TapSuites *suites, const TapSuite *suite, Slice name, guint64 number)
{
    Entry *entry = slice_is_empty(name) ? case_numbered(suites, suite, number)
                                        : findings_entry(suites->findings, suite->entry, name);
    return findings_distinct(suites->findings, entry, suite->scope);
}

static void name_suite(TapSuites *suites, TapSuite *suite, Entry *entry)
{
    if (suite->is_named)
        return;
    findings_adopt(suites->findings, suite->entry, entry);
    suite->entry = entry;
    suite->is_named = true;
}

static void open_suite(TapSuites *suites, size_t indent)
{
    if (suites->top == suites->stack + RESULT_DEPTH_LIMIT) {
        findings_gap(suites->findings, "suites nest more than %d deep", RESULT_DEPTH_LIMIT);
        return;
    }
    TapSuite *parent = suites->top++;
    bool is_named = suites->has_heading && suites->next->len;
    Entry *entry = is_named ? case_in(suites, parent, slice_of_string(suites->next), 0)
                            : findings_draft(suites->findings);
    *suites->top = (TapSuite){ .indent = indent, .entry = entry, .is_named = is_named };
    suites->top->first_scope = suites->top->scope = findings_new_scope(suites->findings);
    forget_next(suites);
}

static bool awaits_results(const TapSuite *suite)
{
    return suite->has_plan && !suite->plan_came_last && !suite->bailed_out &&
           MAX(suite->seen, suite->highest) < suite->planned;
}

static void check_plan(TapSuites *suites, const TapSuite *suite)
{
    Findings *findings = suites->findings;
    /* Many kselftests run more than they plan, and the kernel's own tools accept that. */
    bool is_over = suite->seen > suite->planned && !suites->is_kernel;
    if (suite->has_plan && (suite->seen < suite->planned || is_over))
        findings_gap(findings,
                     "the plan was %" G_GUINT64_FORMAT " results, but %" G_GUINT64_FORMAT " came",
                     suite->planned, suite->seen);
    else if (suite->has_plan && suite->seen == suite->planned &&
             suite->number_sum != suite->seen * (suite->seen + 1) / 2)
        findings_gap(findings, "result numbers repeat or lie outside the plan");
    else if (!suite->has_plan && suite->seen && !suites->is_kernel && suite == suites->stack)
        findings_gap(findings, "there is no plan (1..N), so results may be missing");
    else if (!suite->has_plan && suite->highest > suite->seen)
        findings_gap(findings,
                     "results are numbered up to %" G_GUINT64_FORMAT ", but %" G_GUINT64_FORMAT
                     " came",
                     suite->highest, suite->seen);
}

static void blame(TapSuite *suite, Entry *entry, Outcome outcome, Slice cause)
{
    entry_count(entry, outcome);
    entry_explain(entry, cause);
    suite->has_failure = true;
}

static void fail_running_case(TapSuites *suites, Slice cause)
{
    TapSuite *suite = suites->top;
    guint64 number = MAX(suite->seen, suite->highest) + 1;
    if (!suites->next->len && !suite->seen)
        g_string_assign(suites->next, UNNAMED_FIRST);
    else if (!suites->next->len && suite->latest_has_name)
        g_string_printf(suites->next, UNNAMED_AFTER "%.*s)",
                        (int)MIN(slice_length(suite->latest->name), CASE_NAME_LIMIT),
                        suite->latest->name.at);
    blame(suite, case_in(suites, suite, slice_of_string(suites->next), number), OUTCOME_FAILED,
          cause);
    forget_next(suites);
}

/* Whether the top suite only holds its parent's lines, indented too far. */
static bool is_misindented(const TapSuites *suites)
{
    const TapSuite *suite = suites->top, *parent = suite - 1;
    bool parent_is_blank = !parent->has_plan && !parent->has_version;
    bool fits_parent = !suite->has_plan && !suite->has_version && parent->has_plan &&
                       suite->seen == parent->planned && suites->is_kernel;
    return !suite->is_named && !parent->seen &&
           (fits_parent || (parent_is_blank && parent == suites->stack && suite->has_plan));
}

static void fold_into_parent(TapSuites *suites)
{
    TapSuite suite = *suites->top--, *parent = suites->top;
    if (!parent->has_plan && !suite.has_version)
        findings_gap(suites->findings, "all results are indented, as a subtest that never ended");
    findings_adopt(suites->findings, suite.entry, parent->entry);
    suite.entry = parent->entry;
    suite.is_named = parent->is_named;
    suite.indent = parent->indent;
    suite.has_failure |= parent->has_failure;
    if (parent->has_plan) {
        suite.has_plan = true;
        suite.planned = parent->planned;
    }
    *parent = suite;
}

/* Closes the top suite, whose own result never came. */
static void abandon_suite(TapSuites *suites, Slice cause, bool is_explained)
{
    if (!is_explained && (suites->has_heading || awaits_results(suites->top))) {
        fail_running_case(suites, cause);
        is_explained = true;
    }
    TapSuite *suite = suites->top--, *parent = suites->top;
    name_suite(suites, suite,
               suite->is_named ? NULL : case_in(suites, parent, slice_of(""), parent->seen + 1));
    if (!is_explained)
        blame(suite, suite->entry, suite->seen && suite->has_plan ? OUTCOME_ERROR : OUTCOME_FAILED,
              cause);
    parent->has_failure |= suite->has_failure;
    forget_next(suites);
}

/* Closes suites until `last` is the top. Only the innermost one was running. */
static bool unwind(TapSuites *suites, const TapSuite *last, Slice cause, bool is_explained)
{
    while (suites->top > last) {
        if (is_misindented(suites)) {
            fold_into_parent(suites);
        } else {
            abandon_suite(suites, cause, is_explained);
            is_explained = true;
        }
    }
    return is_explained;
}

bool tap_suites_stop(TapSuites *suites, Slice cause)
{
    bool was_running = unwind(suites, suites->stack, cause, false);
    if (!was_running && (suites->has_heading || awaits_results(suites->top))) {
        fail_running_case(suites, cause);
        was_running = true;
    }
    if (!was_running)
        check_plan(suites, suites->top);
    start_document(suites);
    return was_running;
}

/* The outermost suite indented further than this; past the top if there is none. */
static TapSuite *first_deeper(TapSuites *suites, size_t indent)
{
    TapSuite *suite = suites->top + 1;
    while (suite - 1 > suites->stack && suite[-1].indent > indent)
        suite--;
    return suite;
}

static const char unfinished[] = "it never reported a result";

/* Makes the top suite the one that a line at this indentation belongs to. */
static void enter(TapSuites *suites, size_t indent)
{
    if (indent < suites->top->indent)
        unwind(suites, first_deeper(suites, indent) - 1, slice_of(unfinished), false);
    if (indent > suites->top->indent)
        open_suite(suites, indent);
}

/* Takes the suite that this result closes off the stack. */
static TapSuite close_suite(TapSuites *suites, const TapLine *line)
{
    bool is_explained =
        unwind(suites, first_deeper(suites, line->indent), slice_of(unfinished), false);
    TapSuite *suite = suites->top;
    bool went_wrong = outcome_is_wrong(line->outcome);
    bool was_running = awaits_results(suite) || (suites->has_heading && !suite->bailed_out);
    /* With no case begun, the suite itself is what failed. */
    if (went_wrong && !is_explained && was_running && (suite->seen || suites->has_heading))
        fail_running_case(suites,
                          slice_is_empty(line->remark) ? slice_of(unfinished) : line->remark);
    else if (line->outcome == OUTCOME_PASSED && suite->bailed_out)
        findings_fault(suites->findings, "%.*s bailed out", SLICE_ARGS(line->text));
    else if (line->outcome == OUTCOME_PASSED)
        check_plan(suites, suite);
    forget_next(suites);
    return *suites->top--;
}

/* What went wrong below a TODO parent was expected to. */
static void excuse_failures(Entry *parent, uint64_t first_scope)
{
    for (Entry *entry = parent->first; entry; entry = entry->next) {
        if (entry->scope < first_scope)
            continue;
        if (outcome_is_wrong(entry->latest)) {
            entry_take_back(entry);
            entry_count(entry, OUTCOME_SKIPPED);
        }
        excuse_failures(entry, first_scope);
    }
}

static Entry *read_result(TapSuites *suites, const TapLine *line)
{
    TapSuite closed = { .is_named = true };
    if (line->indent < suites->top->indent)
        closed = close_suite(suites, line);
    if (closed.has_failure && line->is_todo) {
        excuse_failures(closed.entry, closed.first_scope);
        closed.has_failure = false;
    }
    if (line->indent > suites->top->indent)
        open_suite(suites, line->indent);
    TapSuite *suite = suites->top;
    suite->seen++;
    guint64 number = line->number ? line->number : suite->seen;
    if (number <= suite->last_number) /* another run, with nothing to mark its start */
        suite->scope = findings_new_scope(suites->findings);
    suite->last_number = number;
    suite->highest = MAX(suite->highest, number);
    suite->number_sum += number;
    suite->has_results = true;
    forget_next(suites);

    Entry *entry =
        closed.entry && closed.is_named ? closed.entry : case_in(suites, suite, line->text, number);
    name_suite(suites, &closed, entry);
    suite->latest = entry;
    suite->latest_has_name = !slice_is_empty(line->text);
    bool went_wrong = outcome_is_wrong(line->outcome);
    suite->has_failure |= went_wrong || closed.has_failure;
    if (closed.has_failure || (closed.has_results && !went_wrong))
        return NULL;
    bool ran_nothing = closed.has_plan && !went_wrong;
    entry_count(entry, closed.has_results ? OUTCOME_ERROR
                       : ran_nothing      ? OUTCOME_SKIPPED
                                          : line->outcome);
    return went_wrong ? entry : NULL;
}

/* A heading stands either before its suite, at the parent's indentation, or first inside it. */
static void read_heading(TapSuites *suites, const TapLine *line)
{
    /* Within a kselftest, this is only the program's output. */
    if (slice_starts(line->text, "selftests: ") && line->indent > suites->top->indent)
        return;
    if (suites->has_heading && line->indent == suites->top->indent && suites->is_kernel &&
        slice_starts(line->text, "selftests: "))
        fail_running_case(suites, slice_of(unfinished));
    enter(suites, line->indent);
    TapSuite *suite = suites->top;
    if (suite->is_named || suite->has_results || suite->has_plan) {
        string_assign_slice(suites->next, line->text);
        suites->has_heading = true;
    } else if (!slice_is_empty(line->text)) {
        name_suite(suites, suite, case_in(suites, suite - 1, line->text, 0));
    }
}

/* KUnit starts a case's messages with its name: "# some_case: ...". */
static void guess_running_case(TapSuites *suites, const TapLine *line)
{
    if (suites->next->len || line->indent != suites->top->indent || suites->top == suites->stack)
        return;
    Slice name = { line->text.at, line->text.at };
    while (name.end < line->text.end && (g_ascii_isalnum(*name.end) || *name.end == '_'))
        name.end++;
    if (slice_starts((Slice){ name.end, line->text.end }, ": ") && slice_find_byte(name, '_') &&
        !slice_is(name, "is_init") && !slice_equal(name, suites->top->entry->name))
        string_assign_slice(suites->next, name);
}

static void read_version(TapSuites *suites, const TapLine *line)
{
    if (line->indent == 0 &&
        (suites->top > suites->stack || suites->top->seen || suites->top->has_plan))
        tap_suites_stop(suites, slice_of("the output started again before its result"));
    enter(suites, line->indent);
    suites->top->has_version = true;
    suites->is_ignoring = false;
}

static void read_plan(TapSuites *suites, const TapLine *line)
{
    enter(suites, line->indent);
    TapSuite *suite = suites->top;
    suite->has_plan = true;
    suite->planned = line->number;
    suite->plan_came_last = suite->seen > 0;
}

/* Documents may follow one another with nothing between them. */
static void split_documents(TapSuites *suites, const TapLine *line)
{
    TapSuite *suite = suites->top;
    if (!suite->has_plan || line->indent != suite->indent)
        return;
    bool is_new = line->kind == TAP_RESULT ? suite->plan_came_last
                                           : line->kind == TAP_PLAN || line->kind == TAP_VERSION;
    if (!is_new)
        return;
    if (awaits_results(suite) && line->kind != TAP_RESULT && suite->seen)
        fail_running_case(suites, slice_of(unfinished));
    check_plan(suites, suite);
    suite->has_plan = suite->plan_came_last = false;
    suite->seen = suite->highest = suite->number_sum = suite->last_number = 0;
    suite->scope = findings_new_scope(suites->findings);
}

static void bail_out(TapSuites *suites, const TapLine *line)
{
    /* One kselftest giving up does not stop the next. */
    if (suites->is_kernel && line->indent) {
        enter(suites, line->indent);
        suites->top->bailed_out = true;
        return;
    }
    findings_fault(suites->findings, "%.*s", SLICE_ARGS(line->text));
    unwind(suites, suites->stack, line->text, true);
    start_document(suites);
    suites->is_ignoring = true;
}

Entry *tap_suites_read(TapSuites *suites, const TapLine *line)
{
    if (suites->is_ignoring && (line->kind != TAP_VERSION || line->indent))
        return NULL;
    if (line->kind != TAP_VERSION || line->indent)
        split_documents(suites, line);
    switch (line->kind) {
    case TAP_RESULT:
        return read_result(suites, line);
    case TAP_HEADING:
        read_heading(suites, line);
        break;
    case TAP_VERSION:
        read_version(suites, line);
        break;
    case TAP_PLAN:
        read_plan(suites, line);
        break;
    case TAP_BAIL_OUT:
        bail_out(suites, line);
        break;
    default:
        if (suites->is_kernel)
            guess_running_case(suites, line);
    }
    return NULL;
}

/* From "t/cart.t .... ", with the time before it under --timer. Empty for any other line. */
static Slice proved_file(Slice text)
{
    if (slice_starts(text, "["))
        slice_take_word(&text);
    Slice name = slice_take_word(&text), dots = slice_take_word(&text);
    bool fits = slice_starts(dots, "..") && slice_ends(dots, "..") && slice_find_byte(name, '.') &&
                slice_is_empty(slice_trim(text));
    return fits ? name : slice_of("");
}

/* prove says these only of a file that failed, if only by its exit status. */
static bool is_prove_complaint(Slice text)
{
    return slice_starts(text, "Dubious, test returned ") || slice_starts(text, "No subtests run") ||
           ((slice_starts(text, "Failed ") || slice_starts(text, "All ")) &&
            (slice_ends(text, " subtests") || slice_ends(text, " subtests passed")));
}

bool tap_suites_read_prove(TapSuites *suites, Slice text)
{
    const TapSuite *document = suites->stack;
    Entry *file = suites->file;
    if (!file) {
        bool is_blank_so_far = suites->top == document && !document->seen && !document->has_plan;
        if (!is_blank_so_far || slice_is_empty(proved_file(text)))
            return false;
        suites->file = findings_entry(suites->findings, suites->findings->root, proved_file(text));
        start_document(suites);
        return true;
    }
    bool is_whole = document->has_plan && document->seen >= document->planned;
    bool has_passed = slice_is(text, "ok") || slice_starts(text, "skipped: ") ||
                      (slice_starts(text, "ok ") && slice_ends(text, " CPU)"));
    bool has_failed = is_prove_complaint(slice_trim(text)), is_explained = document->has_failure;
    if (!has_failed && !(is_whole && has_passed))
        return false;
    suites->file = NULL;
    if (!tap_suites_stop(suites, slice_trim(text)) && has_failed && !is_explained) {
        entry_count(file, OUTCOME_ERROR);
        entry_explain(file, slice_trim(text));
    }
    return true;
}
