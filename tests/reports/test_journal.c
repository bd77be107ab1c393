/* Reports that are cut or damaged. An argument replaces the seed of the samples. */
#include "reports/count/tally.h"
#include "reports/file/journal.h"
#include "reports/file/writer.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* A sample holds iterations and then, in some, records of the kind that a search adds. */
enum { ITERATIONS = 6, NOTES = 2 };

static const char *const NAMES[] = { "r.xz", "r.gz", "r" };
static guint32 seed = 7;

static Iteration *random_iteration(GRand *chance, uint64_t number)
{
    Iteration *iteration = iteration_new();
    iteration->number = iteration->serial = number;
    iteration->origin = iteration_origin("0123");
    iteration->start_ms = g_rand_int(chance);
    iteration->seconds = g_rand_double(chance);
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
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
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
    g_ptr_array_add(descriptions, g_strjoinv(";", (char **)strings_of(parts)));
    return true;
}

static bool describe_record(json_t *record, void *descriptions, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(descriptions, g_strdup(json_get_text(record, "text")));
    return true;
}

/* How a sample's last session ends. */
typedef enum {
    END_CLOSED,
    END_CRASHED,       /* between two iterations */
    END_CUT,           /* while it was writing one */
    END_NOTES,         /* it adds records and no iteration, so it has no summary */
    END_NOTES_CRASHED, /* the same, left open */
    END_NOTES_MENDED,  /* then resumed, which writes the records again in one go */
    END_COUNT,
} SampleEnd;

typedef struct {
    char *path;
    GPtrArray *written;              /* a description of each whole iteration and record */
    size_t ends[ITERATIONS + NOTES]; /* the file's size after each */
    size_t last_session;             /* where it starts */
    char *bytes;
    size_t length;
} Sample;

static size_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static void add_item(Sample *sample, Journal *journal, GRand *chance)
{
    size_t index = sample->written->len;
    if (index < ITERATIONS) {
        g_autoptr(Iteration) iteration = random_iteration(chance, index + 1);
        describe(iteration, sample->written, NULL);
        assert_true(journal_append(journal, iteration, NULL));
    } else {
        g_autoptr(json_t) note =
            json_pack("{ssso}", "type", "note", "text", json_sprintf("%x", g_rand_int(chance)));
        describe_record(note, sample->written, NULL);
        assert_true(journal_append_record(journal, note, NULL));
    }
    sample->ends[index] = size_of(sample->path);
}

static void add_session(Sample *sample, GRand *chance, size_t items, bool closes)
{
    g_autoptr(Report) resumed = NULL;
    g_autoptr(Journal) journal = journal_resume(sample->path, &resumed, NULL);
    if (items)
        sample->last_session = size_of(sample->path);
    for (size_t i = 0; i < items; i++)
        add_item(sample, journal, chance);
    assert_true(!closes || journal_close(journal, NULL));
}

static json_t *seeded_header(void)
{
    g_autoptr(json_t) settings = json_object();
    json_t *header = journal_header("run", settings);
    json_object_set_new(header, "created", json_sprintf("%u", seed));
    return header;
}

static void write_header(const char *path)
{
    g_autoptr(json_t) header = seeded_header();
    g_autoptr(Journal) journal = journal_create(path, header, true, NULL);
    assert_true(journal_close(journal, NULL));
}

/* Its bytes depend on nothing but the seed. */
static Sample sample_new(const char *dir, const char *name, SampleEnd ending)
{
    Sample sample = { g_build_filename(dir, name, NULL),
                      .written = g_ptr_array_new_full(0, g_free) };
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    write_header(sample.path);
    add_session(&sample, chance, ITERATIONS / 3, true);
    add_session(&sample, chance, ITERATIONS - ITERATIONS / 3,
                ending != END_CRASHED && ending != END_CUT);
    if (ending >= END_NOTES)
        add_session(&sample, chance, NOTES, ending == END_NOTES);
    if (ending == END_NOTES_MENDED)
        add_session(&sample, chance, 0, true);
    sample.bytes = file_read(sample.path, SIZE_MAX / 2, &sample.length, NULL);
    if (ending == END_CUT) {
        g_ptr_array_set_size(sample.written, ITERATIONS - 1);
        sample.length = sample.ends[ITERATIONS - 2] + g_rand_int_range(chance, 1, 20);
    }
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

/* Checks that the report holds the first items written, unchanged, and counts them. */
static size_t count_intact(const Report *report, const Sample *sample)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new_full(0, g_free);
    Replay replay = {
        .with_logs = true, .iteration = describe, .record = describe_record, .context = read
    };
    g_autoptr(Tally) tally = tally_report(report, NULL, NULL, NULL);
    assert_true(report_replay(report, &replay, NULL));
    assert_int_equal(tally_iterations(tally), MIN(read->len, ITERATIONS));
    assert_in_range(read->len, 0, sample->written->len);
    for (size_t i = 0; i < read->len; i++)
        assert_string_equal(read->pdata[i], sample->written->pdata[i]);
    return read->len;
}

