/* Reads the pairs of points that the user gave. */
#include "src/base/error.h"
#include "src/questions/diverge/pair.h"
#include "steps/languages/point.h"

/* The point's index among that side's, where it is added if it is new and `may_add`. */
static int index_of(json_t *points, const char *typed, bool may_add, GError **error)
{
    g_autoptr(TracePoint) point = point_parse(typed, error);
    if (!point)
        return -1;
    g_autofree char *text = point_text(point);
    g_autoptr(json_t) wanted = json_text(text);
    for (size_t i = 0; i < json_array_size(points); i++)
        if (json_equal(wanted, json_array_get(points, i)))
            return (int)i;
    if (!may_add)
        error_set(error, "the suite has no point %s", text);
    else if (json_array_size(points) == MAX_POINTS)
        error_set(error, "a version can have at most %d points", MAX_POINTS);
    else if (json_array_append(points, wanted) == 0)
        return (int)json_array_size(points) - 1;
    return -1;
}

static bool read_pair(VersionPair *pair, json_t *const points[SIDES], const char *text,
                      GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    const char *old = sides[0] ? sides[0] : "";
    const char *new = sides[0] && sides[1] ? sides[1] : old;
    if (pair->is_single && new != old)
        return fail(error, "'%s': with one version, give one point", text);
    /* Beside a suite of one point, a lone point says where that one has moved to. */
    bool has_moved = pair->suite && new == old &&json_array_size(points[OLD]) == 1;
    int old_index = has_moved ? 0 : index_of(points[OLD], old, !pair->suite, error);
    int new_index = old_index < 0 ? -1 : index_of(points[NEW], new, true, error);
    if (new_index >= 0)
        pair->pairing.partners[old_index] |= (guint64)1 << new_index;
    return new_index >= 0;
}

static json_t *describe_groups(const VersionPair *pair, json_t *const points[SIDES])
{
    json_t *groups = json_array();
    for (unsigned group = 0; group < pair->pairing.n_groups; group++) {
        json_t *members[SIDES] = { json_array(), json_array() };
        for (TraceSide side = OLD; side < SIDES; side++)
            for (size_t i = 0; i < json_array_size(points[side]); i++)
                if (pair->pairing.group_of[side][i] == group)
                    json_array_append(members[side], json_array_get(points[side], i));
        json_array_append_new(groups,
                              json_pack("{soso}", "old", members[OLD], "new", members[NEW]));
    }
    return groups;
}

bool pair_read_points(VersionPair *pair, const json_t *texts, GError **error)
{
    json_t *saved =
        pair->suite ? json_array_get(json_object_get(pair->suite->header, "points"), OLD) : NULL;
    json_t *const points[SIDES] = { saved ? json_deep_copy(saved) : json_array(), json_array() };
    json_object_set_new(pair->facts, "points", json_pack("[oo]", points[OLD], points[NEW]));
    if (!json_array_size(texts))
        texts = saved;
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (!read_pair(pair, points, json_text_value(json_array_get(texts, i)), error))
            return fail_prefixed(error, "--poi: ");
    pair->has_points = json_array_size(texts);
    if (!pair->has_points)
        pair->pairing.partners[0] = 1;
    /* A suite's points that are left unpaired belong to no group. */
    for (unsigned i = 0; i < MAX_POINTS; i++)
        pair->pairing.group_of[OLD][i] = MAX_POINTS;
    point_pairing_find_groups(&pair->pairing);
    json_object_set_new(pair->facts, "groups",
                        pair->has_points ? describe_groups(pair, points) : json_array());
    return true;
}
