/* The XML of NUnit 2 and 3. Each case and suite carries its whole name. */
#include "steps/parsers/xml.h"

typedef struct {
    Entry *entry; /* NULL unless it is a case or a suite */
    int outcome;  /* -1 if unknown */
    bool is_case, is_failure, is_message;
    bool has_failure; /* in any case or suite below */
} NunitElement;

typedef struct {
    Findings *findings;
    NunitElement stack[RESULT_DEPTH_LIMIT + 1];
    NunitElement *top;
    uint64_t scope; /* the document's */
    GString *text;
} Nunit;

static int outcome_of(const char **attributes)
{
    static const OutcomeWord words[] = {
        { "Passed", OUTCOME_PASSED },
        { "Success", OUTCOME_PASSED },
        { "True", OUTCOME_PASSED },
        { "Failed", OUTCOME_FAILED },
        { "Failure", OUTCOME_FAILED },
        { "False", OUTCOME_FAILED },
        { "Error", OUTCOME_ERROR },
        { "Invalid", OUTCOME_ERROR },
        { "NotRunnable", OUTCOME_ERROR },
        { "Cancelled", OUTCOME_ERROR },
        { "Skipped", OUTCOME_SKIPPED },
        { "Ignored", OUTCOME_SKIPPED },
        { "Warning", OUTCOME_UNDECIDED },
        { "Inconclusive", OUTCOME_UNDECIDED },
        { 0 },
    };
    const char *result = xml_attribute(attributes, "result");
    if (outcome_of_word(words, slice_of(xml_attribute(attributes, "label"))) == OUTCOME_ERROR)
        return OUTCOME_ERROR;
    if (*result) /* it may be "Failed(Child)" */
        return outcome_of_word(words, (Slice){ result, strchrnul(result, '(') });
    if (g_ascii_strcasecmp(xml_attribute(attributes, "executed"), "False") == 0)
        return OUTCOME_SKIPPED;
    return outcome_of_word(words, slice_of(xml_attribute(attributes, "success")));
}

static Slice name_of(const char **attributes, bool is_case)
{
    const char *whole = xml_attribute(attributes, "fullname");
    Slice name = slice_of(*whole ? whole : xml_attribute(attributes, "name"));
    /* An assembly is named by its path, which differs from one checkout to the next. */
    if (!is_case && (slice_ends(name, ".dll") || slice_ends(name, ".exe")))
        for (const char *at = name.at; at < name.end; at++)
            name.at = *at == '/' || *at == '\\' ? at + 1 : name.at;
    return slice_is_empty(name) ? slice_of(is_case ? "(unnamed)" : "(suite)") : name;
}

static bool open_element(void *context, Slice name, const char **attributes)
{
    Nunit *nunit = context;
    Findings *findings = nunit->findings;
    NunitElement *parent = nunit->top++, *element = nunit->top;
    if (parent == nunit->stack)
        nunit->scope = findings_new_scope(findings);
    *element = (NunitElement){
        .is_case = slice_is(name, "test-case"),
        .is_failure = parent->entry && (slice_is(name, "failure") || slice_is(name, "reason")),
        .is_message = parent->is_failure && slice_is(name, "message"),
    };
    if (element->is_case || slice_is(name, "test-suite") || slice_is(name, "test-run")) {
        element->entry =
            findings_entry(findings, findings->root, name_of(attributes, element->is_case));
        element->outcome = outcome_of(attributes);
    }
    if (element->is_case) /* NUnit records only the last attempt of each */
        element->entry = findings_distinct(findings, element->entry, nunit->scope);
    return element->is_message;
}

static void close_element(void *context)
{
    Nunit *nunit = context;
    const NunitElement *element = nunit->top--;
    bool went_wrong = element->outcome >= 0 && outcome_is_wrong(element->outcome);
    nunit->top->has_failure |= went_wrong || element->has_failure;
    if (element->is_message)
        entry_explain(element[-2].entry, slice_of_string(nunit->text));
    else if (element->is_case && element->outcome < 0)
        findings_gap(nunit->findings, "%s has no known result", element->entry->name.at);
    else if (element->is_case)
        entry_count(element->entry, element->outcome);
    else if (went_wrong && !element->has_failure)
        entry_count(element->entry, OUTCOME_ERROR);
    nunit->text->len = 0;
}

/* If the document broke off, the case that was open has still told its result. */
static void finish(void *context)
{
    Nunit *nunit = context;
    while (nunit->top > nunit->stack) {
        if (!nunit->top->is_case)
            nunit->top->outcome = -1;
        close_element(nunit);
    }
}

static void *start(Findings *findings)
{
    static const XmlDialect dialect = {
        "NUnit XML", { "<test-run", "<test-results", "<test-suite " }, open_element, close_element,
        finish,
    };
    Nunit *nunit = findings_allocate(findings, sizeof(Nunit));
    nunit->findings = findings;
    nunit->top = nunit->stack;
    nunit->text = findings_string(findings);
    return xml_start(findings, &dialect, nunit, nunit->text);
}

const ResultFormat format_nunit = { "nunit", start, xml_read_block, NULL, xml_finish };
