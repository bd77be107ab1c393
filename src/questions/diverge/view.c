#include "src/questions/diverge/view.h"

#include "reports/render/table.h"
#include "src/base/text.h"
#include "src/questions/diverge/answer.h"
#include "stats/search/inputs/trace_order.h"

#include <inttypes.h>

enum { VALUES_AROUND = 4, VALUE_WIDTH = 120 };
enum { PAGE_VALUE_WIDTH = 400, PAGE_EXAMPLES = 50 };
enum { MISSED_LINES_SHOWN = 60 };

static const char *const KIND_TITLES[CASE_KINDS] = {
    [CASE_VALUE] = "a different value",
    [CASE_OLD_LONGER] = "the old trace is longer",
    [CASE_NEW_LONGER] = "the new trace is longer",
    [CASE_OLD_EMPTY] = "the old trace is empty",
    [CASE_NEW_EMPTY] = "the new trace is empty",
    [CASE_EXCEPTION] = "a different exception",
    [CASE_OLD_CRASH] = "the old version crashes",
    [CASE_NEW_CRASH] = "the new version crashes",
    [CASE_OLD_TIMEOUT] = "the old version times out",
    [CASE_NEW_TIMEOUT] = "the new version times out",
    [CASE_EFFECT] = "a different effect",
};

/* A flag for each byte of `value`: the numbers that differ from those of `other` by more than the
 * tolerance, and all that follows any other difference. Also gives where the first starts. */
static char *find_differences(const char *value, const char *other, double tolerance, size_t *first)
{
    size_t length = strlen(value);
    char *differs = g_malloc0(length + 1);
    *first = SIZE_MAX;
    for (size_t at = 0;;) {
        TraceDifference found = trace_first_difference(value + at, other, tolerance);
        at += found.start[0];
        other += found.start[1];
        if (!value[at] && !*other)
            return differs;
        while (at && ((guchar)value[at] & 0xc0) == 0x80) /* inside a character */
            at--;
        *first = MIN(*first, at);
        memset(differs + at, true, found.length[0] ? found.length[0] : length - at);
        if (!found.length[0])
            return differs;
        at += found.length[0];
        other += found.length[1];
    }
}

/* A long value is cut around where it first differs from `other`. A page marks what differs. */
static void add_value(Document *doc, const char *value, const char *other, double tolerance)
{
    size_t first;
    g_autofree char *differs = find_differences(value, other, tolerance, &first);
    glong width = doc_is_page(doc) ? PAGE_VALUE_WIDTH : VALUE_WIDTH;
    glong length = g_utf8_strlen(value, -1), skipped = 0;
    if (length > width && first != SIZE_MAX)
        skipped = MAX(g_utf8_strlen(value, (gssize)first) - width / 2, 0);
    size_t at = g_utf8_offset_to_pointer(value, skipped) - value;
    size_t end = g_utf8_offset_to_pointer(value, MIN(length, skipped + width)) - value;
    doc_add(doc, INK_CODE, "%s", skipped ? "..." : "");
    while (at < end) {
        size_t run = 1;
        while (at + run < end && differs[at + run] == differs[at])
            run++;
        doc_add(doc, differs[at] ? INK_MARK : INK_CODE, "%.*s", (int)run, value + at);
        at += run;
    }
    doc_add(doc, INK_CODE, "%s", value[end] ? "..." : "");
}

/* Values before the first difference were accepted, whatever their texts. Of those after it, we
 * can tell only if they had to be equal. */
static void add_traced_value(Document *doc, const DivergeExample *example, TraceSide side,
                             int64_t position)
{
    bool may_differ =
        example->has_position &&
        (position == example->position || (position > example->position && example->must_be_equal));
    add_value(doc, example_value(&example->traces[side], position),
              example_value(&example->traces[may_differ ? !side : side], position),
              example->tolerance);
}

