#include "src/model/sweep.h"

#include "src/base/error.h"

#include <math.h>

enum { DECIMALS_LIMIT = 9 };
static const double EXACT_LIMIT = 9e15; /* whole numbers that a double holds */

static bool parse_decimal(const char *text, double *value, int *decimals, GError **error)
{
    if (!g_regex_match_simple("^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)$", text, 0, 0))
        return fail(error, "'%s' is not a decimal number; give other values as VAR=A,B,C", text);
    const char *dot = strchr(text, '.');
    *decimals = MAX(*decimals, dot ? (int)strlen(dot + 1) : 0);
    *value = g_ascii_strtod(text, NULL);
    return *decimals <= DECIMALS_LIMIT ||
           fail(error, "'%s' has more than %d decimals", text, DECIMALS_LIMIT);
}

/* Counted in units of the last decimal, so that 0.1 three times over reaches 0.3. */
static bool add_range(char **words, GPtrArray *values, GError **error)
{
    enum { START, STOP, STEP, PARTS };
    double given[PARTS];
    int64_t units[PARTS];
    int decimals = 0;
    for (int i = 0; i < PARTS; i++)
        if (!parse_decimal(words[i], &given[i], &decimals, error))
            return false;
    double scale = pow(10, decimals);
    for (int i = 0; i < PARTS; i++) {
        if (fabs(given[i]) * scale > EXACT_LIMIT / 10)
            return fail(error, "'%s' has too many digits", words[i]);
        units[i] = llround(given[i] * scale);
    }
    int64_t distance = units[STOP] - units[START];
    if (!units[STEP] || (distance && (distance < 0) != (units[STEP] < 0)))
        return fail(error, "steps of %s never lead from %s to %s", words[STEP], words[START],
                    words[STOP]);
    for (int64_t i = 0; i <= MIN(distance / units[STEP], SWEEP_POINT_LIMIT); i++)
        g_ptr_array_add(values, g_strdup_printf("%.*f", decimals,
                                                (double)(units[START] + i * units[STEP]) / scale));
    return true;
}

static bool add_list(const char *list, GPtrArray *values, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item) || strpbrk(*item, "[]") || !g_utf8_validate(*item, -1, NULL))
            return fail(error, "a value must be text with no brackets, not '%s'", *item);
        if (!g_hash_table_add(seen, *item))
            return fail(error, "'%s' is listed twice", *item);
        g_ptr_array_add(values, g_strdup(*item));
    }
    return values->len || fail(error, "it lists no value");
}

static bool read_values(char **words, GPtrArray *values, GError **error)
{
    guint count = g_strv_length(words);
    if (count != 2 && count != 4)
        return fail(error, "it takes VAR START STOP STEP, or VAR=A,B,C");
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", words[0], 0, 0))
        return fail(error, "'%s' cannot name a variable", words[0]);
    return count == 2 ? add_list(words[1], values, error) : add_range(words + 1, values, error);
}

static bool multiply(json_t **points, const json_t *sweep, GError **error)
{
    g_auto(GStrv) words =
        json_is_string(sweep) ? g_strsplit(json_string_value(sweep), "=", 2) : json_to_strv(sweep);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    if (!read_values(words, values, error))
        return false;
    if (json_object_get(json_array_get(*points, 0), words[0]))
        return fail(error, "%s is swept twice", words[0]);
    if (json_array_size(*points) * values->len > SWEEP_POINT_LIMIT)
        return fail(error, "more values than the limit of %d", SWEEP_POINT_LIMIT);
    g_autoptr(json_t) earlier = *points;
    *points = json_array();
    for (size_t i = 0; i < json_array_size(earlier) * values->len; i++) {
        json_t *point = json_copy(json_array_get(earlier, i / values->len));
        json_object_set_new(point, words[0], json_string(values->pdata[i % values->len]));
        json_array_append_new(*points, point);
    }
    return true;
}

json_t *sweep_points(const json_t *sweeps, GError **error)
{
    g_autoptr(json_t) points = json_array_size(sweeps) ? json_pack("[{}]") : json_array();
    for (size_t i = 0; i < json_array_size(sweeps); i++) {
        if (!multiply(&points, json_array_get(sweeps, i), error)) {
            g_prefix_error(error, "--sweep: ");
            return NULL;
        }
    }
    return g_steal_pointer(&points);
}

char **sweep_point_env(json_t *point)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    const char *name;
    json_t *value;
    json_object_foreach (point, name, value) {
        g_autofree char *assignment = g_strconcat(name, "=", json_string_value(value), NULL);
        g_strv_builder_add(env, assignment);
    }
    return g_strv_builder_end(env);
}

char *sweep_point_label(json_t *point)
{
    g_auto(GStrv) assignments = sweep_point_env(point);
    return g_strjoinv(", ", assignments);
}

static Case *add_tagged(CaseSet *set, const char *name, const char *tags, Outcome outcome)
{
    g_autofree char *tagged = g_strdup_printf("%s[%s]", name, tags);
    return case_set_add(set, tagged, outcome, NULL);
}

static void tag_step(StepResult *step, const char *tags)
{
    if (!step->is_test)
        return;
    g_autoptr(CaseSet) plain = step->cases;
    step->cases = case_set_new();
    if (!case_set_size(plain))
        add_tagged(step->cases, step->name, tags, step->outcome);
    for (size_t i = 0; i < case_set_size(plain); i++) {
        Case *from = case_set_at(plain, i);
        Case *to = add_tagged(step->cases, from->name, tags, OUTCOME_PASSED);
        memcpy(to->counts, from->counts, sizeof to->counts);
        to->message = g_steal_pointer(&from->message);
        to->details = g_steal_pointer(&from->details);
    }
}

void sweep_tag_cases(Iteration *iteration)
{
    g_auto(GStrv) assignments = sweep_point_env(json_object_get(iteration->data, "sweep"));
    g_autofree char *tags = g_strjoinv("][", assignments);
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; *tags && i < steps->len; i++)
        tag_step(steps->pdata[i], tags);
}
