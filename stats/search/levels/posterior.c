#include "stats/search/levels/posterior.h"

#include <math.h>

enum { COLUMN_VALUES, COLUMN_CREEP, COLUMN_GROUPS };
/* A build lets this many runs' worth of time pass, whatever the clock says. */
enum { BUILD_RUNS = 5 };
enum { SPARE_SITES = 24 };
/* With offsets this wide, each site is measured on its own. */
#define APART 3000
/* The distance to a site that is not there. */
static const double FAR = 1e9;

static const struct {
    RigKind rig;
    LevelModel model;
    double prior;
} models[LEVEL_MODELS] = {
    { RIG_CALM, { 0, 0, 0, 0 }, 0.30 },
    { RIG_CALM, { 0, 0, 0.15, 0 }, 0.11 },
    { RIG_CALM, { 0, 0, 0.33, 0 }, 0.15 },
    { RIG_CALM, { 0, 0, 0.65, 0 }, 0.05 },
    { RIG_CALM, { 0, 0, 1.2, 0 }, 0.03 },
    { RIG_CALM, { 0, 0, 2.2, 0 }, 0.02 },
    { RIG_CALM, { 0, 0, 4, 0 }, 0.012 },
    { RIG_CALM, { 0, 0, 7, 0 }, 0.008 },
    { RIG_CALM, { 0, 0, 13, 0 }, 0.005 },
    { RIG_CALM, { 0, 0, 24, 0 }, 0.004 },
    { RIG_CALM, { 0, 0, 45, 0 }, 0.003 },
    { RIG_CALM, { 0, 0, 100, 0 }, 0.002 },
    { RIG_CALM, { 0, 0, 400, 0 }, 0.002 },
    { RIG_CALM, { 0, 0, APART, 0 }, 0.001 },
    { RIG_BURSTS, { 1, 15, 0, 0 }, 0.05 },
    { RIG_BURSTS, { 1, 15, 0.4, 0 }, 0.03 },
    { RIG_BURSTS, { 1, 15, 3, 0 }, 0.005 },
    { RIG_BURSTS, { 1, 15, APART, 0 }, 1e-4 },
    { RIG_BURSTS, { 4, 40, 0, 0 }, 0.02 },
    { RIG_BURSTS, { 4, 40, 3, 0 }, 0.005 },
    { RIG_BURSTS, { 4, 40, APART, 0 }, 1e-4 },
    { RIG_DRIFTS, { 2, 600, 0, 0 }, 0.07 },
    { RIG_DRIFTS, { 2, 600, 0.4, 0 }, 0.04 },
    { RIG_DRIFTS, { 2, 600, APART, 0 }, 1e-4 },
    { RIG_FLASHES, { 1, 0, 0, 0 }, 0.04 },
    { RIG_FLASHES, { 1, 0, 0.6, 0 }, 0.02 },
    { RIG_FLASHES, { 1, 0, APART, 0 }, 1e-4 },
    /* The rest of the history has changes too. */
    { RIG_CALM, { 0, 0, 0, 3 }, 0.02 },
    { RIG_CALM, { 0, 0, 0, 12 }, 0.02 },
    { RIG_CALM, { 0, 0, 0, 60 }, 0.01 },
    { RIG_CALM, { 0, 0, 0, 600 }, 0.005 },
    { RIG_BURSTS, { 1, 15, 0, 15 }, 0.005 },
    { RIG_DRIFTS, { 2, 600, 0, 15 }, 0.005 },
};

/* The prior of an even creep, where a step and no change each have 1. */
static const double CREEP_PRIOR = 0.02;
/* Offsets up to this size leave a creep even. */
static const double EVEN_CREEP = 0.5;
/* A step must be this many times the offsets' spread to be worth looking for among them. */
static const double ABOVE_LAYOUT = 2;
/* What it is worth to tell the models apart, beside the places. */
static const double MODEL_WORTH = 2;
/* The chance at which one commit stands out from a walk. */
static const double STANDS_OUT = 0.95;
/* The scale's unit counts as this many runs in the estimate of the noise. */
static const double UNIT_RUNS = 2;
/* Models and places with less mass do not steer the choice of runs. */
static const double MINOR_MODEL = 0.01;
static const double MINOR_PLACE = 1e-5;

