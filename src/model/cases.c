#include "src/model/cases.h"

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = { "passed", "failed", "error", "skipped", "undecided" };
    return names[outcome];
}

bool outcome_from_name(const char *name, Outcome *outcome)
{
    for (*outcome = 0; *outcome < OUTCOME_COUNT; (*outcome)++)
        if (g_strcmp0(name, outcome_name(*outcome)) == 0)
            return true;
    return false;
}

const char *case_name_intern(const char *name)
{
    static GMutex lock;
    static GStringChunk *names;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    if (!names)
        names = g_string_chunk_new(1 << 16);
    return g_string_chunk_insert_const(names, name);
}

static void case_clear(Case *item)
{
    if (item->message)
        g_free(item->message);
    json_decref(item->details);
}

CaseSet *case_set_new(void)
{
    CaseSet *set = g_new0(CaseSet, 1);
    set->items = g_array_new(false, true, sizeof(Case));
    return set;
}

void case_set_free(CaseSet *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->items->len; i++)
        case_clear(case_set_at(set, i));
    g_array_unref(set->items);
    case_set_free(set->unmasked);
    if (set->index)
        g_hash_table_unref(set->index);
    g_free(set);
}

static const char *intern_name(const char *name)
{
    size_t length = strlen(name);
    if (length <= CASE_NAME_LIMIT && g_utf8_validate_len(name, length, NULL))
        return case_name_intern(name);
    /* The digest keeps apart names that differ only in the bytes dropped. */
    g_autofree char *valid = g_utf8_make_valid(name, MIN(length, CASE_NAME_LIMIT));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, length);
    g_autofree char *marked = g_strdup_printf("%s~%.12s", valid, digest);
    return case_name_intern(marked);
}

Case *case_set_find(CaseSet *set, const char *name)
{
    if (!set->index) { /* sets read from a report are rarely added to */
        set->index = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < set->items->len; i++)
            g_hash_table_insert(set->index, (void *)case_set_at(set, i)->name,
                                GSIZE_TO_POINTER(i + 1));
    }
    size_t position = GPOINTER_TO_SIZE(g_hash_table_lookup(set->index, name));
    return position ? case_set_at(set, position - 1) : NULL;
}

static Case *find_or_append(CaseSet *set, const char *name)
{
    Case *found = case_set_find(set, name);
    if (found)
        return found;
    g_array_append_vals(set->items, &(Case){ .name = name }, 1);
    g_hash_table_insert(set->index, (void *)name, GSIZE_TO_POINTER(set->items->len));
    return case_set_at(set, set->items->len - 1);
}

Case *case_set_add(CaseSet *set, const char *name, Outcome outcome, const char *message)
{
    Case *item = find_or_append(set, intern_name(name));
    item->counts[outcome]++;
    if (outcome_is_wrong(outcome) && !item->message && message && *message)
        item->message = g_utf8_make_valid(message, strnlen(message, CASE_MESSAGE_LIMIT));
    return item;
}

static void add_case(CaseSet *set, const Case *from)
{
    Case *item = find_or_append(set, from->name);
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        item->counts[outcome] += from->counts[outcome];
    item->message = item->message ? item->message : g_strdup(from->message);
    item->details = item->details ? item->details : json_incref(from->details);
}

static CaseSet *unmasked_of(CaseSet *set)
{
    return set->unmasked = set->unmasked ? set->unmasked : case_set_new();
}

void case_set_add_all(CaseSet *set, const CaseSet *more)
{
    for (size_t i = 0; i < case_set_size(more); i++)
        add_case(set, case_set_at(more, i));
    if (more && more->unmasked)
        case_set_add_all(unmasked_of(set), more->unmasked);
}

void case_set_note_unmasked(CaseSet *set, const CaseSet *plain)
{
    for (size_t i = 0; i < case_set_size(plain); i++) {
        const Case *item = case_set_at(plain, i), *masked = case_set_find(set, item->name);
        if (!masked || g_strcmp0(masked->message, item->message) != 0)
            add_case(unmasked_of(set), item);
    }
}

void case_set_filter(CaseSet *set, bool (*keep)(Case *item, void *context), void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->items->len; i++) {
        Case *item = case_set_at(set, i);
        if (keep(item, context))
            *case_set_at(set, kept++) = *item;
        else
            case_clear(item);
    }
    g_array_set_size(set->items, kept);
    g_clear_pointer(&set->index, g_hash_table_unref);
}

size_t case_set_size(const CaseSet *set)
{
    return set ? set->items->len : 0;
}

uint64_t case_set_total(const CaseSet *set, Outcome outcome)
{
    uint64_t total = 0;
    for (size_t i = 0; i < case_set_size(set); i++)
        total += case_set_at(set, i)->counts[outcome];
    return total;
}

Verdict case_set_verdict(const CaseSet *set)
{
    if (case_set_total(set, OUTCOME_FAILED) || case_set_total(set, OUTCOME_ERROR))
        return VERDICT_BAD;
    return case_set_total(set, OUTCOME_PASSED) ? VERDICT_GOOD : VERDICT_NA;
}
