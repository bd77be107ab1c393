#include "src/remote/desktop.h"

#include "src/base/error.h"
#include "src/base/process.h"

#define CALL(service, path, ...)                                                                   \
    (&(ChildSpec){ .argv = (const char *const[]){ "gdbus", "call", "--session", "--timeout=5",     \
                                                  "--dest", service, "--object-path", path,        \
                                                  "--method", __VA_ARGS__, NULL } })

bool desktop_check(GError **error)
{
    const ChildSpec *call =
        CALL("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus.GetId");
    return process_succeeds(call, error) ||
           fail_prefixed(error, "desktop notifications need gdbus and a session bus: ");
}

/* gdbus parses each argument as a GVariant. */
static char *literal(const char *text)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new_string(text));
    return g_variant_print(value, false);
}

bool desktop_notify(const char *summary, const char *body, uint32_t *id, GError **error)
{
    g_autofree char *markup = g_markup_escape_text(body, -1);
    g_autofree char *summary_word = literal(summary);
    g_autofree char *body_word = literal(markup);
    g_autofree char *replaced = g_strdup_printf("uint32 %u", *id);
    g_autofree char *reply =
        process_capture(CALL("org.freedesktop.Notifications", "/org/freedesktop/Notifications",
                             "org.freedesktop.Notifications.Notify", "'bisector'", replaced, "''",
                             summary_word, body_word, "@as []", "@a{sv} {}", "int32 -1"),
                        NULL, error);
    g_autoptr(GVariant) parsed =
        reply ? g_variant_parse(G_VARIANT_TYPE("(u)"), reply, NULL, NULL, error) : NULL;
    if (parsed)
        g_variant_get(parsed, "(u)", id);
    return parsed;
}
