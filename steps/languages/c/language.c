/* Builds the C adapter from instrumented copies of the user's files. */
#include "steps/languages/language.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "steps/languages/c/rewrite.h"

#include <string.h>

enum { MAX_SOURCE = 64 << 20 };

static char *copy_path(const TracedVersion *version, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    return g_build_filename(version->folder, base, NULL);
}

/* A limit that changed in a header is found only if inputs come near it. */
static void add_constants_of_headers(CSource *source, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    for (unsigned i = 0, own = source->constants->len; i < own; i++) {
        const char *quoted = g_array_index(source->constants, CToken, i).text;
        if (!g_str_has_suffix(quoted, ".h\""))
            continue;
        g_autofree char *name = g_strndup(quoted + 1, strlen(quoted) - 2);
        g_autofree char *header_path = g_build_filename(folder, name, NULL);
        g_autofree char *text = file_read(header_path, MAX_SOURCE, NULL, NULL);
        g_autoptr(CSource) header = c_source_new(text ? text : "");
        g_array_append_vals(source->constants, header->constants->data, header->constants->len);
        g_array_set_clear_func(header->constants, NULL);
    }
}

static bool write_copy(const TracedVersion *version, const char *path, GError **error)
{
    g_autofree char *text = file_read(path, MAX_SOURCE, NULL, error);
    if (!text)
        return false;
    g_autoptr(CSource) source = c_source_new(text);
    g_autofree char *body = c_instrument(source, path, version->points, error);
    bool is_main = g_str_equal(path, version->source);
    if (is_main)
        add_constants_of_headers(source, path);
    g_autofree char *glue = body && is_main ? c_glue(source, version->function, error) : NULL;
    if (!body || (is_main && !glue))
        return false;
    /* The bare name, so that __FILE__ is the same in two revisions. */
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_strescape(base, NULL);
    g_autofree char *whole = g_strdup_printf(
        "#include \"diverge_hooks.h\"\n#define main bisector_unused_main\n#line 1 \"%s\"\n%s%s",
        name, body, is_main ? glue : "\n");
    g_autofree char *copy = copy_path(version, path);
    return file_write(copy, whole, strlen(whole), error);
}

static GPtrArray *files_to_copy(const TracedVersion *version)
{
    GPtrArray *files = g_ptr_array_new();
    g_ptr_array_add(files, (char *)version->source);
    for (unsigned i = 0; i < version->points->len; i++) {
        char *file = ((TracePoint *)version->points->pdata[i])->file;
        if (!g_ptr_array_find_with_equal_func(files, file, g_str_equal, NULL))
            g_ptr_array_add(files, file);
    }
    return files;
}

/* A revision is built from its own files, even where a flag gives a path into the checkout. */
static char *flag_for_version(const TracedVersion *version, const char *flag)
{
    const char *top = *version->checkout ? strstr(flag, version->checkout) : NULL;
    const char *rest = top ? top + strlen(version->checkout) : NULL;
    if (!rest || (*rest && *rest != '/'))
        return g_strdup(flag);
    g_autofree char *path = g_strconcat(version->tree, rest, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS)
               ? g_strdup_printf("%.*s%s", (int)(top - flag), flag, path)
               : g_strdup(flag);
}

/* Leaves out the files whose copies are compiled in their place. */
static bool add_user_flags(GStrvBuilder *words, const TracedVersion *version, const char *home,
                           GPtrArray *copied, GError **error)
{
    g_auto(GStrv) flags = NULL;
    if (version->cflags && *version->cflags &&
        !g_shell_parse_argv(version->cflags, NULL, &flags, error))
        return fail_prefixed(error, "--cflags: ");
    for (char **flag = flags; flags && *flag; flag++) {
        g_autofree char *word = flag_for_version(version, *flag);
        g_autofree char *path = g_canonicalize_filename(word, home);
        if (!g_ptr_array_find_with_equal_func(copied, path, g_str_equal, NULL))
            g_strv_builder_add(words, word);
    }
    return true;
}

static char *compiler_words(const TracedVersion *version, const char *home, const char *program,
                            GError **error)
{
    g_autoptr(GPtrArray) files = files_to_copy(version);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Dropping unused sections spares the user from linking what other functions call. The user's
     * own abs() or strlen() must be the one that their code calls, and the harness must not. */
    g_strv_builder_add_many(words, "-w", "-fno-builtin", "-fvisibility=hidden", "-fgnu89-inline",
                            "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections",
                            "-iquote", version->folder, "-I.", "-o", program, NULL);
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *copy = copy_path(version, files->pdata[i]);
        g_autofree char *folder = g_path_get_dirname(files->pdata[i]);
        if (!write_copy(version, files->pdata[i], error))
            return NULL;
        g_strv_builder_add_many(words, "-iquote", folder, NULL);
        if (!i || g_str_has_suffix(copy, ".c"))
            g_strv_builder_add_many(words, "-xc", copy, "-xnone", NULL);
    }
    if (!add_user_flags(words, version, home, files, error))
        return NULL;
    g_autofree char *harness = g_strconcat(program, ".so", NULL);
    g_strv_builder_add_many(words, harness, "-lm", NULL);
    g_auto(GStrv) list = g_strv_builder_end(words);
    return shell_join((const char *const *)list);
}

bool language_prepare_c(const TracedVersion *version, GStrvBuilder *argv, GError **error)
{
    g_autofree char *home = g_path_get_dirname(version->source);
    g_autofree char *program = g_build_filename(version->folder, "diverge_adapter", NULL);
    g_autofree char *words = compiler_words(version, home, program, error);
    if (!words)
        return false;
    /* The first start compiles, so that both versions compile side by side. */
    g_autofree char *quoted_home = g_shell_quote(home);
    g_autofree char *script = g_strdup_printf(
        "test -x \"$0\" || (cd %s && ${CC:-cc} -w -shared -fPIC -D_GNU_SOURCE -o \"$0.so\" "
        "\"${0%%/*}/diverge_all.c\" && exec ${CC:-cc} %s) && exec \"$0\" \"$@\"",
        quoted_home, words);
    g_autofree char *harness = g_build_filename(version->folder, "diverge_all.c", NULL);
    const char *all = "#include \"diverge_main.c\"\n#include \"diverge_output.c\"\n"
                      "#include \"diverge_parameters.c\"\n";
    g_strv_builder_add_many(argv, "sh", "-c", script, program, NULL);
    return file_write(harness, all, strlen(all), error) &&
           language_unpack("hooks.h harness.h main.c output.c parameters.c", version->folder,
                           error);
}
