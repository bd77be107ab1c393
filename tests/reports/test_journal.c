#include "reports/count/tally.h"
#include "reports/file/journal.h"
#include "src/base/files.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include <cmocka.h>

enum { ITERATIONS = 6 };

static const char *const NAMES[] = { "r.xz", "r.gz", "r" };

static Iteration *random_iteration(GRand *chance, uint64_t number)
{
    Iteration *iteration = iteration_new();
    iteration->number = iteration->serial = number;
    iteration->origin = iteration_origin("0123");
    StepResult *step = step_result_new("suite", "test", "test");
    step->is_test = true;
    step->outcome = g_rand_int_range(chance, OUTCOME_PASSED, OUTCOME_ERROR);
    step->verdict = step->outcome == OUTCOME_PASSED ? VERDICT_GOOD : VERDICT_BAD;
    step->cases = case_set_new();
    for (int i = g_rand_int_range(chance, 1, 9); i > 0; i--) {
        char name[] = { (char)('a' + g_rand_int_range(chance, 0, 12)), '\0' };
        case_set_add(step->cases, name, g_rand_int_range(chance, 0, OUTCOME_COUNT), "why");
    }
    for (int i = g_rand_int_range(chance, 0, 30); i > 0; i--)
        spool_append(iteration->spool, &(char){ (char)g_rand_int(chance) }, 1);
    g_array_append_vals(step->attempts, &(Attempt){ .log = spool_since(iteration->spool, 0) }, 1);
    g_ptr_array_add(iteration->steps, step);
    return iteration;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* All that the iteration holds, whatever the order of its cases. */
static bool describe(Iteration *iteration, void *descriptions, GError **error)
{
    const StepResult *step = iteration->steps->pdata[0];
    g_autoptr(GString) log = log_tail(step_result_last_attempt(step)->log, SIZE_MAX, error);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(0, g_free, true);
    g_ptr_array_add(parts, g_base64_encode((guchar *)log->str, log->len));
    g_ptr_array_add(parts, g_strdup_printf("#%d %d", (int)iteration->number, step->verdict));
    for (size_t i = 0; i < case_set_size(step->cases); i++) {
        const Case *item = case_set_at(step->cases, i);
        g_ptr_array_add(parts,
                        g_strdup_printf("%s %u %u %u %u %u %s", item->name, item->counts[0],
                                        item->counts[1], item->counts[2], item->counts[3],
                                        item->counts[4], item->message ? item->message : ""));
    }
    g_ptr_array_sort(parts, by_text);
    g_ptr_array_add(descriptions, g_strjoinv(";", (char **)parts->pdata));
    return true;
}

typedef struct {
    char *path;
    GPtrArray *written;
    size_t ends[ITERATIONS]; /* the file's size after each */
    char *bytes;
    size_t length;
} Sample;

static size_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

/* Two sittings, the second perhaps ending in a crash. */
static Sample sample_new(const char *dir, const char *name, bool crashes)
{
    Sample sample = { g_build_filename(dir, name, NULL),
                      .written = g_ptr_array_new_full(0, g_free) };
    g_autoptr(GRand) chance = g_rand_new_with_seed(7);
    g_autoptr(json_t) settings = json_object();
    g_autoptr(json_t) header = journal_header("run", settings);
    g_autoptr(Journal) journal = journal_create(sample.path, header, true, NULL);
    g_autoptr(Report) resumed = NULL;
    assert_true(journal_publish(journal, NULL));
    for (size_t i = 0; i < ITERATIONS; i++) {
        if (i == ITERATIONS / 2) {
            assert_true(journal_close(journal, NULL));
            journal_free(journal);
            journal = journal_resume(sample.path, &resumed, NULL);
        }
        g_autoptr(Iteration) iteration = random_iteration(chance, i + 1);
        describe(iteration, sample.written, NULL);
        assert_true(journal_append(journal, iteration, NULL));
        sample.ends[i] = size_of(sample.path);
    }
    assert_true(crashes || journal_close(journal, NULL));
    sample.bytes = file_read(sample.path, SIZE_MAX / 2, &sample.length, NULL);
    return sample;
}

static void sample_clear(Sample *sample)
{
    g_free(sample->path);
    g_free(sample->bytes);
    g_ptr_array_unref(sample->written);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

static void put(const Sample *sample, size_t length)
{
    assert_true(remove_tree(sample->path, NULL));
    assert_true(
        g_file_set_contents_full(sample->path, sample->bytes, (gssize)length, 0, 0600, NULL));
}

/* Checks that the report holds the first iterations written, unchanged, and counts them. */
static size_t count_intact(const Report *report, const Sample *sample)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new_full(0, g_free);
    Replay replay = { .with_logs = true, .iteration = describe, .context = read };
    g_autoptr(Tally) tally = tally_report(report, NULL, NULL, NULL);
    assert_true(report_replay(report, &replay, NULL));
    assert_int_equal(tally_iterations(tally), read->len);
    for (size_t i = 0; i < read->len; i++)
        assert_string_equal(read->pdata[i], sample->written->pdata[i]);
    return read->len;
}

static void check_resumes(const Sample *sample, size_t held)
{
    g_autoptr(Report) before = NULL;
    g_autoptr(Journal) journal = journal_resume(sample->path, &before, NULL);
    g_autoptr(GRand) chance = g_rand_new_with_seed(7);
    for (size_t i = 0; i < ITERATIONS; i++) {
        g_autoptr(Iteration) iteration = random_iteration(chance, i + 1);
        assert_true(i < held || journal_append(journal, iteration, NULL));
    }
    assert_true(journal_close(journal, NULL));
    g_autoptr(Report) after = report_open(sample->path, NULL);
    assert_non_null(after);
    assert_false(after->torn);
    assert_int_equal(count_intact(after, sample), ITERATIONS);
}

static void cut_at_every_byte_keeps_whole_iterations(void **dir)
{
    for (size_t n = 0; n < G_N_ELEMENTS(NAMES); n++) {
        g_auto(Sample) sample = sample_new(*dir, NAMES[n], false);
        for (size_t cut = 0, whole = 0; cut <= sample.length; cut++) {
            whole += whole < ITERATIONS && sample.ends[whole] == cut;
            put(&sample, cut);
            g_autoptr(Report) report = report_open(sample.path, NULL);
            assert_non_null(report);
            size_t held = count_intact(report, &sample);
            assert_in_range(held, whole, whole + 1);
            if (cut % 23 == 0 && json_object_size(report->header))
                check_resumes(&sample, held);
        }
    }
}

static void a_flipped_bit_is_noticed_or_harmless(void **dir)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(8);
    for (size_t n = 0; n < 2 * G_N_ELEMENTS(NAMES); n++) {
        bool crashes = n % 2;
        g_auto(Sample) sample = sample_new(*dir, NAMES[n / 2], crashes);
        /* After a crash, nothing tells damage to the last iteration from a cut in it. */
        size_t guarded = crashes ? sample.ends[ITERATIONS - 2] : sample.length;
        for (size_t at = 0; at < guarded; at++) {
            char bit = (char)(1 << g_rand_int_range(chance, 0, 8));
            sample.bytes[at] ^= bit;
            put(&sample, sample.length);
            sample.bytes[at] ^= bit;
            g_autoptr(Report) report = report_open(sample.path, NULL);
            if (report && count_intact(report, &sample) != ITERATIONS)
                fail_msg("%s: a flip at %zu of %zu loses iterations", sample.path, at,
                         sample.length);
        }
    }
}

static void zeros_from_a_power_cut_are_a_torn_end(void **dir)
{
    for (size_t n = 0; n < G_N_ELEMENTS(NAMES); n++) {
        g_auto(Sample) sample = sample_new(*dir, NAMES[n], true);
        size_t kept = sample.ends[ITERATIONS - 2];
        memset(sample.bytes + kept, 0, sample.length - kept);
        put(&sample, sample.length);
        g_autoptr(Report) report = report_open(sample.path, NULL);
        assert_non_null(report);
        assert_int_equal(count_intact(report, &sample), ITERATIONS - 1);
        check_resumes(&sample, ITERATIONS - 1);
    }
}

static int make_dir(void **dir)
{
    *dir = g_dir_make_tmp("journal-XXXXXX", NULL);
    return !*dir;
}

static int remove_dir(void **dir)
{
    g_autofree char *path = *dir;
    return !remove_tree(path, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_at_every_byte_keeps_whole_iterations),
        cmocka_unit_test(a_flipped_bit_is_noticed_or_harmless),
        cmocka_unit_test(zeros_from_a_power_cut_are_a_torn_end),
    };
    return cmocka_run_group_tests(tests, make_dir, remove_dir);
}
