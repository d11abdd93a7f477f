#include "base/decompress.h"
#include "base/stream.h"
#include "support/test.h"

#include <zlib.h>
#include <zstd.h>

#define TOTAL (3 * MIB)

static char byte_at(uint64_t offset)
{
    return (char)(offset % 251);
}

/* Gives TOTAL bytes in pieces of uneven size, as a pipe does. */
static struct error *trickle(void *state, char *into, size_t size, size_t *got)
{
    size_t *offset = state;
    *got = MIN(MIN(size, 1 + *offset % 70001), TOTAL - *offset);
    for (size_t i = 0; i < *got; i++)
        into[i] = byte_at((*offset)++);
    return NULL;
}

static void peeks_and_skips_of_any_size_see_the_right_bytes(UNUSED void **state)
{
    size_t produced = 0;
    uint64_t seed = 1;
    struct stream *stream = stream_create((struct stream_source){.read = trickle, .state = &produced, .fd = -1});
    for (uint64_t offset = 0; offset < TOTAL;) {
        size_t wanted = test_random_below(&seed, test_random_below(&seed, 20) ? 3000 : 400000);
        struct str bytes;
        assert_no_error(stream_peek(stream, wanted, &bytes));
        assert_in_range(bytes.size, MIN(wanted, TOTAL - offset), TOTAL - offset);
        for (size_t i = 0; i < bytes.size; i += 97)
            assert_int_equal(bytes.data[i], byte_at(offset + i));
        size_t step = MIN(wanted / 2, bytes.size), skip = test_random_below(&seed, 5000);
        stream_advance(stream, step);
        assert_no_error(stream_skip(stream, skip));
        offset = MIN(offset + step + skip, TOTAL);
        assert_int_equal(stream_offset(stream), offset);
    }
    stream_destroy(stream);
}

static void a_false_length_costs_only_the_bytes_that_exist(UNUSED void **state)
{
    size_t produced = 0;
    struct stream *stream = stream_create((struct stream_source){.read = trickle, .state = &produced, .fd = -1});
    struct str bytes;
    assert_no_error(stream_peek(stream, SIZE_MAX, &bytes));
    assert_int_equal(bytes.size, TOTAL);
    stream_destroy(stream);
}

enum { PLAIN_SIZE = 100000 };

static void append_packed(struct buffer *out, enum codec codec)
{
    static char plain[PLAIN_SIZE], packed[PLAIN_SIZE];
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = byte_at(i);
    uLongf size = sizeof packed;
    if (codec == CODEC_ZSTD)
        size = ZSTD_compress(packed, sizeof packed, plain, sizeof plain, 1);
    else
        assert_int_equal(compress((Bytef *)packed, &size, (Bytef *)plain, sizeof plain), Z_OK);
    buffer_append(out, str_of(packed, size));
}

static void assert_fails_with(struct error *error, const char *cause)
{
    assert_true(error && strstr(error->message, cause));
    error_free(error);
}

static void members_are_joined_up_to_the_limit_and_a_cut_is_an_error(UNUSED void **state)
{
    for (enum codec codec = CODEC_DEFLATE; codec <= CODEC_ZSTD; codec++) {
        SCOPED_BUFFER(packed);
        SCOPED_BUFFER(out);
        append_packed(&packed, codec);
        append_packed(&packed, codec);
        assert_no_error(decompress_all(codec, buffer_str(&packed), 2 * PLAIN_SIZE, &out));
        assert_int_equal(out.size, 2 * PLAIN_SIZE);
        assert_int_equal(out.data[PLAIN_SIZE + 300], byte_at(300));
        out.size = 0;
        assert_fails_with(decompress_all(codec, buffer_str(&packed), 2 * PLAIN_SIZE - 1, &out), "limit");
        assert_int_equal(out.size, 2 * PLAIN_SIZE - 1);
        out.size = 0;
        assert_fails_with(decompress_all(codec, str_of(packed.data, packed.size - 1), SIZE_MAX, &out), "cut short");
        assert_true(out.size >= PLAIN_SIZE);
        assert_fails_with(decompress_all(codec, STR("not compressed"), SIZE_MAX, &out), "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peeks_and_skips_of_any_size_see_the_right_bytes),
        cmocka_unit_test(a_false_length_costs_only_the_bytes_that_exist),
        cmocka_unit_test(members_are_joined_up_to_the_limit_and_a_cut_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
