#include "steps/scope.h"

#include "src/base/process.h"

char *scope_new_name(void)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("bisector-%s.scope", unique);
}

char **scope_wrap(const char *scope, char **argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "systemd-run", "--user", "--scope", "--quiet", "--collect",
                            "--unit", scope, "--", NULL);
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

void scope_kill(const char *scope)
{
    /* It fails when the scope has emptied and gone, which is as good. */
    const char *argv[] = { "systemctl", "--user", "kill", "--signal=SIGKILL", scope, NULL };
    process_succeeds(&(ChildSpec){ .argv = argv }, NULL);
}

bool scope_check(GError **error)
{
    g_autofree char *scope = scope_new_name();
    g_auto(GStrv) argv = scope_wrap(scope, (char *[]){ "true", NULL });
    bool works = process_succeeds(&(ChildSpec){ .argv = (const char *const *)argv }, error);
    if (!works)
        g_prefix_error(error, "use-systemd-run: ");
    return works;
}