static void check_resumes(const Sample *sample, size_t held)
{
    g_autoptr(Report) before = NULL;
    g_autoptr(Journal) journal = journal_resume(sample->path, &before, NULL);
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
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
        g_auto(Sample) sample = sample_new(*dir, NAMES[n], END_CLOSED);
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

/* How many items must be read if damage at this byte goes unnoticed. In a report left open,
 * damage to the last whole item can look like a cut in it. */
static size_t must_survive(const Sample *sample, SampleEnd ending, size_t at)
{
    size_t count = sample->written->len;
    bool is_open = ending == END_CRASHED || ending == END_CUT || ending == END_NOTES_CRASHED;
    return count - (is_open && at >= sample->ends[count - 2] && at < sample->ends[count - 1]);
}

static void check_noticed_or_harmless(const Sample *sample, SampleEnd ending, size_t at,
                                      size_t needed)
{
    g_autoptr(Report) report = report_open(sample->path, NULL);
    if (report && count_intact(report, sample) < needed)
        fail_msg("%s, seed %u, ending %d: damage at %zu of %zu loses iterations or records",
                 sample->path, seed, ending, at, sample->length);
}

static void flip_every_bit(const Sample *sample, SampleEnd ending)
{
    put(sample, sample->length);
    int fd = open(sample->path, O_WRONLY | O_CLOEXEC);
    /* The earlier sessions are the same whatever the ending. */
    for (size_t at = ending == END_CLOSED ? 0 : sample->last_session; at < sample->length; at++) {
        for (int bit = 0; bit < CHAR_BIT; bit++) {
            assert_int_equal(pwrite(fd, &(char){ (char)(sample->bytes[at] ^ 1 << bit) }, 1, at), 1);
            check_noticed_or_harmless(sample, ending, at, must_survive(sample, ending, at));
        }
        assert_int_equal(pwrite(fd, sample->bytes + at, 1, at), 1);
    }
    close(fd);
}

static void a_flipped_bit_is_noticed_or_harmless(void **dir)
{
    for (size_t n = 0; n < G_N_ELEMENTS(NAMES); n++) {
        for (SampleEnd ending = 0; ending < END_COUNT; ending++) {
            g_auto(Sample) sample = sample_new(*dir, NAMES[n], ending);
            flip_every_bit(&sample, ending);
        }
    }
}

/* As a bad sector or erased flash does, from an early iteration into the last. */
static void a_wiped_range_is_not_taken_for_a_cut(void **dir)
{
    for (size_t n = 0; n < 2 * G_N_ELEMENTS(NAMES); n++) {
        g_auto(Sample) sample = sample_new(*dir, NAMES[n / 2], END_CRASHED);
        size_t end = sample.length - 20;
        for (size_t at = end - 1; at >= sample.last_session; at--) {
            sample.bytes[at] = n % 2 ? '\xff' : '\0';
            put(&sample, sample.length);
            check_noticed_or_harmless(&sample, END_CRASHED, at,
                                      must_survive(&sample, END_CRASHED, at));
        }
    }
}

static void check_survives_zeros(const Sample *sample, size_t kept, size_t zeros, size_t whole)
{
    put(sample, kept);
    assert_int_equal(truncate(sample->path, (off_t)(kept + zeros)), 0);
    g_autoptr(Report) report = report_open(sample->path, NULL);
    assert_non_null(report);
    assert_int_equal(count_intact(report, sample), whole);
    check_resumes(sample, whole);
}

static void zeros_from_a_power_cut_are_a_torn_end(void **dir)
{
    static const size_t counts[] = { 4, 15, 5000 };
    for (size_t n = 0; n < G_N_ELEMENTS(NAMES); n++) {
        g_auto(Sample) sample = sample_new(*dir, NAMES[n], END_CLOSED);
        size_t before_last = sample.ends[ITERATIONS - 2];
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
            check_survives_zeros(&sample, before_last, counts[i], ITERATIONS - 1);
            check_survives_zeros(&sample, before_last + 15, counts[i], ITERATIONS - 1);
            check_survives_zeros(&sample, sample.length, counts[i], ITERATIONS);
        }
    }
}

/* About one flush in 256 ends in a zero byte that is needed to decode the iteration. */
static void zeros_that_end_an_iteration_are_kept(void **dir)
{
    g_autofree char *path = g_build_filename(*dir, "zeros.xz", NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(json_t) header = seeded_header();
    Writer *writer = writer_new(fd, CONTAINER_XZ, NULL, 0);
    assert_true(writer_add_record(writer, header, NULL));
    for (size_t number = 1, found = 0; found < 4; number++) {
        g_autoptr(Iteration) iteration = random_iteration(chance, number);
        assert_true(writer_add_iteration(writer, iteration, NULL) && writer_flush(writer, NULL));
        off_t size = (off_t)size_of(path);
        char last;
        if (pread(fd, &last, 1, size - 1) != 1 || last)
            continue;
        found++;
        assert_int_equal(ftruncate(fd, size + 100), 0);
        g_autoptr(Report) report = report_open(path, NULL);
        assert_non_null(report);
        assert_int_equal(spans_count(report->numbers), number);
        assert_int_equal(ftruncate(fd, size), 0);
    }
    writer_free(writer);
    close(fd);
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

int main(int argc, char **argv)
{
    if (argc > 1)
        seed = strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cut_at_every_byte_keeps_whole_iterations),
        cmocka_unit_test(a_flipped_bit_is_noticed_or_harmless),
        cmocka_unit_test(a_wiped_range_is_not_taken_for_a_cut),
        cmocka_unit_test(zeros_from_a_power_cut_are_a_torn_end),
        cmocka_unit_test(zeros_that_end_an_iteration_are_kept),
    };
    return cmocka_run_group_tests(tests, make_dir, remove_dir);
}
