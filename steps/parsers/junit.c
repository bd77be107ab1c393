#include "steps/parsers/junit_cases.h"

typedef enum { ELEMENT_OTHER, ELEMENT_SUITE, ELEMENT_CASE } ElementKind;

typedef struct {
    ElementKind kind;
    Entry *entry; /* its own, or else that of the nearest element around it */
    Outcome outcome;
    bool has_children, has_failure, claims_failure;
} Element;

struct JunitCases {
    Findings *findings;
    Element stack[RESULT_DEPTH_LIMIT + 1];
    Element *top;
    GString *message; /* of the innermost case or suite */
    GString *class_name;
    Entry *class_entry, *class_suite; /* where the last case went, as the next one mostly will */
};

JunitCases *junit_cases_new(Findings *findings)
{
    JunitCases *junit = findings_allocate(findings, sizeof(JunitCases));
    junit->findings = findings;
    junit->top = junit->stack;
    junit->top->entry = findings->root;
    junit->message = findings_string(findings);
    junit->class_name = findings_string(findings);
    return junit;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (**attributes == *name && g_str_equal(*attributes, name))
            return attributes[1];
    return "";
}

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

static Entry *find_class(JunitCases *junit, Entry *suite, const char *class_name)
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

static void open_case(JunitCases *junit, Element *element, const char **attributes)
{
    const char *name = attribute(attributes, "name"),
               *class_name = attribute(attributes, "classname");
    Entry *parent =
        find_class(junit, element->entry, g_str_equal(name, class_name) ? "" : class_name);
    if ((!*class_name || g_str_equal(name, class_name)) && slice_is(parent->name, name) &&
        parent->parent)
        parent = parent->parent;
    element->kind = ELEMENT_CASE;
    element->entry = findings_entry(junit->findings, parent, slice_of(*name ? name : "(unnamed)"));
    worsen(element, outcome_of_status(attribute(attributes, "status")));
    worsen(element, outcome_of_status(attribute(attributes, "result")));
    junit->message->len = 0;
}

static void open_suite(JunitCases *junit, Element *element, const char *name,
                       const char **attributes)
{
    element->kind = ELEMENT_SUITE;
    if (is_telling(name))
        element->entry = findings_entry(junit->findings, element->entry, slice_of(name));
    element->claims_failure = g_ascii_strtoll(attribute(attributes, "failures"), NULL, 10) > 0 ||
                              g_ascii_strtoll(attribute(attributes, "errors"), NULL, 10) > 0;
}

/* A child of a case or a suite. True if its text should be the message. */
static bool open_result(JunitCases *junit, Element *owner, Slice element, const char **attributes)
{
    if (slice_is(element, "skipped"))
        worsen(owner, OUTCOME_SKIPPED);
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
    const char *type = attribute(attributes, "type");
    if (is_error && *type && !owner->entry->error_type)
        owner->entry->error_type =
            memcpy(findings_allocate(junit->findings, strlen(type) + 1), type, strlen(type));
    if (junit->message->len || owner->entry->message)
        return false;
    const char *message = attribute(attributes, "message");
    /* go-junit-report says "Failed" of everything. */
    if (*message && !g_str_equal(message, "Failed"))
        junit_cases_text(junit, slice_of(message));
    return !junit->message->len;
}

bool junit_cases_open(JunitCases *junit, const char *name, const char **attributes)
{
    Element *parent = junit->top++, *element = junit->top;
    const char *colon = strchr(name, ':');
    Slice local = slice_of(colon ? colon + 1 : name);
    *element = (Element){ .entry = parent->entry };
    if (slice_is(local, "testcase"))
        open_case(junit, element, attributes);
    else if (slice_is(local, "testsuite"))
        open_suite(junit, element, attribute(attributes, "name"), attributes);
    else if (slice_is(local, "testsuites"))
        open_suite(junit, element, "", attributes);
    else if (parent->kind != ELEMENT_OTHER)
        return open_result(junit, parent, local, attributes);
    return false;
}

void junit_cases_text(JunitCases *junit, Slice text)
{
    while (!junit->message->len && text.at < text.end && g_ascii_isspace(*text.at))
        text.at++;
    g_string_append_len(junit->message, text.at,
                        MIN(slice_length(text), CASE_MESSAGE_LIMIT - junit->message->len));
}

const char *junit_cases_close(JunitCases *junit)
{
    Element *element = junit->top--, *parent = junit->top;
    bool is_leaf = element->kind == ELEMENT_CASE && !element->has_children;
    bool fails_alone = outcome_is_wrong(element->outcome) && !element->has_failure;
    parent->has_children |= element->kind == ELEMENT_CASE || element->has_children;
    parent->has_failure |= outcome_is_wrong(element->outcome) || element->has_failure;
    if (element->kind == ELEMENT_OTHER)
        return NULL;
    if (is_leaf || fails_alone) {
        Entry *entry = element->entry->parent
                           ? element->entry
                           : findings_entry(junit->findings, element->entry, slice_of("(suite)"));
        entry_count(entry, is_leaf ? element->outcome : OUTCOME_ERROR);
        entry_explain(entry, slice_of_string(junit->message));
    }
    junit->message->len = 0;
    if (element->claims_failure && !element->has_failure && !fails_alone)
        return "a suite reports failures, but none of its cases does";
    return NULL;
}

void junit_cases_break(JunitCases *junit)
{
    while (junit->top > junit->stack) {
        if (!outcome_is_wrong(junit->top->outcome))
            junit->top->kind = ELEMENT_OTHER;
        junit_cases_close(junit);
    }
}
