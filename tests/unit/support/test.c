#include "support/test.h"

#include <unistd.h>

void assert_no_error(struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

void assert_str_equal(struct str actual, const char *expected)
{
    AUTO_FREE char *text = str_dup(actual);
    assert_string_equal(text, expected);
    assert_int_equal(actual.size, strlen(expected));
}

uint64_t test_random(uint64_t *seed)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

const char *test_folder(void)
{
    return ".";
}

char *test_file(void)
{
    char *path = xasprintf("%s/test-XXXXXX", test_folder());
    int fd = mkstemp(path);
    assert_true(fd >= 0);
    close(fd);
    return path;
}
