#include "src/questions/shared/inner/driver.h"

#include "reports/file/map_codec.h"
#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/signals.h"

typedef struct {
    const InnerDescent *descent;
    InnerRequest request;
    bool changes_more;
    InnerStep step;
} InnerTry;

/* A submodule that cannot be searched is a finding, and must not cost the answer. */
static json_t *new_record(const InnerTry *try)
{
    const InnerRequest *request = &try->request;
    Space *space = try->descent->space;
    json_t *ids = json_array();
    json_t *record =
        json_pack("{ss ss ss sb so}", "type", "submodule", "culprit", request->culprit, "base",
                  request->base, "changes_more", try->changes_more, "ids", ids);
    json_object_update(record, (json_t *)request->move);
    json_object_update(record, try->descent->question);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Map) map = space->load_inner(space, request, ids, &cause);
    json_object_set_new(record, map ? "map" : "problem",
                        map ? map_to_records(map) : json_text(cause->message));
    return record;
}

/* Git may have pruned them. If they cannot be made, the search stays unfinished. */
static bool remake_commits(const InnerTry *try)
{
    g_autoptr(json_t) record = new_record(try);
    const char *problem = json_get_text(record, "problem");
    if (problem)
        console_notice("cannot go on inside %s: %s", json_get_text(record, "path"), problem);
    return !problem;
}

/* If the search on that base is unfinished and can go on, it sets `step`. */
static InnerEnd try_base(InnerTry *try, const char *base)
{
    const InnerDescent *descent = try->descent;
    InnerRequest *request = &try->request;
    request->base = base;
    size_t index =
        inner_find(descent->begun, request->culprit, base, json_get_text(request->move, "path"));
    const json_t *record = json_array_get(descent->begun, index);
    bool is_old = (uint64_t)json_get_int(record, "stage") <= descent->old_stages;
    if (!json_object_get(record, "map")) {
        try->step.record = is_old ? new_record(try) : NULL;
        return is_old ? INNER_UNFINISHED : INNER_INNOCENT;
    }
    InnerEnd end = descent->judge(descent->self, index);
    if (end == INNER_UNFINISHED && (!is_old || remake_commits(try)))
        try->step.index = index;
    return end;
}

/* The culprit's other changes may not work with older commits of the submodule. Its parent does. */
static bool is_last_to_try(InnerTry *try)
{
    InnerEnd end = try_base(try, try->request.culprit);
    if (end == INNER_OBSTRUCTED && try->changes_more)
        end = try_base(try, try->request.parent);
    return end == INNER_UNFINISHED || end == INNER_ENDED;
}

InnerStep inner_next_step(const InnerDescent *descent)
{
    const Map *map = descent->map;
    Space *space = descent->space;
    InnerTry try = { descent,
                     { map->points[descent->parent].id, map->points[descent->culprit].id,
                       .first_parent = map->first_parent },
                     .step.index = NO_POINT };
    g_autoptr(json_t) moves = space->list_moves
                                  ? space->list_moves(space, try.request.parent,
                                                      try.request.culprit, &try.changes_more, NULL)
                                  : NULL;
    for (size_t i = 0; i < json_array_size(moves); i++) {
        try.request.move = json_array_get(moves, i);
        if (is_last_to_try(&try))
            break;
    }
    if (signals_caught()) /* which may be why git failed */
        json_decref(g_steal_pointer(&try.step.record));
    return try.step;
}

void inner_announce(const json_t *record)
{
    console_say(CONSOLE_PROGRESS, "the culprit moves the submodule %s: searching %s of it",
                json_get_text(record, "path"),
                plural(json_array_size(json_object_get(record, "ids")) - 1, "commit").text);
}
