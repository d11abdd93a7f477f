/*
 * Times have far more bits than it takes to tell most pairs apart. So a radix sort orders them by their top bits only,
 * in at most two passes, and each group that shares those bits is then sorted alone if it is out of order.
 */
#include "base/time_sort.h"

#include "base/radix.h"

enum { FEW_PAIRS = 48, MOST_DEALT_BITS = 22, SPARE_BITS = 3 };

static unsigned bit_count(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline bool is_before(struct timed_pair a, struct timed_pair b)
{
    return a.ts != b.ts ? a.ts < b.ts : a.tie < b.tie;
}

static inline void insert_each(struct timed_pair *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct timed_pair pair = pairs[i];
        size_t at = i;
        for (; at && is_before(pair, pairs[at - 1]); at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

/* Finishes pairs that are in order but for the lowest `left_bits` of their times, and their ties. */
static void sort_groups(struct timed_pair *pairs, struct timed_pair *spare, size_t count, unsigned left_bits,
                        unsigned ordered_bits)
{
    for (size_t at = 1; at < count; at++) {
        if (LIKELY(!is_before(pairs[at], pairs[at - 1])))
            continue;
        int64_t top = pairs[at].ts >> left_bits;
        size_t start = at;
        while (start && pairs[start - 1].ts >> left_bits == top)
            start--;
        while (at < count && pairs[at].ts >> left_bits == top)
            at++;
        if (at - start <= FEW_PAIRS)
            insert_each(pairs + start, at - start);
        else if (time_sort(pairs + start, spare, at - start, ordered_bits) == spare)
            memcpy(pairs + start, spare, (at - start) * sizeof *pairs);
    }
}

struct timed_pair *time_sort(struct timed_pair *pairs, struct timed_pair *spare, size_t count, unsigned ordered_bits)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, pairs[i].ts);
        most = MAX(most, pairs[i].ts);
    }
    struct radix_rows rows = {(int64_t *)pairs, (int64_t *)spare, count, 2};
    if (least >= most) {
        radix_sort(&rows, 1, ordered_bits);
        return (struct timed_pair *)rows.items;
    }
    /* One bit more, since rounding the times down can widen their range. */
    unsigned bits = bit_count((uint64_t)most - (uint64_t)least) + 1;
    unsigned left_bits = bits - MIN(bits, MIN(bit_count(count) + SPARE_BITS, MOST_DEALT_BITS));
    radix_sort(&rows, 0, left_bits);
    sort_groups((struct timed_pair *)rows.items, (struct timed_pair *)rows.spare, count, left_bits, ordered_bits);
    return (struct timed_pair *)rows.items;
}
