/* libgit2 reads in this process. What it cannot open (SHA-256, reftable) or does not hold (the
 * gaps of a partial clone) is asked of one long-lived `git cat-file --batch`. */
#include "src/git/objects.h"

#include "src/base/child.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/repo.h"

#include <git2.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

struct Objects {
    char *dir;
    git_repository *repository; /* these two are NULL if libgit2 cannot open it */
    git_odb *database;
    Child git;
    FILE *channel; /* to and from `git`; NULL until first needed */
};

Objects *objects_open(const char *dir)
{
    Objects *objects = g_new0(Objects, 1);
    objects->dir = g_strdup(dir);
    g_autofree char *common = repo_common_dir(dir);
    git_libgit2_init();
    if (common && git_repository_open_bare(&objects->repository, common) == 0)
        git_repository_odb(&objects->database, objects->repository);
    return objects;
}

void objects_free(Objects *objects)
{
    if (objects->channel) {
        shutdown(fileno(objects->channel), SHUT_RDWR);
        fclose(objects->channel);
        child_wait(&objects->git);
    }
    git_odb_free(objects->database);
    git_repository_free(objects->repository);
    git_libgit2_shutdown();
    g_free(objects->dir);
    g_free(objects);
}

static bool find_id(Objects *objects, const char *name, git_oid *id)
{
    if (git_oid_fromstrp(id, name) == 0 && strlen(name) == GIT_OID_HEXSZ)
        return true;
    git_object *object = NULL;
    if (git_revparse_single(&object, objects->repository, name) != 0)
        return false;
    git_oid_cpy(id, git_object_id(object));
    git_object_free(object);
    return true;
}

static GString *read_in_process(Objects *objects, const char *name, git_object_t type)
{
    git_oid id;
    git_odb_object *object = NULL;
    if (!objects->database || !find_id(objects, name, &id) ||
        git_odb_read(&object, objects->database, &id) != 0)
        return NULL;
    GString *bytes = NULL;
    if (git_odb_object_type(object) == type)
        bytes = g_string_new_len(git_odb_object_data(object), git_odb_object_size(object));
    git_odb_object_free(object);
    return bytes;
}

static bool start_git(Objects *objects, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot talk to git");
    g_auto(GStrv) env = command_environment(objects->dir);
    ChildSpec git = { .argv = GIT_ARGS("git", "cat-file", "--batch=%(objectsize) %(objecttype)"),
                      .env = (const char *const *)env,
                      .dir = objects->dir };
    bool started = child_start(&objects->git, &git, (int[]){ ends[1], ends[1], -1 }, error);
    close(ends[1]);
    if (started)
        objects->channel = fdopen(ends[0], "r");
    else
        close(ends[0]);
    return started;
}

static GString *read_through_git(Objects *objects, const char *name, git_object_t type)
{
    g_autofree char *request = g_strconcat(name, "\n", NULL);
    g_autofree char *header = NULL;
    size_t capacity = 0;
    if (!write_all(fileno(objects->channel), request, strlen(request)) ||
        getline(&header, &capacity, objects->channel) < 0 || g_str_has_suffix(header, " missing\n"))
        return NULL;
    char *type_name = NULL;
    size_t size = g_ascii_strtoull(header, &type_name, 10);
    g_autoptr(GString) bytes = g_string_set_size(g_string_new(NULL), size);
    if (fread(bytes->str, 1, size, objects->channel) != size || fgetc(objects->channel) != '\n' ||
        git_object_string2type(g_strstrip(type_name)) != type)
        return NULL;
    return g_steal_pointer(&bytes);
}

static GString *read_object(Objects *objects, const char *name, git_object_t type, GError **error)
{
    GString *bytes = read_in_process(objects, name, type);
    if (!bytes && !strchr(name, '\n')) {
        if (!objects->channel && !start_git(objects, error))
            return NULL;
        bytes = read_through_git(objects, name, type);
    }
    const char *what = type == GIT_OBJECT_BLOB ? "file" : "commit";
    return bytes ? bytes : fail_null(error, "the repository has no %s %s", what, name);
}

char *objects_message(Objects *objects, const char *commit, GError **error)
{
    g_autoptr(GString) raw = read_object(objects, commit, GIT_OBJECT_COMMIT, error);
    if (!raw)
        return NULL;
    const char *headers_end = strstr(raw->str, "\n\n");
    if (!headers_end)
        return g_strdup("");
    const char *message = headers_end + strlen("\n\n");
    const char *header = g_strstr_len(raw->str, headers_end - raw->str, "\nencoding ");
    const char *name = header ? header + strlen("\nencoding ") : "UTF-8";
    g_autofree char *encoding = g_strndup(name, strcspn(name, "\n"));
    /* Git takes this spelling, which iconv does not. */
    const char *known = g_ascii_strcasecmp(encoding, "latin-1") ? encoding : "ISO-8859-1";
    g_autofree char *converted =
        header ? g_convert(message, -1, "UTF-8", known, NULL, NULL, NULL) : NULL;
    return g_utf8_make_valid(converted ? converted : message, -1);
}

char *objects_file(Objects *objects, const char *commit, const char *path, size_t *length,
                   GError **error)
{
    g_autofree char *name = g_strconcat(commit, ":", path, NULL);
    GString *bytes = read_object(objects, name, GIT_OBJECT_BLOB, error);
    if (bytes && length)
        *length = bytes->len;
    return bytes ? g_string_free(bytes, false) : NULL;
}
