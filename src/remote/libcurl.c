#include "src/remote/libcurl.h"

#include "src/base/error.h"

#include <dlfcn.h>

static Libcurl functions;

/* Returns what went wrong, or NULL. */
static void *load(G_GNUC_UNUSED void *unused)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return g_strdup(dlerror());
    unsigned missing = 0;
#define FIND(name) missing += !(functions.name = dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(FIND)
#undef FIND
    if (missing)
        return "it is too old";
    return functions.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? NULL : "it does not start";
}

const Libcurl *libcurl_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *fault = g_once(&once, load, NULL);
    return fault ? fail_null(error, "cannot load libcurl: %s", fault) : &functions;
}
