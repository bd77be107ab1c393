#include "stats/search/levels/filter.h"

#include <math.h>

/* The prior variance of a board's constant, around its first value. */
static const double UNKNOWN = 1e6;
/* Loops over states go in fixed chunks, which the compiler turns into vector instructions. */
enum { CHUNK = 4 };

static bool has_offsets(LevelModel model)
{
    return model.layout > 0 || model.walk > 0;
}

/* The states are each board's constant and present state, and then the sites. */
static size_t stride(const LevelFilter *filter)
{
    size_t most = 2 * filter->n_boards + (has_offsets(filter->model) ? filter->room : 0);
    return (most + CHUNK - 1) / CHUNK * CHUNK;
}

static double *covariance_of(const LevelFilter *filter, size_t state)
{
    return filter->covariance + state * stride(filter);
}

static double *means_of(const LevelFilter *filter, size_t column)
{
    return filter->means + column * stride(filter);
}

LevelFilter level_filter_start(LevelModel model, size_t n_boards, size_t n_columns, size_t room)
{
    LevelFilter filter = { model, n_boards, 2 * n_boards, n_columns, .room = room };
    filter.covariance = g_new0(double, stride(&filter) * stride(&filter));
    filter.means = g_new0(double, room *stride(&filter));
    filter.with_values = g_new0(double, room);
    filter.with_itself = g_new0(double, room);
    for (size_t state = 0; state < filter.n_states; state++)
        covariance_of(&filter, state)[state] = state % 2 ? model.spread * model.spread : UNKNOWN;
    return filter;
}

void level_filter_clear(LevelFilter *filter)
{
    g_free(filter->covariance);
    g_free(filter->means);
    g_free(filter->with_values);
    g_free(filter->with_itself);
}

void level_filter_copy_column(LevelFilter *filter, size_t from)
{
    size_t to = filter->n_columns++;
    memcpy(means_of(filter, to), means_of(filter, from), stride(filter) * sizeof(double));
    filter->with_values[to] = filter->with_values[from];
    filter->with_itself[to] = filter->with_itself[from];
}

/* The share of a board's state that lasts until the run. */
static double lasting(LevelModel model, LevelPlace place)
{
    return model.memory > 0 ? exp(-place.elapsed / model.memory) : !place.is_flashed;
}

static void let_time_pass(LevelFilter *filter, LevelPlace place)
{
    size_t own = 2 * place.board + 1;
    double kept = lasting(filter->model, place), spread = filter->model.spread;
    for (size_t state = 0; state < filter->n_states; state++) {
        covariance_of(filter, own)[state] *= kept;
        covariance_of(filter, state)[own] *= kept;
    }
    covariance_of(filter, own)[own] += spread * spread * (1 - kept * kept);
    for (size_t column = 0; column < filter->n_columns; column++)
        means_of(filter, column)[own] *= kept;
}

/* SIZE_MAX if the filter has none for it. */
static size_t state_of(const LevelFilter *filter, size_t site)
{
    return site < filter->n_states - 2 * filter->n_boards ? 2 * filter->n_boards + site : SIZE_MAX;
}

static void add_scaled(double *restrict to, const double *restrict from, double factor,
                       size_t count)
{
    for (size_t chunk = 0; chunk < count; chunk += CHUNK)
        for (size_t i = 0; i < CHUNK; i++)
            to[chunk + i] += factor * from[chunk + i];
}

/* A sum of states, and a variance that is independent of them all. */
typedef struct {
    size_t count, states[4];
    double factors[4], variance;
} LevelTerms;

static void add_term(LevelTerms *terms, size_t state, double factor)
{
    terms->states[terms->count] = state;
    terms->factors[terms->count] = factor;
    terms->count += state != SIZE_MAX;
}

static LevelTerms offset_terms(const LevelFilter *filter, LevelPlace place)
{
    LevelModel model = filter->model;
    LevelTerms terms = { 0 };
    add_term(&terms, state_of(filter, place.site), 1);
    if (terms.count)
        return terms;
    for (int side = 0; side < 2 && model.walk > 0; side++)
        add_term(&terms, state_of(filter, place.beside[side]), side ? place.lean : 1 - place.lean);
    terms.variance = model.layout * model.layout + model.walk * model.walk * place.bridge;
    return terms;
}

