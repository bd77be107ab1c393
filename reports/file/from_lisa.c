#include "reports/file/from_lisa.h"

#include "reports/file/journal.h"

#include <unistd.h>

static bool begin(json_t *settings, const char *created, void *context, GError **error)
{
    Journal **journal = context;
    g_autoptr(json_t) header = journal_header("run", settings);
    json_object_set_new(header, "created", json_text(created));
    json_object_set_new(header, "imported", json_string("LISA"));
    *journal = journal_create_temporary(header, error);
    return *journal;
}

static bool append(const Iteration *iteration, void *journal, GError **error)
{
    return journal_append(*(Journal **)journal, iteration, error);
}

static bool keep_text(const char *bytes, size_t length, void *spool, GError **error)
{
    spool_append(spool, bytes, length);
    return spool_length(spool) <= LISA_SIZE_LIMIT ||
           fail(error, "larger than the limit of %d MiB for LISA's YAML", LISA_SIZE_LIMIT >> 20);
}

static LisaGraph *load(int fd, GError **error)
{
    g_autoptr(Spool) text = spool_new();
    Frame whole = { .length = MAX(lseek(fd, 0, SEEK_END), 0) };
    Decoded decoded = container_decode(fd, container_of_file(fd), whole, keep_text, text, error);
    if (decoded != DECODE_WHOLE && decoded != DECODE_STOPPED)
        error_set(error, "this LISA report is damaged or cut short");
    return decoded == DECODE_WHOLE ? lisa_graph_parse(spool_since(text, 0), whole.length, error)
                                   : NULL;
}

Report *lisa_import(const char *path, int fd, LisaFormat format, GError **error)
{
    if (format == LISA_PICKLE)
        error_set(error,
                  "a Python pickle, and loading one can run any code. If it is a LISA report "
                  "that you trust, have LISA's own bisector export it as YAML: "
                  "`bisector report FILE --export report.yml.gz`");
    g_autoptr(LisaGraph) graph = format == LISA_YAML ? load(fd, error) : NULL;
    g_autoptr(Journal) journal = NULL;
    Report *report = graph && lisa_read(graph, &(LisaVisitor){ begin, append, &journal }, error)
                         ? journal_read_back(journal, path, error)
                         : NULL;
    if (report)
        report->converted = true;
    else
        g_prefix_error(error, "%s: ", path);
    return report;
}