static void add_ending(Document *doc, const DivergeExample *example, TraceSide side)
{
    const ExampleTrace *trace = &example->traces[side], *other = &example->traces[!side];
    static const char *const words[ENDINGS] = { "returns", "raises", "crashes:", "times out",
                                                "runs out of memory" };
    doc_add(doc, INK_PLAIN, " %s%s", words[trace->ending], *trace->detail ? " " : "");
    add_value(doc, trace->detail, other->detail, example->tolerance);
}

/* Where the first difference was seen: lines of their own in text, and on a page the open cell. */
static void add_place(Document *doc, const DivergeExample *example, TraceSide side)
{
    void (*add)(Document *, Ink, const char *, ...) = doc_is_page(doc) ? doc_add : doc_line;
    const ExampleTrace *trace = &example->traces[side];
    if (trace->arguments) {
        add(doc, INK_PLAIN, "       at %s, with ", example_point(trace, example->position));
        add_value(doc, trace->arguments, trace->arguments, 0);
        doc_add_break(doc);
    }
    if (*trace->stack)
        add(doc, INK_PLAIN, "       in {%s}", trace->stack);
}

/* The effects that differ, as add_place() writes its lines. */
static void add_effects(Document *doc, const DivergeExample *example, TraceSide side)
{
    void (*add)(Document *, Ink, const char *, ...) = doc_is_page(doc) ? doc_add : doc_line;
    g_auto(GStrv) own = g_strsplit(example->traces[side].effects, "\n", 0);
    g_auto(GStrv) others = g_strsplit(example->traces[!side].effects, "\n", 0);
    for (unsigned i = 0; own[i]; i++) {
        if (!*own[i] || g_strv_contains((const char *const *)others, own[i]))
            continue;
        doc_add_break(doc);
        add(doc, INK_PLAIN, "       ");
        add_value(doc, own[i], i < g_strv_length(others) ? others[i] : "", example->tolerance);
    }
}

static void add_trace_line(Document *doc, const DivergeExample *example, TraceSide side)
{
    static const char *const labels[2][SIDES] = { { "old", "new" }, { "1st", "2nd" } };
    const ExampleTrace *trace = &example->traces[side];
    int64_t first = MAX(example->position - VALUES_AROUND, 0);
    int64_t end = MIN(example->position + VALUES_AROUND + 1, trace->length);
    doc_line(doc, INK_PLAIN, "  %s:", labels[example->unsteady != NULL][side]);
    if (first)
        doc_add(doc, INK_PLAIN, " (%" PRId64 " earlier)", first);
    for (int64_t i = first; i < end; i++) {
        bool is_first_difference = example->has_position && i == example->position;
        doc_add(doc, INK_PLAIN, is_first_difference ? " >>" : " ");
        add_traced_value(doc, example, side, i);
        doc_add(doc, INK_PLAIN, "%s%s", is_first_difference ? "<<" : "", i + 1 < end ? "," : "");
    }
    if (end < trace->length)
        doc_add(doc, INK_PLAIN, " (%" PRId64 " more)", trace->length - end);
    if (trace->ending != END_RETURN)
        add_ending(doc, example, side);
    else if (example->has_position && example->position >= trace->length)
        doc_add(doc, INK_PLAIN, trace->length ? " >>(no more)<<" : " >>(no value)<<");
    else if (!trace->length)
        doc_add(doc, INK_PLAIN, " returns");
    add_effects(doc, example, side);
    add_place(doc, example, side);
}

static void add_skipped_row(Document *doc, int64_t old, int64_t new, const char *what)
{
    if (old <= 0 && new <= 0)
        return;
    doc_cells(doc, "⋮");
    doc_cell(doc, INK_NOTE, "%s %s", grouped(MAX(old, 0)).text, what);
    doc_cell(doc, INK_NOTE, "%s %s", grouped(MAX(new, 0)).text, what);
    doc_row(doc, INK_PLAIN);
}

