/* `bisector order -- test/ --seed 314`: minitest has no program of its own to take paths. */
#include "src/base/error.h"
#include "steps/runners/words.h"

static bool is_ruby_flag(const char *word)
{
    return g_str_has_prefix(word, "-I") || g_str_equal(word, "-w") || g_str_equal(word, "-d");
}

static bool is_test_path(const char *word)
{
    return g_file_test(word, G_FILE_TEST_IS_DIR) ||
           (g_str_has_suffix(word, ".rb") && g_file_test(word, G_FILE_TEST_IS_REGULAR));
}

static bool starts_no_program(const char *word)
{
    g_autofree char *program = g_find_program_in_path(word);
    return word[0] == '-' || (is_test_path(word) && (!program || g_str_equal(word, "test")));
}

static bool takes_value(const char *word)
{
    return g_strv_contains((const char *[]){ "-n", "--name", "-e", "--exclude", "-I", NULL }, word);
}

char **minitest_expand_command(const char *const *argv, GError **error)
{
    if (!starts_no_program(argv[0]))
        return g_strdupv((char **)argv);
    g_autoptr(GPtrArray) words = words_new((const char *[]){ "ruby", "-Itest:lib", NULL });
    g_autoptr(GPtrArray) paths = g_ptr_array_new(), flags = g_ptr_array_new();
    for (const char *const *word = argv; *word; word++) {
        bool is_value = word != argv && takes_value(word[-1]);
        if (is_ruby_flag(is_value ? word[-1] : *word))
            words_add(words, "%s", *word);
        else
            g_ptr_array_add(!is_value && is_test_path(*word) ? paths : flags, (char *)*word);
    }
    if (!paths->len && g_file_test("test", G_FILE_TEST_IS_DIR))
        g_ptr_array_add(paths, "test");
    if (!paths->len)
        return fail_null(error, "`%s` is no command, and no minitest file or folder follows it",
                         argv[0]);
    words_add(words, "-e");
    /* Ruby lists the folders itself, so that the command stays short however many files there are.
     */
    words_add(words,
              "ARGV.shift(%u).each { |p| (File.file?(p) ? [\"\"] : "
              "Dir.glob(\"**/{test_*,*_test,spec_*,*_spec}.rb\", base: p).sort).each { |f| "
              "require File.expand_path(f, p) } }",
              paths->len);
    words_add(words, "--");
    g_ptr_array_extend(paths, flags, NULL, NULL);
    for (guint i = 0; i < paths->len; i++)
        words_add(words, "%s", (char *)paths->pdata[i]);
    return g_strdupv((char **)strings_of(words));
}
