/* JUnit XML, in the many ways that runners write it. */
#include "steps/parsers/xml.h"

typedef enum { ELEMENT_OTHER, ELEMENT_SUITE, ELEMENT_CASE } ElementKind;

typedef struct {
    ElementKind kind;
    Entry *entry; /* its own, or else that of the nearest element around it */
    Outcome outcome;
    bool has_children, has_failure;
    int64_t claimed_failures; /* and errors */
    bool is_todo;             /* Node's: the failure that follows was expected */
    int64_t excused;          /* such failures, in it or below */
    char time[32];            /* a case's, if that is wanted */
} Element;

/* What the last suite that opened says of itself, and what its cases have shown. */
typedef struct {
    int64_t claimed_tests, claimed_skips; /* -1: not told */
    int64_t cases, skips;
    uint64_t scope;
    bool is_pytest;
    GPtrArray *repeated; /* pytest's: an entry for each pass that another attempt followed */
    GPtrArray *passed;   /* an entry for each pass, if it claims that all were skipped */
} SuiteCounts;

typedef struct {
    Findings *findings;
    Element stack[RESULT_DEPTH_LIMIT + 1];
    Element *top;
    GString *message; /* of the innermost case or suite */
    GString *class_name;
    Entry *class_entry, *class_suite; /* where the last case went, as the next one mostly will */
    SuiteCounts suite;
    bool is_pytest, is_nameless; /* as the document's root says */
    uint64_t distinct_scope;     /* the document's, if its runner never records a retry; else 0 */
} Junit;

/* A runner's own name says nothing, and a path differs from one checkout to the next. */
static bool is_telling(const char *suite)
{
    static const char *const runners[] = {
        "", "pytest", "nosetests", "Mocha Tests", "Root Suite", "(empty)", NULL,
    };
    return *suite != '/' && !g_strv_contains(runners, suite);
}

/* As in "Class", "Class::method", "Class-20240101120000", or a part of "package.Class". */
static bool repeats_class(Slice suite, Slice class_name)
{
    if (slice_is_empty(class_name) || slice_is_empty(suite))
        return false;
    Slice rest = suite;
    guint64 date;
    if (slice_take(&rest, class_name.at))
        return slice_is_empty(rest) || slice_starts(rest, "::") ||
               (slice_take(&rest, "-") && slice_length(rest) >= 8 &&
                slice_take_number(&rest, &date));
    size_t length = slice_length(suite);
    if (length > slice_length(class_name))
        return false;
    return (slice_starts(class_name, suite.at) && !g_ascii_isalnum(class_name.at[length])) ||
           (slice_ends(class_name, suite.at) && !g_ascii_isalnum(*(class_name.end - length - 1)));
}

static Entry *find_class(Junit *junit, Entry *suite, const char *class_name)
{
    if (suite == junit->class_suite && g_str_equal(class_name, junit->class_name->str))
        return junit->class_entry;
    junit->class_suite = suite;
    g_string_assign(junit->class_name, class_name);
    while (suite->parent && repeats_class(suite->name, slice_of(class_name)))
        suite = suite->parent;
    if (!*class_name)
        return junit->class_entry = suite;
    /* The dot keeps it apart from a suite of the same name, and joins it to its cases. */
    g_autofree char *dotted = g_strconcat(class_name, ".", NULL);
    junit->class_entry = findings_entry(junit->findings, suite, slice_of(dotted));
    junit->class_entry->joint = 0;
    return junit->class_entry;
}

/* Runners spell these in many ways: "SKIPPED", "skip", "timedOut". */
static Outcome outcome_of_status(const char *status)
{
    static const struct {
        const char *start;
        Outcome outcome;
    } words[] = {
        { "run", OUTCOME_PASSED },       { "fail", OUTCOME_FAILED },
        { "time", OUTCOME_FAILED },      { "crash", OUTCOME_FAILED },
        { "error", OUTCOME_ERROR },      { "broken", OUTCOME_ERROR },
        { "skip", OUTCOME_SKIPPED },     { "notrun", OUTCOME_SKIPPED },
        { "disable", OUTCOME_SKIPPED },  { "suppress", OUTCOME_SKIPPED },
        { "ignore", OUTCOME_SKIPPED },   { "pending", OUTCOME_SKIPPED },
        { "untested", OUTCOME_SKIPPED },
    };
    for (size_t i = 0; *status && i < G_N_ELEMENTS(words); i++)
        if (slice_starts_any_case(slice_of(status), words[i].start))
            return words[i].outcome;
    return OUTCOME_PASSED;
}

/* An error outranks a failure, and a failure a skip. */
static void worsen(Element *element, Outcome outcome)
{
    static const int rank[OUTCOME_COUNT] = {
        [OUTCOME_SKIPPED] = 1, [OUTCOME_FAILED] = 2, [OUTCOME_ERROR] = 3
    };
    if (rank[outcome] > rank[element->outcome])
        element->outcome = outcome;
}

