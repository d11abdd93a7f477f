/* Works in two functions by turns, and writes a Perfetto trace on BOOTTIME of when it did to standard output. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BEGIN = 1, END = 2, MONOTONIC_ID = 3, BOOTTIME_ID = 6, TRACK = 1, TURNS = 6 };

struct message {
    unsigned char bytes[120];
    size_t size;
};

static void put_varint(struct message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        message->bytes[message->size++] = (unsigned char)(value | 0x80);
    message->bytes[message->size++] = (unsigned char)value;
}

static struct message number(struct message message, unsigned field, uint64_t value)
{
    put_varint(&message, field << 3);
    put_varint(&message, value);
    return message;
}

static struct message bytes(struct message message, unsigned field, const void *data, size_t size)
{
    put_varint(&message, field << 3 | 2);
    put_varint(&message, size);
    memcpy(message.bytes + message.size, data, size);
    message.size += size;
    return message;
}

static struct message nested(struct message message, unsigned field, struct message inner)
{
    return bytes(message, field, inner.bytes, inner.size);
}

static const struct message empty;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void write_packet(unsigned field, struct message payload)
{
    struct message packet = nested(number(number(empty, 8, now(CLOCK_BOOTTIME)), 10, 1), field, payload);
    struct message trace = nested(empty, 1, packet);
    fwrite(trace.bytes, 1, trace.size, stdout);
}

static struct message reading(unsigned id, clockid_t clock)
{
    return number(number(empty, 1, id), 2, now(clock));
}

static void write_event(unsigned type, const char *name)
{
    write_packet(11, bytes(number(number(empty, 9, type), 11, TRACK), 23, name, strlen(name)));
}

static volatile unsigned sink;

__attribute__((noinline)) void decode(void)
{
    for (unsigned i = 0; i < 20000000; i++)
        sink += i;
}

__attribute__((noinline)) void paint(void)
{
    for (unsigned i = 0; i < 20000000; i++)
        sink ^= i;
}

int main(void)
{
    /* The first reading of each clock is slow, which would skew the snapshot. */
    now(CLOCK_BOOTTIME);
    now(CLOCK_MONOTONIC);
    write_packet(
        6, nested(nested(empty, 1, reading(BOOTTIME_ID, CLOCK_BOOTTIME)), 1, reading(MONOTONIC_ID, CLOCK_MONOTONIC)));
    uint64_t pid = (uint64_t)getpid();
    write_packet(60, nested(number(empty, 1, TRACK), 4, number(number(empty, 1, pid), 2, pid)));
    for (int turn = 0; turn < TURNS; turn++) {
        const char *name = turn % 2 ? "paint" : "decode";
        write_event(BEGIN, name);
        usleep(2000);
        (turn % 2 ? paint : decode)();
        usleep(2000);
        write_event(END, name);
    }
    return 0;
}
