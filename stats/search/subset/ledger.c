#include "stats/search/subset/ledger.h"

enum {
    /* Failed builds before an answer may rest on them; the second once some have been by chance. */
    TRIES = 2,
    UNSTEADY_TRIES = 4,
    /* Runs that are set aside before a set is given up; the second once one has also had results.
     */
    SET_ASIDE_TRIES = 2,
    UNSTEADY_SET_ASIDE_TRIES = 10,
};

typedef struct {
    Counts counts;
    guint set_aside, failures;
    bool is_broken, failed_clean;
    TestSet *built;
} SetFacts;

struct SetLedger {
    guint n_items;
    const Policy *policy;
    GHashTable *facts;
    GPtrArray *built, *broken; /* of the table's keys */
    bool sets_aside_by_chance;
    Needs *needs; /* NULL until it is asked for */
};

static void free_facts(void *facts)
{
    test_set_replace(&((SetFacts *)facts)->built, NULL);
    g_free(facts);
}

SetLedger *ledger_new(guint n_items, const Policy *policy)
{
    SetLedger *ledger = g_new(SetLedger, 1);
    *ledger = (SetLedger){ n_items, policy, test_set_table_new(free_facts), g_ptr_array_new(),
                           .broken = g_ptr_array_new() };
    return ledger;
}

void ledger_free(SetLedger *ledger)
{
    g_clear_pointer(&ledger->needs, needs_free);
    g_ptr_array_unref(ledger->built);
    g_ptr_array_unref(ledger->broken);
    g_hash_table_unref(ledger->facts);
    g_free(ledger);
}

static SetFacts facts_of(const SetLedger *ledger, const TestSet *set)
{
    const SetFacts *facts = g_hash_table_lookup(ledger->facts, set);
    return facts ? *facts : (SetFacts){ 0 };
}

static bool is_given_up(const SetLedger *ledger, const SetFacts *facts, const SearchRun *run,
                        guint size)
{
    bool is_end = !size || size == ledger->n_items;
    guint tries = ledger->sets_aside_by_chance ? UNSTEADY_SET_ASIDE_TRIES : SET_ASIDE_TRIES;
    return policy_is_untestable(ledger->policy, run->point) ||
           (!is_end && !counts_total(facts->counts) && facts->set_aside >= tries);
}

void ledger_add(SetLedger *ledger, const TestSet *set, const SearchRun *run, const TestSet *built)
{
    void *key, *value;
    if (!g_hash_table_lookup_extended(ledger->facts, set, &key, &value))
        g_hash_table_insert(ledger->facts, key = test_set_copy(set), value = g_new0(SetFacts, 1));
    SetFacts *facts = value;
    bool is_first_result = reading_is_result(run->reading) && !counts_total(facts->counts);
    facts->counts = counts_add(facts->counts, reading_counts(run->reading));
    facts->set_aside += run->reading == READING_SET_ASIDE;
    facts->failures += run->reading == READING_UNTESTABLE;
    facts->failed_clean |=
        run->reading == READING_UNTESTABLE && (run->clean_build || run->trouble >= TROUBLE_ABORT);
    ledger->sets_aside_by_chance |= facts->set_aside && counts_total(facts->counts);
    if (reading_is_result(run->reading))
        test_set_replace(&facts->built, built ? test_set_copy(built) : NULL);
    if (is_first_result)
        g_ptr_array_add(ledger->built, key);

    bool was_broken = facts->is_broken;
    facts->is_broken = is_given_up(ledger, facts, run, set->len);
    if (facts->is_broken && !was_broken)
        g_ptr_array_add(ledger->broken, key);
    else if (was_broken && !facts->is_broken)
        g_ptr_array_remove(ledger->broken, key);
    if (is_first_result || was_broken != facts->is_broken)
        g_clear_pointer(&ledger->needs, needs_free);
}

Counts ledger_counts(const SetLedger *ledger, const TestSet *set)
{
    return facts_of(ledger, set).counts;
}

const TestSet *ledger_built_as(const SetLedger *ledger, const TestSet *set)
{
    return facts_of(ledger, set).built;
}

bool ledger_is_broken(const SetLedger *ledger, const TestSet *set)
{
    return facts_of(ledger, set).is_broken;
}

bool ledger_is_surely_broken(const SetLedger *ledger, const TestSet *set)
{
    SetFacts facts = facts_of(ledger, set);
    return facts.is_broken &&
           (facts.set_aside || facts.failures >= UNSTEADY_TRIES ||
            (facts.failures >= TRIES && facts.failed_clean && !policy_is_unsteady(ledger->policy)));
}

const GPtrArray *ledger_broken(const SetLedger *ledger)
{
    return ledger->broken;
}

const Needs *ledger_needs(SetLedger *ledger)
{
    if (!ledger->needs && ledger->broken->len)
        ledger->needs = needs_learn(ledger->n_items, ledger->built, ledger->broken);
    return ledger->needs;
}
