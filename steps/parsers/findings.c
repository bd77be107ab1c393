#include "steps/parsers/findings.h"

enum {
    BLOCK_SIZE = 32 << 10,
    NAMESAKE_LIMIT = 1000, /* more than this is a loop, and would take memory without end */
};

static guint hash_name(const Entry *parent, Slice name)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (uintptr_t)parent * odd + slice_length(name), word = 0;
    if (slice_length(name) < sizeof word) {
        for (; name.at < name.end; name.at++)
            word = word << 8 | (guchar)*name.at;
    } else {
        for (; slice_length(name) > sizeof word; name.at += sizeof word) {
            memcpy(&word, name.at, sizeof word);
            hash = (hash ^ word) * odd;
            hash ^= hash >> 32;
        }
        memcpy(&word, name.end - sizeof word, sizeof word);
    }
    hash = (hash ^ word) * odd;
    return ((hash ^ hash >> 32) * odd) >> 32;
}

static guint entry_hash(const void *entry)
{
    return ((const Entry *)entry)->hash;
}

static gboolean entry_equal(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return a->parent == b->parent && slice_equal(a->name, b->name);
}

void *findings_allocate(Findings *findings, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!findings->blocks->len || findings->block_used + size > BLOCK_SIZE) {
        g_ptr_array_add(findings->blocks, g_malloc0(MAX(size, BLOCK_SIZE)));
        findings->block_used = 0;
    }
    char *block = findings->blocks->pdata[findings->blocks->len - 1];
    findings->block_used += size;
    return block + findings->block_used - size;
}

GString *findings_string(Findings *findings)
{
    GString *string = g_string_new(NULL);
    g_ptr_array_add(findings->strings, string);
    return string;
}

static Entry *entry_new(Findings *findings, Entry *parent, Slice name)
{
    Entry *entry = findings_allocate(findings, sizeof(Entry) + slice_length(name) + 1);
    char *copy = memcpy(entry + 1, name.at, slice_length(name));
    entry->parent = parent;
    entry->name = (Slice){ copy, copy + slice_length(name) };
    entry->joint = '/';
    entry->latest = OUTCOME_COUNT;
    return entry;
}

Findings *findings_new(Results *results, const ResultInput *input)
{
    Findings *findings = g_new0(Findings, 1);
    findings->results = results;
    findings->input = input;
    findings->entries = g_hash_table_new(entry_hash, entry_equal);
    findings->blocks = g_ptr_array_new_with_free_func(g_free);
    findings->strings = g_ptr_array_new();
    findings->spare_drafts = g_ptr_array_new();
    findings->root = entry_new(findings, NULL, slice_of(""));
    return findings;
}

Entry *findings_look_up(Findings *findings, Entry *parent, Slice name)
{
    Entry key; /* only what the table looks at is set */
    key.parent = parent;
    key.name = name;
    key.hash = hash_name(parent, name);
    return g_hash_table_lookup(findings->entries, &key);
}

Entry *findings_entry(Findings *findings, Entry *parent, Slice name)
{
    /* Cases mostly come in the order they did before, which spares the look-up. */
    Entry *entry = parent->expected;
    if (!entry || entry->parent != parent || !slice_equal(entry->name, name))
        entry = findings_look_up(findings, parent, name);
    if (!entry) {
        entry = entry_new(findings, parent, name);
        entry->hash = hash_name(parent, name);
        g_hash_table_add(findings->entries, entry);
    }
    parent->expected = entry->next;
    return entry;
}

Entry *findings_next_namesake(Findings *findings, Entry *first)
{
    first->namesakes += first->namesakes < NAMESAKE_LIMIT;
    g_autofree char *name = g_strdup_printf("%s (%u)", first->name.at, first->namesakes);
    return findings_entry(findings, first->parent, slice_of(name));
}

static void list_under_parents(Entry *entry)
{
    for (; entry->parent && !entry->is_listed; entry = entry->parent) {
        Entry *parent = entry->parent;
        *(parent->first ? &parent->last->next : &parent->first) = entry;
        parent->last = entry;
        entry->next = NULL;
        entry->is_listed = true;
    }
}

void entry_count(Entry *entry, Outcome outcome)
{
    entry->counts[outcome]++;
    entry->latest = outcome;
    list_under_parents(entry);
}

Measurements **entry_values(Entry *entry)
{
    list_under_parents(entry);
    return &entry->measurements;
}

void entry_take_back(Entry *entry)
{
    if (entry->latest < OUTCOME_COUNT)
        entry->counts[entry->latest]--;
    entry->latest = OUTCOME_COUNT;
}

int outcome_of_word(const OutcomeWord *words, Slice word)
{
    for (; words->word; words++)
        if (slice_length(word) == strlen(words->word) && slice_starts_any_case(word, words->word))
            return words->outcome;
    return -1;
}

void entry_explain(Entry *entry, Slice message)
{
    if (entry->message)
        return;
    while (message.at < message.end && g_ascii_isspace(*message.at))
        message.at++;
    if (slice_is_empty(message))
        return;
    entry->message =
        g_strchomp(g_strndup(message.at, MIN(slice_length(message), CASE_MESSAGE_LIMIT)));
    list_under_parents(entry);
}

