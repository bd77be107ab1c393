#include "src/questions/diverge/coverage.h"

#include <stdlib.h>

enum { WAYS_PER_SITE = 16, USES_PER_HINT = 4, MAX_HINTS = 64 };

struct Coverage {
    const VersionPair *pair;
    GHashTable *seen[SIDES]; /* the numbers of "cover" lines */
    GHashTable *hint_uses;
};

/* Takes the number of a "cover" line. True if that site has changed. */
static bool mark_site(const Outline *outline, guint32 number)
{
    CodeSite *site = outline ? outline_site(outline, number / WAYS_PER_SITE) : NULL;
    if (site)
        site->has_run = true;
    return site && site->is_changed;
}

Coverage *coverage_new(const VersionPair *pair)
{
    Coverage *coverage = g_new(Coverage, 1);
    *coverage = (Coverage){ pair,
                            { g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL) },
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    const GArray *saved = pair->suite && pair->outlines[OLD] ? pair->suite->covered : NULL;
    for (unsigned i = 0; saved && i < saved->len; i++)
        mark_site(pair->outlines[OLD], g_array_index(saved, guint32, i));
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    g_hash_table_unref(coverage->seen[OLD]);
    g_hash_table_unref(coverage->seen[NEW]);
    g_hash_table_unref(coverage->hint_uses);
    g_free(coverage);
}

static unsigned hint_uses(const Coverage *coverage, const char *hint)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(coverage->hint_uses, hint));
}

static void add_unseen(json_t *news, const Coverage *coverage, TraceSide side, char *numbers)
{
    for (char *end;; numbers = end) {
        guint32 number = strtoul(numbers, &end, 10);
        if (end == numbers)
            return;
        if (!g_hash_table_contains(coverage->seen[side], GUINT_TO_POINTER(number)))
            json_append_at(news, side_names[side], json_integer(number));
    }
}

json_t *coverage_news(const Coverage *coverage, Trace *const traces[SIDES])
{
    if (!traces[OLD]->news && !traces[NEW]->news)
        return NULL;
    g_autoptr(json_t) news = json_object();
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(json_t) hints = json_array();
    for (TraceSide side = OLD; side < SIDES; side++) {
        g_auto(GStrv) lines =
            g_strsplit(traces[side]->news ? traces[side]->news->str : "", "\n", 0);
        size_t most = json_array_size(hints) + MAX_HINTS;
        for (char **line = lines; *line; line++) {
            char *rest = strchrnul(*line, ' ');
            if (g_str_has_prefix(*line, "cover "))
                add_unseen(news, coverage, side, rest);
            else if (*rest && json_array_size(hints) < most &&
                     hint_uses(coverage, rest + 1) < USES_PER_HINT &&
                     g_hash_table_add(taken, g_strdup(rest)))
                json_array_append_new(hints, json_text(rest + 1));
        }
    }
    if (!json_object_size(news))
        return NULL;
    json_object_set(news, "hints", hints);
    return g_steal_pointer(&news);
}

void coverage_add(Coverage *coverage, const json_t *news, InputFeedback *feedback)
{
    if (!news)
        return;
    for (TraceSide side = OLD; side < SIDES; side++) {
        const json_t *numbers = json_object_get(news, side_names[side]);
        for (size_t i = 0; i < json_array_size(numbers); i++) {
            guint32 number = (guint32)json_integer_value(json_array_get(numbers, i));
            g_hash_table_add(coverage->seen[side], GUINT_TO_POINTER(number));
            feedback->is_on_target |= mark_site(coverage->pair->outlines[side], number);
        }
    }
    feedback->is_covering = true;
    feedback->hints = json_to_strv(json_object_get(news, "hints"));
    for (char **hint = feedback->hints; *hint; hint++)
        g_hash_table_insert(coverage->hint_uses, g_strdup(*hint),
                            GUINT_TO_POINTER(hint_uses(coverage, *hint) + 1));
}

static int by_place(const void *first, const void *second)
{
    const CodeSite *a = *(CodeSite *const *)first, *b = *(CodeSite *const *)second;
    int order = strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* The gravest comes last. */
typedef enum { MISS_NONE, MISS_CONSTANT, MISS_ANSWER, MISS_FALSE, MISS_TRUE, MISS_RUN } LineMiss;

static LineMiss miss_of(const CodeSite *site, CoverageDoubt doubt)
{
    static const LineMiss by_kind[SITE_KINDS] = { MISS_RUN, MISS_TRUE, MISS_FALSE, MISS_ANSWER };
    if (!site->has_run && (site->kind == SITE_STATEMENT || doubt >= DOUBT_OUTCOMES))
        return by_kind[site->kind];
    return site->is_tuned && doubt >= DOUBT_CONSTANTS ? MISS_CONSTANT : MISS_NONE;
}

/* A line is missed if any changed site on it is. Gives the number of changed lines. */
static unsigned add_missed(json_t *missed, const VersionPair *pair, TraceSide side,
                           CoverageDoubt doubt)
{
    static const char *const reasons[] = { "",           "constant-unseen",
                                           "one-answer", "never-false",
                                           "never-true", "never-ran" };
    g_autoptr(GPtrArray) sites =
        outline_changes_in_reach(pair->outlines[side], pair_function(pair, side));
    g_ptr_array_sort(sites, by_place);
    unsigned n_lines = 0;
    LineMiss miss = MISS_NONE;
    for (unsigned i = 0; i < sites->len; i++) {
        const CodeSite *site = sites->pdata[i];
        miss = MAX(miss, miss_of(site, doubt));
        if (i + 1 < sites->len && !by_place(&sites->pdata[i], &sites->pdata[i + 1]))
            continue;
        n_lines++;
        if (miss != MISS_NONE)
            json_array_append_new(missed, json_pack("{sssosiss}", "version", side_names[side],
                                                    "file", json_text(site->file), "line",
                                                    site->line, "reason", reasons[miss]));
        miss = MISS_NONE;
    }
    return n_lines;
}

json_t *coverage_summary(const Coverage *coverage, CoverageDoubt doubt)
{
    const VersionPair *pair = coverage->pair;
    if (!pair->outlines[OLD] || !pair->outlines[NEW])
        return json_object();
    json_t *missed = json_array();
    unsigned n_lines = add_missed(missed, pair, OLD, doubt);
    n_lines += add_missed(missed, pair, NEW, doubt);
    return json_pack("{siso}", "changed_lines", n_lines, "missed_lines", missed);
}
