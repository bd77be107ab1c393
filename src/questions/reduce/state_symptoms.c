#include "src/questions/reduce/state_symptoms.h"

#include "src/model/message.h"
#include "stats/search/subset/strategy.h"

/* A message that was cut may be shorter than the limit by part of a character, or a blank. */
enum { CUT_SLACK = 4 };

/* Where one set fails in other words each time, the words say nothing, but the rest still does. */
typedef enum { DETAIL_WORDS, DETAIL_STATUS, DETAILS } SymptomDetail;

struct Symptoms {
    GHashTable *wanted[DETAILS]; /* sets of interned texts */
    GHashTable *first[DETAILS];  /* from a point to the GPtrArray of its first failure's */
    bool varies[DETAILS];
    GHashTable *quotable; /* the words of the items */
    bool has_all_failed;
};

typedef struct {
    const Symptoms *symptoms;
    SymptomDetail detail;
    GPtrArray *list;
    bool is_cut; /* a list of items may have pushed words out of a message */
} SymptomList;

static char **words_of(const char *text)
{
    g_autofree char *masked = message_mask(text);
    return g_strsplit_set(masked, " ,;:='\"`()[]{}", -1);
}

Symptoms *symptoms_new(const json_t *quotable)
{
    Symptoms *symptoms = g_new0(Symptoms, 1);
    symptoms->quotable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(quotable); i++) {
        g_auto(GStrv) words = words_of(json_text_value(json_array_get(quotable, i)));
        for (char **word = words; *word; word++)
            g_hash_table_add(symptoms->quotable, g_strdup(*word));
    }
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
    g_hash_table_unref(symptoms->quotable);
    g_free(symptoms);
}

/* Leaves out the words of items. Returns whether there were any. */
static bool append_own_words(GString *out, const Symptoms *symptoms, const char *message)
{
    g_auto(GStrv) words = words_of(message);
    bool quotes = false;
    for (char **word = words; *word; word++) {
        if (**word && g_hash_table_contains(symptoms->quotable, *word))
            quotes = true;
        else if (**word)
            g_string_append_printf(out, " %s", *word);
    }
    return quotes;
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
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s\n%d\n", step->name, attempt->status);
    if (found->detail == DETAIL_WORDS) {
        bool quotes =
            append_own_words(text, found->symptoms, message_names_cause(message) ? message : "");
        found->is_cut |= quotes && strlen(message) + CUT_SLACK >= MASKED_MESSAGE_LIMIT;
    }
    g_ptr_array_add(found->list, (char *)case_name_intern(text->str));
}

static SymptomList symptoms_of(const Symptoms *symptoms, const Iteration *iteration,
                               SymptomDetail detail)
{
    SymptomList found = { symptoms, detail, .list = g_ptr_array_new() };
    iteration_walk(iteration, NULL, add_symptoms, &found);
    return found;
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
    for (SymptomDetail detail = 0; point != POINT_ALL && detail < DETAILS; detail++) {
        g_autoptr(GPtrArray) list = symptoms_of(symptoms, iteration, detail).list;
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
    bool is_wanted = point == POINT_ALL || (point == POINT_NONE && !symptoms->has_all_failed);
    for (SymptomDetail detail = 0; detail < DETAILS; detail++) {
        SymptomList found = symptoms_of(symptoms, iteration, detail);
        g_autoptr(GPtrArray) list = found.list;
        if (!list->len)
            return;
        symptoms->varies[detail] |=
            (is_wanted && found.is_cut) || differs_from_first(symptoms, detail, point, list);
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