static void add_value_row(Document *doc, const DivergeExample *example, int64_t position)
{
    bool is_first_difference = example->has_position && position == example->position;
    doc_row(doc, is_first_difference ? INK_MARK : INK_PLAIN);
    doc_count_cell(doc, INK_PLAIN, position + 1);
    for (TraceSide side = OLD; side < SIDES; side++) {
        const ExampleTrace *trace = &example->traces[side];
        doc_cell(doc, INK_NOTE, "%s ",
                 position < trace->length ? example_point(trace, position) : "no value");
        add_traced_value(doc, example, side, position);
    }
    doc_badge_cell(doc, INK_BAD, is_first_difference ? "first difference" : "");
}

/* A page has room to set the traces side by side. */
static void add_trace_table(Document *doc, const DivergeExample *example, size_t number)
{
    const ExampleTrace *traces = example->traces, *old = &traces[OLD], *new = &traces[NEW];
    int64_t first = MAX(example->position - VALUES_AROUND, old->omitted);
    int64_t end = MIN(example->position + VALUES_AROUND + 1, MAX(old->length, new->length));
    doc_table(doc, figure("traces-%zu", number).text, TABLE_SIDE_BY_SIDE, "#=#|%s|",
              example->unsteady ? "&first run|&second run" : "&old|&new");
    add_skipped_row(doc, first, first, "earlier");
    for (int64_t i = first; i < end; i++)
        add_value_row(doc, example, i);
    add_skipped_row(doc, old->length - end, new->length - end, "more");
    doc_cells(doc, "end");
    for (TraceSide side = OLD; side < SIDES; side++) {
        doc_cells(doc, " ");
        add_ending(doc, example, side);
        add_effects(doc, example, side);
    }
    if (!old->arguments && !new->arguments && !*old->stack && !*new->stack)
        return;
    doc_cells(doc, "|where");
    for (TraceSide side = OLD; side < SIDES; side++) {
        doc_cells(doc, " ");
        add_place(doc, example, side);
    }
}

static void add_example(Document *doc, const DivergeExample *example, size_t number)
{
    Figure title =
        example->unsteady
            ? figure("nondeterministic: the %.3s version disagrees with itself", example->unsteady)
            : figure("%s", KIND_TITLES[example->kind]);
    if (doc_is_page(doc)) {
        doc_heading(doc, INK_PLAIN, "%c%s", g_ascii_toupper(title.text[0]), title.text + 1);
        doc_log(doc, "", example->call);
        add_trace_table(doc, example, number);
        if (example->tolerance > 0)
            doc_line(doc, INK_NOTE,
                     "Floats within %g of each other count as equal, and are not marked.",
                     example->tolerance);
        return;
    }
    doc_heading(doc, example->unsteady ? INK_WARN : INK_BAD, "%s", title.text);
    doc_line(doc, INK_BOLD, "  %s", example->call);
    add_trace_line(doc, example, OLD);
    add_trace_line(doc, example, NEW);
}

/* Ends a row that has its label. */
static void add_share(Document *doc, const DivergeAnswer *answer, uint64_t count)
{
    doc_cells(doc, "%" PRIu64 "|%.1f%%", count, 100.0 * count / MAX(answer->cases, 1));
}

static void add_count(Document *doc, const DivergeAnswer *answer, const char *label, uint64_t count,
                      bool even_if_none)
{
    if (!count && !even_if_none)
        return;
    doc_cells(doc, "%s", label);
    add_share(doc, answer, count);
}