LevelModel level_model(size_t index)
{
    return models[index].model;
}

LevelPosterior *level_posterior_new(const Graph *graph)
{
    LevelPosterior *posterior = g_new0(LevelPosterior, 1);
    posterior->belief.evidence = posterior->evidence =
        culprit_evidence_new(culprit_history_new(graph));
    posterior->values = level_values_start();
    posterior->sites = g_array_new(false, false, sizeof(LevelSite));
    posterior->site_at = g_new(size_t, graph->n_points);
    memset(posterior->site_at, 0xff, graph->n_points * sizeof(size_t));
    return posterior;
}

void level_posterior_free(LevelPosterior *posterior)
{
    CulpritHistory *history = posterior->evidence->history;
    for (size_t i = 0; i < LEVEL_MODELS; i++)
        level_filter_clear(&posterior->filters[i]);
    culprit_belief_clear(&posterior->belief);
    culprit_evidence_free(posterior->evidence);
    culprit_history_free(history);
    level_values_clear(&posterior->values);
    g_array_unref(posterior->sites);
    g_free(posterior->site_at);
    g_free(posterior->fits);
    g_free(posterior);
}

const LevelSite *level_site(const LevelPosterior *posterior, size_t position)
{
    size_t site = position == NO_POINT ? SIZE_MAX : posterior->site_at[position];
    return site == SIZE_MAX ? NULL : &g_array_index(posterior->sites, LevelSite, site);
}

static size_t count_columns(const LevelPosterior *posterior)
{
    return COLUMN_GROUPS + posterior->evidence->groups->len;
}

/* For each shape of change, how much of it a commit has: 1 if it is like NEW. A commit that has
 * not run may have a part of a group. */
static void fill_shapes(const LevelPosterior *posterior, size_t position, double *row)
{
    const CulpritEvidence *evidence = posterior->evidence;
    const GArray *ranges = culprit_ancestors(evidence->history, position);
    memset(row, 0, count_columns(posterior) * sizeof *row);
    for (size_t i = 0, r = 0; i < evidence->segments->len && r < ranges->len;) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        CulpritRange range = g_array_index(ranges, CulpritRange, r);
        size_t start = MAX(segment.start, range.start), end = MIN(segment.end, range.end);
        if (start < end)
            row[COLUMN_GROUPS + segment.group] +=
                culprit_weight_between(evidence->history, start, end);
        i += segment.end <= range.end;
        r += segment.end > range.end;
    }
    for (size_t i = 0; i < evidence->groups->len; i++) {
        const CulpritGroup *group = culprit_group(evidence, i);
        double share = fmin(row[COLUMN_GROUPS + i] / group->weight, 1);
        row[COLUMN_GROUPS + i] = group->on_old_side ? 1 - share : share;
        row[COLUMN_CREEP] += group->weight * row[COLUMN_GROUPS + i];
    }
}

/* Makes room in a filter for the sites and groups that are new, if need be by starting again. */
static void prepare_filter(LevelPosterior *posterior, size_t model)
{
    const CulpritEvidence *evidence = posterior->evidence;
    LevelFilter *filter = &posterior->filters[model];
    size_t n_columns = count_columns(posterior), needed = MAX(n_columns, posterior->sites->len);
    if (needed > filter->room || evidence->n_boards != filter->n_boards) {
        level_filter_clear(filter);
        *filter = level_filter_start(models[model].model, evidence->n_boards, n_columns,
                                     needed + SPARE_SITES);
    }
    while (filter->n_columns < n_columns)
        level_filter_copy_column(
            filter,
            COLUMN_GROUPS + culprit_group(evidence, filter->n_columns - COLUMN_GROUPS)->split_from);
}

