#include "src/questions/compare/command_shared.h"

#include "reports/render/csv.h"
#include "reports/render/html_pages.h"
#include "reports/render/junit_xml.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/questions/compare/old_view.h"
#include "src/questions/shared/comparison_json.h"

const Option comparison_flags[] = {
    { "alpha", OPTION_ALPHA, "ALPHA", "accepted chance of a false alarm", "5%",
      .traits = FLAG_KEPT },
    { "test", OPTION_CHOICE, TEST_NAMES, "the exact test", "fisher", .traits = FLAG_KEPT },
    { "correction", OPTION_CHOICE, CORRECTION_NAMES, "how to allow for testing many cases", "holm",
      .traits = FLAG_KEPT },
    { "non-significant", OPTION_SWITCH, .help = "show every shared case", .traits = FLAG_KEPT },
    { "case", OPTION_TEXT, "GLOB", "compare just these cases",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "remove-tag", OPTION_TEXT, "TAG", "drop [TAG=...] from the names of cases",
      .traits = FLAG_REPEATED | FLAG_KEPT },
    { "pool-boards", OPTION_SWITCH, .help = "ignore which board ran what", .traits = FLAG_KEPT },
    { 0 },
};

static const Renderer renderers[] = { { "text", text_compare },
                                      { "html", html_compare },
                                      { "csv", csv_compare },
                                      { "junit", junit_compare },
                                      { 0 } };

static void pairing_options_clear(PairingOptions *options)
{
    g_strfreev(options->remove_tags);
    g_strfreev(options->only_cases);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairingOptions, pairing_options_clear)

static PairingOptions pairing_options(const json_t *options)
{
    return (PairingOptions){ .remove_tags = json_to_strv(json_object_get(options, "remove-tag")),
                             .only_cases = json_to_strv(json_object_get(options, "case")),
                             .pool_boards = json_get_bool(options, "pool-boards") };
}

static int choice(const json_t *options, const char *key, const char *choices)
{
    return MAX(0, parse_choice(json_get_text_or(options, key, ""), choices, NULL));
}

int comparing_show(const Sample *old, const Sample *new, const json_t *options, const Args *args,
                   GError **error)
{
    g_auto(PairingOptions) pairing = pairing_options(options);
    double alpha = json_get_number(options, "alpha");
    CompareOptions chosen = { .alpha = alpha > 0 && alpha < 1 ? alpha : DEFAULT_ALPHA,
                              .test = choice(options, "test", TEST_NAMES),
                              .correction = choice(options, "correction", CORRECTION_NAMES),
                              .non_significant = json_get_bool(options, "non-significant"),
                              .pairing = pairing };
    g_autoptr(Comparison) comparison = comparison_new(old, new, &chosen, error);
    if (!comparison)
        return STATUS_ERROR;
    if (*pairing.only_cases && !comparison->pairing->pairs->len &&
        (old->iterations || new->iterations)) {
        error_set(error, "--case '%s' matches no case", *pairing.only_cases);
        return STATUS_ERROR;
    }
    g_autoptr(json_t) answer = comparison_to_json(comparison);
    return answer_print(answer, args, renderers, error)
               ? verdict_status(comparison_verdict(comparison))
               : STATUS_ERROR;
}

const char *comparing_only_case(const Sample *sample, const json_t *options, GError **error)
{
    g_auto(PairingOptions) chosen = pairing_options(options);
    g_autoptr(Pairing) pairing = pairing_new(sample, sample, &chosen);
    if (pairing->pairs->len <= 1)
        return pairing->pairs->len ? ((Pair *)pairing->pairs->pdata[0])->name : "test";
    error_set(error, "counts stand for one case, but %s has %u; choose one with --case",
              sample->name, pairing->pairs->len);
    return NULL;
}
