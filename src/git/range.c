/* The shape comes from `git rev-list`, which alone knows shallow boundaries and replaced commits.
 */
#include "src/git/range.h"

#include "src/base/error.h"
#include "src/git/command.h"
#include "src/git/objects.h"
#include "src/git/repo.h"

enum { SUBJECT_LIMIT = 2000 }; /* characters; a longer line is a pasted text, not a subject */

typedef struct {
    const char *dir, *old_id, *new_id;
    Map *map;
    Objects *objects;
    GPtrArray *forks; /* their ids; NULL if they are not wanted */
    size_t n_bases;
    size_t n_commits; /* without the forks */
} RangeLoader;

static char **lines_of(char *output)
{
    char **lines = output ? g_strsplit(g_strchomp(output), "\n", -1) : NULL;
    g_free(output);
    return lines;
}

static char **list_commits(const char *dir, const char *old_id, const char *new_id,
                           bool first_parent, const char *const *options,
                           const char *const *pathspecs, GError **error)
{
    g_autofree char *either_end = g_strconcat(old_id, "...", new_id, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "rev-list");
    g_strv_builder_addv(builder, (const char **)options);
    if (first_parent)
        g_strv_builder_add(builder, "--first-parent");
    g_strv_builder_add_many(builder, either_end, "--", NULL);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    return lines_of(command_output(dir, (const char *const *)args, pathspecs, NULL, error));
}

/* The points of those parents that are in the range. */
static GArray *find_parents(const RangeLoader *loader, char **ids)
{
    GArray *parents = g_array_new(false, false, sizeof(size_t));
    bool first_only = loader->map->first_parent;
    for (size_t i = 0; ids[i] && (i == 0 || !first_only); i++) {
        size_t parent = map_find(loader->map, ids[i]);
        if (parent != NO_POINT)
            g_array_append_val(parents, parent);
    }
    /* The bases lie on a side branch, and stand in for the start of the line. */
    if (first_only && !parents->len)
        for (size_t base = 0; base < loader->n_bases; base++)
            g_array_append_val(parents, base);
    return parents;
}

/* Gives a branch's first commit its parent, as the point that this will be once it is added. */
static void add_fork(const RangeLoader *loader, const char *commit, GArray *parents)
{
    g_autofree char *name = g_strconcat(commit, "^", NULL);
    g_autofree char *id = repo_resolve(loader->dir, name, NULL);
    guint known = loader->forks->len;
    if (!id)
        return;
    if (!g_ptr_array_find_with_equal_func(loader->forks, id, g_str_equal, &known))
        g_ptr_array_add(loader->forks, g_steal_pointer(&id));
    g_array_append_val(parents, (size_t){ loader->n_commits + known });
}

/* A line is a commit followed by its parents. A base comes without them. */
static bool add_commit(const RangeLoader *loader, const char *line, bool is_base, GError **error)
{
    g_auto(GStrv) ids = g_strsplit(line, " ", -1);
    g_autofree char *message = objects_message(loader->objects, ids[0], error);
    if (!message)
        return false;
    g_strchug(message);
    message[strcspn(message, "\r\n")] = '\0';
    if (g_utf8_strlen(message, -1) > SUBJECT_LIMIT)
        *g_utf8_offset_to_pointer(message, SUBJECT_LIMIT) = '\0';
    g_autoptr(GArray) parents =
        is_base ? g_array_new(false, false, sizeof(size_t)) : find_parents(loader, ids + 1);
    if (loader->forks && !parents->len && !g_str_equal(ids[0], loader->old_id))
        add_fork(loader, ids[0], parents);
    MapPoint point = { ids[0], message, .is_merge = parents->len > 1,
                       .is_cut = !is_base && !ids[1] && repo_is_shallow(loader->dir) };
    map_add(loader->map, point, !is_base, (size_t *)(void *)parents->data, parents->len);
    return true;
}