/* Gives the filters the values that they lack: all filters, or those that measure sites apart. */
static void run_filters(LevelPosterior *posterior, bool all)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        if (all || models[i].model.layout == APART) {
            prepare_filter(posterior, i);
            first = MIN(first, posterior->filters[i].n_values);
        }
    }
    g_autofree double *row = g_new(double, count_columns(posterior));
    for (size_t index = first; index < posterior->values.all->len; index++) {
        const LevelValue *value = level_value(&posterior->values, index);
        fill_shapes(posterior,
                    g_array_index(posterior->sites, LevelSite, value->place.site).position, row);
        row[COLUMN_VALUES] = value->scaled;
        for (size_t i = 0; i < LEVEL_MODELS; i++)
            if ((all || models[i].model.layout == APART) && posterior->filters[i].n_values == index)
                level_filter_add(&posterior->filters[i], value->place, row);
    }
}

/* `along` matters only for a commit that has not run. */
static LevelPlace place_of(const LevelPosterior *posterior, size_t position, double along,
                           size_t board, Arrival arrival)
{
    LevelPlace place = { board, posterior->site_at[position],
                         arrival >= ARRIVAL_MOVED ? 1 + BUILD_RUNS : 1, arrival != ARRIVAL_STAYED,
                         .beside = { SIZE_MAX, SIZE_MAX } };
    double gaps[] = { FAR, FAR };
    for (size_t i = 0; place.site == SIZE_MAX && i < posterior->sites->len; i++) {
        double gap = g_array_index(posterior->sites, LevelSite, i).along - along;
        if (fabs(gap) < gaps[gap > 0]) {
            gaps[gap > 0] = fabs(gap);
            place.beside[gap > 0] = i;
        }
    }
    place.lean = gaps[0] / (gaps[0] + gaps[1]);
    place.bridge = CLAMP(place.lean * gaps[1], 0.5 / (double)posterior->evidence->history->n, 1);
    return place;
}

void level_posterior_add(LevelPosterior *posterior, size_t position, const SearchRun *run)
{
    CulpritEvidence *evidence = posterior->evidence;
    g_autofree double *shapes = g_new(double, count_columns(posterior));
    fill_shapes(posterior, position, shapes);
    LevelPlace place =
        place_of(posterior, position, shapes[COLUMN_CREEP], run->board, run->times.arrival);
    if (place.site == SIZE_MAX) {
        place.site = posterior->site_at[position] = posterior->sites->len;
        g_array_append_val(posterior->sites,
                           ((LevelSite){ position, 0, run->value, .along = shapes[COLUMN_CREEP] }));
    }
    LevelSite *site = &g_array_index(posterior->sites, LevelSite, posterior->site_at[position]);
    site->runs++;
    site->stored += run->is_stored;
    culprit_evidence_add(evidence, position, run->board, (Counts){ .passed = 1 });
    culprit_evidence_settle_runs(evidence);
    if (!level_values_add(&posterior->values, place, run->value))
        for (size_t i = 0; i < LEVEL_MODELS; i++)
            posterior->filters[i].n_boards = 0; /* so that it starts again */
}

static double degrees_of_freedom(const LevelPosterior *posterior)
{
    size_t boards = 0;
    for (size_t i = 0; i < posterior->evidence->n_boards; i++)
        boards += posterior->evidence->by_board[i].passed > 0;
    return (double)(posterior->values.all->len - boards) + UNIT_RUNS;
}

/* What a change of that size leaves unexplained. */
static double residual(const LevelFilter *filter, size_t column, double size)
{
    return UNIT_RUNS +
           fmax(filter->with_itself[COLUMN_VALUES] - size * filter->with_values[column], 0);
}

/* Its `mass` is the log likelihood, without the filter's determinant. The prior of the size is a
 * normal that widens with the estimate, so that it has the tails of a Cauchy. */
static LevelFit fit_column(const LevelFilter *filter, size_t column, double freedom)
{
    double own = filter->with_itself[column], shared = filter->with_values[column];
    double least = 1 + pow(3 * filter->model.layout + filter->model.walk, 2);
    double rough = shared / (own + 1 / least), prior = least + rough * rough;
    double variance = 1 / (own + 1 / prior), size = shared * variance;
    return (LevelFit){ (log(variance * least / (prior * prior)) -
                        freedom * log(residual(filter, column, size))) /
                           2,
                       size, variance };
}

