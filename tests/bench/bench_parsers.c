/* Times each result parser against bare expat, or against a line-counting command.
 *
 *     bench_parsers [ATTEMPTS [DISTINCT-CASES [COUNTER...]]]      COUNTER: grep -c
 *
 * Exits 1 if JUnit takes over twice as long as expat, or a line format over five times as long as
 * the counter. Times are the least CPU time of five runs. */
#include "src/base/process.h"
#include "steps/parsers/results.h"

#include <expat.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/resource.h>

enum { RUNS = 5, SUITE_SIZE = 50 };

typedef struct {
    const char *format, *pattern, *head, *tail;
    void (*write)(FILE *file, long serial, long id, bool failed);
} Workload;

static void write_junit(FILE *file, long serial G_GNUC_UNUSED, long id, bool failed)
{
    fprintf(file,
            "<testcase classname=\"tests.net.Socket%ld\" name=\"test_reads_block_%ld\" "
            "time=\"0.012\">%s</testcase>\n",
            id / SUITE_SIZE, id, failed ? "<failure message=\"expected 3\">trace</failure>" : "");
}

/* Each round of the cases is a document, since within one no case comes twice. */
static void write_tap(FILE *file, long serial, long id, bool failed)
{
    if (serial && !id)
        fputs("TAP version 13\n", file);
    fprintf(file, "%sok %ld - socket reads block %ld\n%s", failed ? "not " : "", id + 1, id,
            failed ? "# expected 3\n" : "");
}

static void write_ktap(FILE *file, long serial, long id, bool failed)
{
    static const char stamp[] = "[   12.345678] ";
    long place = serial % SUITE_SIZE;
    if (serial && !id)
        fprintf(file, "%sKTAP version 1\n", stamp);
    if (place == 0)
        fprintf(file, "%s    KTAP version 1\n%s    # Subtest: socket%ld\n%s    1..%d\n", stamp,
                stamp, id / SUITE_SIZE, stamp, SUITE_SIZE);
    fprintf(file, "%s    %sok %ld socket_reads_block_%ld\n", stamp, failed ? "not " : "", place + 1,
            id);
    if (place == SUITE_SIZE - 1)
        fprintf(file, "%sok %ld socket%ld\n", stamp, serial / SUITE_SIZE + 1, id / SUITE_SIZE);
}

static void write_gotest(FILE *file, long serial G_GNUC_UNUSED, long id, bool failed)
{
    const char *const events[][2] = {
        { "run", "" },
        { "output", ",\"Output\":\"=== RUN   TestReadsBlock\\n\"" },
        { "output", ",\"Output\":\"--- PASS: TestReadsBlock (0.00s)\\n\"" },
        { failed ? "fail" : "pass", ",\"Elapsed\":0.01" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        fprintf(file,
                "{\"Time\":\"2024-05-01T10:00:00.123456789Z\",\"Action\":\"%s\",\"Package\":\"shop/"
                "net\","
                "\"Test\":\"TestReadsBlock%ld\"%s}\n",
                events[i][0], id, events[i][1]);
}

static void write_lava(FILE *file, long serial G_GNUC_UNUSED, long id, bool failed)
{
    fprintf(file,
            "[   12.345678] eth0: link is up, 1000 Mbit/s, full duplex\n"
            "[   12.345679] <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=reads-block-%ld RESULT=%s>\n",
            id, failed ? "fail" : "pass");
}

static const Workload workloads[] = {
    { "junit", NULL, "<testsuite name=\"net\">", "</testsuite>", write_junit },
    { "tap", "ok ", "TAP version 13\n", "", write_tap },
    { "ktap", "ok ", "KTAP version 1\n", "", write_ktap },
    { "gotest", "\"Action\":\"pass\"", "", "", write_gotest },
    { "lava", "LAVA_SIGNAL_TESTCASE", "", "", write_lava },
};

static double cpu_seconds(void)
{
    double total = 0;
    for (int who = RUSAGE_CHILDREN; who <= RUSAGE_SELF; who++) {
        struct rusage usage;
        getrusage(who, &usage);
        total += usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
                 (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    }
    return total;
}

static bool feed_expat(const char *bytes, size_t length, void *xml, GError **error G_GNUC_UNUSED)
{
    return XML_Parse(xml, bytes, length, false) == XML_STATUS_OK;
}

/* With no handler at all, expat skips decoding attributes, which no reader can do without. */
static void ignore_element(void *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                           const char **attributes G_GNUC_UNUSED)
{
}

static void run_peer(const Workload *workload, const ResultInput *input, char **counter)
{
    if (!workload->pattern) {
        XML_Parser xml = XML_ParserCreate(NULL);
        XML_SetStartElementHandler(xml, ignore_element);
        g_assert_true(result_input_read(input, feed_expat, xml, NULL));
        XML_ParserFree(xml);
        return;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)counter);
    g_strv_builder_add_many(builder, workload->pattern, input->path, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *count =
        process_capture(&(ChildSpec){ .argv = (const char **)argv }, NULL, NULL);
    g_assert_nonnull(count);
}

static void run_parser(const Workload *workload, const ResultInput *input, long attempts)
{
    g_autoptr(Results) results = results_new();
    g_assert_true(results_read(results, result_format_find(workload->format, NULL), input, NULL));
    g_assert_cmpint(case_set_total(results->cases, OUTCOME_PASSED) +
                        case_set_total(results->cases, OUTCOME_FAILED),
                    ==, attempts);
}

static bool measure(const Workload *workload, long attempts, long distinct, char **counter)
{
    g_autofree char *path = NULL;
    FILE *file = fdopen(g_file_open_tmp(NULL, &path, NULL), "w");
    fputs(workload->head, file);
    for (long serial = 0; serial < attempts; serial++)
        workload->write(file, serial, serial % distinct, serial % 97 == 0);
    fputs(workload->tail, file);
    double megabytes = ftell(file) / 1e6, ours = G_MAXDOUBLE, peers = G_MAXDOUBLE;
    fclose(file);
    ResultInput input = { .path = path };
    for (int run = 0; run < RUNS; run++) {
        double start = cpu_seconds();
        run_parser(workload, &input, attempts);
        double middle = cpu_seconds();
        run_peer(workload, &input, counter);
        double end = cpu_seconds();
        ours = MIN(ours, middle - start);
        peers = MIN(peers, end - middle);
    }
    g_unlink(path);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double allowed = workload->pattern ? 5 : 2;
    printf("%-7s %6.0f MB %6.0f MB/s  %.2f times the time of %s (at most %.0f)  peak %ld MB\n",
           workload->format, megabytes, megabytes / ours, ours / peers,
           workload->pattern ? counter[0] : "expat", allowed, usage.ru_maxrss / 1024);
    return ours <= allowed * peers;
}

int main(int argc, char **argv)
{
    long attempts = argc > 1 ? strtol(argv[1], NULL, 10) : 500000;
    long distinct = argc > 2 ? strtol(argv[2], NULL, 10) : 5000;
    char *grep[] = { "grep", "-c", NULL };
    bool met = true;
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        met &= measure(&workloads[i], attempts - attempts % SUITE_SIZE, MAX(distinct, 1),
                       argc > 3 ? argv + 3 : grep);
    return !met;
}
