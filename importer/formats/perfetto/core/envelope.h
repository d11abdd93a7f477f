/* The fields that every packet may have, around its one payload. Reading them needs no state, so any thread may. */
#pragma once

#include "base/str.h"

enum { FLAG_STATE_CLEARED = 1, FLAG_NEEDS_STATE = 2 };

/* What is written on the outside: all that most packets have besides their payload. */
struct label {
    uint64_t timestamp;
    uint32_t payload_field; /* Or 0. */
    uint32_t sequence, clock;
    int32_t trusted_pid;
    uint8_t flags;
    bool has_timestamp, has_clock, is_after_loss, is_first, has_machine;
};

/* It is zeroed for every packet, which gcc does far more slowly once it passes 80 bytes. */
struct envelope {
    struct str payload, interned_data, defaults;
    struct label label;
};

/* Returns false if the packet is damaged. */
bool envelope_open(struct envelope *envelope, struct str packet);