static LevelFit *fits_of(const LevelPosterior *posterior, size_t model)
{
    return posterior->fits + model * count_columns(posterior);
}

static double log_prior(const LevelPosterior *posterior, size_t model)
{
    return log(models[model].prior) + posterior->elsewhere[model];
}

/* Without the prior of a change. */
static double log_chance(const LevelPosterior *posterior, size_t model)
{
    const LevelFilter *filter = &posterior->filters[model];
    return log_prior(posterior, model) -
           (filter->log_determinant +
            degrees_of_freedom(posterior) * log(residual(filter, COLUMN_VALUES, 0))) /
               2;
}

void level_posterior_measure(LevelPosterior *posterior)
{
    if (!posterior->sites->len)
        return;
    run_filters(posterior, false);
    posterior->ruler = SIZE_MAX;
    for (size_t i = 0; i < LEVEL_MODELS; i++)
        if (models[i].model.layout == APART &&
            (posterior->ruler == SIZE_MAX ||
             log_chance(posterior, i) > log_chance(posterior, posterior->ruler)))
            posterior->ruler = i;
    posterior->noise = sqrt(residual(&posterior->filters[posterior->ruler], COLUMN_VALUES, 0) /
                            degrees_of_freedom(posterior));
}

/* Leaves each fit with its mass on a common scale. The values' own column stands for no change. */
static void fit_models(LevelPosterior *posterior)
{
    size_t n_columns = count_columns(posterior);
    double freedom = degrees_of_freedom(posterior), best = -INFINITY;
    posterior->fits = g_renew(LevelFit, posterior->fits, LEVEL_MODELS * n_columns);
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        const LevelFilter *filter = &posterior->filters[i];
        LevelFit *fits = fits_of(posterior, i);
        double base = log_prior(posterior, i) - filter->log_determinant / 2;
        for (size_t column = 0; column < n_columns; column++) {
            fits[column] = column == COLUMN_VALUES ? (LevelFit){ .mass = log_chance(posterior, i) }
                                                   : fit_column(filter, column, freedom);
            fits[column].mass += column == COLUMN_VALUES ? 0 : base;
            best = fmax(best, fits[column].mass);
        }
    }
    /* The floor keeps a sum above 0 however sure it is that there is no step. */
    for (size_t i = 0; i < LEVEL_MODELS * n_columns; i++)
        posterior->fits[i].mass = exp(fmax(posterior->fits[i].mass - best, -600));
}

static double chance_beyond(LevelFit fit, double noise, double size)
{
    double spread = noise * sqrt(2 * fit.variance);
    return (erfc((size - fit.size) / spread) + erfc((size + fit.size) / spread)) / 2;
}

static void find_likeliest(CulpritBelief *belief)
{
    double best = -1;
    belief->top = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++) {
        size_t heaviest = culprit_group(belief->evidence, i)->heaviest;
        double probability = culprit_probability(belief, i, heaviest);
        belief->top = culprit_outweighs(belief, i, belief->top) ? i : belief->top;
        if (probability > best) {
            best = probability;
            belief->best_group = i;
            belief->best = heaviest;
        }
    }
}

/* Back to the prior. */
static CulpritShare *reset_shares(LevelPosterior *posterior)
{
    culprit_evidence_settle(posterior->evidence);
    size_t count = posterior->evidence->groups->len;
    CulpritBelief *belief = &posterior->belief;
    if (count > belief->capacity)
        belief->shares = g_renew(CulpritShare, belief->shares, belief->capacity = 2 * count);
    for (size_t i = 0; i < count; i++)
        belief->shares[i].mass = culprit_group(posterior->evidence, i)->weight;
    find_likeliest(belief);
    return belief->shares;
}

