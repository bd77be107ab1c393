#include "reports/file/artifacts.h"

#include "reports/file/record.h"

char *artifacts_of_iteration(const Iteration *iteration)
{
    g_autofree char *id = iteration_id(iteration);
    return iteration->artifact_root && !strchr(id, '/')
               ? g_build_filename(iteration->artifact_root, id, NULL)
               : NULL;
}

char *artifacts_of_step(const Iteration *iteration, const StepResult *step)
{
    const char *own = json_get_text(step->data, "artifacts");
    return own ? g_strdup(own) : artifacts_of_iteration(iteration);
}

GHashTable *artifacts_uploaded(const Report *report)
{
    GHashTable *uploads = g_hash_table_new(g_str_hash, g_str_equal);
    size_t i;
    json_t *record;
    json_array_foreach (report->records, i, record)
        if (record_is(record, "upload") && json_get_text(record, "path") &&
            json_get_text(record, "url"))
            g_hash_table_insert(uploads, (void *)json_get_text(record, "path"), record);
    return uploads;
}
