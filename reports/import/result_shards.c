#include "reports/import/result_shards.h"

#include "reports/import/result_runs.h"
#include "src/base/spans.h"
#include "src/base/text.h"

#include <inttypes.h>

/* How a path numbers a shard, from the surest sign to the weakest. */
typedef enum { SHARD_OF_TOTAL, SHARD_BY_WORD, SHARD_BARE, SHARD_STYLES } ShardStyle;

static const char *const PATTERNS[SHARD_STYLES] = {
    "(?i)(?<!\\d)(\\d{1,4})[-_ ]?of[-_ ]?(\\d{1,4})(?!\\d)",
    "(?i)(?<![a-z])(?:shard|chunk|split|slice|part|partition)[-_. /]?(\\d{1,4})(?!\\d)",
    "(?<![^-_. /])(0|[1-9]\\d{0,3})(?![^-_. /])",
};

/* The shards of one run whose paths are alike up to their number. */
typedef struct {
    ResultFile *first;
    ShardStyle style;
    uint64_t total; /* as the paths say; or 0 */
    Spans *numbers;
    char *family; /* shared by the run's series that have the same total, if they say one */
} ShardSeries;

static void series_free(void *data)
{
    ShardSeries *series = data;
    g_array_unref(series->numbers);
    g_free(series->family);
    g_free(series);
}

static uint64_t captured_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

static bool add_shard(GHashTable *table, ResultFile *file, const GRegex *regex, ShardStyle style)
{
    const char *run = file->run ? file->run : "";
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    if (!g_regex_match_full(regex, file->inner, -1, (int)strlen(run), 0, &match, NULL))
        return false;
    g_match_info_fetch_pos(match, 1, &start, NULL);
    uint64_t number = captured_number(match, 1), total = captured_number(match, 2);
    g_autofree char *before = g_strndup(file->inner, start), *shape = path_shape(before);
    g_autofree char *key = g_strdup_printf("%d %" PRIu64 " %s//%s", style, total, run, shape);
    ShardSeries *series = g_hash_table_lookup(table, key);
    if (!series) {
        series = g_new(ShardSeries, 1);
        *series =
            (ShardSeries){ file, style, total, spans_new(),
                           style == SHARD_BARE ? g_strdup(key)
                                               : g_strdup_printf("%" PRIu64 " %s", total, run) };
        g_hash_table_insert(table, g_steal_pointer(&key), series);
    }
    spans_add(series->numbers, number, number);
    return true;
}

/* The first shard that is surely missing; or 0. With no total, few enough must be missing that the
 * numbers cannot be versions or ids. */
static uint64_t find_missing_shard(const ShardSeries *series, const Spans *numbers)
{
    uint64_t count = spans_count(numbers), from_zero = spans_contain(numbers, 0);
    uint64_t expected = MAX(series->total, spans_last(numbers) + from_zero);
    Span first = spans_at(numbers, 0);
    bool is_sure = series->style == SHARD_OF_TOTAL  ? spans_last(numbers) <= series->total
                   : series->style == SHARD_BY_WORD ? count > 1 && 2 * count >= expected
                                                    : first.first <= 1 && 4 * count >= 3 * expected;
    /* The same shard, run many times, was chosen on purpose. */
    if (!is_sure || count >= expected || (count == 1 && series->first->run))
        return 0;
    return first.first > 1 ? 1 : first.last + 1;
}

/* Series that share no number are one, which was spread over folders or machines. */
static void check_family(const GPtrArray *family)
{
    g_autoptr(Spans) all = spans_new();
    uint64_t count = 0;
    for (size_t i = 0; i < family->len; i++) {
        const ShardSeries *series = family->pdata[i];
        spans_sort(series->numbers);
        spans_add_all(all, series->numbers);
        count += spans_count(series->numbers);
    }
    spans_sort(all);
    bool is_one = count == spans_count(all);
    for (size_t i = 0; i < family->len; i++) {
        const ShardSeries *series = family->pdata[i];
        const Spans *numbers = is_one || spans_count(series->numbers) == 1 ? all : series->numbers;
        uint64_t missing = is_one || spans_count(all) > 1 ? find_missing_shard(series, numbers) : 0;
        if (missing && !series->first->gap)
            series->first->gap = g_strdup_printf("shard %" PRIu64 " is missing beside %s", missing,
                                                 series->first->path);
    }
}

void result_shards_check(const GPtrArray *files)
{
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, series_free);
    GRegex *regexes[SHARD_STYLES];
    for (ShardStyle style = 0; style < SHARD_STYLES; style++)
        regexes[style] = regex_compile(PATTERNS[style], NULL);
    for (size_t i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        for (ShardStyle style = 0; file->counts && style < SHARD_STYLES; style++)
            if (add_shard(table, file, regexes[style], style))
                break;
    }
    for (ShardStyle style = 0; style < SHARD_STYLES; style++)
        g_regex_unref(regexes[style]);

    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iterator;
    void *value;
    for (g_hash_table_iter_init(&iterator, table);
         g_hash_table_iter_next(&iterator, NULL, &value);) {
        ShardSeries *series = value;
        if (!g_hash_table_contains(families, series->family))
            g_hash_table_insert(families, series->family, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(families, series->family), series);
    }
    for (g_hash_table_iter_init(&iterator, families);
         g_hash_table_iter_next(&iterator, NULL, &value);)
        check_family(value);
}
