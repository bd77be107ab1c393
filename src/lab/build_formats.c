#include "src/lab/build_formats.h"

#include "src/base/files.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>

/* In letters and digits: of a CRC in hexadecimal, and of what is left of a hash in base 64. */
enum { SHORTEST_CRC = 8, SHORTEST_HASH = 20 };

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

/* As a signature is. */
static bool has_appendix(ElfImage elf)
{
    uint64_t end = program_span(elf).length, at = ELF_FIELD(elf, 0, Ehdr, e_shoff);
    for (uint64_t left = ELF_FIELD(elf, 0, Ehdr, e_shnum); left; left--) {
        if (ELF_FIELD(elf, at, Shdr, sh_type) != SHT_NOBITS)
            end = MAX(end, ELF_FIELD(elf, at, Shdr, sh_offset) + ELF_FIELD(elf, at, Shdr, sh_size));
        at += ELF_FIELD(elf, 0, Ehdr, e_shentsize);
    }
    return MAX(end, at) < elf.size;
}

static bool begins_with(const char *bytes, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

static bool is_elf(const char *bytes, size_t size)
{
    return size > EI_NIDENT && begins_with(bytes, size, ELFMAG);
}

/* Meson keeps its list of tests in one. */
static bool is_pickle(const char *bytes, size_t size)
{
    return size > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5 &&
           bytes[size - 1] == '.';
}

/* No part of a static library is loaded, as none of an object file is. */
LiveSpan format_live_span(const char *bytes, size_t size)
{
    if (!size || begins_with(bytes, size, ARMAG))
        return (LiveSpan){ 0 };
    if (is_elf(bytes, size))
        return program_span((ElfImage){ (const uint8_t *)bytes, size });
    return (LiveSpan){ size, !memchr(bytes, 0, size) || is_pickle(bytes, size) };
}

static bool is_like_checksum(const char *word, size_t length)
{
    size_t digits = 0, hex_digits = 0;
    for (size_t i = 0; i < length; i++) {
        digits += g_ascii_isdigit(word[i]);
        hex_digits += g_ascii_isxdigit(word[i]);
    }
    return length >= SHORTEST_HASH ? digits : length >= SHORTEST_CRC && hex_digits == length;
}

static bool has_word_like_checksum(const char *text, size_t size, const char *path)
{
    for (size_t at = 0; at < size;) {
        size_t length = 0;
        while (at + length < size && g_ascii_isalnum(text[at + length]))
            length++;
        if (is_like_checksum(text + at, length))
            return true;
        at += begins_with(text + at, size - at, path) ? strlen(path) : MAX(length, 1);
    }
    return false;
}

bool format_may_hold_checksum(const char *bytes, size_t size, const char *path)
{
    if (is_elf(bytes, size))
        return has_appendix((ElfImage){ (const uint8_t *)bytes, size });
    if (!size || begins_with(bytes, size, ARMAG) || is_pickle(bytes, size))
        return false;
    return !g_utf8_validate_len(bytes, size, NULL) || has_word_like_checksum(bytes, size, path);
}
