#include "src/questions/reduce/state_symptoms.h"

#include "src/model/message.h"
#include "stats/search/subset/strategy.h"

/* Where one set fails in other words each time, the words say nothing, but the rest still does. */
typedef enum { DETAIL_WORDS, DETAIL_STATUS, DETAILS } SymptomDetail;

struct Symptoms {
    GHashTable *wanted[DETAILS]; /* sets of interned texts */
    GHashTable *first[DETAILS];  /* from a point to the GPtrArray of its first failure's */
    bool varies[DETAILS];
    bool heeds_words, has_all_failed;
};

typedef struct {
    SymptomDetail detail;
    GPtrArray *list;
} SymptomList;

Symptoms *symptoms_new(bool heeds_words)
{
    Symptoms *symptoms = g_new0(Symptoms, 1);
    symptoms->heeds_words = heeds_words;
    for (int i = 0; i < DETAILS; i++) {
        symptoms->wanted[i] = g_hash_table_new(NULL, NULL);
        symptoms->first[i] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    }
    return symptoms;
}

void symptoms_free(Symptoms *symptoms)
{
    for (int i = 0; i < DETAILS; i++) {
        g_hash_table_unref(symptoms->wanted[i]);
        g_hash_table_unref(symptoms->first[i]);
    }
    g_free(symptoms);
}

static void add_symptoms(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    SymptomList *found = context;
    const Attempt *attempt = step_result_last_attempt(step);
    if (!attempt || step->verdict != VERDICT_BAD)
        return;
    guint before = found->list->len;
    for (size_t i = 0; found->detail == DETAIL_WORDS && i < case_set_size(step->cases); i++) {
        const Case *item = case_set_at(step->cases, i);
        if (item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR])
            g_ptr_array_add(found->list, (char *)item->name);
    }
    if (found->list->len > before)
        return;
    const char *message = json_get_text_or(step->data, "message", "");
    g_autofree char *words =
        message_mask(found->detail == DETAIL_WORDS && message_names_cause(message) ? message : "");
    g_autofree char *text = g_strdup_printf("%s\n%d\n%s", step->name, attempt->status, words);
    g_ptr_array_add(found->list, (char *)case_name_intern(text));
}

static GPtrArray *symptoms_of(const Iteration *iteration, SymptomDetail detail)
{
    SymptomList found = { detail, g_ptr_array_new() };
    iteration_walk(iteration, NULL, add_symptoms, &found);
    return found.list;
}

static bool differs_from_first(const Symptoms *symptoms, SymptomDetail detail, size_t point,
                               const GPtrArray *list)
{
    GPtrArray *first = g_hash_table_lookup(symptoms->first[detail], GSIZE_TO_POINTER(point));
    for (guint i = 0; first && i < list->len; i++)
        if (g_ptr_array_find(first, list->pdata[i], NULL))
            return false;
    return first;
}

bool symptoms_are_foreign(const Symptoms *symptoms, const Iteration *iteration, size_t point)
{
    bool heeds_words = symptoms->heeds_words || point == POINT_NONE;
    for (SymptomDetail detail = heeds_words ? DETAIL_WORDS : DETAIL_STATUS;
         point != POINT_ALL && detail < DETAILS; detail++) {
        g_autoptr(GPtrArray) list = symptoms_of(iteration, detail);
        if (symptoms->varies[detail] || differs_from_first(symptoms, detail, point, list))
            continue;
        for (guint i = 0; i < list->len; i++)
            if (g_hash_table_contains(symptoms->wanted[detail], list->pdata[i]))
                return false;
        return list->len && g_hash_table_size(symptoms->wanted[detail]);
    }
    return false;
}

void symptoms_learn(Symptoms *symptoms, const Iteration *iteration, size_t point)
{
    symptoms->heeds_words |=
        point == POINT_NONE && symptoms_are_foreign(symptoms, iteration, point);
    bool is_wanted = point == POINT_ALL || (point == POINT_NONE && !symptoms->has_all_failed);
    for (SymptomDetail detail = 0; detail < DETAILS; detail++) {
        g_autoptr(GPtrArray) list = symptoms_of(iteration, detail);
        if (!list->len)
            return;
        symptoms->varies[detail] |= differs_from_first(symptoms, detail, point, list);
        if (point == POINT_ALL && !symptoms->has_all_failed)
            g_hash_table_remove_all(symptoms->wanted[detail]);
        for (guint i = 0; is_wanted && i < list->len; i++)
            g_hash_table_add(symptoms->wanted[detail], list->pdata[i]);
        if (!g_hash_table_contains(symptoms->first[detail], GSIZE_TO_POINTER(point)))
            g_hash_table_insert(symptoms->first[detail], GSIZE_TO_POINTER(point),
                                g_steal_pointer(&list));
    }
    symptoms->has_all_failed |= point == POINT_ALL;
}
