/* Failures by message, and where they bunch up in time. */
#include "src/questions/run/view_parts.h"

enum { GROUPS_LISTED = 10, GROUPS_TABLED = 100, GROUP_CASES_SHOWN = 3, GROUP_ITERATIONS_SHOWN = 8 };
static const char TITLE[] = "Failures by message";

static const char *message_or_none(const char *message)
{
    return message && *message ? message : "(no message)";
}

static void add_case_names(Document *doc, const FailureGroup *group)
{
    guint count = g_hash_table_size(group->cases);
    for (size_t i = 0; i < MIN(count, GROUP_CASES_SHOWN); i++)
        doc_add(doc, INK_PLAIN, "%s%s", i ? ", " : "", (const char *)group->first_cases->pdata[i]);
    if (count > GROUP_CASES_SHOWN)
        doc_add(doc, INK_PLAIN, " and %u more", count - GROUP_CASES_SHOWN);
}

static void add_iteration_links(Document *doc, const RunTimeline *timeline, const Spans *numbers)
{
    uint64_t shown = 0, count = spans_count(numbers);
    for (size_t i = 0; i < numbers->len; i++)
        for (Span rest = spans_at(numbers, i);
             rest.first <= rest.last && shown < GROUP_ITERATIONS_SHOWN; rest.first++, shown++) {
            Figure name = figure("#%" PRIu64, rest.first);
            Figure anchor = log_anchor(timeline, (Span){ rest.first, rest.first });
            if (*anchor.text)
                doc_add_link(doc, anchor.text, name.text);
            doc_add(doc, INK_PLAIN, "%s ", *anchor.text ? "" : name.text);
        }
    if (count > shown)
        doc_add(doc, INK_PLAIN, "and %s more", grouped(count - shown).text);
}

static void add_group_table(Document *doc, const GPtrArray *groups, const RunTimeline *timeline)
{
    doc_table(doc, "failures", 0, "example|#times|&cases|&iterations");
    doc_table_title(doc, TITLE,
                    "Messages that differ only in numbers, addresses and the like count as one.");
    for (size_t i = 0; i < MIN(groups->len, GROUPS_TABLED); i++) {
        const FailureGroup *group = groups->pdata[i];
        doc_cells(doc, "%s|%" PRIu64 "|", message_or_none(group->example), group->count);
        add_case_names(doc, group);
        doc_cells(doc, "%s", "");
        add_iteration_links(doc, timeline, group->numbers);
    }
    doc_left_out(doc, groups->len, GROUPS_TABLED, "messages");
}

static void list_groups(Document *doc, const GPtrArray *groups)
{
    if (!groups->len || (groups->len == 1 && !*((const FailureGroup *)groups->pdata[0])->message))
        return;
    doc_heading(doc, INK_BOLD, "%s", TITLE);
    for (size_t i = 0; i < MIN(groups->len, GROUPS_LISTED); i++) {
        const FailureGroup *group = groups->pdata[i];
        g_autofree char *list = spans_format(group->numbers, RANGES_SHOWN);
        doc_line(doc, INK_PLAIN, "    %" PRIu64 " x %s", group->count,
                 message_or_none(group->message));
        doc_line(doc, INK_PLAIN, "        #%s in ", list);
        add_case_names(doc, group);
    }
    if (groups->len > GROUPS_LISTED)
        doc_line(doc, INK_PLAIN, "    and %u other messages", groups->len - GROUPS_LISTED);
}

void run_view_failure_groups(Document *doc, const RunAnswer *answer)
{
    if (doc_is_page(doc))
        add_group_table(doc, answer->failures->list, answer->timeline);
    else
        list_groups(doc, answer->failures->list);
}

void run_view_clusters(Document *doc, const RunAnswer *answer)
{
    Ink aside = doc_is_page(doc) ? INK_WARN : INK_PLAIN; /* in the same box as the warning */
    for (size_t i = 0; i < answer->failures->clusters->len; i++) {
        const FailureCluster *cluster = answer->failures->clusters->pdata[i];
        doc_gap(doc);
        doc_line(doc, INK_WARN,
                 "Failures cluster in time: %" PRIu64 " of the %" PRIu64
                 " iterations from #%" PRIu64 " to #%" PRIu64 ", against %" PRIu64
                 " of the other %" PRIu64 " (p < %.1g).",
                 cluster->inside.failed, counts_total(cluster->inside), cluster->numbers.first,
                 cluster->numbers.last, cluster->elsewhere.failed, counts_total(cluster->elsewhere),
                 MAX(cluster->p, 1e-9));
        if (cluster->message)
            doc_line(doc, aside, "    message: %s", cluster->message);
        if (cluster->first_started && cluster->last_started)
            doc_line(doc, aside, "    from %s to %s; check what else changed then",
                     date_and_time(cluster->first_started).text,
                     date_and_time(cluster->last_started).text);
    }
}
