#include "src/lab/slurm_wire.h"

#include "reports/file/journal.h"
#include "src/base/error.h"
#include "src/base/secrets.h"

json_t *wire_pack(const char *const *words)
{
    json_t *array = words ? json_array() : NULL;
    for (; words && *words; words++) {
        g_autofree char *ascii = g_strescape(*words, NULL);
        json_array_append_new(array, json_string(ascii));
    }
    return array;
}

char **wire_unpack(const json_t *array)
{
    char **words = array ? json_to_strv(array) : NULL;
    for (char **word = words; word && *word; word++) {
        g_autofree char *ascii = *word;
        *word = g_strcompress(ascii);
    }
    return words;
}

char **wire_env_changes(char **base, const char *const *env)
{
    g_autoptr(GStrvBuilder) changes = g_strv_builder_new();
    for (char **entry = base; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (!g_environ_getenv((char **)env, name))
            g_strv_builder_add(changes, name);
    }
    for (; *env; env++)
        if (!g_strv_contains((const char *const *)base, *env))
            g_strv_builder_add(changes, *env);
    return g_strv_builder_end(changes);
}

char **wire_env_apply(char **env, char **changes)
{
    for (; changes && *changes; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
        env = parts[1] ? g_environ_setenv(env, parts[0], parts[1], true)
                       : g_environ_unsetenv(env, parts[0]);
    }
    return env;
}

bool wire_write_result(const char *path, const Iteration *iteration, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    g_autoptr(json_t) header = journal_header(AGENT_COMMAND, settings);
    g_autoptr(Journal) journal = journal_create(path, header, true, error);
    return journal && journal_append(journal, iteration, error) && journal_close(journal, error);
}

/* The agent knows no token, but a step may have found one in a file. Masking keeps every length,
 * so it can be done to the iteration in its stored form. */
static Iteration *masked_copy(const Iteration *iteration, GError **error)
{
    g_autoptr(Spool) logs = spool_new();
    Masker masker = masker_for_spool(logs);
    bool ok = log_read(spool_since(iteration->spool, 0), masker_feed, &masker, error);
    masker_finish(&masker);
    if (!ok)
        return NULL;
    CaseNames *names = case_names_new();
    g_autofree char *result = result_encode(iteration, names);
    secrets_mask(result, strlen(result));
    for (size_t i = 0; i < names->list->len; i++) {
        g_autofree char *name = g_strdup(names->list->pdata[i]);
        secrets_mask(name, strlen(name));
        names->list->pdata[i] = (void *)case_name_intern(name);
    }
    g_auto(Stamp) stamp = stamp_of(iteration);
    Iteration *copy = iteration_decode(result, &stamp, 1, g_steal_pointer(&logs), names);
    case_names_free(names);
    return copy ? copy : fail_null(error, "cannot mask a token in the result of a Slurm job");
}

static void note_unmasked(const Iteration *masked, const Iteration *plain)
{
    g_autoptr(GPtrArray) steps = iteration_steps(masked, NULL);
    g_autoptr(GPtrArray) originals = iteration_steps(plain, NULL);
    for (size_t i = 0; i < MIN(steps->len, originals->len); i++) {
        StepResult *step = steps->pdata[i];
        const StepResult *original = originals->pdata[i];
        step->unmasked_reason = g_strdup(original->reason);
        if (step->cases)
            case_set_note_unmasked(step->cases, original->cases);
    }
}

static bool take_result(Iteration *stored, void *context, GError **error)
{
    g_autoptr(Iteration) masked = secrets_exist() ? masked_copy(stored, error) : NULL;
    Iteration *read = secrets_exist() ? masked : stored;
    if (!read)
        return false;
    if (masked)
        note_unmasked(masked, stored);
    Iteration *iteration = context;
    Iteration empty = *iteration;
    iteration->start_ms = read->start_ms;
    iteration->seconds = read->seconds;
    iteration->steps = read->steps;
    iteration->spool = read->spool;
    read->steps = empty.steps;
    read->spool = empty.spool;
    return true;
}

bool wire_read_result(const char *path, Iteration *iteration, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    Replay replay = { .with_logs = true, .iteration = take_result, .context = iteration };
    return report &&
           (spans_contain(report->numbers, iteration->number) ||
            fail(error, "%s lacks its iteration", path)) &&
           report_replay(report, &replay, error);
}