static void describe_rig(LevelPosterior *posterior, const double *masses, double total)
{
    double by_rig[RIG_KINDS] = { 0 }, log_layout = 0;
    posterior->has_layout = 0;
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        by_rig[models[i].rig] += masses[i] / total;
        if (models[i].model.layout > 0) {
            posterior->has_layout += masses[i] / total;
            log_layout += masses[i] / total * log(models[i].model.layout);
        }
    }
    posterior->layout = posterior->noise * exp(log_layout / fmax(posterior->has_layout, 1e-300));
    posterior->calm = by_rig[RIG_CALM];
    posterior->rig = RIG_BURSTS;
    for (RigKind kind = RIG_BURSTS; kind < RIG_KINDS; kind++)
        posterior->rig = by_rig[kind] > by_rig[posterior->rig] ? kind : posterior->rig;
}

/* Where the rest of the history changes too, other steps are no rivals of the likeliest commit. It
 * need only stand out from the walk. `scale` is that of the fits without a step. */
static void allow_other_steps(LevelPosterior *posterior, double scale)
{
    CulpritBelief *belief = &posterior->belief;
    double walks = 0, with = 0, without = 0, mass = belief->shares[belief->best_group].mass;
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        if (models[i].model.walk == 0)
            continue;
        walks += posterior->masses[i];
        with += fits_of(posterior, i)[COLUMN_GROUPS + belief->best_group].mass;
        without += fits_of(posterior, i)[COLUMN_VALUES].mass / scale;
    }
    double alone = walks * with / (with + without);
    if (!(alone > fmax(mass, STANDS_OUT)) ||
        culprit_probability(belief, belief->best_group, belief->best) < 0.999 * mass)
        return;
    for (size_t i = 0; i < posterior->evidence->groups->len; i++)
        belief->shares[i].mass =
            i == belief->best_group ? alone : belief->shares[i].mass * (1 - alone) / (1 - mass);
    belief->top = belief->best_group;
}

void level_posterior_update(LevelPosterior *posterior, double smallest)
{
    CulpritShare *shares = reset_shares(posterior);
    if (!posterior->sites->len)
        return;
    run_filters(posterior, true);
    level_posterior_measure(posterior);
    fit_models(posterior);
    size_t n_groups = posterior->evidence->groups->len;
    double step = 0, none = 0, large = 0, even = 0, creep = 0, all[LEVEL_MODELS];
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        LevelFit *fits = fits_of(posterior, i);
        double matters = fmax(smallest, ABOVE_LAYOUT * posterior->noise * models[i].model.layout);
        posterior->masses[i] = 0;
        for (size_t group = 0; group < n_groups; group++) {
            LevelFit *fit = &fits[COLUMN_GROUPS + group];
            posterior->masses[i] += fit->mass *= shares[group].mass;
            large +=
                fit->mass > 1e-12 ? fit->mass * chance_beyond(*fit, posterior->noise, matters) : 0;
        }
        double creeps = CREEP_PRIOR * fits[COLUMN_CREEP].mass, stepless = fits[COLUMN_VALUES].mass;
        bool walks = models[i].model.walk > 0;
        step += posterior->masses[i];
        none += walks ? 0 : stepless;
        creep += creeps + (walks ? stepless : 0);
        large += creeps * chance_beyond(fits[COLUMN_CREEP], posterior->noise, matters);
        even += models[i].model.layout <= EVEN_CREEP && !walks ? creeps : 0;
        all[i] = posterior->masses[i] + stepless + creeps;
    }
    for (size_t group = 0; group < n_groups; group++) {
        shares[group].mass = 0;
        for (size_t i = 0; i < LEVEL_MODELS; i++)
            shares[group].mass += fits_of(posterior, i)[COLUMN_GROUPS + group].mass /= step;
    }
    for (size_t i = 0; i < LEVEL_MODELS; i++)
        posterior->masses[i] /= step;
    double total = step + none + creep;
    posterior->change = (step + creep) / total;
    posterior->step = step / total;
    posterior->large_change = large / total;
    posterior->creep = even / total;
    posterior->bends = creep / total;
    describe_rig(posterior, all, total);
    find_likeliest(&posterior->belief);
    allow_other_steps(posterior, step);
}

