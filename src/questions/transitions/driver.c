#include "src/questions/transitions/driver.h"

#include "src/base/console.h"
#include "src/engine/search_driver.h"
#include "src/questions/transitions/answer.h"
#include "src/questions/transitions/driver_setup.h"
#include "src/questions/transitions/state_outputs_strategy.h"

#include <inttypes.h>
#include <malloc.h>

typedef struct {
    Session *session;
    TransitionsState *state;
    bool has_told_of_builds;
} TransitionsDriver;

static void skip_unneeded_steps(Session *session)
{
    g_autoptr(json_t) skipped = json_copy(json_object_get(session->header, "unneeded"));
    json_array_extend(skipped, json_object_get(session->options, "skip"));
    g_strfreev(session->filter.skip);
    session->filter.skip = json_to_strv(skipped);
}

static bool start_state(TransitionsDriver *driver, const SearchOptions *options, GError **error)
{
    const Session *session = driver->session;
    g_clear_pointer(&driver->state, transitions_state_free);
    driver->state =
        transitions_state_new(session->header, session->options, session->settings, options, error);
    return driver->state &&
           (!session->resumed ||
            transitions_state_replay(driver->state, session->resumed, false, error));
}

/* A search that an outage ended goes on from before it, since the user may have mended the rig. */
static bool set_aside_outage(TransitionsDriver *driver, const SearchOptions *options,
                             GError **error)
{
    Session *session = driver->session;
    uint64_t first = session->resumed ? transitions_outage_start(driver->state) : 0;
    if (!first || !search_is_finished(driver->state->common->search))
        return true;
    g_autoptr(Spans) numbers = spans_new();
    spans_add(numbers, first, session->last_number);
    if (!journal_set_aside(session->journal, numbers, true, error))
        return false;
    console_notice("the rig may have changed, so iterations %" PRIu64 "-%" PRIu64 " are set aside",
                   first, session->last_number);
    spans_add_all(session->resumed->aside, numbers);
    spans_sort(session->resumed->aside);
    return start_state(driver, options, error);
}

static SearchState *begin(void *self, Space *space, const SearchOptions *options, GError **error)
{
    TransitionsDriver *driver = self;
    Session *session = driver->session;
    if (!session->resumed && !transitions_prepare(session, space, error))
        return NULL;
    if (json_get_text(session->header, "build"))
        skip_unneeded_steps(session);
    json_object_set_new(session->settings, "confirms", json_true());
    if (!start_state(driver, options, error) || !session_begin(session, error) ||
        !set_aside_outage(driver, options, error))
        return NULL;
    RateEvidence *rates = driver->state->rates;
    for (size_t i = 0; rates && i < rates->question.n_boards; i++)
        rate_evidence_retire(rates, i, false); /* each gets another chance */
    return driver->state->common;
}

/* Notes what the outputs will need to be read without this machine. */
static void annotate_outputs(void *self, size_t worker, const char *top, Iteration *iteration)
{
    const OutputSearch *outputs = ((TransitionsDriver *)self)->state->outputs;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    json_object_set_new(iteration->data, "utc_offset",
                        json_integer(g_date_time_get_utc_offset(now) / G_TIME_SPAN_SECOND));
    if (top)
        json_object_set_new(iteration->data, "worktree", json_text(top));
    if (outputs_strategy_is_sample(outputs, worker, map_find(outputs->map, iteration->commit)))
        json_object_set_new(iteration->data, "sample", json_true());
    large_logs_shorten(outputs->large_logs, iteration);
}

static char *outputs_status(const OutputSearch *outputs)
{
    size_t n_states = 0;
    for (size_t i = 0; i < outputs->channels->len; i++)
        n_states = MAX(n_states, ((Channel *)outputs->channels->pdata[i])->states->len);
    return g_strdup_printf("%u of %zu %ss visited, %zu distinct output%s", outputs->visited->len,
                           outputs->map->graph.n_points, map_noun(outputs->map), n_states,
                           plural_s(n_states));
}

static char *rates_status(const TransitionsState *state)
{
    bool is_screened = rate_screening_is_done(state->common->search);
    return g_strdup_printf("%" PRIu64 " runs at %u of %zu %ss, %s",
                           search_runs(state->common->search), state->rates->tried->len,
                           state->rates->question.n_commits, map_noun(state->common->map),
                           is_screened ? "locating" : "screening");
}

static char *status(void *self)
{
    const TransitionsState *state = ((TransitionsDriver *)self)->state;
    size_t last = state->common->search->last_point;
    g_autofree char *standing = state->rates ? rates_status(state) : outputs_status(state->outputs);
    if (last == NO_POINT)
        return g_steal_pointer(&standing);
    return g_strdup_printf("at %s; %s", point_label(state->common->map->points[last].id).text,
                           standing);
}

static bool observe(void *self, G_GNUC_UNUSED GError **error)
{
    TransitionsDriver *driver = self;
    bool only_clean = transitions_only_clean(driver->state);
    if (only_clean && !driver->has_told_of_builds)
        console_notice("clean and incremental builds %s, so the search goes on with clean ones",
                       driver->state->rates ? "seem to disagree" : "disagree");
    driver->has_told_of_builds |= only_clean;
    return true;
}

static bool store_answer(void *self, G_GNUC_UNUSED Space *space, G_GNUC_UNUSED LoopEnd end,
                         GError **error)
{
    TransitionsDriver *driver = self;
    Session *session = driver->session;
    g_autoptr(TransitionsAnswer) answer =
        transitions_answer_of(driver->state, session->header, error);
    g_autoptr(json_t) record =
        answer ? answer_to_record(answer, json_object_get(session->settings, "options")) : NULL;
    return answer && (!record || journal_append_record(session->journal, record, error));
}

LoopEnd transitions_run(Session *session, GError **error)
{
    /* Masking a large log takes and frees hundreds of megabytes. Fresh pages for each cost more
     * than the masking, so freed memory is kept. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    TransitionsDriver driver = { .session = session };
    bool rates = json_get_bool(session->header, "rates");
    session->repeats_output = !rates;
    SearchQuestion question = {
        &driver, begin, rates ? NULL : annotate_outputs, observe, status,
        rates ? NULL : store_answer,
        /* An incremental build is silent about the files that it does not compile. */
        .always_clean = json_get_text(session->header, "build") != NULL,
        /* A test command that a commit lacks is one more output. */
        .takes_missing_commands = !rates
    };
    LoopEnd end = search_drive(session, &question, error);
    g_clear_pointer(&driver.state, transitions_state_free);
    return end;
}
