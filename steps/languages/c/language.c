/* Builds the C adapter from instrumented copies of the user's files. */
#include "steps/languages/language.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/base/text.h"
#include "steps/languages/c/rewrite.h"

#include <string.h>

enum { MAX_SOURCE = 64 << 20 };

#define WRAPPED                                                                                    \
    "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=strcmp,"                    \
    "--wrap=strncmp,--wrap=strcasecmp,--wrap=strncasecmp,--wrap=memcmp,--wrap=strdup,--wrap="      \
    "strndup"

typedef struct {
    const TracedVersion *version;
    char *home;        /* where the compiler runs */
    GPtrArray *files;  /* the source first, then the other files with points or in --cflags */
    GPtrArray *flags;  /* ours and the user's */
    GPtrArray *inputs; /* the user's files that only the linker needs */
    COutline outline;
    GString *script; /* that compiles the objects */
    GPtrArray *objects;
    char *choices; /* set if no function is named and none is the only one */
} Build;

static void build_clear(Build *build)
{
    g_free(build->home);
    g_ptr_array_unref(build->files);
    g_ptr_array_unref(build->flags);
    g_ptr_array_unref(build->inputs);
    g_ptr_array_unref(build->objects);
    g_string_free(build->outline.text, true);
    g_string_free(build->script, true);
    g_free(build->choices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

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

static char *constants_of(const char *path, GError **error)
{
    g_autofree char *text = file_read(path, MAX_SOURCE, NULL, error);
    if (!text)
        return NULL;
    g_autoptr(CSource) source = c_source_new(text);
    add_constants_of_headers(source, path);
    return c_constants(source);
}

static bool write_copy(const TracedVersion *version, const char *path, const char *copy,
                       GError **error)
{
    g_autofree char *text = file_read(path, MAX_SOURCE, NULL, error);
    if (!text)
        return false;
    g_autoptr(CSource) source = c_source_new(text);
    g_autofree char *body = c_instrument(source, path, version->points, error);
    if (!body)
        return false;
    /* The bare name, so that __FILE__ is the same in two revisions. */
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_strescape(base, NULL);
    g_autofree char *whole = g_strdup_printf(
        "#include \"diverge_hooks.h\"\n#define main bisector_unused_main\n#line 1 \"%s\"\n%s\n",
        name, body);
    return file_write(copy, whole, strlen(whole), error);
}

static void add_file(Build *build, const char *path)
{
    if (!g_ptr_array_find_with_equal_func(build->files, path, g_str_equal, NULL))
        g_ptr_array_add(build->files, g_strdup(path));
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

static bool read_flags(Build *build, GError **error)
{
    /* Dropping unused sections spares the user from linking what other functions call. The user's
     * own abs() or strlen() must be the one that their code calls, and the harness must not. */
    static const char *const ours[] = { "-w",
                                        "-fno-builtin",
                                        "-fvisibility=hidden",
                                        "-fgnu89-inline",
                                        "-ffunction-sections",
                                        "-fdata-sections",
                                        "-I." };
    const TracedVersion *version = build->version;
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        g_ptr_array_add(build->flags, g_strdup(ours[i]));
    g_ptr_array_add(build->flags, g_strconcat("-iquote", version->folder, NULL));
    g_auto(GStrv) flags = NULL;
    if (version->cflags && *version->cflags &&
        !g_shell_parse_argv(version->cflags, NULL, &flags, error))
        return fail_prefixed(error, "--cflags: ");
    for (char **flag = flags; flags && *flag; flag++) {
        g_autofree char *word = flag_for_version(version, *flag);
        g_autofree char *path = g_canonicalize_filename(word, build->home);
        bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                       (flag == flags || !g_str_has_prefix(flag[-1], "-i"));
        bool is_input = is_file || g_str_has_prefix(word, "-l");
        if (is_file && g_str_has_suffix(path, ".c"))
            add_file(build, path);
        else
            g_ptr_array_add(is_input ? build->inputs : build->flags, g_steal_pointer(&word));
    }
    return true;
}

static char *quoted(const GPtrArray *words)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_ptr_array_extend(list, (GPtrArray *)words, NULL, NULL);
    g_ptr_array_add(list, NULL);
    return shell_join((const char *const *)list->pdata);
}

static CSource *preprocess(const Build *build, const char *path, const char *copy, GError **error)
{
    g_autofree char *flags = quoted(build->flags);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *script =
        g_strdup_printf("exec ${CC:-cc} -E %s -iquote \"$1\" -xc \"$0\"", flags);
    ChildSpec compiler = { .argv = (const char *[]){ "sh", "-c", script, copy, folder, NULL },
                           .dir = build->home };
    g_autofree char *text = process_capture(&compiler, NULL, error);
    return text ? c_source_new(text) : NULL;
}

/* What only the source itself needs at its end; "" if there is no function to call. */
static char *main_ending(Build *build, const CSource *source, GError **error)
{
    const TracedVersion *version = build->version;
    g_autoptr(GString) names = g_string_new(NULL);
    const char *only = c_only_function(source, names);
    const char *function = *version->function ? version->function : only;
    if (!function || g_str_equal(function, "*")) {
        build->choices = g_strdup(names->str);
        return g_strdup("");
    }
    g_autofree char *glue = c_glue(source, function, version->constructors, error);
    g_autofree char *constants = glue ? constants_of(version->source, error) : NULL;
    return constants ? g_strconcat(glue, constants, NULL) : NULL;
}

/* Probes go in after the preprocessor, so that macros and headers count as the code they make. */
static bool add_object(Build *build, unsigned index, GError **error)
{
    const char *path = build->files->pdata[index];
    g_autofree char *copy = g_strdup_printf("%s/diverge_unit_%u.c", build->version->folder, index);
    g_autoptr(CSource) source =
        write_copy(build->version, path, copy, error) ? preprocess(build, path, copy, error) : NULL;
    if (!source)
        return false;
    g_autofree char *body = c_add_probes(source, &build->outline);
    g_autofree char *layout = c_layout(source, !index, &build->outline);
    g_autofree char *ending = index ? g_strdup("") : main_ending(build, source, error);
    g_autofree char *whole = g_strconcat(body, layout, ending, NULL);
    g_autofree char *name = g_shell_quote(copy);
    g_string_append_printf(
        build->script, "${CC:-cc} \"$@\" -fsanitize-coverage=trace-pc,trace-cmp -c -o %s.o %s && ",
        name, name);
    g_ptr_array_add(build->objects, g_strconcat(copy, ".o", NULL));
    return ending && file_write(copy, whole, strlen(whole), error);
}

static bool add_objects(Build *build, GError **error)
{
    for (unsigned i = 1; i < build->files->len; i++) {
        const char *path = build->files->pdata[i];
        if (g_str_has_suffix(path, ".c"))
            continue;
        g_autofree char *header = copy_path(build->version, path);
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(build->flags, g_strconcat("-iquote", folder, NULL));
        if (!write_copy(build->version, path, header, error))
            return false;
    }
    for (unsigned i = 0; i < build->files->len; i++)
        if ((!i || g_str_has_suffix(build->files->pdata[i], ".c")) && !add_object(build, i, error))
            return false;
    return true;
}

/* The first start compiles, so that both versions compile side by side. The first and last
 * files enclose the user's variables. */
static char *start_script(const Build *build)
{
    g_autofree char *home = g_shell_quote(build->home);
    g_autofree char *flags = quoted(build->flags);
    g_autofree char *objects = quoted(build->objects);
    g_autofree char *inputs = quoted(build->inputs);
    return g_strdup_printf(
        "test -x \"$0\" || (cd %s && set -- %s && own=${0%%/*} && "
        "${CC:-cc} -w -Og -fno-sanitize=all -std=gnu11 -shared -fPIC -D_GNU_SOURCE -DSITES=%u -o "
        "\"$0.so\" "
        "\"$own/diverge_all.c\" -ldl && %s exec ${CC:-cc} \"$@\" -Wl,--gc-sections " WRAPPED
        " -o \"$0\" \"$own/diverge_first.c\" %s \"$own/diverge_last.c\" %s \"$0.so\" -lm) && "
        "exec \"$0\" \"$@\"",
        home, flags, build->outline.n_sites, build->script->str, objects, inputs);
}

bool language_prepare_c(const TracedVersion *version, GStrvBuilder *argv, GError **error)
{
    g_autofree char *base = g_path_get_basename(version->source);
    g_auto(Build) build = { .version = version,
                            .home = g_path_get_dirname(version->source),
                            .files = g_ptr_array_new_with_free_func(g_free),
                            .flags = g_ptr_array_new_with_free_func(g_free),
                            .inputs = g_ptr_array_new_with_free_func(g_free),
                            .objects = g_ptr_array_new_with_free_func(g_free),
                            .outline.text = g_string_new(NULL),
                            .script = g_string_new(NULL) };
    g_string_printf(build.outline.text, "file %s\n", base);
    add_file(&build, version->source);
    for (unsigned i = 0; i < version->points->len; i++)
        add_file(&build, ((TracePoint *)version->points->pdata[i])->file);
    g_autofree char *harness = g_build_filename(version->folder, "diverge_all.c", NULL);
    const char *all = "#include \"diverge_main.c\"\n#include \"diverge_output.c\"\n"
                      "#include \"diverge_parameters.c\"\n#include \"diverge_records.c\"\n"
                      "#include \"diverge_heap.c\"\n#include \"diverge_cover.c\"\n"
                      "#include \"diverge_effects.c\"\n#include \"diverge_outside.c\"\n";
    g_autofree char *outline = g_build_filename(version->folder, "outline", NULL);
    if (!language_unpack("hooks.h harness.h cover.c effects.c first.c heap.c last.c main.c "
                         "output.c outside.c parameters.c records.c",
                         version->folder, error) ||
        !file_write(harness, all, strlen(all), error) || !read_flags(&build, error) ||
        !add_objects(&build, error) ||
        !file_write(outline, build.outline.text->str, build.outline.text->len, error))
        return false;
    g_autofree char *program = g_build_filename(version->folder, "diverge_adapter", NULL);
    g_autofree char *script = build.choices ? g_strdup("printf 'choices %s\\nready\\n' \"$0\" >&4")
                                            : start_script(&build);
    g_strv_builder_add_many(argv, "sh", "-c", script, build.choices ? build.choices : program,
                            NULL);
    return true;
}