static void add_counts(Document *doc, const void *data)
{
    const DivergeAnswer *answer = data;
    doc_table(doc, "counts", TABLE_NO_GAP, "|#|#");
    add_count(doc, answer, "cases", answer->cases, true);
    add_count(doc, answer, "reached a point", answer->reached, true);
    add_count(doc, answer, "mismatch", answer->mismatches, answer->new != NULL);
    for (CaseKind kind = CASE_VALUE; kind < CASE_KINDS; kind++)
        add_count(doc, answer, figure("  %s", KIND_TITLES[kind]).text, answer->kinds[kind], false);
    for (size_t i = 0; answer->n_groups > 1 && i < answer->n_groups; i++) {
        const PointGroup *group = &answer->groups[i];
        doc_cells(doc, "differ at %s=%s", group->old, group->new);
        add_share(doc, answer, group->mismatches);
    }
    add_count(doc, answer, "nondeterministic", answer->kinds[CASE_NONDETERMINISTIC], false);
    add_count(doc, answer, "raised alike", answer->raised, false);
    add_count(doc, answer, "agree, but then raise differently", answer->raised_later, false);
    add_count(doc, answer, "crashed on both sides", answer->crashed, false);
    add_count(doc, answer, "too slow or large on both sides", answer->kinds[CASE_STOPPED], false);
    add_count(doc, answer, "compared only in part", answer->cut, false);
    add_count(doc, answer, "cannot be compared", answer->opaque, false);
}

