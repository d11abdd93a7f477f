#include "formats/json/blocks.h"

#include "base/pool.h"

#include <stdatomic.h>

#define BLOCK_SIZE (256 * KIB)

/* Limits on the blocks being parsed at once. With more, the one thread that takes their results could not keep up. */
enum { MAX_BLOCKS = 12, BLOCKS_FOR_EACH_HELPER = 3 };

struct block {
    _Alignas(CACHE_LINE) struct buffer text;
    bool is_guessed; /* Its end is thought to lie between two events. */
    bool is_last;
    struct event_parser parser;
    struct worker *worker;
    atomic_bool is_given, is_claimed, is_parsed;
};

struct blocks {
    struct document *document;
    struct pool *pool;
    struct block ring[MAX_BLOCKS];
    size_t count, started, finished;
    size_t size; /* Of the next block: more than BLOCK_SIZE while one event does not fit. */
    struct buffer joint;
};

static struct block *block_at(struct blocks *blocks, size_t number)
{
    return &blocks->ring[number % blocks->count];
}

static void parse_unless_claimed(void *argument)
{
    struct block *block = argument;
    if (atomic_exchange(&block->is_claimed, true))
        return;
    event_parser_run(&block->parser, &block->text);
    block->is_parsed = true;
}

static void run_task(void *argument)
{
    struct block *block = argument;
    block->is_given = false;
    parse_unless_claimed(block);
}

/* No block can follow one whose end was not guessed, so parsing that is work for this thread alone. */
static void parse_here(struct blocks *blocks, struct block *block)
{
    if (block->is_guessed && !block->is_claimed)
        pool_help(blocks->pool, parse_unless_claimed, block);
    else
        parse_unless_claimed(block);
}

/* Rather than wait for another thread, it parses the block itself, or later ones meanwhile. */
static void await(struct blocks *blocks, struct block *block)
{
    parse_here(blocks, block);
    for (size_t later = blocks->started; later > blocks->finished && !block->is_parsed; later--)
        parse_here(blocks, block_at(blocks, later - 1));
    if (!block->is_parsed)
        worker_wait(block->worker);
}

/* The size of the text up to the end of the event before the last joint, or 0 if there is none. */
static size_t guess_end(struct str text, struct str joint)
{
    const char *at = text.data + text.size;
    while (joint.size && (at = memrchr(text.data, joint.data[0], (size_t)(at - text.data))))
        if (str_starts_with(str_drop(text, (size_t)(at - text.data)), joint))
            return (size_t)(at - text.data) + 1;
    return 0;
}

static void start_block(struct blocks *blocks)
{
    struct block *block = block_at(blocks, blocks->started++);
    block->text.size = 0;
    document_take(blocks->document, &block->text, blocks->size);
    struct str text = buffer_str(&block->text);
    block->is_last = text.size < blocks->size;
    size_t end = text.size == BLOCK_SIZE && !block->is_last ? guess_end(text, buffer_str(&blocks->joint)) : 0;
    block->is_guessed = end > 0;
    if (block->is_guessed) {
        document_give_back(blocks->document, str_drop(text, end));
        block->text.size = end;
    }
    block->is_parsed = false;
    block->is_claimed = false;
    if (block->is_guessed && !atomic_exchange(&block->is_given, true))
        worker_give(block->worker, run_task, block);
}

static struct block *next_block(struct blocks *blocks)
{
    if (blocks->started == blocks->finished)
        start_block(blocks);
    while (blocks->started - blocks->finished < blocks->count && block_at(blocks, blocks->started - 1)->is_guessed)
        start_block(blocks);
    struct block *block = block_at(blocks, blocks->finished++);
    await(blocks, block);
    if (block->parser.joint.size) {
        blocks->joint.size = 0;
        buffer_append(&blocks->joint, block->parser.joint);
    }
    return block;
}

/* Gives the document back all that follows the place where this block's parser stopped. */
static void rewind_to(struct blocks *blocks, const struct block *stopped)
{
    while (blocks->started > blocks->finished) {
        struct block *block = block_at(blocks, --blocks->started);
        if (atomic_exchange(&block->is_claimed, true))
            await(blocks, block);
        document_give_back(blocks->document, buffer_str(&block->text));
    }
    document_give_back(blocks->document, str_drop(buffer_str(&stopped->text), stopped->parser.stop_at));
}

static bool read_all(struct blocks *blocks, block_taker *take, void *context)
{
    struct document *document = blocks->document;
    while (!document->has_stopped) {
        struct block *block = next_block(blocks);
        enum parser_stop stop = block->parser.stop;
        bool is_too_small = stop == STOP_INSIDE_EVENT && !block->parser.stop_at;
        if (!take(context, &block->parser) || (stop == STOP_BETWEEN_EVENTS && block->is_last))
            return false;
        if (stop != STOP_BETWEEN_EVENTS)
            rewind_to(blocks, block);
        if (stop == STOP_END_OF_ARRAY)
            break;
        if (stop == STOP_PROBLEM || block->is_last)
            document_stop(document, document_offset(document), stop == STOP_PROBLEM ? block->parser.problem : NULL);
        else if (is_too_small && blocks->size >= DOCUMENT_MAX_VALUE)
            document_stop(document, document_offset(document), DOCUMENT_VALUE_TOO_LARGE);
        blocks->size = is_too_small ? 2 * blocks->size : BLOCK_SIZE;
    }
    return true;
}

bool blocks_read(struct document *document, const struct workspace *workspace, block_taker *take, void *context)
{
    AUTO_FREE struct blocks *blocks = xcalloc_aligned(sizeof *blocks);
    blocks->document = document;
    blocks->pool = workspace->pool;
    blocks->count = 1 + MIN((size_t)(workspace->jobs - 1) * BLOCKS_FOR_EACH_HELPER, MAX_BLOCKS - 1);
    blocks->size = BLOCK_SIZE;
    for (size_t i = 0; i < blocks->count; i++) {
        blocks->ring[i].is_claimed = true;
        blocks->ring[i].worker = worker_create(workspace->pool, 2);
    }
    bool is_closed = read_all(blocks, take, context);
    for (size_t i = 0; i < blocks->count; i++) {
        worker_destroy(blocks->ring[i].worker);
        event_parser_free(&blocks->ring[i].parser);
        buffer_free(&blocks->ring[i].text);
    }
    buffer_free(&blocks->joint);
    return is_closed;
}