static double variance_of(const LevelFilter *filter, const LevelTerms *terms)
{
    double variance = terms->variance;
    for (size_t i = 0; i < terms->count; i++)
        for (size_t j = 0; j < terms->count; j++)
            variance += terms->factors[i] * terms->factors[j] *
                        covariance_of(filter, terms->states[i])[terms->states[j]];
    return fmax(variance, 0);
}

static double sum_of(const LevelTerms *terms, const double *by_state)
{
    double sum = 0;
    for (size_t i = 0; i < terms->count; i++)
        sum += terms->factors[i] * by_state[terms->states[i]];
    return sum;
}

static void add_site(LevelFilter *filter, LevelPlace place)
{
    LevelTerms terms = offset_terms(filter, place);
    size_t added = filter->n_states++;
    for (size_t state = 0; state < added; state++)
        covariance_of(filter, added)[state] = covariance_of(filter, state)[added] =
            sum_of(&terms, covariance_of(filter, state));
    covariance_of(filter, added)[added] = variance_of(filter, &terms);
    for (size_t column = 0; column < filter->n_columns; column++)
        means_of(filter, column)[added] = sum_of(&terms, means_of(filter, column));
}

void level_filter_add(LevelFilter *filter, LevelPlace place, const double *row)
{
    size_t constant = 2 * place.board;
    if (has_offsets(filter->model) && state_of(filter, place.site) == SIZE_MAX)
        add_site(filter, place);
    if (covariance_of(filter, constant)[constant] == UNKNOWN)
        for (size_t column = 0; column < filter->n_columns; column++)
            means_of(filter, column)[constant] = row[column];
    if (filter->model.spread > 0)
        let_time_pass(filter, place);

    const size_t parts[] = { constant, constant + 1, state_of(filter, place.site) };
    size_t n_parts = parts[2] == SIZE_MAX ? 2 : 3, n_states = filter->n_states;
    g_autofree double *gain = g_new0(double, stride(filter));
    double variance = 1, of_values = 0;
    for (size_t i = 0; i < n_parts; i++)
        add_scaled(gain, covariance_of(filter, parts[i]), 1, n_states);
    for (size_t i = 0; i < n_parts; i++)
        variance += gain[parts[i]];
    variance = fmax(variance, 1);
    for (size_t column = 0; column < filter->n_columns; column++) {
        double *means = means_of(filter, column), innovation = row[column];
        for (size_t i = 0; i < n_parts; i++)
            innovation -= means[parts[i]];
        of_values = column ? of_values : innovation;
        filter->with_values[column] += innovation * of_values / variance;
        filter->with_itself[column] += innovation * innovation / variance;
        add_scaled(means, gain, innovation / variance, n_states);
    }
    for (size_t state = 0; state < n_states; state++)
        add_scaled(covariance_of(filter, state), gain, -gain[state] / variance, n_states);
    filter->n_values++;
    filter->log_determinant += log(variance);
}

double level_filter_predict(const LevelFilter *filter, LevelPlace place, double *row)
{
    LevelModel model = filter->model;
    double kept = lasting(model, place);
    LevelTerms terms = offset_terms(filter, place);
    add_term(&terms, 2 * place.board, 1);
    add_term(&terms, 2 * place.board + 1, kept);
    terms.variance += model.spread * model.spread * (1 - kept * kept);
    for (size_t column = 0; column < filter->n_columns; column++)
        row[column] = sum_of(&terms, means_of(filter, column));
    return variance_of(filter, &terms);
}

double level_filter_contrast_variance(const LevelFilter *filter, size_t one, size_t other)
{
    size_t a = state_of(filter, one), b = state_of(filter, other);
    return fmax(covariance_of(filter, a)[a] + covariance_of(filter, b)[b] -
                    2 * covariance_of(filter, a)[b],
                0);
}
