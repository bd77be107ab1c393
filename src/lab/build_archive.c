#include "src/lab/build_archive.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/lab/build_contents.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 16 };

static const char MAGIC[16] = "bisector build 6";

typedef struct {
    char magic[sizeof MAGIC];
    BuildFacts facts;
    TreeNames tree;    /* that built it */
    uint64_t length;   /* of the file */
    uint64_t checksum; /* of the build's name and all the above */
} ArchiveHeader;

/* The path follows, and then the contents. */
typedef struct {
    uint64_t mode, path_length, size;
    uint64_t moving; /* see build_contents_moving() */
} ArchiveEntry;

static uint64_t header_checksum(const ArchiveHeader *header, const char *name)
{
    return lzma_crc64((const uint8_t *)header, offsetof(ArchiveHeader, checksum),
                      lzma_crc64((const uint8_t *)name, strlen(name), 0));
}

/* Disk images are mostly zeros, which become holes. The file must be given its length after. */
static bool write_sparse(int fd, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += BLOCK_SIZE) {
        const char *block = bytes + done;
        size_t size = MIN(length - done, BLOCK_SIZE);
        bool is_hole = size == BLOCK_SIZE && !*block && memcmp(block, block + 1, size - 1) == 0;
        if (is_hole ? lseek(fd, BLOCK_SIZE, SEEK_CUR) < 0 : !write_all(fd, block, size))
            return false;
    }
    return true;
}

static bool append(int fd, ArchiveHeader *header, const void *bytes, size_t length)
{
    if (length)
        header->facts.digest = lzma_crc64(bytes, length, header->facts.digest);
    header->length += length;
    return write_sparse(fd, bytes, length);
}

static bool append_output(int fd, ArchiveHeader *header, const char *top, const char *path,
                          GError **error)
{
    g_autofree char *file = g_build_filename(top, path, NULL);
    struct stat status;
    if (lstat(file, &status) < 0)
        return fail_errno(error, "cannot read %s", file);
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode) && !S_ISDIR(status.st_mode))
        return true; /* a socket, a pipe or a device */
    g_autoptr(GBytes) contents = build_contents_of(top, path, status.st_mode, error);
    if (!contents)
        return false;
    size_t size;
    const char *bytes = g_bytes_get_data(contents, &size);
    ArchiveEntry entry = { status.st_mode, strlen(path), size,
                           build_contents_moving(bytes, size, &header->tree) };
    return (append(fd, header, &entry, sizeof entry) && append(fd, header, path, strlen(path)) &&
            append(fd, header, bytes, size)) ||
           fail_errno(error, "%s", path);
}

bool build_archive_write(int fd, const char *name, const char *top, const GPtrArray *paths,
                         BuildFacts *facts, GError **error)
{
    ArchiveHeader header = { .facts = *facts, .tree = tree_names(top), .length = sizeof header };
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    header.facts.digest = 0;
    lseek(fd, sizeof header, SEEK_SET);
    for (size_t i = 0; i < paths->len; i++)
        if (!append_output(fd, &header, top, paths->pdata[i], error))
            return false;
    header.checksum = header_checksum(&header, name);
    *facts = header.facts;
    return (ftruncate(fd, (off_t)header.length) == 0 && lseek(fd, 0, SEEK_SET) == 0 &&
            write_all(fd, &header, sizeof header)) ||
           fail_errno(error, "its header");
}

static bool read_header(int fd, const char *name, ArchiveHeader *header)
{
    struct stat status;
    return read_all_at(fd, header, sizeof *header, 0) &&
           memcmp(header->magic, MAGIC, sizeof MAGIC) == 0 &&
           header->checksum == header_checksum(header, name) && fstat(fd, &status) == 0 &&
           (uint64_t)status.st_size == header->length;
}

const char *build_archive_read_facts(int fd, const char *name, BuildFacts *facts)
{
    ArchiveHeader header;
    if (!read_header(fd, name, &header))
        return NULL;
    *facts = header.facts;
    return g_intern_string(header.tree.forms[0]);
}

