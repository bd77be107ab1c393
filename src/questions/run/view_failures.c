/* Failures by message, and where they bunch up in time. */
#include "src/questions/run/view_parts.h"

enum { GROUPS_LISTED = 10, GROUPS_TABLED = 100, GROUP_CASES_SHOWN = 3, GROUP_RANGES_SHOWN = 6 };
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

static void add_group_table(Document *doc, const GPtrArray *groups, const RunTimeline *timeline)
{
    doc_table(doc, "failures", 0, "example|#times|log|&cases|&iterations");
    doc_table_title(doc, TITLE,
                    "Messages that differ only in numbers, addresses and the like count as one.");
    for (size_t i = 0; i < MIN(groups->len, GROUPS_TABLED); i++) {
        const FailureGroup *group = groups->pdata[i];
        doc_cells(doc, "%s|%" PRIu64 "|", message_or_none(group->example), group->count);
        run_view_failure_link(doc, timeline, group);
        doc_cells(doc, "%s", "");
        add_case_names(doc, group);
        g_autoptr(GString) list = g_string_new(NULL);
        g_autofree char *ranges = spans_format(group->numbers, GROUP_RANGES_SHOWN);
        g_string_replace(g_string_append(list, ranges), ",", ", ", 0);
        doc_cells(doc, "#%s", list->str);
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
        const FailureExcerpt *example =
            doc_is_page(doc) ? run_timeline_failure(answer->timeline, cluster) : NULL;
        if (example) {
            doc_line(doc, aside, "A typical failure, of {%s}: log ", example->name);
            run_view_failure_link(doc, answer->timeline, cluster);
        }
    }
}