Entry *findings_draft(Findings *findings)
{
    GPtrArray *spare = findings->spare_drafts;
    return spare->len ? g_ptr_array_steal_index(spare, spare->len - 1)
                      : entry_new(findings, NULL, slice_of(""));
}

/* What is below it comes along at no cost. */
static void change_parent(Findings *findings, Entry *entry, Entry *parent)
{
    g_hash_table_remove(findings->entries, entry);
    entry->parent = parent;
    entry->hash = hash_name(parent, entry->name);
    g_hash_table_add(findings->entries, entry);
    list_under_parents(entry);
}

static void move_children(Findings *findings, Entry *from, Entry *to)
{
    for (Entry *child = g_steal_pointer(&from->first), *next; child; child = next) {
        Entry *twin = findings_look_up(findings, to, child->name);
        next = child->next;
        child->is_listed = false;
        if (!twin) {
            change_parent(findings, child, to);
            continue;
        }
        list_under_parents(twin);
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            twin->counts[outcome] += child->counts[outcome];
            child->counts[outcome] = 0;
        }
        twin->scope = child->scope;
        twin->latest = child->latest;
        child->latest = OUTCOME_COUNT;
        if (!twin->message)
            twin->message = g_steal_pointer(&child->message);
        g_clear_pointer(&child->message, g_free);
        move_children(findings, child, twin);
    }
}

void findings_adopt(Findings *findings, Entry *draft, Entry *parent)
{
    move_children(findings, draft, parent);
    g_ptr_array_add(findings->spare_drafts, draft);
}

static void note(Findings *findings, char **slot, const char *format, va_list arguments)
{
    if (*slot)
        return;
    if (findings->locate)
        findings->locate(findings->parser);
    const char *name = findings->input->name;
    g_autoptr(GString) text = g_string_new(name ? name : "line ");
    g_string_append_printf(text, "%s%" G_GUINT64_FORMAT ": ", name ? ":" : "",
                           MAX(findings->line, 1));
    g_string_append_vprintf(text, format, arguments);
    *slot = g_strchomp(g_utf8_make_valid(text->str, MIN(text->len, CASE_MESSAGE_LIMIT)));
}

void findings_fault(Findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(findings, &findings->results->fault, format, arguments);
    va_end(arguments);
}

void findings_gap(Findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(findings, &findings->results->gap, format, arguments);
    va_end(arguments);
}

static void publish_case(const Entry *entry, const char *name, CaseSet *cases)
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (!entry->counts[outcome])
            continue;
        Case *item = case_set_add(cases, name, outcome, entry->message);
        item->counts[outcome] += entry->counts[outcome] - 1;
        if (entry->error_type && !item->details)
            item->details = json_pack("{s[o]}", "types", json_text(entry->error_type));
    }
}

static void publish_values(Entry *entry, const char *name, Results *results)
{
    for (size_t i = 0; i < entry->measurements->len; i++) {
        Measurement item = *measurement_at(entry->measurements, i);
        g_autofree char *joined = g_strconcat(item.name, *item.name ? ":" : "", name, NULL);
        g_autofree char *valid = g_utf8_make_valid(joined, -1);
        item.name = case_name_intern(valid);
        measurements_append(&results->measurements, &item, 1);
    }
    g_clear_pointer(&entry->measurements, g_array_unref);
}

/* Every case below repeats this name, so one past the limit gives way to its digest. */
static void shorten_parent(GString *name, size_t start)
{
    if (name->len <= CASE_NAME_LIMIT)
        return;
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, name->str + start, name->len - start);
    g_string_append_printf(g_string_truncate(name, start), "~%.12s", digest);
}

static void publish(Findings *findings, Entry *parent, GString *name, const char *root)
{
    size_t start = name->len;
    for (Entry *entry = parent->first; entry; entry = entry->next) {
        Slice own = entry->name;
        const char *found = root ? strstr(own.at, root) : NULL;
        g_string_truncate(name, start);
        if (found) {
            g_string_append_len(name, own.at, found - own.at);
            own.at = found + strlen(root);
        }
        g_string_append_len(name, own.at, slice_length(own));
        publish_case(entry, name->str, findings->results->cases);
        if (entry->measurements)
            publish_values(entry, name->str, findings->results);
        g_free(entry->message);
        if (!entry->first)
            continue;
        shorten_parent(name, start);
        if (name->len > start && entry->joint)
            g_string_append_c(name, entry->joint);
        publish(findings, entry, name, root);
    }
}

void findings_finish(Findings *findings)
{
    g_hash_table_unref(findings->entries);
    const char *folder = findings->input->root;
    g_autofree char *root = folder && strlen(folder) > 1 ? g_strconcat(folder, "/", NULL) : NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    publish(findings, findings->root, name, root);
    g_ptr_array_unref(findings->blocks);
    for (size_t i = 0; i < findings->strings->len; i++)
        g_string_free(findings->strings->pdata[i], true);
    g_ptr_array_unref(findings->strings);
    g_ptr_array_unref(findings->spare_drafts);
    g_free(findings);
}
