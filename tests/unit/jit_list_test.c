/* The reader of JIT lists, on memory that changes at a chosen read. Offsets are those of ART's structs. */
#include "support/test.h"
#include "symbols/jit_watch/list.h"

enum { BASE = 0x1000, ENTRIES = 0x100, OBJECTS = 0x400, SLOT = 0x40, MEMORY_SIZE = 0x800 };

struct layout {
    struct jit_abi abi;
    size_t first, magic, seqlock, descriptor_size; /* In the descriptor. */
    size_t size, time, entry_seqlock;              /* In an entry. */
};

static const struct layout layouts[] = {
    {{4, 4, false}, 12, 16, 36, 48, 12, 20, 28}, /* i386 */
    {{4, 8, false}, 12, 16, 36, 48, 16, 24, 32}, /* arm32 */
    {{8, 8, false}, 16, 24, 44, 56, 24, 32, 40},
};

static const char *const magics[] = {"", "Android1", "Android2"};

struct world {
    const struct layout *layout;
    char memory[MEMORY_SIZE];
    size_t entry_count;
    uint32_t seqlock;
    int reads_until_change; /* The newest entry is removed when this reaches 0. */
    struct jit_list list;
    struct buffer visited;
};

static void put(struct world *world, size_t at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        world->memory[at + i] = (char)(value >> 8 * i);
}

static void link_entries(struct world *world, size_t from, size_t field, size_t to)
{
    size_t pointer = world->layout->abi.pointer_size;
    put(world, ENTRIES + from * SLOT + field * pointer, BASE + ENTRIES + to * SLOT, pointer);
}

static void set_head(struct world *world)
{
    size_t count = world->entry_count;
    put(world, world->layout->first, count ? BASE + ENTRIES + (count - 1) * SLOT : 0, world->layout->abi.pointer_size);
    put(world, world->layout->seqlock, world->seqlock += 2, 4);
}

/* Entry n has the one-letter object 'a' + n, and the time 100 + n. */
static void add_entry(struct world *world)
{
    const struct layout *layout = world->layout;
    size_t n = world->entry_count++, at = ENTRIES + n * SLOT;
    world->memory[OBJECTS + n] = (char)('a' + n);
    put(world, at + 2 * layout->abi.pointer_size, BASE + OBJECTS + n, layout->abi.pointer_size);
    put(world, at + layout->size, 1, 8);
    put(world, at + layout->time, 100 + n, 8);
    if (n) {
        link_entries(world, n, 0, n - 1);
        link_entries(world, n - 1, 1, n);
    }
    set_head(world);
}

static void remove_newest(struct world *world)
{
    size_t n = --world->entry_count, pointer = world->layout->abi.pointer_size;
    world->memory[OBJECTS + n] = '!';
    put(world, ENTRIES + n * SLOT + world->layout->entry_seqlock, 1, 4);
    put(world, ENTRIES + (n - 1) * SLOT + pointer, 0, pointer);
    set_head(world);
}

static bool read_world(void *state, const struct remote_span *spans, size_t count)
{
    struct world *world = state;
    if (--world->reads_until_change == 0)
        remove_newest(world);
    assert_int_equal(count, 1);
    if (spans->address < BASE || spans->address + spans->size > BASE + MEMORY_SIZE)
        return false;
    memcpy(spans->into, world->memory + (spans->address - BASE), spans->size);
    return true;
}

static void note_object(void *context, const struct jit_object *object)
{
    bool has_its_time = object->time == 100 + (object->address - BASE - OBJECTS);
    buffer_printf(context, "%.*s%s", STR_ARG(object->bytes), has_its_time ? "" : "?");
}

static void begin(struct world *world, const struct layout *layout, const char *magic, size_t entry_count)
{
    *world = (struct world){.layout = layout,
                            .list = {.abi = layout->abi, .address = BASE, .symbol_size = layout->descriptor_size}};
    put(world, 0, 1, 4);
    memcpy(world->memory + layout->magic, magic, strlen(magic));
    while (world->entry_count < entry_count)
        add_entry(world);
}

static bool update(struct world *world)
{
    char descriptor[JIT_DESCRIPTOR_MAX_SIZE];
    struct remote_span span = jit_list_descriptor(&world->list, descriptor);
    assert_true(read_world(world, &span, 1));
    return jit_list_update(&world->list, (struct remote_memory){read_world, world}, descriptor, note_object,
                           &world->visited);
}

static void end(struct world *world, const char *expected)
{
    assert_string_equal(buffer_cstr(&world->visited), expected);
    buffer_free(&world->visited);
    jit_list_free(&world->list);
}

static void each_entry_is_visited_once_and_oldest_first(UNUSED void **state)
{
    for (size_t layout = 0; layout < COUNT_OF(layouts); layout++) {
        for (size_t flavor = 0; flavor < COUNT_OF(magics); flavor++) {
            struct world world;
            begin(&world, &layouts[layout], magics[flavor], 2);
            assert_true(update(&world));
            add_entry(&world);
            assert_true(update(&world));
            assert_true(update(&world));
            end(&world, flavor ? "abc" : "a?b?c?");
        }
    }
}

static void a_removal_at_any_moment_never_shows_a_freed_object(UNUSED void **state)
{
    enum { READS_OF_A_WALK = 11, READS_BEFORE_OBJECTS = 5 };
    for (size_t layout = 0; layout < COUNT_OF(layouts); layout++) {
        for (size_t flavor = 0; flavor < COUNT_OF(magics); flavor++) {
            for (int moment = 2; moment <= READS_OF_A_WALK; moment++) {
                struct world world;
                begin(&world, &layouts[layout], magics[flavor], 3);
                world.reads_until_change = moment;
                assert_false(update(&world));
                if (moment <= READS_BEFORE_OBJECTS)
                    assert_int_equal(world.visited.size, 0);
                assert_true(update(&world));
                end(&world, flavor ? "ab" : "a?b?");
            }
        }
    }
}

static void a_cycle_or_a_wild_pointer_ends_the_walk(UNUSED void **state)
{
    static const size_t targets[] = {0, 1, 2, 1000};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct world world;
        begin(&world, &layouts[2], "Android2", 3);
        link_entries(&world, 0, 0, targets[i]);
        assert_false(update(&world));
        end(&world, "");
    }
}

static void what_follows_a_plain_descriptor_is_not_looked_at(UNUSED void **state)
{
    struct world world;
    begin(&world, &layouts[2], "Android2", 1);
    put(&world, layouts[2].seqlock, 1, 4);
    assert_false(update(&world));
    world.list.symbol_size = layouts[2].magic;
    assert_true(update(&world));
    end(&world, "a?");
}

static void an_object_of_absurd_size_is_counted_once(UNUSED void **state)
{
    struct world world;
    begin(&world, &layouts[2], "", 2);
    put(&world, ENTRIES + layouts[2].size, UINT64_MAX, 8);
    assert_true(update(&world));
    assert_true(update(&world));
    assert_int_equal(world.list.unreadable_count, 1);
    end(&world, "b?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_entry_is_visited_once_and_oldest_first),
        cmocka_unit_test(a_removal_at_any_moment_never_shows_a_freed_object),
        cmocka_unit_test(a_cycle_or_a_wild_pointer_ends_the_walk),
        cmocka_unit_test(what_follows_a_plain_descriptor_is_not_looked_at),
        cmocka_unit_test(an_object_of_absurd_size_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
