/* cmocka with what it needs before it, and what every unit test may want. */
#pragma once

#include "base/error.h"
#include "base/str.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Fails the test with the error's message. */
void assert_no_error(struct error *error);

void assert_str_equal(struct str actual, const char *expected);

/* The next number of a seeded sequence (SplitMix64). */
uint64_t test_random(uint64_t *seed);

static inline size_t test_random_below(uint64_t *seed, size_t limit)
{
    return test_random(seed) % limit;
}

/* Where tests may make files. */
const char *test_folder(void);

/* Makes an empty file there. The caller removes it and frees the name. */
char *test_file(void);
