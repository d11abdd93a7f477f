#include "input/compressed.h"

struct compressed {
    struct stream *packed;
    struct decompressor *decompressor;
    struct origin *origin;
    bool ended;
};

static struct error *compressed_read(void *state, char *into, size_t size, size_t *got)
{
    struct compressed *compressed = state;
    struct origin *origin = compressed->origin;
    for (*got = 0; !*got && !compressed->ended;) {
        struct str input;
        TRY(stream_peek(compressed->packed, 1, &input));
        size_t offered = input.size;
        struct error *damage = decompressor_run(compressed->decompressor, &input, into, size, got);
        stream_advance(compressed->packed, offered - input.size);
        compressed->ended = damage || (!offered && !*got);
        if (damage)
            origin->damage = error_first(origin->damage, damage);
        else if (compressed->ended && !decompressor_is_at_end(compressed->decompressor))
            origin->is_cut = true;
    }
    return origin_expand(origin, *got);
}

static void compressed_close(void *state)
{
    struct compressed *compressed = state;
    decompressor_destroy(compressed->decompressor);
    stream_destroy(compressed->packed);
    free(compressed);
}

struct stream *compressed_open(struct stream *packed, enum codec codec, struct origin *origin)
{
    struct compressed *compressed = NEW(struct compressed);
    *compressed = (struct compressed){.packed = packed, .decompressor = decompressor_create(codec), .origin = origin};
    return stream_create((struct stream_source){compressed_read, compressed_close, compressed, -1});
}