static const char *miss_words(const json_t *line)
{
    static const char *const words[][2] = {
        { "never-true", "has a condition that was never true" },
        { "never-false", "has a condition that was never false" },
        { "one-answer", "has a call that always gave the same answer" },
        { "constant-unseen", "has a changed constant or limit that no input showed" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(words[i][0], json_get_text_or(line, "reason", "")))
            return words[i][1];
    return "never ran";
}

static void add_coverage(Document *doc, const DivergeAnswer *answer)
{
    int64_t missed = (int64_t)json_array_size(answer->missed_lines);
    if (answer->changed_lines <= 0)
        return;
    doc_line(doc, INK_PLAIN, "%" PRId64 " of %" PRId64 " changed line%s tested%s",
             answer->changed_lines - missed, answer->changed_lines, plural_s(answer->changed_lines),
             missed ? ". Not tested:" : ".");
    for (int64_t i = 0; i < MIN(missed, MISSED_LINES_SHOWN); i++) {
        const json_t *line = json_array_get(answer->missed_lines, i);
        doc_item(doc, INK_PLAIN, "  %s {%s:%" PRId64 "} %s", json_get_text_or(line, "version", ""),
                 json_get_text_or(line, "file", ""), (int64_t)json_get_int(line, "line"),
                 miss_words(line));
    }
    if (missed > MISSED_LINES_SHOWN)
        doc_item(doc, INK_PLAIN, "  and %" PRId64 " more", missed - MISSED_LINES_SHOWN);
}

/* `say` makes it the headline, or a line about one of several functions. */
static void add_conclusion(Document *doc, const DivergeAnswer *answer,
                           void (*say)(Document *, Ink, const char *, ...))
{
    static const char *const reasons[] = {
        [DIVERGE_NONDETERMINISTIC] = "the function is nondeterministic.",
        [DIVERGE_UNFINISHED] = "no mismatch so far, but the run is unfinished.",
        [DIVERGE_OPAQUE] = ("some calls need a missing module, or give nothing, a pointer or a "
                            "function. Choose values to compare with --poi."),
        [DIVERGE_FAILING] = "both versions fail on these inputs. Give fitting ones with --types.",
        [DIVERGE_UNREACHED] = "no case reached a point.",
        [DIVERGE_UNCOVERED] =
            "some changed lines were not tested. Give an --example that tests them.",
    };
    DivergeOutcome outcome = answer->outcome;
    doc_gap(doc);
    if (outcome == DIVERGE_MISMATCH)
        say(doc, INK_BAD, "The versions part ways on %" PRIu64 " of %" PRIu64 " cases.",
            answer->mismatches, answer->cases);
    else if (outcome == DIVERGE_SAME && answer->raised_later)
        say(doc, INK_WARN,
            "The points agree, but past them the versions raise differently on %" PRIu64
            " of %" PRIu64 " cases. Leave out --poi to see one.",
            answer->raised_later, answer->cases);
    else if (outcome == DIVERGE_SAME)
        say(doc, INK_GOOD, "No mismatch in %" PRIu64 " case%s%s.",
            answer->cases - answer->kinds[CASE_STOPPED], plural_s(answer->cases),
            answer->inputs_used_up ? "; no other input is left" : "");
    else if (outcome == DIVERGE_OPAQUE && !answer->opaque)
        say(doc, INK_WARN,
            "No verdict: the code %s, which cannot be judged. Choose values to compare with --poi.",
            answer->unseen);
    else if (outcome != DIVERGE_SAVED)
        say(doc, INK_WARN, "No verdict: %s", answer->error ? answer->error : reasons[outcome]);
    if (answer->saved)
        (outcome == DIVERGE_SAVED ? doc_headline : doc_line)(
            doc, INK_PLAIN,
            "Saved %" PRIu64 " cases. To check a version: {bisector diverge %s NEW}", answer->saved,
            answer->report->path);
}

static void add_title(Document *doc, const DivergeAnswer *answer)
{
    doc_line(doc, INK_BOLD, "{%s}%s%s%s%s (seed %" PRId64 ", %.1fs)", answer->function,
             *answer->function ? ": " : "", answer->old, answer->new ? " against " : "",
             answer->new ? answer->new : "", answer->seed, answer->seconds);
}

/* `number` counts the examples of the whole document. */
static void add_findings(Document *doc, const DivergeAnswer *answer, size_t *number)
{
    doc_as_text(doc, add_counts, answer);
    add_coverage(doc, answer);
    size_t shown = MIN(answer->n_examples, doc_is_page(doc) ? PAGE_EXAMPLES : SIZE_MAX);
    for (size_t i = 0; i < shown; i++)
        add_example(doc, &answer->examples[i], ++*number);
    doc_left_out(doc, answer->n_examples, shown, "examples");
}

static void add_parts(Document *doc, const DivergeAnswer *answer)
{
    size_t number = 0, n_differing = 0, n_same = 0;
    for (const DivergeAnswer *part = answer->parts; part < answer->parts + answer->n_parts;
         part++) {
        doc_section(doc, *part->function ? part->function : part->old, NULL);
        doc_gap(doc);
        add_title(doc, part);
        if (part->cases)
            add_findings(doc, part, &number);
        add_conclusion(doc, part, doc_line);
        n_differing += part->outcome == DIVERGE_MISMATCH;
        n_same += part->outcome == DIVERGE_SAME;
    }
    doc_card(doc);
    doc_gap(doc);
    doc_headline(doc,
                 n_differing                 ? INK_BAD
                 : n_same == answer->n_parts ? INK_GOOD
                                             : INK_WARN,
                 "Changed functions: %zu with a mismatch, %zu with none, %zu with no verdict.",
                 n_differing, n_same, answer->n_parts - n_differing - n_same);
}

void diverge_view(Document *doc, const void *data)
{
    static const Ink inks[] = { INK_BAD, INK_GOOD, INK_PLAIN, INK_WARN };
    const DivergeAnswer *answer = data;
    doc_source(doc, "diverge", answer->report->path);
    doc_verdict(doc, inks[MIN(answer->outcome, DIVERGE_NONDETERMINISTIC)],
                diverge_outcome_names[answer->outcome]);
    add_title(doc, answer);
    doc_fact(doc, "Cases", grouped(answer->cases).text);
    doc_fact(doc, "Reached a point", grouped(answer->reached).text);
    if (answer->n_parts) {
        add_parts(doc, answer);
        return;
    }
    doc_section(doc, "Cases", NULL);
    add_findings(doc, answer, &(size_t){ 0 });
    doc_card(doc);
    add_conclusion(doc, answer, doc_headline);
}
