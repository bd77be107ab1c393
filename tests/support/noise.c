#include "tests/support/noise.h"

#include <math.h>
#include <stdlib.h>

enum { SLOW_MICROSECONDS = 4000 };

const char *const noise_names[NOISE_KINDS] = { "calm",     "burst",  "step",  "wave",    "flash",
                                               "recorded", "layout", "build", "misbuild" };

double noise_normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static Noise start(Noise noise, GRand *random)
{
    noise.phase = g_rand_double(random);
    noise.layout_seed = g_rand_int(random);
    noise.in_spell = g_rand_double(random) >= noise.share; /* it changes at once */
    return noise;
}

Noise noise_standard(NoiseKind kind, GRand *random)
{
    const Noise rigs[NOISE_KINDS] = {
        [NOISE_BURST] = { .size = 0.6, .length = 20, .share = 0.1 },
        [NOISE_STEP] = { .size = 0.25, .length = g_rand_double_range(random, 20, 320) },
        [NOISE_WAVE] = { .size = 0.2, .length = 314 },
        [NOISE_FLASH] = { .size = 1 },
        [NOISE_LAYOUT] = { .size = 0.5 },
        [NOISE_BUILD] = { .size = 1 },
        [NOISE_MISBUILD] = { .size = 0.3, .share = 0.3 },
    };
    Noise noise = rigs[kind];
    noise.kind = kind;
    return start(noise, random);
}

static double log_uniform(GRand *random, double low, double high)
{
    return exp(g_rand_double_range(random, log(low), log(high)));
}

Noise noise_random(GRand *random)
{
    Noise noise = { .kind = g_rand_int_range(random, NOISE_BURST, NOISE_FLASH + 1) };
    bool bursts = noise.kind == NOISE_BURST;
    noise.size = noise.kind == NOISE_FLASH ? g_rand_double_range(random, 0.3, 1.8)
                                           : g_rand_double_range(random, 0.05, bursts ? 1 : 0.45);
    noise.length = bursts ? log_uniform(random, 3, 150) : log_uniform(random, 30, 1500);
    noise.share = g_rand_double_range(random, 0.02, 0.3);
    return start(noise, random);
}

static double shifted(double rate, double shift)
{
    double odds = exp(shift);
    rate = CLAMP(rate, 0, 1);
    return rate * odds / (rate * odds + 1 - rate);
}

double noise_build(const Noise *noise, GRand *random)
{
    if (noise->kind == NOISE_MISBUILD)
        return g_rand_double(random) < noise->share ? noise->size : 0;
    return noise->kind == NOISE_BUILD ? noise->size * noise_normal(random) : 0;
}

double noise_built_rate(const Noise *noise, double rate, double luck)
{
    return noise->kind == NOISE_BUILD ? shifted(rate, luck) : rate + (1 - rate) * luck;
}

double noise_flash(const Noise *noise, GRand *random)
{
    return noise->kind == NOISE_FLASH ? noise->size * noise_normal(random) : 0;
}

static bool was_slow(double phase, double time)
{
    static char **timings;
    static guint count;
    if (!timings) {
        g_autofree char *text = NULL;
        if (!g_file_get_contents(TEST_DATA "/busy-machine.txt", &text, NULL, NULL))
            abort();
        timings = g_strsplit(g_strstrip(text), "\n", -1);
        count = g_strv_length(timings);
    }
    return strtol(timings[(size_t)(phase * count + time) % count], NULL, 10) > SLOW_MICROSECONDS;
}

double noise_extra(Noise *noise, double time, GRand *random)
{
    switch (noise->kind) {
    case NOISE_BURST:
        while (noise->spell_changes_at <= time) {
            noise->in_spell = !noise->in_spell;
            double mean = noise->length * (noise->in_spell ? 1 : 1 / noise->share - 1);
            noise->spell_changes_at -= mean * log(1 - g_rand_double(random));
        }
        return noise->in_spell ? noise->size : 0;
    case NOISE_STEP:
        return time >= noise->length ? noise->size : 0;
    case NOISE_WAVE:
        return noise->size * (1 + sin(2 * G_PI * (time / noise->length + noise->phase))) / 2;
    case NOISE_RECORDED:
        return was_slow(noise->phase, time);
    default:
        return 0;
    }
}

static double layout_shift(const Noise *noise, size_t point)
{
    if (noise->kind != NOISE_LAYOUT)
        return 0;
    g_autoptr(GRand) own = g_rand_new_with_seed(noise->layout_seed + point);
    return noise->size * noise_normal(own);
}

double noise_rate(Noise *noise, double rate, size_t point, double flash, double time, GRand *random)
{
    rate = shifted(rate, flash + layout_shift(noise, point));
    return 1 - (1 - rate) * (1 - noise_extra(noise, time, random));
}
