#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/parse.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/cli/args.h"
#include "src/cli/help.h"
#include "steps/usage_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Allocates nothing. The guard ends the running steps, and reports are whole at every moment. */
G_NORETURN static void exit_exhausted(const char *detail)
{
    const char *parts[] = { "bisector: error: out of memory or threads", *detail ? ": " : "",
                            detail, "\n" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        write_all(STDERR_FILENO, parts[i], strlen(parts[i]));
    _exit(STATUS_ERROR);
}

/* GLib's fatal errors are failures to allocate, or to start a thread. */
static void on_fatal_error(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                           const char *message, G_GNUC_UNUSED void *context)
{
    exit_exhausted(message);
}

/* Some of GLib's allocators just abort, as does its logging when it has no room for the message. */
static void on_abort(int number)
{
    if (errno == ENOMEM)
        exit_exhausted("");
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_exhaustion(void)
{
    GLogLevelFlags fatal = G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL;
    g_log_set_handler("GLib", fatal, on_fatal_error, NULL);
    g_log_set_handler(NULL, fatal, on_fatal_error, NULL);
    sigaction(SIGABRT, &(struct sigaction){ .sa_handler = on_abort }, NULL);
}

/* Undoes what a parent may have left that would corrupt a result. */
static void take_sane_process_state(void)
{
    /* A report must never get descriptor 1 or 2. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would make every exit status read as 0 */
    signal(SIGXFSZ, SIG_IGN);
    json_set_alloc_funcs(g_malloc, g_free); /* else a lack of memory would drop data unnoticed */
    json_object_seed(0);                    /* before any thread */
}

/* CI publishes stderr. Frees the text. */
static char *without_secrets(char *text, char **words)
{
    g_autofree char *taken = text;
    GString *safe = g_string_new(taken);
    for (char **word = words; *word; word++)
        secrets_hide(safe, *word);
    for (char **variable = environ; *variable; variable++)
        secrets_hide(safe, *variable);
    return g_string_free(safe, false);
}

/* A copy. Each text is also searched by itself, since it may have come from an @FILE. */
static json_t *flags_without_secrets(json_t *flags)
{
    if (json_is_string(flags)) {
        char *words[] = { (char *)json_string_value(flags), NULL };
        g_autofree char *safe = without_secrets(g_strdup(words[0]), words);
        return json_text(safe);
    }
    json_t *copy = json_copy(flags), *value;
    const char *key;
    size_t i;
    json_object_foreach (flags, key, value)
        json_object_set_new(copy, key, flags_without_secrets(value));
    json_array_foreach (flags, i, value)
        json_array_set_new(copy, i, flags_without_secrets(value));
    return copy;
}

static int run_command(const char *name, char **words, GError **error)
{
    const Command *command = command_find(name, error);
    g_auto(Args) args = { 0 };
    if (!command || !args_parse(command, words, &args, error))
        return STATUS_ERROR;
    if (json_get_bool(args.given, "help")) {
        help_command(command);
        return STATUS_GOOD;
    }
    if (json_get_bool(args.given, "debug")) {
        g_autoptr(json_t) flags = flags_without_secrets(args.options);
        json_dumpf(flags, stderr, JSON_ENSURE_ASCII);
        fputc('\n', stderr);
    }
    int status = command->run(&args, error);
    g_auto(GStrv) overrides = json_to_strv(json_object_get(args.given, "option"));
    if (*error)
        (*error)->message = without_secrets((*error)->message, overrides);
    return status;
}

static int dispatch(char **given, GError **error)
{
    g_auto(GStrv) words = g_strdupv(given);
    size_t at;
    if (!args_find_command(&words, &at, error))
        return STATUS_ERROR;
    if (!words[0]) {
        help_overview(stderr);
        return STATUS_ERROR;
    }
    if (g_str_equal(words[0], "--version")) {
        puts("bisector " BISECTOR_VERSION);
        return STATUS_GOOD;
    }
    if (parse_choice(words[0], "help|--help|-h", NULL) < 0) {
        char *name = words[at];
        memmove(words + 1, words, at * sizeof *words);
        words[0] = name;
        return run_command(name, words + 1, error);
    }
    if (words[1])
        return run_command(words[1], (char *[]){ "--help", NULL }, error);
    help_overview(stdout);
    return STATUS_GOOD;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    if (g_strv_length(argv) > 3 && g_str_equal(argv[1], USAGE_PROBE_WORD))
        usage_probe_main(argv + 2);
    catch_exhaustion();
    take_sane_process_state();
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
        error_set_errno(&error, "cannot write the answer");
    if (error) {
        error->message = without_secrets(error->message, argv);
        g_autoptr(GString) message = g_string_new(NULL);
        append_printable(message, error->message, -1, true);
        fprintf(stderr, "bisector: error: %s\n", message->str);
    }
    signals_reraise();
    return error ? STATUS_ERROR : status;
}
