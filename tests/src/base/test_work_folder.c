#include "src/base/work_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int allocation_error;
static off_t quota_left;

/* Stands in for the C library's, since setting a quota needs privileges. */
int fallocate(G_GNUC_UNUSED int fd, G_GNUC_UNUSED int mode, G_GNUC_UNUSED off_t offset, off_t len)
{
    errno = allocation_error;
    return allocation_error && len > quota_left ? -1 : 0;
}

static bool counts(const char *output, int error, off_t left)
{
    g_autoptr(Spool) spool = spool_new();
    spool_append(spool, output, strlen(output));
    g_auto(WorkFolder) folder = work_folder_open(g_get_tmp_dir());
    allocation_error = error;
    quota_left = left;
    return work_folder_check(&folder, (const char *[]){ NULL }, 1, spool_since(spool, 0), NULL);
}

static void a_low_quota_needs_both_a_complaint_and_a_refusal(G_GNUC_UNUSED void **state)
{
    assert_false(counts("cp: error writing 'a': Disk quota exceeded\n", EDQUOT, 1 << 20));
    assert_true(counts("the board says: Disk quota exceeded\n", 0, 0));
    assert_true(counts("the board says: Disk quota exceeded\n", EOPNOTSUPP, 0));
    assert_true(counts("assertion failed\n", EDQUOT, 1 << 20));
}

static void a_full_quota_needs_no_complaint(G_GNUC_UNUSED void **state)
{
    assert_false(counts("", EDQUOT, 4096));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_low_quota_needs_both_a_complaint_and_a_refusal),
        cmocka_unit_test(a_full_quota_needs_no_complaint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
