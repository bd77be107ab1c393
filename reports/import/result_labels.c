#include "reports/import/result_labels.h"

#include "src/base/text.h"

static int number_at(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

static int64_t time_of(const GMatchInfo *match)
{
    g_autofree char *offset = g_match_info_fetch(match, 8);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(offset && *offset ? offset : "UTC");
    g_autoptr(GDateTime) time =
        zone ? g_date_time_new(zone, number_at(match, 1), number_at(match, 3), number_at(match, 4),
                               number_at(match, 5), number_at(match, 6), number_at(match, 7))
             : NULL;
    return time ? g_date_time_to_unix(time) * 1000 : 0;
}

int64_t time_in_path(const char *text, char **rest)
{
    static GRegex *regex;
    const GRegex *date = regex_once(
        &regex, "(?<![0-9])(19[89]\\d|20\\d\\d)([-_./]?)(0[1-9]|1[0-2])\\2([0-2]\\d|3[01])"
                "(?:[-T_ .]?([01]\\d|2[0-3])[-:._]?([0-5]\\d)(?:[-:._]?([0-5]\\d)(?:\\.\\d+)?)?"
                "(?:Z|([-+][01]\\d:?[0-5]\\d))?)?(?![0-9a-f])");
    g_autoptr(GMatchInfo) match = NULL;
    int64_t time_ms = 0;
    for (g_regex_match(date, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        time_ms = time_of(match);
    if (rest)
        *rest = g_regex_replace_literal(date, text, -1, 0, "", 0, NULL);
    return time_ms;
}

static char *first_match(GRegex **regex, const char *pattern, const GString *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(regex_once(regex, pattern), text->str, (gssize)text->len, 0, 0,
                              &match, NULL)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

/* JUnit's and NUnit's properties in either order of attributes, and a comment of TAP. */
#define PROPERTY(names)                                                                            \
    "(?im)(?|<property\\s(?=[^>]*\\bname=[\"'](?:" names                                           \
    ")[\"'])[^>]*\\bvalue=[\"']([^\"'<>]{1,200})[\"']"                                             \
    "|^# ?(?:" names ") ?[:=] *(\\S{1,200})\\s*$)"

ResultLabels result_labels_read(const GString *start)
{
    static GRegex *time, *commit, *branch, *board, *platform;
    g_autofree char *stamp = first_match(
        &time,
        "(?m)(?:<(?:testsuites?|test-run|Times)\\s[^>]*?\\b(?:timestamp|start-time|start)=[\"']|"
        "^\\{\"Time\":\"|^# ?(?i:date|timestamp): *)(\\d{4}-[-+0-9TZ :.]{5,40})",
        start);
    int64_t time_ms = stamp ? time_in_path(stamp, NULL) : 0;
    return (ResultLabels){
        time_ms,
        first_match(&commit,
                    PROPERTY("(?:(?:git|github|ci|vcs|build)[-_. ]?)?(?:commit|revision|rev|sha1?)"
                             "(?:[-_. ]?(?:id|sha|hash))?|git[-_.]?hash"),
                    start),
        first_match(&branch, PROPERTY("(?:git[-_.]?|ci_commit_)?branch(?:_name)?|github_ref_name"),
                    start),
        first_match(&board, PROPERTY("board|device|dut"), start),
        first_match(&platform, PROPERTY("platform|matrix"), start),
    };
}

void result_labels_clear(ResultLabels *labels)
{
    g_free(labels->commit);
    g_free(labels->branch);
    g_free(labels->board);
    g_free(labels->platform);
}
