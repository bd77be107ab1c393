#include "src/model/case_order.h"

/* Where the stand-in starts, after its suite's name; or NULL. */
static const char *find_stand_in(const char *name)
{
    for (const char *at = name; (at = strchr(at, '(')); at++)
        if ((at == name || at[-1] == '/') &&
            (g_str_equal(at, UNNAMED_FIRST) ||
             (g_str_has_prefix(at, UNNAMED_AFTER) && g_str_has_suffix(at, ")"))))
            return at;
    return NULL;
}

bool case_is_unnamed(const char *name)
{
    return find_stand_in(name);
}

static bool is_within(const char *name, const char *path)
{
    size_t length = strlen(path);
    return strncmp(name, path, length) == 0 && (!name[length] || name[length] == '/');
}

const char *case_order_find(const GPtrArray *names, const char *unnamed)
{
    const char *stand_in = find_stand_in(unnamed);
    int suite_length = (int)(stand_in - unnamed);
    g_autofree char *previous = NULL;
    if (!g_str_equal(stand_in, UNNAMED_FIRST)) {
        stand_in += strlen(UNNAMED_AFTER);
        previous =
            g_strdup_printf("%.*s%.*s", suite_length, unnamed, (int)strlen(stand_in) - 1, stand_in);
    }
    bool is_next = !previous;
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (strncmp(name, unnamed, suite_length) != 0 || case_is_unnamed(name))
            continue;
        if (previous && is_within(name, previous))
            is_next = true;
        else if (is_next) /* a suite that never began is none of its cases */
            return strchr(name + suite_length, '/') ? NULL : name;
    }
    return NULL;
}

void case_order_apply(GPtrArray *order, CaseSet **cases)
{
    size_t count = case_set_size(*cases), unnamed = 0;
    for (size_t i = 0; i < count; i++) {
        Case *item = case_set_at(*cases, i);
        if (!item->counts[OUTCOME_FAILED] || !case_is_unnamed(item->name) ||
            ++unnamed > CASE_ORDER_LOOK_UP_LIMIT)
            continue;
        const char *name = case_order_find(order, item->name);
        item->name = name ? name : item->name;
    }
    if (unnamed) { /* a name may now stand twice */
        g_autoptr(CaseSet) renamed = *cases;
        *cases = case_set_new();
        case_set_add_all(*cases, renamed);
    } else if (count >= order->len) {
        g_ptr_array_set_size(order, 0);
        for (size_t i = 0; i < count; i++)
            g_ptr_array_add(order, (void *)case_set_at(*cases, i)->name);
    }
}