static double chance_of_step_beyond(const LevelPosterior *posterior, double size)
{
    double chance = 0;
    for (size_t i = 0; i < LEVEL_MODELS; i++)
        for (size_t column = COLUMN_GROUPS; column < count_columns(posterior); column++) {
            LevelFit fit = fits_of(posterior, i)[column];
            chance += fit.mass * chance_beyond(fit, posterior->noise, size);
        }
    return chance;
}

double level_largest_step(const LevelPosterior *posterior, double risk)
{
    double low = 1e-4, high = 1e6;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high);
        *(chance_of_step_beyond(posterior, middle) > risk ? &low : &high) = middle;
    }
    return high;
}

void level_posterior_update_exact(LevelPosterior *posterior, size_t old_end, size_t new_end)
{
    CulpritShare *shares = reset_shares(posterior);
    if (!level_site(posterior, old_end) || !level_site(posterior, new_end))
        return;
    size_t n_groups = posterior->evidence->groups->len;
    double levels[] = { level_site(posterior, old_end)->first,
                        level_site(posterior, new_end)->first };
    posterior->change = levels[0] != levels[1];
    g_autofree double *row = g_new(double, count_columns(posterior));
    for (size_t i = 0; i < posterior->sites->len; i++) {
        LevelSite site = g_array_index(posterior->sites, LevelSite, i);
        fill_shapes(posterior, site.position, row);
        int side = fabs(site.first - levels[0]) > fabs(site.first - levels[1]);
        double masses[2] = { 0 };
        for (size_t group = 0; group < n_groups; group++)
            masses[row[COLUMN_GROUPS + group] > 0.5] += shares[group].mass;
        if (masses[0] == 0 || masses[1] == 0)
            continue;
        levels[side] = site.first;
        for (size_t group = 0; group < n_groups; group++)
            shares[group].mass *= (row[COLUMN_GROUPS + group] > 0.5) == side ? 1 / masses[side] : 0;
    }
    find_likeliest(&posterior->belief);
}

double level_of(const LevelPosterior *posterior, size_t position)
{
    /* After an endless wait and a flash, nothing is left of the board's state. */
    LevelPlace place = { level_value(&posterior->values, 0)->place.board,
                         posterior->site_at[position], INFINITY, .is_flashed = true };
    g_autofree double *row = g_new(double, count_columns(posterior));
    level_filter_predict(&posterior->filters[posterior->ruler], place, row);
    return row[COLUMN_VALUES];
}

double level_error(const LevelPosterior *posterior, size_t one, size_t other)
{
    return posterior->noise *
           sqrt(level_filter_contrast_variance(&posterior->filters[posterior->ruler],
                                               posterior->site_at[one], posterior->site_at[other]));
}

double level_chance_after(const LevelPosterior *posterior, size_t position)
{
    g_autofree double *row = g_new(double, count_columns(posterior));
    fill_shapes(posterior, position, row);
    double chance = 0;
    for (size_t i = 0; i < posterior->evidence->groups->len; i++)
        chance += posterior->belief.shares[i].mass * row[COLUMN_GROUPS + i];
    return CLAMP(chance, 0, 1);
}

/* The next value of a board at a commit, in one model and given that there is a step. */
typedef struct {
    double mean, signal, blur, squared_size;
} LevelForecast;

static LevelForecast forecast(const LevelPosterior *posterior, size_t model, LevelPlace place,
                              const double *shapes)
{
    size_t n_columns = count_columns(posterior);
    g_autofree double *known = g_new(double, n_columns);
    LevelForecast next = { .blur = level_filter_predict(&posterior->filters[model], place, known) };
    const LevelFit *fits = fits_of(posterior, model);
    for (size_t column = COLUMN_GROUPS; column < n_columns; column++) {
        LevelFit fit = fits[column];
        double mass = fit.mass / posterior->masses[model], share = shapes[column];
        if (mass < MINOR_PLACE)
            continue;
        double news = share - known[column], square = news * news + share * (1 - share);
        next.mean += mass * fit.size * news;
        next.signal += mass * fit.size * fit.size * square;
        next.blur += mass * fit.variance * square;
        next.squared_size += mass * fit.size * fit.size;
    }
    next.signal = fmax(next.signal - next.mean * next.mean, 0);
    next.mean += known[COLUMN_VALUES];
    return next;
}

