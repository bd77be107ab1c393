#include "src/lab/build_paths.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>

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

/* Debugging information and appended archives are not loaded. A dynamic program for another machine
 * may well run here, in an emulator, and a static one is taken for firmware. */
static size_t program_span(ElfImage elf)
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
    return is_dynamic || is_for_this_machine(elf) ? MIN(end, elf.size) : 0;
}

/* Meson keeps its list of tests in one. */
static bool is_pickle(const char *bytes, size_t size)
{
    return size > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5 &&
           bytes[size - 1] == '.';
}

size_t build_paths_span(const char *bytes, size_t size)
{
    if (size > EI_NIDENT && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return program_span((ElfImage){ (const uint8_t *)bytes, size });
    return size && (!memchr(bytes, 0, size) || is_pickle(bytes, size)) ? size : 0;
}

bool build_paths_check_unsigned(const char *file, GError **error)
{
    static const char *const suffixes[] = { "md5",    "sha1", "sha256", "sha256sum",
                                            "sha512", "hmac", "sig",    "asc" };
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *seal = g_strconcat(file, ".", suffixes[i], NULL);
        if (g_file_test(seal, G_FILE_TEST_IS_REGULAR))
            return fail(error,
                        "%s names the builder's worktree, and would not match its .%s once it "
                        "names the worker's. Keep the path out of it, as -ffile-prefix-map does, "
                        "or name a tar file of both in 'outputs'",
                        file, suffixes[i]);
    }
    return true;
}

bool build_paths_replace(char *bytes, size_t length, const char *old, const char *new)
{
    size_t room = strlen(old), needed = strlen(new);
    for (char *at = bytes; (at = memmem(at, bytes + length - at, old, room)); at += room) {
        errno = ENAMETOOLONG;
        if (needed > room)
            return false;
        memset(at, '/', room);
        memcpy(at + room - needed, new, needed); /* NOLINT(bugprone-not-null*) */
    }
    return true;
}
