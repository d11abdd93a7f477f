/* A binary heap in an array, with the first item at index 0. The macros take a VEC, and a function or macro
 * `before(context, a, b)` on pointers to two items. */
#pragma once

#include "base/memory.h"

/* Restores the heap after the item at `start` has changed to one that may belong further down. */
#define HEAP_SIFT_DOWN(vec, start, before, context)                                                               \
    for (size_t at_ = (start), child_; (child_ = 2 * at_ + 1) < (vec)->count; at_ = child_) {                     \
        child_ += child_ + 1 < (vec)->count && before(context, &(vec)->items[child_ + 1], &(vec)->items[child_]); \
        if (!before(context, &(vec)->items[child_], &(vec)->items[at_]))                                          \
            break;                                                                                                \
        SWAP((vec)->items[at_], (vec)->items[child_]);                                                            \
    }

#define HEAP_PUSH(vec, item, before, context)                                                                         \
    do {                                                                                                              \
        VEC_PUSH(vec, item);                                                                                          \
        for (size_t at_ = (vec)->count - 1; at_ && before(context, &(vec)->items[at_], &(vec)->items[(at_ - 1) / 2]); \
             at_ = (at_ - 1) / 2)                                                                                     \
            SWAP((vec)->items[at_], (vec)->items[(at_ - 1) / 2]);                                                     \
    } while (0)

#define HEAP_POP(vec, before, context)                  \
    do {                                                \
        (vec)->items[0] = (vec)->items[--(vec)->count]; \
        HEAP_SIFT_DOWN(vec, 0, before, context)         \
    } while (0)
