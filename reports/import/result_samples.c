#include "reports/import/result_samples.h"

GPtrArray *results_split_runs(const Results *results)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)results_free);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < measurements_size(results->measurements); i++) {
        const Measurement *item = measurement_at(results->measurements, i);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, item->name));
        g_hash_table_insert(counts, (void *)item->name, GSIZE_TO_POINTER(place + 1));
        if (place == runs->len)
            g_ptr_array_add(runs, results_new());
        Results *run = runs->pdata[place];
        bool has_failed = g_strcmp0(item->missing, RUN_FAILED_REASON) == 0;
        case_set_add(run->cases, item->name + strlen("time:"),
                     has_failed ? OUTCOME_FAILED : OUTCOME_PASSED, NULL);
        measurements_append(&run->measurements, item, 1);
    }
    return runs;
}
