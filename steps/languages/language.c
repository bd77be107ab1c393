#include "steps/languages/language.h"

#include "generated/shims.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/base/secrets.h"
#include "src/base/text.h"

#include <glib/gstdio.h>
#include <string.h>

#define ERLANG_FILES                                                                               \
    "main.erl call.erl cover.erl load.erl outside.erl points.erl rewrite.erl text.erl types.erl"

bool language_unpack(const char *names, const char *folder, GError **error)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        g_autofree char *file = g_strconcat("diverge_", *name, NULL);
        g_autofree char *path = g_build_filename(folder, file, NULL);
        if (!file_write(path, shims_file(file), strlen(shims_file(file)), error))
            return false;
    }
    return true;
}

/* Lets an adapter find, from its scratch folder, the modules that belong with this version. */
static void add_places(const TracedVersion *version, GStrvBuilder *argv)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *start = g_strconcat("BISECT_STARTED_IN=", here, NULL);
    g_autofree char *checkout = g_strconcat("BISECT_CHECKOUT=", version->checkout, NULL);
    g_autofree char *tree = g_strconcat("BISECT_TREE=", version->tree, NULL);
    g_strv_builder_add_many(argv, "env", start, checkout, tree, NULL);
}

static bool prepare_python(const TracedVersion *version, GStrvBuilder *argv, GError **error)
{
    const char *python = g_getenv("PYTHON") ? g_getenv("PYTHON") : "python3";
    g_autofree char *main_file = g_build_filename(version->folder, "diverge_main.py", NULL);
    g_autofree char *program = g_find_program_in_path(python);
    if (!program)
        return fail(error, "cannot find %s; install it, or set PYTHON", python);
    g_autofree char *absolute = g_canonicalize_filename(program, NULL);
    add_places(version, argv);
    g_autofree char *names = g_strjoinv(" ", version->constructors);
    g_autofree char *constructors = g_strconcat("BISECT_CONSTRUCTORS=", names, NULL);
    g_strv_builder_add_many(argv, constructors, "PYTHONHASHSEED=0", absolute, "-B", main_file,
                            NULL);
    return language_unpack(
        "main.py call.py callees.py cover.py effects.py load.py outline.py patterns.py points.py "
        "rewrite.py text.py types.py",
        version->folder, error);
}

char **language_record_calls(const char *command, const char *source, const char *function,
                             const char *folder, GError **error)
{
    if (!g_str_has_suffix(source, ".py"))
        return fail_null(error, "only Python's calls can be recorded");
    g_autofree char *hook = g_build_filename(folder, "sitecustomize.py", NULL);
    g_autofree char *calls = g_build_filename(folder, "calls", NULL);
    g_autofree char *path = g_strjoin(":", folder, g_getenv("PYTHONPATH"), NULL);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "PYTHONPATH", path, true);
    env = g_environ_setenv(env, "PYTHONDONTWRITEBYTECODE", "1", true);
    env = g_environ_setenv(env, "BISECT_SOURCE", source, true);
    env = g_environ_setenv(env, "BISECT_FUNCTION", function, true);
    /* Arguments are stored in the report, so the tests must not see a token. */
    env = secrets_withhold(env, true);
    Process tests = { .child = { .argv = (const char *[]){ "sh", "-c", command, NULL },
                                 .env = (const char *const *)env },
                      .kill_timeout = 5 };
    ProcessResult result;
    const char *text = shims_file("diverge_record.py");
    if (!file_write(hook, text, strlen(text), error) || !process_run(&tests, &result, error))
        return NULL;
    if (result.interrupted || !g_file_test(calls, G_FILE_TEST_EXISTS))
        return fail_null(error, "the command, which exited with %d, never called %s", result.status,
                         function);
    return file_read_lines(calls, error);
}

/* Named after the adapter's text and the Erlang that compiles it. */
static char *erlang_cache(const char *erl)
{
    GStatBuf status = { 0 };
    g_stat(erl, &status);
    g_autoptr(GString) key = g_string_new(erl);
    g_string_append_printf(key, " %lld", (long long)status.st_ctime);
    g_auto(GStrv) list = g_strsplit(ERLANG_FILES, " ", -1);
    for (char **name = list; *name; name++) {
        g_autofree char *file = g_strconcat("diverge_", *name, NULL);
        g_string_append(key, shims_file(file));
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
    return g_strdup_printf("%s/bisector/erlang-%.16s", g_get_user_cache_dir(), digest);
}

/* Compiling the adapter takes seconds, so it is kept where there is a cache to keep it in. */
static char *compile_erlang_adapter(const char *erl, const char *scratch, GError **error)
{
    g_autofree char *cache = erlang_cache(erl);
    if (g_file_test(cache, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&cache);
    g_autofree char *draft = g_strconcat(cache, ".XXXXXX", NULL);
    bool can_keep = make_parent_dirs(draft, NULL) && g_mkdtemp(draft);
    const char *folder = can_keep ? draft : scratch;
    ChildSpec erlc = { .argv = (const char *[]){ "sh", "-c", "exec erlc diverge_*.erl >&2", NULL },
                       .dir = folder };
    bool compiled = language_unpack(ERLANG_FILES, folder, error) && process_succeeds(&erlc, error);
    if (can_keep && (!compiled || g_rename(draft, cache) != 0))
        remove_tree(draft, NULL);
    return compiled ? g_strdup(can_keep ? cache : scratch) : NULL;
}

static bool prepare_erlang(const TracedVersion *version, GStrvBuilder *argv, GError **error)
{
    g_autofree char *erl = g_find_program_in_path("erl");
    if (!erl)
        return fail(error, "cannot find erl; install Erlang/OTP 25 or later");
    g_autofree char *beams = compile_erlang_adapter(erl, version->folder, error);
    add_places(version, argv);
    /* One scheduler that never spins, so that processor time is the call's own. */
    g_strv_builder_add_many(argv, "ERL_CRASH_DUMP_SECONDS=0", erl, "+S", "1:1", "+sbwt", "none",
                            "+sbwtdcpu", "none", "+sbwtdio", "none", "+fnu", "-noshell", "-boot",
                            "no_dot_erlang", "-pa", beams ? beams : "", "-s", "diverge_main",
                            "-extra", NULL);
    return beams;
}

static const Language languages[] = {
    { "*.[eh]rl", prepare_erlang,
      "file filelib os open_port gen_tcp gen_udp socket ssl httpc rpc erpc dets disk_log mnesia" },
    { "*.py", prepare_python,
      "open os.remove os.replace os.kill unlink rmdir removedirs rename mkdir makedirs chmod chown "
      "truncate symlink write_text write_bytes touch shutil subprocess system popen execv execvp "
      "killpg socket urlopen requests httpx connect eval exec ctypes" },
    { "*.[ch]", language_prepare_c,
      "open open64 openat creat fopen fopen64 freopen remove unlink unlinkat rmdir rename mkdir "
      "chmod chown truncate symlink system popen fork execl execlp execv execve execvp "
      "posix_spawn posix_spawnp kill killpg socket connect ioctl syscall mount reboot" },
};

const Language *language_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (glob_matches(languages[i].files, path))
            return &languages[i];
    return NULL;
}