static void open_case(Junit *junit, Element *element, const char **attributes)
{
    const char *name = xml_attribute(attributes, "name"),
               *class_name = xml_attribute(attributes, "classname");
    Entry *parent =
        find_class(junit, element->entry, g_str_equal(name, class_name) ? "" : class_name);
    if ((!*class_name || g_str_equal(name, class_name)) && slice_is(parent->name, name) &&
        parent->parent)
        parent = parent->parent;
    element->kind = ELEMENT_CASE;
    element->entry = findings_entry(junit->findings, parent, slice_of(*name ? name : "(unnamed)"));
    /* Node's runner gives every case this class, and never records a retry. */
    if (!junit->distinct_scope && !junit->suite.is_pytest && g_str_equal(class_name, "test") &&
        junit->is_nameless)
        junit->distinct_scope = findings_new_scope(junit->findings);
    if (junit->distinct_scope) {
        element->entry = findings_distinct(junit->findings, element->entry, junit->distinct_scope);
    } else if (junit->suite.is_pytest) {
        if (element->entry->scope == junit->suite.scope && element->entry->latest == OUTCOME_PASSED)
            g_ptr_array_add(junit->suite.repeated, element->entry);
        element->entry->scope = junit->suite.scope;
    }
    if (junit->findings->results->wants_case_times && *xml_attribute(attributes, "time"))
        g_strlcpy(element->time, xml_attribute(attributes, "time"), sizeof element->time);
    worsen(element, outcome_of_status(xml_attribute(attributes, "status")));
    worsen(element, outcome_of_status(xml_attribute(attributes, "result")));
    junit->message->len = 0;
}

static void open_suite(Junit *junit, Element *element, const char *name, const char **attributes)
{
    element->kind = ELEMENT_SUITE;
    if (is_telling(name))
        element->entry = findings_entry(junit->findings, element->entry, slice_of(name));
    element->claimed_failures = CLAMP(xml_number(attributes, "failures"), 0, G_MAXINT32) +
                                CLAMP(xml_number(attributes, "errors"), 0, G_MAXINT32);
}

static void recount_passes(GPtrArray *entries, Outcome outcome, const char *message)
{
    for (size_t i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        if (!entry->counts[OUTCOME_PASSED])
            continue;
        entry->counts[OUTCOME_PASSED]--;
        entry->counts[outcome]++;
        entry_explain(entry, slice_of(message));
    }
}

/* Some runners leave a case empty although it did not pass. Only the suite's counts tell. */
static void check_counts(Junit *junit)
{
    SuiteCounts *suite = &junit->suite;
    /* pytest counts every case that was asked for twice, but no attempt that a plugin reran. */
    if (suite->cases != suite->claimed_tests)
        recount_passes(suite->repeated, OUTCOME_FAILED, "it failed, and was run again");
    bool hides_skips = suite->claimed_skips > 0 && !suite->skips && suite->cases &&
                       suite->cases == suite->claimed_tests;
    if (hides_skips && suite->claimed_skips >= suite->cases)
        recount_passes(suite->passed, OUTCOME_SKIPPED, "");
    else if (hides_skips)
        findings_gap(junit->findings, "a suite reports skips, but none of its cases does");
    g_ptr_array_set_size(suite->repeated, 0);
    g_ptr_array_set_size(suite->passed, 0);
    *suite = (SuiteCounts){ .repeated = suite->repeated, .passed = suite->passed };
}

static void begin_counts(Junit *junit, const char **attributes)
{
    SuiteCounts *suite = &junit->suite;
    suite->claimed_skips = 0; /* those of a suite around this one may lie in here */
    check_counts(junit);
    suite->claimed_tests = xml_number(attributes, "tests");
    suite->claimed_skips = xml_number(attributes, "skipped");
    suite->scope = findings_new_scope(junit->findings);
    suite->is_pytest = junit->is_pytest || g_str_equal(xml_attribute(attributes, "name"), "pytest");
}

static void count_case(Junit *junit, Entry *entry, Outcome outcome)
{
    SuiteCounts *suite = &junit->suite;
    entry_count(entry, outcome);
    suite->cases++;
    suite->skips += outcome == OUTCOME_SKIPPED;
    if (suite->claimed_skips >= suite->cases && outcome == OUTCOME_PASSED)
        g_ptr_array_add(suite->passed, entry);
}

static void begin_document(Junit *junit, const char *name)
{
    static const char *const runners[] = { "jest tests", "vitest tests", "Mocha Tests", NULL };
    junit->is_pytest = g_str_equal(name, "pytest tests");
    junit->is_nameless = !*name;
    junit->distinct_scope =
        g_strv_contains(runners, name) ? findings_new_scope(junit->findings) : 0;
}

/* CTest writes these as skips, although it lists them as failed. */
static bool could_not_start(const char *reason)
{
    static const char *const reasons[] = {
        "Unable to find executable", "Required Files Missing", "Fixture dependency failed",
        "Missing Configuration",     "Failed to start",        NULL,
    };
    return g_strv_contains(reasons, reason) ||
           g_str_has_prefix(reason, "Failed to change working directory");
}