static bool load(RangeLoader *loader, GError **error)
{
    const char *dir = loader->dir, *old_id = loader->old_id, *new_id = loader->new_id;
    Map *map = loader->map;
    if (g_str_equal(old_id, new_id))
        return fail(error, "they are the same commit");
    g_auto(GStrv) bases =
        lines_of(command_line(dir, GIT_ARGS("merge-base", "--all", old_id, new_id), NULL));
    if (!bases)
        return fail(error, "they share no history%s",
                    repo_is_shallow(dir) ? " in this shallow clone: try `git fetch --unshallow`"
                                         : "");
    g_auto(GStrv) lines =
        list_commits(dir, old_id, new_id, map->first_parent,
                     GIT_ARGS("--topo-order", "--reverse", "--parents"), NULL, error);
    if (!lines)
        return false;
    size_t n_bases = loader->n_bases = g_strv_length(bases);
    loader->n_commits = n_bases + g_strv_length(lines);
    for (size_t i = 0; i < loader->n_commits; i++)
        if (!add_commit(loader, i < n_bases ? bases[i] : lines[i - n_bases], i < n_bases, error))
            return false;
    map->graph.old_end = map_find(map, old_id);
    map->graph.new_end = map_find(map, new_id);
    if (map->graph.old_end == NO_POINT || map->graph.new_end == NO_POINT)
        return fail(error, "git does not list the history between them");
    for (size_t i = 0; loader->forks && i < loader->forks->len; i++)
        map_add(map, (MapPoint){ loader->forks->pdata[i], .subject = "" }, 0, NULL, 0);
    return true;
}

Map *range_load(const char *dir, const char *old_revision, const char *new_revision,
                bool first_parent, bool with_forks, GError **error)
{
    g_autofree char *old_id = repo_resolve(dir, old_revision, error);
    g_autofree char *new_id = old_id ? repo_resolve(dir, new_revision, error) : NULL;
    if (!new_id)
        return NULL;
    g_autoptr(Map) map = map_new();
    map->first_parent = first_parent;
    g_autoptr(Objects) objects = objects_open(dir);
    g_autoptr(GPtrArray) forks = with_forks ? g_ptr_array_new_with_free_func(g_free) : NULL;
    if (load(&(RangeLoader){ dir, old_id, new_id, map, objects, .forks = forks }, error))
        return g_steal_pointer(&map);
    g_prefix_error(error, "%s and %s: ", old_revision, new_revision);
    return NULL;
}

bool *range_touching(const char *dir, const Map *map, const char *const *pathspecs, GError **error)
{
    g_auto(GStrv) ids =
        list_commits(dir, map->points[map->graph.old_end].id, map->points[map->graph.new_end].id,
                     map->first_parent, GIT_ARGS("--full-history"), pathspecs, error);
    if (!ids)
        return NULL;
    bool *touches = g_new0(bool, map->graph.n_points);
    for (char **id = ids; *id; id++)
        if (map_find(map, *id) != NO_POINT)
            touches[map_find(map, *id)] = true;
    return touches;
}

bool *range_leading_to(const char *dir, const Map *map, const char *const *ids, GError **error)
{
    const char *const *args = GIT_ARGS("rev-list", map->points[map->graph.new_end].id, "--not",
                                       map->points[map->graph.old_end].id);
    g_auto(GStrv) others = lines_of(command_output(dir, args, ids, NULL, error));
    if (!others)
        return NULL;
    bool *leads = g_new(bool, map->graph.n_points);
    for (size_t i = 0; i < map->graph.n_points; i++)
        leads[i] = true;
    for (char **id = others; *id; id++)
        if (map_find(map, *id) != NO_POINT)
            leads[map_find(map, *id)] = false;
    return leads;
}

bool *range_mentioning(const char *dir, const Map *map, const GRegex *pattern, GError **error)
{
    g_autoptr(Objects) objects = objects_open(dir);
    g_autofree bool *mentions = g_new0(bool, map->graph.n_points);
    for (size_t i = 0; i < map->graph.n_points; i++) {
        g_autofree char *message = objects_message(objects, map->points[i].id, error);
        if (!message)
            return NULL;
        mentions[i] = g_regex_match(pattern, message, 0, NULL);
    }
    return g_steal_pointer(&mentions);
}
