#include "src/questions/provoke/view.h"

#include "reports/render/table.h"
#include "src/model/condition.h"
#include "src/questions/provoke/answer.h"
#include "src/questions/shared/condition_notes.h"
#include "src/questions/shared/log_view.h"

enum { CONDITIONS_SHOWN = 30, FAILURES_SHOWN = 12 };

static Figure amount(double value)
{
    return value >= 100 ? figure("%.0f", value) : figure("%.3g", value);
}

static Figure fraction_of(Yield yield)
{
    return rate_fraction(rate_estimate(yield.counts, 0.95));
}

static void add_yield(Document *doc, const char *label, Yield yield)
{
    Rate rate = rate_estimate(yield.counts, 0.95);
    doc_line(doc, INK_PLAIN, "%s %s failed, %s (%s); %s failures a second", label,
             rate_fraction(rate).text, percent(counts_rate(yield.counts)).text,
             interval_text(rate.interval).text, amount(yield_speed(yield)).text);
}

static void add_gain(Document *doc, const ProvokeAnswer *answer)
{
    Yield plain = arm_total(answer->plain->arm);
    Interval gain = yield_gain(answer->best_yield, plain);
    Figure times =
        plain.counts.failed
            ? figure("%s times", amount(yield_speed(answer->best_yield) / yield_speed(plain)).text)
            : figure("at least %s times", amount(gain.low).text);
    doc_headline(doc, INK_GOOD, "Under {%s} it fails %s as fast as the plain test.",
                 answer->best->text, times.text);
    doc_fact(doc, "Gain", times.text);
    doc_fact(doc, "Failure rate", percent(counts_rate(answer->best_yield.counts)).text);
    add_yield(doc, "  Fresh runs:", answer->best_yield);
    add_yield(doc, "  Plain runs:", plain);
    if (plain.counts.failed)
        doc_line(doc, INK_PLAIN, "  The gain is between %s and %s times, at 95%%.",
                 amount(gain.low).text, amount(gain.high).text);
}

static void add_found(Document *doc, const ProvokeAnswer *answer)
{
    doc_verdict(doc, INK_GOOD, "found");
    if (answer->has_ends) {
        doc_headline(doc, INK_GOOD, "{%s} best tells the two ends apart.", answer->best->text);
        add_yield(doc, "  Old:", answer->best->arm->trial[0]);
        add_yield(doc, "  New:", answer->best->arm->trial[1]);
        doc_line(doc, INK_NOTE, "  These runs made the choice, so they may flatter it.");
    } else {
        add_gain(doc, answer);
    }
    if (!arm_total(answer->plain->arm).counts.failed && !answer->state->has_match)
        doc_line(doc, INK_WARN,
                 "No plain run failed. Check that the failure below is the one that you are "
                 "after; {--match} names it.");
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "%s",
             answer->has_ends ? "To search under it:" : "To reproduce it, or to check a fix:");
    doc_verbatim(doc, "  ", answer->command);
}

/* A pattern, quoted for the shell, for a signature that says only how a step ended; or NULL. */
static char *ending_pattern(const char *signature)
{
    const char *ending = strstr(signature, " returned ");
    ending = ending ? ending : strstr(signature, " was killed by ");
    if (!ending || strstr(signature, " after: "))
        return NULL;
    g_autofree char *pattern = backslash_escape(ending + 1, "\\^$.|?*+()[]{}");
    return g_shell_quote(pattern);
}

static void add_unconfirmed(Document *doc, const ProvokeAnswer *answer)
{
    static const char *const doubts[] = {
        [BUG_DOUBT_SILENT] = "it prints nothing by which to tell your bug from another",
        [BUG_DOUBT_SEVERAL] = "in more than one way, and no plain run showed which is your bug",
        [BUG_DOUBT_CAUSE] = "the condition itself may be the cause: no plain run failed",
    };
    doc_verdict(doc, INK_WARN, "unconfirmed");
    doc_headline(doc, INK_WARN, "It fails under {%s}, but %s.", answer->best->text,
                 doubts[answer->doubt]);
    add_yield(doc, answer->has_ends ? "  Under it:  " : "  Fresh runs:", answer->best_yield);
    add_yield(doc, "  Plain runs:", arm_total(answer->plain->arm));
    doc_gap(doc);
    const char *counted = g_array_index(answer->failures, ProvokedFailures, 0).signature;
    g_autofree char *ending = ending_pattern(counted);
    if (answer->doubt != BUG_DOUBT_SILENT)
        doc_line(doc, INK_PLAIN, "Name your bug's message with {--match}.");
    else if (ending)
        doc_line(doc, INK_PLAIN,
                 "Make the test print why it fails, or vouch for this failure with {--match %s}.",
                 ending);
    else
        doc_line(doc, INK_PLAIN,
                 "Make the test print why it fails, or vouch for its last line with {--match}.");
    doc_line(doc, INK_PLAIN, "Or, if it is the one counted below, use this:");
    doc_verbatim(doc, "  ", answer->command);
}