/* A child of a case or a suite. True if its text should be the message. */
static bool open_result(Junit *junit, Element *owner, Slice element, const char **attributes)
{
    if (slice_is(element, "skipped") && owner->outcome == OUTCOME_SKIPPED &&
        could_not_start(xml_attribute(attributes, "message")))
        element = slice_of("error");
    else if (slice_is(element, "skipped"))
        worsen(owner, OUTCOME_SKIPPED);
    if (slice_is(element, "skipped") && g_str_equal(xml_attribute(attributes, "type"), "todo"))
        owner->is_todo = true;
    if (owner->is_todo) {
        owner->excused += slice_is(element, "failure");
        return false;
    }
    bool is_retry = slice_take(&element, "flaky") || slice_take(&element, "rerun");
    bool is_error = slice_is(element, is_retry ? "Error" : "error");
    if (!is_error && !slice_is(element, is_retry ? "Failure" : "failure"))
        return false;
    Outcome outcome = is_error ? OUTCOME_ERROR : OUTCOME_FAILED;
    if (is_retry && owner->kind == ELEMENT_CASE) {
        entry_count(owner->entry, outcome);
        owner->has_failure = true;
    } else {
        worsen(owner, outcome);
    }
    const char *type = xml_attribute(attributes, "type");
    if (is_error && *type && !owner->entry->error_type)
        owner->entry->error_type =
            memcpy(findings_allocate(junit->findings, strlen(type) + 1), type, strlen(type));
    if (junit->message->len || owner->entry->message)
        return false;
    const char *message = xml_attribute(attributes, "message");
    /* go-junit-report says "Failed" of everything. */
    if (*message && !g_str_equal(message, "Failed"))
        string_add_message(junit->message, slice_of(message));
    return !junit->message->len;
}

static bool open_element(void *context, Slice name, const char **attributes)
{
    Junit *junit = context;
    Element *parent = junit->top++, *element = junit->top;
    *element = (Element){ .entry = parent->entry };
    if (parent == junit->stack)
        begin_document(junit, xml_attribute(attributes, "name"));
    if (slice_is(name, "testcase") && junit->suite.is_pytest &&
        !*xml_attribute(attributes, "name") && !*xml_attribute(attributes, "classname")) {
        findings_gap(junit->findings, "pytest was interrupted while a case ran");
    } else if (slice_is(name, "testcase")) {
        open_case(junit, element, attributes);
    } else if (slice_is(name, "testsuite")) {
        open_suite(junit, element, xml_attribute(attributes, "name"), attributes);
        begin_counts(junit, attributes);
    } else if (slice_is(name, "testsuites")) {
        open_suite(junit, element, "", attributes);
    } else if (parent->kind != ELEMENT_OTHER) {
        return open_result(junit, parent, name, attributes);
    }
    return false;
}

static void close_element(void *context)
{
    Junit *junit = context;
    Element *element = junit->top--, *parent = junit->top;
    bool is_leaf = element->kind == ELEMENT_CASE && !element->has_children;
    bool fails_alone = outcome_is_wrong(element->outcome) && !element->has_failure;
    parent->has_children |= element->kind == ELEMENT_CASE || element->has_children;
    parent->excused += element->excused;
    parent->has_failure |= outcome_is_wrong(element->outcome) || element->has_failure;
    if (element->kind == ELEMENT_OTHER)
        return;
    if (is_leaf || fails_alone) {
        Entry *entry = element->entry->parent
                           ? element->entry
                           : findings_entry(junit->findings, element->entry, slice_of("(suite)"));
        count_case(junit, entry, is_leaf ? element->outcome : OUTCOME_ERROR);
        entry_explain(entry, slice_of_string(junit->message));
        junit->findings->results->has_case_times |= *element->time != 0;
        if (*element->time && element->outcome == OUTCOME_PASSED)
            measurements_add_text(entry_values(entry), "time", element->time, "s");
    }
    junit->message->len = 0;
    if (element->kind == ELEMENT_SUITE)
        check_counts(junit);
    if (element->claimed_failures > element->excused && !element->has_failure && !fails_alone)
        findings_fault(junit->findings, "a suite reports failures, but none of its cases does");
}

/* If the document broke off, an open case counts only if it has already gone wrong. */
static void finish(void *context)
{
    Junit *junit = context;
    while (junit->top > junit->stack) {
        if (!outcome_is_wrong(junit->top->outcome))
            junit->top->kind = ELEMENT_OTHER;
        close_element(junit);
    }
    check_counts(junit);
    g_ptr_array_unref(junit->suite.repeated);
    g_ptr_array_unref(junit->suite.passed);
}

static void *start(Findings *findings)
{
    static const XmlDialect dialect = {
        "JUnit XML", { "<testsuite", "<testcase ", "<!DOCTYPE test" }, open_element, close_element,
        finish,
    };
    Junit *junit = findings_allocate(findings, sizeof(Junit));
    junit->findings = findings;
    junit->top = junit->stack;
    junit->top->entry = findings->root;
    junit->message = findings_string(findings);
    junit->class_name = findings_string(findings);
    junit->suite = (SuiteCounts){ .repeated = g_ptr_array_new(), .passed = g_ptr_array_new() };
    return xml_start(findings, &dialect, junit, junit->message);
}

const ResultFormat format_junit = { "junit", start, xml_read_block, NULL, xml_finish };