typedef struct {
    int fd;
    uint64_t offset;
    ArchiveHeader header;
    const char *top;
    bool moves;
    struct timespec now[2];
} Unpacker;

static bool is_sound(const Unpacker *from)
{
    uint8_t block[BLOCK_SIZE];
    uint64_t digest = 0;
    for (uint64_t at = sizeof from->header; at < from->header.length; at += BLOCK_SIZE) {
        size_t size = MIN(from->header.length - at, BLOCK_SIZE);
        if (!read_all_at(from->fd, block, size, at))
            return false;
        digest = lzma_crc64(block, size, digest);
    }
    return digest == from->header.facts.digest;
}

static bool take(Unpacker *from, void *bytes, size_t length)
{
    from->offset += length;
    return read_all_at(from->fd, bytes, length, from->offset - length);
}

static GString *take_text(Unpacker *from, size_t length)
{
    g_autoptr(GString) text = g_string_set_size(g_string_new(NULL), length);
    return take(from, text->str, length) ? g_steal_pointer(&text) : NULL;
}

static GString *take_moved(Unpacker *from, const ArchiveEntry *entry)
{
    g_autoptr(GString) text = take_text(from, entry->size);
    TreeNames here = tree_names(from->top);
    return text && build_contents_move(text->str, entry->moving, &from->header.tree, &here)
               ? g_steal_pointer(&text)
               : NULL;
}

static bool copy_contents(Unpacker *from, const ArchiveEntry *entry, int fd)
{
    if (entry->moving && from->moves) {
        g_autoptr(GString) text = take_moved(from, entry);
        return text && write_all(fd, text->str, text->len);
    }
    char block[BLOCK_SIZE];
    for (uint64_t done = 0; done < entry->size; done += BLOCK_SIZE) {
        size_t size = MIN(entry->size - done, BLOCK_SIZE);
        if (!take(from, block, size) || !write_sparse(fd, block, size))
            return false;
    }
    return ftruncate(fd, (off_t)entry->size) == 0;
}

static bool unpack_file(Unpacker *from, const ArchiveEntry *entry, const char *file)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = fd >= 0 && copy_contents(from, entry, fd) &&
                   fchmod(fd, entry->mode & ALLPERMS) == 0 && futimens(fd, from->now) == 0;
    return fd >= 0 && close(fd) == 0 && written;
}

/* A folder stays ours to write in, so that it can be filled and removed. */
static bool unpack_output(Unpacker *from, const ArchiveEntry *entry, const char *file)
{
    unlink(file);
    if (S_ISDIR(entry->mode))
        return (mkdir(file, 0700) == 0 || errno == EEXIST) &&
               chmod(file, (entry->mode & ALLPERMS) | S_IRWXU) == 0;
    if (S_ISREG(entry->mode))
        return unpack_file(from, entry, file);
    g_autoptr(GString) target = take_text(from, entry->size);
    return target && symlink(target->str, file) == 0;
}

static bool unpack_next(Unpacker *from, GError **error)
{
    ArchiveEntry entry;
    g_autoptr(GString) path =
        take(from, &entry, sizeof entry) ? take_text(from, entry.path_length) : NULL;
    if (!path)
        return fail_errno(error, "cannot read a kept build");
    g_autofree char *file = g_build_filename(from->top, path->str, NULL);
    return make_parent_dirs(file, error) &&
           (unpack_output(from, &entry, file) || fail_errno(error, "cannot write %s", file));
}

UnpackEnd build_archive_unpack(int fd, const char *name, const char *top, bool moves,
                               GError **error)
{
    Unpacker from = { .fd = fd, .offset = sizeof from.header, .top = top, .moves = moves };
    if (!read_header(fd, name, &from.header) || !is_sound(&from))
        return UNPACK_DAMAGED;
    /* By the coarse clock that dates files, they could be older than sources just touched. */
    clock_gettime(CLOCK_REALTIME, &from.now[0]);
    from.now[1] = from.now[0];
    while (from.offset < from.header.length)
        if (!unpack_next(&from, error))
            return UNPACK_FAILED;
    return UNPACK_DONE;
}