static void add_nothing_found(Document *doc, const ProvokeAnswer *answer)
{
    static const char *const verdicts[] = { NULL, "no gain", "never failed", "untestable",
                                            "unfinished" };
    const char *const headlines[] = {
        [PROVOKE_NO_GAIN] = answer->has_ends
                                ? "No condition tells the ends apart better than the plain test."
                                : "No condition was shown to beat the plain test.",
        [PROVOKE_NEVER_FAILED] = answer->failures->len
                                     ? "The test failed only in ways that do not count."
                                     : "The test never failed, under any condition.",
        [PROVOKE_UNTESTABLE] = "The plain test gives no result: see its log, and any --case.",
        [PROVOKE_UNFINISHED] = "The search for a condition is not finished.",
    };
    doc_verdict(doc, INK_WARN, verdicts[answer->outcome]);
    doc_headline(doc, INK_WARN, "%s", headlines[answer->outcome]);
    if (counts_total(arm_total(answer->plain->arm).counts))
        add_yield(doc, "  Plain runs:", arm_total(answer->plain->arm));
    g_autofree char *report = shell_join((const char *[]){ answer->report, NULL });
    if (answer->outcome == PROVOKE_UNFINISHED)
        doc_line(doc, INK_PLAIN, "To go on: {bisector provoke --resume --report %s}", report);
}

static void add_failures(Document *doc, const ProvokeAnswer *answer)
{
    static const char *const kinds[] = { "counted", "another failure", "copies may collide",
                                         "only a slowdown" };
    doc_table(doc, "failures", 0,
              "judged=Taken as|#all=Times seen|#plain=In plain runs|mostly under|&message");
    doc_table_title(doc, "Failures", NULL);
    for (size_t i = 0; i < MIN(answer->failures->len, FAILURES_SHOWN); i++) {
        const ProvokedFailures *group = &g_array_index(answer->failures, ProvokedFailures, i);
        doc_cells(doc, "%s|%s|%s|{%s}|%s", kinds[group->kind], grouped(group->count).text,
                  grouped(group->in_plain).text, group->condition, group->signature);
    }
    if (answer->failures->len > FAILURES_SHOWN)
        doc_line(doc, INK_PLAIN, "and %u more, which {--format json} lists",
                 answer->failures->len - FAILURES_SHOWN);
}

static void add_log(Document *doc, const ProvokeAnswer *answer)
{
    if (!answer->log.step || !*answer->log.cut.text)
        return;
    bool counts = g_array_index(answer->failures, ProvokedFailures, 0).kind == FAILURE_WANTED;
    g_autofree char *title = g_strdup_printf(
        "A failure%s under %s", counts ? "" : " that does not count,", answer->log_condition);
    log_excerpt_view(doc, title, &answer->log);
}

static void add_tried(Document *doc, const ProvokeAnswer *answer)
{
    doc_table(doc, "conditions", 0,
              "condition|%s|#a second=Failures a second|#time=Time spent|not used, since",
              answer->has_ends ? "#old|#new" : "#failed|#rate");
    doc_table_title(doc, "Conditions tried", NULL);
    for (size_t i = 0; i < MIN(answer->tried->len, CONDITIONS_SHOWN); i++) {
        const ArmLog *log = answer->tried->pdata[i];
        Yield all = arm_total(log->arm);
        doc_cells(
            doc, "{%s}%s|%s|%s|%s|%s|%s", log->text,
            log == answer->plain && !g_str_equal(log->text, "plain") ? " (plain)" : "",
            fraction_of(answer->has_ends ? log->arm->trial[0] : all).text,
            (answer->has_ends ? fraction_of(log->arm->trial[1]) : percent(counts_rate(all.counts)))
                .text,
            amount(yield_speed(all)).text, duration(all.seconds).text,
            log->obstacle ? log->obstacle : "");
    }
    if (answer->tried->len > CONDITIONS_SHOWN)
        doc_line(doc, INK_PLAIN, "and %u more, which {--format json} lists",
                 answer->tried->len - CONDITIONS_SHOWN);
}

/* Neighbours with one reason share a line. */
static void add_left_out(Document *doc, json_t *left_out)
{
    const char *name;
    json_t *reason, *last = NULL;
    json_object_foreach (left_out, name, reason) {
        if (json_equal(reason, last))
            doc_add(doc, INK_PLAIN, ", %s", name);
        else
            doc_line(doc, INK_PLAIN, "Not tried (%s): %s", json_text_value(reason), name);
        last = reason;
    }
}

static void add_reach(Document *doc, const ProvokeAnswer *answer)
{
    bool is_local = false;
    for (size_t i = 0; i < answer->tried->len; i++)
        is_local |= condition_is_local(((const ArmLog *)answer->tried->pdata[i])->text);
    if (is_local)
        condition_notes_view_reach(doc);
}

void provoke_view(Document *doc, const void *data)
{
    const ProvokeAnswer *answer = data;
    doc_source(doc, "provoke", answer->report);
    if (answer->outcome == PROVOKE_UNCONFIRMED)
        add_unconfirmed(doc, answer);
    else if (answer->best)
        add_found(doc, answer);
    else
        add_nothing_found(doc, answer);
    doc_fact(doc, "Runs", grouped(answer->state->runs).text);
    add_failures(doc, answer);
    add_log(doc, answer);
    add_tried(doc, answer);
    add_left_out(doc, json_object_get(answer->state->catalogue, "left_out"));
    add_reach(doc, answer);
    const char *name, *lead = "Naps cannot reach, or see past:";
    json_t *value;
    json_object_foreach (answer->state->unreached, name, value) {
        if (lead)
            doc_line(doc, INK_PLAIN, "%s", g_steal_pointer(&lead));
        doc_add(doc, INK_PLAIN, " {%s}", name);
    }
}
