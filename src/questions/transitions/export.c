#include "src/questions/transitions/export.h"

#include "reports/count/logs.h"
#include "src/base/error.h"
#include "src/base/files.h"

static bool export_text(const char *stem, const char *ending, const GString *text, GError **error)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    return make_parent_dirs(path, error) && file_write(path, text->str, text->len, error);
}

static bool export_capture(const OutputSearch *outputs, const Channel *channel, size_t commit,
                           const char *dir, GError **error)
{
    const Capture *capture = channel_capture(channel, commit);
    g_autofree char *folder = name_as_filename(channel->name);
    g_autofree char *id = name_as_filename(point_label(capture->commit).text);
    int width = g_snprintf(NULL, 0, "%zu", outputs->map->graph.n_points - 1);
    g_autofree char *stem = g_strdup_printf("%s/%s/%0*zu-%s", dir, folder, width, commit, id);
    g_autoptr(GString) raw = capture_text(capture, error);
    g_autoptr(GString) masked = raw ? channel_normalise(channel, capture, error) : NULL;
    return masked && export_text(stem, ".log", raw, error) &&
           export_text(stem, ".txt", masked, error);
}

bool outputs_export(const OutputSearch *outputs, const char *dir, GError **error)
{
    if (!outputs)
        return fail(error, "a search of --rates compares no outputs; give -oexport-logs=DIR");
    for (size_t i = 0; i < outputs->channels->len; i++)
        for (size_t k = 0; k < outputs->visited->len; k++)
            if (!export_capture(outputs, outputs->channels->pdata[i],
                                g_array_index(outputs->visited, size_t, k), dir, error))
                return false;
    return true;
}
