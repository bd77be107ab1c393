#include "src/questions/compare/old_view.h"

#include "src/base/text.h"
#include "stats/power.h"

/* "5%", or "5/100 (5%)" if it was measured. */
static char *describe_rate(const json_t *rate)
{
    double percent = 100 * json_get_number(rate, "rate");
    if (!json_object_get(rate, "failed"))
        return g_strdup_printf("%g%%", percent);
    json_int_t failed = json_get_int(rate, "failed");
    return g_strdup_printf("%lld/%lld (%.3g%%)", failed, failed + json_get_int(rate, "passed"),
                           percent);
}

static void add_fix(const json_t *answer, Page *page, const char *old)
{
    json_int_t iterations = json_get_int(answer, "iterations");
    page_line(page, INK_PLAIN, "To show at alpha=%g that a fault seen at %s is fixed:",
              json_get_number(answer, "alpha"), old);
    if (iterations)
        page_line(page, INK_BOLD, "%lld iteration%s without a failure.", iterations,
                  plural_s(iterations));
    else
        page_line(page, INK_BOLD, "more than %d iterations.", POWER_MAX_RUNS);
}

static void add_change(const json_t *answer, Page *page, const char *old)
{
    g_autofree char *new = describe_rate(json_object_get(answer, "new"));
    json_int_t iterations = json_get_int(answer, "iterations");
    page_line(page, INK_PLAIN, "To detect a change from %s to %s with %g%% power at alpha=%g:", old,
              new, 100 * json_get_number(answer, "power"), json_get_number(answer, "alpha"));
    page_line(page, INK_BOLD, "%s%lld iterations of each side.", iterations ? "" : "more than ",
              iterations ? iterations : POWER_MAX_RUNS);

    const json_t *new_only = json_object_get(answer, "iterations_new_only");
    if (json_is_integer(new_only))
        page_line(page, INK_PLAIN, "Or keep the old counts, and run the new side %lld times.",
                  json_integer_value(new_only));
    else if (new_only)
        page_line(page, INK_PLAIN,
                  "The old counts are too few for runs of the new side alone to do.");
}

void text_plan(const json_t *answer, Page *page)
{
    g_autofree char *old = describe_rate(json_object_get(answer, "old"));
    (json_object_get(answer, "new") ? add_change : add_fix)(answer, page, old);
}
