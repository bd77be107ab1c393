/* Reports of every kind, through the commands that read them. A change would rarely get past a
 * record's checksum, so plain reports are sealed afresh; all else is read as it is. */
#include "reports/file/record.h"
#include "src/base/files.h"
#include "src/cli/args.h"

#include <sys/mman.h>
#include <unistd.h>

static void append_sealed(GString *out, const char *line, uint32_t *logs_crc)
{
    if (g_str_has_prefix(line, RECORD_START("log"))) {
        *logs_crc = record_add_to_crc(*logs_crc, line, strlen(line));
        g_string_append_printf(out, "%s\n", line);
        return;
    }
    const char *seal = g_strrstr(line, ",\"crc\":");
    g_autoptr(GString) record = g_string_new_len(line, seal ? seal - line : -1);
    if (seal)
        record_seal(record, *logs_crc);
    g_string_append(out, record->str);
    *logs_crc = 0;
}

static GString *reseal(const uint8_t *bytes, size_t length)
{
    GString *out = g_string_new_len((const char *)bytes, (gssize)length);
    if (*out->str != '{')
        return out;
    g_auto(GStrv) lines = g_strsplit(out->str, "\n", -1);
    uint32_t logs_crc = 0;
    g_string_truncate(out, 0);
    for (char **line = lines; *line; line++)
        append_sealed(out, *line, &logs_crc);
    return out;
}

static void run_command(const char *line, const char *path)
{
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "FILE", path, 0);
    g_auto(GStrv) words = g_strsplit(text->str, " ", -1);
    const Command *command = command_find(words[0], NULL);
    g_auto(Args) args = { 0 };
    g_autoptr(GError) error = NULL;
    g_assert_true(args_parse(command, words + 1, &args, NULL));
    int status = command->run(&args, &error);
    g_assert_true(status != STATUS_ERROR || error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const commands_tried[] = {
        "report FILE",
        "report FILE --salvage --format json",
        "report FILE -overbose -oignore-testcase=a -oignore-excep=*Error",
        "report FILE --format markdown",
        "report FILE --format html",
        "report FILE --format junit",
        "report FILE --format csv",
        "report FILE --log 1",
        "compare FILE 1/20",
    };
    g_autoptr(GString) report = reseal(bytes, length);
    int fd = memfd_create("report", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_assert_true(write_all(fd, report->str, report->len));
    run_command(commands_tried[0], path);
    run_command(commands_tried[1 + length % (G_N_ELEMENTS(commands_tried) - 1)], path);
    close(fd);
    return 0;
}
