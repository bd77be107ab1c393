#include "reports/file/case_codec.h"

/* By outcome; the last is for a case whose counts stand in its note. */
static const char LETTERS[] = "pfesun";

typedef struct {
    size_t position;
    const Case *item;
} Placed;

CaseNames *case_names_new(void)
{
    CaseNames *names = g_new0(CaseNames, 1);
    names->list = g_ptr_array_new();
    names->index = g_hash_table_new(NULL, NULL);
    return names;
}

void case_names_free(CaseNames *names)
{
    g_ptr_array_unref(names->list);
    g_hash_table_unref(names->index);
    g_free(names);
}

json_t *case_names_announce(CaseNames *names)
{
    if (names->announced == names->list->len)
        return NULL;
    json_t *added = json_array();
    json_t *record = json_pack("{sssIso}", "type", "names", "first", (json_int_t)names->announced,
                               "names", added);
    while (names->announced < names->list->len)
        json_array_append_new(added, json_string(names->list->pdata[names->announced++]));
    return record;
}

bool case_names_learn(CaseNames *names, const json_t *record)
{
    const json_t *added = json_object_get(record, "names");
    size_t first = json_get_int(record, "first");
    if (first > names->list->len)
        return false;
    for (size_t i = names->list->len - first; i < json_array_size(added); i++) {
        const char *name = json_string_value(json_array_get(added, i));
        if (!name)
            return false;
        g_ptr_array_add(names->list, (void *)case_name_intern(name));
    }
    return true;
}

static size_t position_of(CaseNames *names, const char *name)
{
    for (; names->indexed < names->list->len; names->indexed++)
        g_hash_table_insert(names->index, names->list->pdata[names->indexed],
                            GSIZE_TO_POINTER(names->indexed + 1));
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(names->index, name));
    if (!known)
        g_ptr_array_add(names->list, (void *)name);
    return (known ? known : names->list->len) - 1;
}

static int by_position(const void *a, const void *b)
{
    const Placed *left = a;
    const Placed *right = b;
    return (left->position > right->position) - (left->position < right->position);
}

static char letter_of(const Case *item)
{
    uint64_t total = 0;
    Outcome seen = OUTCOME_COUNT;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        total += item->counts[outcome];
        seen = item->counts[outcome] ? outcome : seen;
    }
    return LETTERS[total == 1 ? seen : OUTCOME_COUNT];
}

static void add_note(json_t *notes, size_t index, const Case *item)
{
    bool has_counts = letter_of(item) == LETTERS[OUTCOME_COUNT];
    if (!has_counts && !item->message && !item->details)
        return;
    json_t *listed = has_counts ? json_array() : NULL;
    for (Outcome outcome = 0; has_counts && outcome < OUTCOME_COUNT; outcome++)
        json_array_append_new(listed, json_integer(item->counts[outcome]));
    json_array_append_new(notes,
                          json_pack("{sIso*so*sO*}", "case", (json_int_t)index, "counts", listed,
                                    "message", item->message ? json_text(item->message) : NULL,
                                    "details", item->details));
}

static void append_runs(GString *runs, const Placed *placed, size_t count)
{
    for (size_t start = 0, end, next = 0; start < count; start = end) {
        char letter = letter_of(placed[start].item);
        for (end = start + 1; end < count && letter_of(placed[end].item) == letter &&
                              placed[end].position == placed[end - 1].position + 1;)
            end++;
        if (placed[start].position > next)
            g_string_append_printf(runs, "%zu-", placed[start].position - next);
        g_string_append_printf(runs, "%zu%c", end - start, letter);
        next = placed[end - 1].position + 1;
    }
}

void cases_encode(const CaseSet *cases, CaseNames *names, json_t *step)
{
    size_t count = case_set_size(cases);
    g_autofree Placed *placed = g_new(Placed, count + 1);
    for (size_t i = 0; i < count; i++)
        placed[i] =
            (Placed){ position_of(names, case_set_at(cases, i)->name), case_set_at(cases, i) };
    qsort(placed, count, sizeof *placed, by_position);

    g_autoptr(GString) runs = g_string_new(NULL);
    g_autoptr(json_t) notes = json_array();
    append_runs(runs, placed, count);
    for (size_t i = 0; i < count; i++)
        add_note(notes, i, placed[i].item);
    json_object_set_new(step, "cases", json_string(runs->str));
    if (json_array_size(notes))
        json_object_set(step, "notes", notes);
}

static bool decode_runs(const char *runs, const CaseNames *names, CaseSet *cases)
{
    for (size_t position = 0; *runs; runs++) {
        size_t length = g_ascii_strtoull(runs, (char **)&runs, 10);
        const char *letter = *runs ? strchr(LETTERS, *runs) : NULL;
        if (length > names->list->len - position || (!letter && *runs != '-'))
            return false;
        size_t first = cases->items->len;
        g_array_set_size(cases->items, first + (letter ? length : 0));
        for (size_t i = 0; letter && i < length; i++) {
            Case *item = case_set_at(cases, first + i);
            item->name = names->list->pdata[position + i];
            if (letter - LETTERS < OUTCOME_COUNT)
                item->counts[letter - LETTERS] = 1;
        }
        position += length;
    }
    return true;
}

static bool decode_note(const json_t *note, CaseSet *cases)
{
    size_t index = json_get_int(note, "case");
    if (index >= case_set_size(cases))
        return false;
    Case *item = case_set_at(cases, index);
    const json_t *counts = json_object_get(note, "counts");
    for (Outcome outcome = 0; counts && outcome < OUTCOME_COUNT; outcome++)
        item->counts[outcome] = json_integer_value(json_array_get(counts, outcome));
    if (item->message || item->details)
        return false;
    item->message = g_strdup(json_get_text(note, "message"));
    item->details = json_incref(json_object_get(note, "details"));
    return true;
}

CaseSet *cases_decode(const json_t *step, const CaseNames *names)
{
    g_autoptr(CaseSet) cases = case_set_new();
    const char *runs = json_get_text(step, "cases");
    const json_t *notes = json_object_get(step, "notes");
    if (!runs || !decode_runs(runs, names, cases))
        return NULL;
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (!decode_note(json_array_get(notes, i), cases))
            return NULL;
    return g_steal_pointer(&cases);
}
