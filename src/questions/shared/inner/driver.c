#include "src/questions/shared/inner/driver.h"

#include "reports/file/map_codec.h"
#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/signals.h"

typedef struct {
    const InnerDescent *descent;
    InnerRequest request;
    const char *around; /* the path of the submodule that holds this one; or NULL */
    bool changes_more;
    InnerStep step;
    InnerStanding standing; /* of the last search that was tried */
} InnerTry;

static const char *outer_culprit(const InnerDescent *descent)
{
    return descent->map->points[descent->culprit].id;
}

/* A submodule that cannot be searched is a finding, and must not cost the answer. */
static json_t *new_record(const InnerTry *try)
{
    const InnerRequest *request = &try->request;
    Space *space = try->descent->space;
    json_t *ids = json_array();
    json_t *record =
        json_pack("{ss ss ss sb so}", "type", "submodule", "culprit", outer_culprit(try->descent),
                  "base", request->base, "changes_more", try->changes_more, "ids", ids);
    json_object_update(record, (json_t *)request->move);
    if (try->around)
        json_object_set_new(record, "inner_culprit", json_string(request->culprit));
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
    try->standing = (InnerStanding){ 0 };
    size_t index = inner_find(descent->begun, outer_culprit(descent), base,
                              json_get_text(request->move, "path"));
    const json_t *record = json_array_get(descent->begun, index);
    bool is_old = (uint64_t)json_get_int(record, "stage") <= descent->old_stages;
    if (!json_object_get(record, "map")) {
        try->step.record = is_old ? new_record(try) : NULL;
        return is_old ? INNER_UNFINISHED : INNER_INNOCENT;
    }
    try->standing = descent->judge(descent->self, index);
    InnerEnd end = try->standing.end;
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

/* Goes through the submodules that the request's culprit moves. */
static void try_moves(InnerTry *try, const json_t *moves)
{
    for (size_t i = 0; i < json_array_size(moves); i++) {
        try->request.move = json_array_get(moves, i);
        if (is_last_to_try(try))
            return;
    }
}

/* Makes the inner commit that was just named the next culprit. If the move takes that commit away,
 * the change goes from it to its parent. */
static void step_inside(InnerTry *try)
{
    InnerRequest *request = &try->request;
    InnerStanding found = try->standing;
    bool is_dropped = inner_is_dropped(found.map, found.culprit);
    try->around = g_intern_string(inner_path_on(request->move, request->base == request->parent));
    request->parent = found.map->points[is_dropped ? found.culprit : found.parent].id;
    request->culprit = found.map->points[is_dropped ? found.parent : found.culprit].id;
    try->standing = (InnerStanding){ 0 };
}

InnerStep inner_next_step(const InnerDescent *descent)
{
    const Map *map = descent->map;
    Space *space = descent->space;
    InnerTry try = { descent,
                     { map->points[descent->parent].id, outer_culprit(descent),
                       .first_parent = map->first_parent },
                     .step.index = NO_POINT };
    while (space->list_moves) {
        g_autoptr(json_t) moves = space->list_moves(space, try.request.parent, try.request.culprit,
                                                    try.around, &try.changes_more, NULL);
        try_moves(&try, moves);
        if (try.standing.end != INNER_ENDED || !try.standing.map)
            break;
        step_inside(&try);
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
