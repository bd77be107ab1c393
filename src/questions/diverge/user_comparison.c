#include "src/questions/diverge/user_comparison.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"

enum { COMMAND_SECONDS = 60, MAX_OUTPUT = 1000 };

static bool write_values(const char *path, const GPtrArray *values, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < values->len; i++)
        g_string_append_c(g_string_append(text, values->pdata[i]), '\n');
    return file_write(path, text->str, text->len, error);
}

static void keep_output(const char *bytes, size_t length, void *context)
{
    GString *output = context;
    g_string_append_len(output, bytes, (gssize)MIN(length, MAX_OUTPUT - output->len));
}

bool user_comparison_accepts(GPtrArray *const values[SIDES], void *context)
{
    UserComparison *user = context;
    g_autofree char *old = g_build_filename(user->folder, "old.trace", NULL);
    g_autofree char *new = g_build_filename(user->folder, "new.trace", NULL);
    /* A script that reads $1 itself gets the files that way; a plain command, as arguments. */
    bool reads_them = g_regex_match_simple("\\$\\{?[12@*]", user->command, G_REGEX_RAW, 0);
    g_autofree char *script = g_strconcat(user->command, reads_them ? "" : " \"$@\"", NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    Process process = { .child.argv = (const char *[]){ "sh", "-c", script, "sh", old, new, NULL },
                        .timeout = COMMAND_SECONDS,
                        .kill_timeout = 1,
                        .on_output = keep_output,
                        .context = output };
    ProcessResult result;
    if (user->error || !write_values(old, values[OLD], &user->error) ||
        !write_values(new, values[NEW], &user->error) ||
        !process_run(&process, &result, &user->error))
        return true;
    if (result.interrupted || result.timed_out || (result.status != 0 && result.status != 1))
        error_set(&user->error, "--compare-with must exit 0 or 1, but gave %d: %s", result.status,
                  g_strstrip(output->str));
    return result.status != 1;
}
