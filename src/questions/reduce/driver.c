#include "src/questions/reduce/driver.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/engine/search_driver.h"
#include "src/questions/reduce/view.h"
#include "src/space/mixes.h"

enum { PATCH_LIMIT = 1 << 20, LABEL_LIMIT = 1000 };

typedef struct {
    Session *session;
    const Items *items;
    Space *space;
    ReduceState *state;
    size_t n_known, n_stored; /* points that the space knows, and that the report has */
} ReduceDriver;

static Space *wrap_space(void *self, Space *inner, size_t n_workers, GError **error)
{
    ReduceDriver *driver = self;
    const Session *session = driver->session;
    size_t n_builders = kept_builds_tree_count(session);
    MixesSettings settings = { session->location,
                               driver->items,
                               json_get_text(session->header, "old"),
                               json_get_text(session->header, "new"),
                               session->path,
                               json_get_text(session->options, "built-config"),
                               n_workers + n_builders,
                               n_builders };
    return driver->space = mixes_open(inner, &settings, error);
}

static json_t *masked_text(const char *bytes, size_t length, size_t limit)
{
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    secrets_mask(text->str, text->len);
    if (text->len > limit)
        g_string_append(g_string_truncate(text, limit), "...");
    g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
    return json_string(valid);
}

static json_t *record_of_items(const Items *items, uint64_t seed)
{
    json_t *record = json_pack("{ss ss sI}", "type", "items", "kind", item_flags[items->kind],
                               "seed", (json_int_t)seed);
    for (guint i = 0; i < items->labels->len; i++) {
        const char *label = items->labels->pdata[i];
        json_append_at(record, "labels", masked_text(label, strlen(label), LABEL_LIMIT));
        if (items->groups)
            json_append_at(record, "groups", json_integer(g_array_index(items->groups, guint, i)));
    }
    return record;
}

/* A set is stored before its first run starts. */
static bool observe(void *self, GError **error)
{
    ReduceDriver *driver = self;
    const Map *map = driver->state->common->map;
    for (; driver->n_known < map->graph.n_points; driver->n_known++) {
        const TestSet *set = subset_at(driver->state->strategy, driver->n_known);
        const char *id = map->points[driver->n_known].id;
        mixes_add(driver->space, id, set);
        if (driver->n_known < driver->n_stored)
            continue;
        g_autoptr(json_t) record =
            json_pack("{ss ss so}", "type", "set", "id", id, "items", item_set_to_json(set));
        if (!journal_append_record(driver->session->journal, record, error))
            return false;
    }
    return true;
}

static SearchState *begin(void *self, Space *space G_GNUC_UNUSED, const SearchOptions *options,
                          GError **error)
{
    ReduceDriver *driver = self;
    Session *session = driver->session;
    bool has_begun = session->resumed && reduce_record(session->resumed->records, "items");
    g_autoptr(json_t) records =
        has_begun ? json_incref(session->resumed->records)
                  : json_pack("[o]", record_of_items(driver->items, options->seed));
    driver->state = reduce_state_new(records, session->options, has_begun ? session->resumed : NULL,
                                     *options, error);
    if (!driver->state)
        return NULL;
    if (driver->state->n_items != driver->items->labels->len)
        return fail_null(error, "%s: its list of items is damaged", session->path);
    if (!session_begin(session, error) ||
        (!has_begun && !journal_append_record(session->journal, json_array_get(records, 0), error)))
        return NULL;
    driver->n_stored = driver->state->common->map->graph.n_points;
    console_say(CONSOLE_PROGRESS, "reducing %u %s%s", driver->state->n_items,
                item_nouns[driver->items->kind], plural_s(driver->state->n_items));
    return observe(driver, error) ? driver->state->common : NULL;
}

static void annotate(void *self, size_t worker, const char *top G_GNUC_UNUSED, Iteration *iteration)
{
    const ReduceDriver *driver = self;
    const TestSet *built = iteration_verdict(iteration, NULL) <= VERDICT_BAD
                               ? mixes_built(driver->space, worker)
                               : NULL;
    if (built)
        json_object_set_new(iteration->data, "built", item_set_to_json(built));
}

static char *status(void *self)
{
    return reduce_status(((ReduceDriver *)self)->state);
}

/* So that the answer needs no repository. */
static bool store_patch(void *self, Space *space, LoopEnd end G_GNUC_UNUSED, GError **error)
{
    const ReduceDriver *driver = self;
    g_auto(SubsetFindings) found = subset_findings(driver->state->strategy);
    if (driver->items->kind != ITEMS_HUNKS || found.status != SUBSET_FOUND)
        return true;
    g_autoptr(GString) patch = g_string_new(NULL);
    driver->items->write(driver->items, found.smallest, patch);
    const char *id = item_set_id(found.smallest, driver->state->n_items);
    mixes_add(space, id, found.smallest);
    g_autoptr(json_t) record = json_pack(
        "{ss so so ss?}", "type", "patch", "items", item_set_to_json(found.smallest), "text",
        masked_text(patch->str, patch->len, PATCH_LIMIT), "commit", mixes_commit(space, id));
    return journal_append_record(driver->session->journal, record, error);
}

LoopEnd reduce_run(Session *session, const Items *items, GError **error)
{
    ReduceDriver driver = { session, .items = items };
    SearchQuestion question = { &driver,
                                begin,
                                annotate,
                                observe,
                                status,
                                store_patch,
                                .wrap_space = wrap_space,
                                .takes_missing_commands = items->kind == ITEMS_HUNKS };
    LoopEnd end = search_drive(session, &question, error);
    g_clear_pointer(&driver.state, reduce_state_free);
    return end;
}
