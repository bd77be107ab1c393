/* TRX, as `dotnet test` and Visual Studio write it. A result names its test by an id. The test's
 * class is told elsewhere in the file, mostly later. */
#include "steps/parsers/xml.h"

typedef struct {
    Entry *test;  /* of the result or definition that it is in; or NULL */
    Entry *entry; /* of the result that it is in; or NULL */
    Outcome outcome;
    bool is_result, is_message;
    bool has_results, has_failure; /* below it */
} TrxElement;

typedef struct {
    Findings *findings;
    TrxElement stack[RESULT_DEPTH_LIMIT + 1];
    TrxElement *top;
    Entry *tests; /* a child for each id: its state is its class, and its children are its cases */
    int64_t total, seen; /* the results that the document claims, and has */
    bool claims_failure;
    GString *text, *run_message;
} Trx;

static int outcome_of(const char **attributes)
{
    static const OutcomeWord words[] = {
        { "Passed", OUTCOME_PASSED },
        { "PassedButRunAborted", OUTCOME_PASSED },
        { "Failed", OUTCOME_FAILED },
        { "Timeout", OUTCOME_FAILED },
        { "Error", OUTCOME_ERROR },
        { "Aborted", OUTCOME_ERROR },
        { "NotRunnable", OUTCOME_ERROR },
        { "NotExecuted", OUTCOME_SKIPPED },
        { "Inconclusive", OUTCOME_UNDECIDED },
        { "Warning", OUTCOME_UNDECIDED },
        { 0 },
    };
    return outcome_of_word(words, slice_of(xml_attribute(attributes, "outcome")));
}

static Entry *find_test(Trx *trx, const char **attributes, const char *key)
{
    return findings_entry(trx->findings, trx->tests, slice_of(xml_attribute(attributes, key)));
}

static void open_result(Trx *trx, TrxElement *element, const char **attributes)
{
    const char *name = xml_attribute(attributes, "testName");
    int outcome = outcome_of(attributes);
    if (outcome < 0)
        findings_gap(trx->findings, "%s has no known result", name);
    if (!element->test)
        element->test = find_test(trx, attributes, "testId");
    element->entry =
        findings_entry(trx->findings, element->test, slice_of(*name ? name : "(unnamed)"));
    element->outcome = outcome < 0 ? OUTCOME_UNDECIDED : (Outcome)outcome;
    element->is_result = true;
    trx->seen++;
}

/* Older files go on after the class: "Shop.Cart, Shop.Tests, Version=1.0.0.0". */
static void note_class(Trx *trx, Entry *test, const char *name)
{
    const char *rest = strchr(name, '(') ? NULL : strstr(name, ", ");
    size_t length = rest ? (size_t)(rest - name) : strlen(name);
    test->state = memcpy(findings_allocate(trx->findings, length + 1), name, length);
}

static bool open_element(void *context, Slice name, const char **attributes)
{
    Trx *trx = context;
    const TrxElement *parent = trx->top++;
    TrxElement *element = trx->top;
    *element = (TrxElement){ .test = parent->test, .entry = parent->entry };
    if (slice_ends(name, "TestResult") || slice_is(name, "TestResultAggregation")) {
        open_result(trx, element, attributes);
    } else if (slice_is(name, "UnitTest")) {
        element->test = find_test(trx, attributes, "id");
    } else if (slice_is(name, "TestMethod") && element->test) {
        note_class(trx, element->test, xml_attribute(attributes, "className"));
    } else if (slice_is(name, "ResultSummary")) {
        int outcome = outcome_of(attributes);
        trx->claims_failure = outcome >= 0 && outcome_is_wrong(outcome);
    } else if (slice_is(name, "Counters") && !element->entry) {
        trx->total = xml_number(attributes, "total");
    }
    /* The other kind of text is the run's own, such as why its host crashed. */
    return element->is_message =
               element->entry ? slice_is(name, "Message") : slice_is(name, "Text");
}

static void end_document(Trx *trx, bool has_failure)
{
    if (trx->claims_failure && !has_failure)
        findings_fault(trx->findings, "the run failed, but none of its cases did. %s",
                       trx->run_message->str);
    else if (trx->seen < trx->total)
        findings_gap(trx->findings, "the run counts more results than it holds");
    trx->claims_failure = false;
    trx->total = trx->seen = 0;
}

static void close_element(void *context)
{
    Trx *trx = context;
    const TrxElement *element = trx->top--;
    bool went_wrong = outcome_is_wrong(element->outcome);
    trx->top->has_results |= element->is_result || element->has_results;
    trx->top->has_failure |= went_wrong || element->has_failure;
    if (element->is_message && element->entry)
        entry_explain(element->entry, slice_of_string(trx->text));
    else if (element->is_message)
        string_assign_slice(trx->run_message, slice_of_string(trx->text));
    else if (element->is_result && !element->has_results)
        entry_count(element->entry, element->outcome);
    else if (went_wrong && !element->has_failure)
        entry_count(element->entry, OUTCOME_ERROR);
    trx->text->len = 0;
    if (trx->top == trx->stack)
        end_document(trx, element->has_failure);
}

/* Puts each case under its class. xUnit.net's names start with it already. */
static void finish(void *context)
{
    Trx *trx = context;
    Findings *findings = trx->findings;
    while (trx->top > trx->stack)
        close_element(trx);
    for (Entry *test = trx->tests->first; test; test = test->next) {
        Entry *parent = findings->root;
        Slice name = test->first->name;
        if (test->state && !(slice_take(&name, test->state) && slice_starts(name, "."))) {
            parent = findings_entry(findings, parent, slice_of(test->state));
            parent->joint = '.';
        }
        findings_adopt(findings, test, parent);
    }
}

static void *start(Findings *findings)
{
    static const XmlDialect dialect = {
        "TRX", { "<TestRun" }, open_element, close_element, finish,
    };
    Trx *trx = findings_allocate(findings, sizeof(Trx));
    trx->findings = findings;
    trx->top = trx->stack;
    trx->tests = findings_draft(findings);
    trx->text = findings_string(findings);
    trx->run_message = findings_string(findings);
    return xml_start(findings, &dialect, trx, trx->text);
}

const ResultFormat format_trx = { "trx", start, xml_read_block, NULL, xml_finish };
