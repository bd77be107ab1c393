#include "src/questions/shared/inner/state.h"

#include "reports/file/record.h"
#include "src/base/error.h"

size_t inner_find(const json_t *begun, const char *culprit, const char *base, const char *path)
{
    size_t i;
    json_t *record;
    json_array_foreach (begun, i, record)
        if (g_strcmp0(json_get_text(record, "culprit"), culprit) == 0 &&
            g_strcmp0(json_get_text(record, "base"), base) == 0 &&
            g_strcmp0(json_get_text(record, "path"), path) == 0)
            break;
    return i;
}

json_t *inner_records(const json_t *records)
{
    size_t i;
    json_t *record, *begun = json_array();
    json_array_foreach (records, i, record) {
        if (!record_is(record, "submodule") || !json_get_int(record, "stage"))
            continue;
        size_t place = inner_find(begun, json_get_text(record, "culprit"),
                                  json_get_text(record, "base"), json_get_text(record, "path"));
        if (place < json_array_size(begun))
            json_array_set(begun, place, record);
        else
            json_array_append(begun, record);
    }
    return begun;
}

Map *inner_own_map(const json_t *record, const Map *map, GError **error)
{
    g_auto(GStrv) ids = json_to_strv(json_object_get(record, "ids"));
    Map *own = map_with_ids(map, ids);
    return own ? own : fail_null(error, "the report's list of a submodule's commits is damaged");
}

json_t *inner_record_to_json(const json_t *record)
{
    json_t *object =
        json_pack("{ss ss sn}", "outcome", "undecided", "reason", "problem", "culprit");
    static const char *const keys[] = { "path", "old", "new", "base", "problem" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set_new(object, keys[i], json_text(json_get_text(record, keys[i])));
    return object;
}

void inner_write_other_change(json_t *answer)
{
    json_with(answer,
              json_pack("{ss ss sn}", "outcome", "undecided", "reason", "other-change", "culprit"));
}

/* A nested search may name nothing, and the commit around it is then the best answer. */
void inner_write_json(json_t *searches, json_t *answer)
{
    json_t *inner = NULL;
    for (size_t i = 0; i < json_array_size(searches); i++) {
        json_t *search = json_array_get(searches, i);
        if (json_get_text(search, "culprit") || !json_get_text(inner, "culprit"))
            inner = search;
    }
    json_object_update_new(answer,
                           json_pack("{sO? so}", "inner", inner, "inner_searches", searches));
}
