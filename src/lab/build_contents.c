#include "src/lab/build_contents.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
} ElfImage;

/* 0 beyond the end. */
static uint64_t elf_number(ElfImage elf, uint64_t at, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width && at < elf.size && width <= elf.size - at; i++)
        number =
            number << 8 | elf.bytes[at + (elf.bytes[EI_DATA] == ELFDATA2MSB ? i : width - 1 - i)];
    return number;
}

#define ELF_FIELD_OF(elf, at, type, name)                                                          \
    elf_number(elf, (at) + offsetof(type, name), sizeof((type){ 0 }.name))
#define ELF_FIELD(elf, at, type, name)                                                             \
    ((elf).bytes[EI_CLASS] == ELFCLASS64 ? ELF_FIELD_OF(elf, at, Elf64_##type, name)               \
                                         : ELF_FIELD_OF(elf, at, Elf32_##type, name))

static bool is_for_this_machine(ElfImage elf)
{
    Elf32_Ehdr ours; /* both classes begin alike */
    g_auto(Fd) self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    return read_all_at(self, &ours, sizeof ours, 0) &&
           ELF_FIELD(elf, 0, Ehdr, e_machine) == ours.e_machine;
}

/* The bytes that a test might take a path from. */
typedef struct {
    size_t length;
    bool is_for_host;
} LiveSpan;

/* Debugging information is not loaded. A dynamic program for another machine may well run here, in
 * an emulator, and a static one is taken for firmware. */
static LiveSpan program_span(ElfImage elf)
{
    uint64_t end = 0, at = ELF_FIELD(elf, 0, Ehdr, e_phoff);
    bool is_dynamic = false;
    for (uint64_t left = ELF_FIELD(elf, 0, Ehdr, e_phnum); left; left--) {
        uint64_t type = ELF_FIELD(elf, at, Phdr, p_type);
        is_dynamic |= type == PT_DYNAMIC;
        if (type == PT_LOAD)
            end = MAX(end, ELF_FIELD(elf, at, Phdr, p_offset) + ELF_FIELD(elf, at, Phdr, p_filesz));
        at += ELF_FIELD(elf, 0, Ehdr, e_phentsize);
    }
    return (LiveSpan){ MIN(end, elf.size), is_dynamic || is_for_this_machine(elf) };
}

/* Meson keeps its list of tests in one. */
static bool is_pickle(const char *bytes, size_t size)
{
    return size > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5 &&
           bytes[size - 1] == '.';
}

static LiveSpan live_span(const char *bytes, size_t size)
{
    if (size > EI_NIDENT && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return program_span((ElfImage){ (const uint8_t *)bytes, size });
    return (LiveSpan){ size, !memchr(bytes, 0, size) || is_pickle(bytes, size) };
}

static bool names_folder(const char *bytes, size_t length, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    return memmem(bytes, length, folder, strlen(folder)) ||
           (real && !g_str_equal(real, folder) && memmem(bytes, length, real, strlen(real)));
}

/* Takes `target`. No folder above the link is itself a link. */
static char *relative_target(const char *top, const char *link, char *target)
{
    g_autofree char *real = realpath(top, NULL);
    const char *below =
        path_below(top, target) ? path_below(top, target) : path_below(real, target);
    if (!below)
        return target;
    GString *relative = g_string_new(*below ? below : ".");
    for (const char *at = link; (at = strchr(at, '/')); at++)
        g_string_prepend(relative, "../");
    g_free(target);
    return g_string_free(relative, false);
}

GBytes *build_contents_of(const char *top, const char *path, mode_t mode, GError **error)
{
    g_autofree char *file = g_build_filename(top, path, NULL);
    if (S_ISREG(mode)) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new(file, false, error);
        return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    }
    char *text = S_ISLNK(mode) ? g_file_read_link(file, error) : g_strdup("");
    text = text ? relative_target(top, path, text) : NULL;
    return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

static bool read_output(const char *top, const char *path, BuildContents *contents, GError **error)
{
    g_autofree char *file = g_build_filename(top, path, NULL);
    struct stat status;
    if (lstat(file, &status) < 0)
        return fail_errno(error, "cannot read %s", file);
    g_autoptr(GBytes) whole = build_contents_of(top, path, status.st_mode, error);
    if (!whole)
        return false;
    size_t size;
    const char *bytes = g_bytes_get_data(whole, &size);
    contents->has_secret =
        contents->has_secret || secrets_find(path) || (size && secrets_find_in(bytes, size));
    LiveSpan span = size ? live_span(bytes, size) : (LiveSpan){ 0 };
    if (!span.length || !names_folder(bytes, span.length, top))
        return true;
    contents->bound_here = contents->bound_here ? contents->bound_here : path;
    contents->bound = span.is_for_host ? path : NULL;
    return true;
}

bool build_contents_read(const char *top, const GPtrArray *paths, BuildContents *contents,
                         GError **error)
{
    *contents = (BuildContents){ 0 };
    for (size_t i = 0; i < paths->len && !contents->bound; i++)
        if (!read_output(top, paths->pdata[i], contents, error))
            return false;
    return true;
}
