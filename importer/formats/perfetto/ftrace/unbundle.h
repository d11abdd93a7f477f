/* Takes an FtraceEventBundle apart. That needs no state, so it is usually done ahead of the read stage. */
#pragma once

#include "formats/perfetto/ftrace/records.h"
#include "formats/perfetto/ftrace/switches.h"

/* Fields of FtraceEventBundle. */
enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT_SCHED = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_FTRACE_TIMESTAMP = 6,
    BUNDLE_BOOT_TIMESTAMP = 7,
    BUNDLE_LAST_READ_TIMESTAMP = 9,
    BUNDLE_PREVIOUS_END_TIMESTAMP = 10,
    BUNDLE_GENERIC_DESCRIPTOR = 11,
};

enum piece_kind {
    PIECE_EVENT,  /* Its bytes are the event's payload. */
    PIECE_SWITCH, /* In this and the next, a name is the number of a PIECE_NAME plus one, or 0. */
    PIECE_WAKING,
    PIECE_NAME, /* Its bytes are the text. */

    /* What could not be read. */
    PIECE_DAMAGED_EVENT,
    PIECE_EMPTY_EVENT,
    PIECE_INCOMPLETE_EVENT,
    PIECE_DAMAGED_COMPACT,
};

struct __attribute__((packed)) piece {
    uint64_t time; /* On the bundle's clock. */
    uint32_t size; /* Of its bytes. */
    uint8_t kind;  /* An enum piece_kind. */
    union {
        struct event_header event;
        struct compact_switch change;
        struct compact_waking waking;
    };
};

typedef void piece_handler(void *context, const struct piece *piece, const char *bytes);

/* A payload_preparer. It keeps the pieces, and the bundle's other fields. */
void unbundle_prepare(struct str bundle, struct buffer *out);

/* A message with the fields of the packet's bundle, in which those that hold events may be empty. */
struct str unbundle_fields(const struct packet *packet);

/* Gives each piece to the handler. `fields` are those of that message. */
void unbundle_pieces(const struct packet *packet, const struct fields *fields, piece_handler *handle, void *context);
