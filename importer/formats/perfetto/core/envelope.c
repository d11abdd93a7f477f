#include "formats/perfetto/core/core.h"

#include "base/wire.h"

bool envelope_open(struct envelope *envelope, struct str packet)
{
    *envelope = (struct envelope){0};
    struct label *label = &envelope->label;
    struct cursor cursor = wire_over(packet);
    WIRE_FOR_EACH (field, &cursor) {
        switch (field.number) {
        case PACKET_TIMESTAMP:
            label->timestamp = field.value;
            label->has_timestamp = true;
            break;
        case PACKET_SEQUENCE_ID:
            label->sequence = (uint32_t)field.value;
            break;
        case PACKET_CLOCK_ID:
            label->clock = (uint32_t)field.value;
            label->has_clock = true;
            break;
        case PACKET_SEQUENCE_FLAGS:
            label->flags |= (uint8_t)field.value;
            break;
        case PACKET_STATE_CLEARED:
            label->flags |= field.value ? FLAG_STATE_CLEARED : 0;
            break;
        case PACKET_INTERNED_DATA:
            envelope->interned_data = field.bytes;
            break;
        case PACKET_DEFAULTS:
            envelope->defaults = field.bytes;
            break;
        case PACKET_PREVIOUS_DROPPED:
            label->is_after_loss = field.value;
            break;
        case PACKET_FIRST_ON_SEQUENCE:
            label->is_first = field.value;
            break;
        case PACKET_TRUSTED_PID:
            label->trusted_pid = (int32_t)field.value;
            break;
        case PACKET_MACHINE_ID:
            label->has_machine = field.value;
            break;
        default:
            /* A field that is newer than this reader must not hide a payload that it knows. */
            if (field.type == WIRE_BYTES && (!label->payload_field || payload_name(field.number))) {
                label->payload_field = field.number;
                envelope->payload = field.bytes;
            }
        }
    }
    return !cursor.failed;
}