/* Of a coin with that variance. */
static double entropy_of(double variance)
{
    double chance = 0.5 - sqrt(0.25 - CLAMP(variance, 1e-12, 0.25));
    return -chance * log(chance) - (1 - chance) * log1p(-chance);
}

LevelProspect level_prospect(const LevelPosterior *posterior, size_t position, size_t board,
                             Arrival arrival)
{
    LevelProspect prospect = { 0 };
    g_autofree double *shapes = g_new(double, count_columns(posterior));
    fill_shapes(posterior, position, shapes);
    LevelPlace place = place_of(posterior, position, shapes[COLUMN_CREEP], board, arrival);
    double means[LEVEL_MODELS], mean = 0, total = 0;
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        if (posterior->masses[i] < MINOR_MODEL)
            continue;
        LevelForecast next = forecast(posterior, i, place, shapes);
        mean += posterior->masses[i] * (means[prospect.count] = next.mean);
        total += posterior->masses[i];
        prospect.models[prospect.count].mass = posterior->masses[i];
        prospect.models[prospect.count].most =
            entropy_of(next.signal / fmax(next.squared_size, 1e-12));
        prospect.models[prospect.count].signal =
            next.signal / (posterior->noise * posterior->noise);
        prospect.models[prospect.count++].blur = fmax(next.blur, 1e-9);
    }
    /* A run on which the models disagree tells which of them holds. */
    for (size_t i = 0; i < prospect.count; i++)
        prospect.models[i].signal +=
            MODEL_WORTH * pow((means[i] - mean / total) / posterior->noise, 2);
    return prospect;
}

double level_prospect_gain(const LevelProspect *prospect, double runs)
{
    double gain = 0;
    for (size_t i = 0; i < prospect->count; i++) {
        double unbounded = prospect->models[i].signal / (prospect->models[i].blur + 1 / runs) / 2;
        gain -= prospect->models[i].mass * prospect->models[i].most *
                expm1(-unbounded / prospect->models[i].most);
    }
    return gain;
}

double level_potential(const LevelPosterior *posterior, size_t position)
{
    const LevelSite *site = level_site(posterior, position);
    double chance = level_chance_after(posterior, position), potential = 0;
    double most = entropy_of(chance * (1 - chance)), runs = site ? (double)site->runs : 0;
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        double size =
            fits_of(posterior, i)[COLUMN_GROUPS + posterior->belief.top].size / posterior->noise;
        LevelModel model = models[i].model;
        double layout = 1e-9 + model.layout * model.layout +
                        model.walk * model.walk / (double)posterior->evidence->history->n;
        double unbounded = chance * (1 - chance) * size * size / (2 * layout * (1 + runs * layout));
        potential -= posterior->masses[i] * most * expm1(-unbounded / most);
    }
    return potential;
}

LevelGuess level_guess(const LevelPosterior *posterior, const size_t positions[2], size_t board)
{
    double means[2] = { 0 }, blur = 0, total = 0;
    g_autofree double *shapes = g_new(double, count_columns(posterior));
    for (int side = 0; side < 2; side++) {
        fill_shapes(posterior, positions[side], shapes);
        LevelPlace place =
            place_of(posterior, positions[side], shapes[COLUMN_CREEP], board, ARRIVAL_RETURNED);
        for (size_t i = 0; i < LEVEL_MODELS; i++) {
            double mass = posterior->masses[i];
            if (mass < MINOR_MODEL)
                continue;
            LevelForecast next = forecast(posterior, i, place, shapes);
            means[side] += 2 * mass * next.mean;
            blur += mass * next.blur;
            total += mass;
        }
    }
    const LevelValues *values = &posterior->values;
    double noise = posterior->noise * values->unit;
    return (LevelGuess){ values->centre + values->unit * (means[0] + means[1]) / (2 * total),
                         values->unit * (means[1] - means[0]) / total, noise,
                         noise * sqrt(blur / total), values->is_log };
}
