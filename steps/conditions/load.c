#include "steps/conditions/load.h"

#include "src/base/child.h"
#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MEMORY_SHARE = 10, MOST_MEMORY = 256 << 20, DISK_SHARE = 20, MOST_DISK = 64 << 20 };
enum {
    PAGE = 4096,
    DISK_BLOCK = 64 << 10,
    START_POLL_MS = 2,
    START_POLLS = 1000,
    STOP_GRACE_MS = 3000
};

struct Load {
    atomic_bool is_over;
    GPtrArray *threads;
    size_t memory_each, disk_size;
    Fd file;
    bool has_memory, has_disk;
    Child stress_ng; /* its pid is 0 if there is none */
};

/* Workers share the machine, so one load of each kind at a time keeps to the limits. */
static atomic_flag memory_taken = ATOMIC_FLAG_INIT, disk_taken = ATOMIC_FLAG_INIT;

static void *spin(void *data)
{
    const Load *load = data;
    while (!load->is_over)
        continue;
    return NULL;
}

static void *churn_memory(void *data)
{
    const Load *load = data;
    while (!load->is_over) {
        volatile char *bytes = mmap(NULL, load->memory_each, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (bytes == MAP_FAILED)
            break;
        for (size_t at = 0; at < load->memory_each && !load->is_over; at += PAGE)
            bytes[at] = 1;
        munmap((void *)bytes, load->memory_each);
    }
    return NULL;
}

static void *churn_disk(void *data)
{
    const Load *load = data;
    g_autofree char *block = memset(g_malloc(DISK_BLOCK), 'x', DISK_BLOCK);
    for (size_t at = 0; !load->is_over;
         at = at + 2 * DISK_BLOCK > load->disk_size ? 0 : at + DISK_BLOCK)
        if (pwrite(load->file, block, MIN(DISK_BLOCK, load->disk_size), (off_t)at) <= 0 ||
            fdatasync(load->file) < 0)
            break;
    return NULL;
}

static void add_threads(Load *load, GThreadFunc work, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(load->threads, g_thread_new("load", work, load));
}

static uint64_t number_in(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return at ? g_ascii_strtoull(at + strlen(label), NULL, 10) : 0;
}

static size_t memory_allowed(void)
{
    uint64_t available = 1024 * number_in("/proc/meminfo", "MemAvailable:");
    uint64_t limit = number_in("/sys/fs/cgroup/memory.max", ""); /* of a container */
    return MIN((limit ? MIN(limit, available) : available) / MEMORY_SHARE, MOST_MEMORY);
}

static bool start_disk(Load *load, const char *dir, unsigned writers, GError **error)
{
    load->file = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (load->file < 0)
        load->file = open(g_get_tmp_dir(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    struct statvfs disk;
    if (load->file < 0 || fstatvfs(load->file, &disk) < 0)
        return fail_errno(error, "cannot make disk load in %s", dir);
    load->disk_size = MIN((uint64_t)disk.f_bavail * disk.f_frsize / DISK_SHARE, MOST_DISK);
    add_threads(load, churn_disk, writers);
    return true;
}

/* False if it is not installed, or ends at once. */
static bool start_stress_ng(Load *load, unsigned spinners, unsigned churners)
{
    g_autofree char *program = g_find_program_in_path("stress-ng");
    g_autofree char *cpu = g_strdup_printf("--cpu=%u", spinners);
    g_autofree char *vm = g_strdup_printf("--vm=%u", churners);
    g_autofree char *bytes = g_strdup_printf("--vm-bytes=%zu", load->memory_each);
    /* Its other methods, and its random advice to the kernel, are slow to stop. */
    const char *argv[] = {
        program, "--quiet",          spinners ? cpu : "--quiet", churners ? vm : NULL,
        bytes,   "--vm-method=flip", "--vm-madvise=normal",      "--no-madvise",
        NULL
    };
    Child child;
    if (!program || !child_start(&child, &(ChildSpec){ argv, .dir = g_get_tmp_dir() },
                                 (int[]){ -1, -1, -1 }, NULL))
        return false;
    /* A memory worker is two processes, and orphans the second if it is stopped as it starts. */
    unsigned processes = 1 + spinners + 2 * churners;
    for (int i = 0; i < START_POLLS && family_signal(child.pid, 0) < processes; i++) {
        if (fd_is_ready(child.pidfd, START_POLL_MS)) {
            child_kill(&child);
            return false;
        }
    }
    load->stress_ng = child;
    return true;
}

Load *load_start(const Condition *condition, const char *dir, GError **error)
{
    const unsigned *strength = condition->strength;
    g_autoptr(Load) load = g_new(Load, 1);
    *load = (Load){ .threads = g_ptr_array_new(), .file = -1 };
    load->has_disk = strength[STRESS_DISK] && !atomic_flag_test_and_set(&disk_taken);
    if (load->has_disk && !start_disk(load, dir ? dir : ".", strength[STRESS_DISK], error))
        return NULL;
    load->has_memory = strength[STRESS_MEMORY] && !atomic_flag_test_and_set(&memory_taken);
    unsigned churners = load->has_memory ? strength[STRESS_MEMORY] : 0;
    load->memory_each = churners ? memory_allowed() / churners : 0;
    if ((churners || strength[STRESS_CPU]) &&
        !start_stress_ng(load, strength[STRESS_CPU], churners)) {
        add_threads(load, churn_memory, churners);
        add_threads(load, spin, strength[STRESS_CPU]);
    }
    return g_steal_pointer(&load);
}

void load_stop(Load *load)
{
    load->is_over = true;
    if (load->stress_ng.pid) {
        /* Given time it reaps its workers, which a container's first process may never do. */
        kill(load->stress_ng.pid, SIGINT);
        fd_is_ready(load->stress_ng.pidfd, STOP_GRACE_MS);
        child_kill(&load->stress_ng);
    }
    for (size_t i = 0; i < load->threads->len; i++)
        g_thread_join(load->threads->pdata[i]);
    g_ptr_array_unref(load->threads);
    fd_close(&load->file);
    if (load->has_memory)
        atomic_flag_clear(&memory_taken);
    if (load->has_disk)
        atomic_flag_clear(&disk_taken);
    g_free(load);
}
