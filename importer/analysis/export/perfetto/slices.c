/*
 * Slices, with their flows. Each is a begin and an end, even one of no length, since Perfetto would nest the instants
 * of one moment. An end is written when the next slice of its track shows that no more children follow.
 */
#include "analysis/export/perfetto/tracks.h"
#include "base/checked.h"

#include <inttypes.h>

enum { EVENT_CATEGORY = 22, EVENT_NAME = 23, EVENT_FLOW = 47, EVENT_TERMINATING_FLOW = 48 };

#define SLICES "SELECT id, ts, dur, track_id, parent_id, arg_set_id, category, name FROM slice "
enum { ID, TS, DUR, TRACK, PARENT, ARG_SET, CATEGORY, NAME };

/* What is open when the window starts is the last slice that each track began before it, or encloses that one. */
static const char seek_earlier_sql[] =
    "WITH RECURSIVE enclosing (slice_id) AS ("
    "  SELECT (SELECT id FROM _slice WHERE track_id = k.id AND ts < :since ORDER BY ts DESC, id DESC LIMIT 1)"
    "  FROM _track k WHERE holds = 0"
    "  UNION SELECT parent_id FROM enclosing CROSS JOIN _slice ON id = slice_id) " SLICES
    "WHERE id IN enclosing AND " TRACE_REACHES_WINDOW " ORDER BY id";
static const char scan_earlier_sql[] = SLICES "WHERE id < :id AND " TRACE_REACHES_WINDOW " ORDER BY id";
static const char later_sql[] = SLICES "WHERE id >= :id AND " TRACE_NOT_OVER " ORDER BY id";

/*
 * The ends of the flows from one slice on, in the slices' order: the slice, the flow, and whether its other end comes
 * first. SQLite merges the two indexes as it goes.
 */
static const char flow_ends_sql[] =
    "SELECT slice_out, id, slice_in < slice_out FROM flow WHERE slice_out >= :id UNION ALL "
    "SELECT slice_in, id, slice_out <= slice_in FROM flow WHERE slice_in >= :id ORDER BY 1";

/* When the next slice is further on than this, the flows' ends are sought and not stepped through. */
enum { MAX_STEP = 1024 };

#define NEVER INT64_MAX

struct open_slice {
    int64_t id, end, uuid;
};

struct stack {
    VEC(struct open_slice) slices;
};

struct slice_writer {
    struct trace *trace;
    sqlite3_stmt *flow_ends; /* At the first that is not yet written; NULL before the first slice. */
    bool has_flow_end;
    struct map place_of_track;
    VEC(struct stack) stacks;
    int64_t moved_count;
};

static void pop(struct trace *trace, struct stack *stack)
{
    const struct open_slice *slice = &stack->slices.items[--stack->slices.count];
    if (slice->end == NEVER)
        return;
    trace_begin_event(trace, slice->end, EVENT_TYPE_END, slice->uuid);
    trace_end_packet(trace);
}

static void encode_flows(struct slice_writer *writer, int64_t slice_id)
{
    struct exporter *exporter = writer->trace->exporter;
    if (!writer->flow_ends || (writer->has_flow_end && exporter->seeks &&
                               column_int(writer->flow_ends, 0) < wrapping_sub(slice_id, MAX_STEP))) {
        writer->flow_ends = exporter_query(exporter, flow_ends_sql, slice_id);
        writer->has_flow_end = exporter_next(exporter, writer->flow_ends);
    }
    for (sqlite3_stmt *end = writer->flow_ends; writer->has_flow_end && column_int(end, 0) <= slice_id;
         writer->has_flow_end = exporter_next(exporter, end)) {
        if (column_int(end, 0) == slice_id)
            encode_fixed64(&writer->trace->out, sqlite3_column_int(end, 2) ? EVENT_TERMINATING_FLOW : EVENT_FLOW,
                           (uint64_t)column_int(end, 1) + 1);
    }
}

static void write_slice(struct slice_writer *writer, sqlite3_stmt *row)
{
    struct trace *trace = writer->trace;
    int64_t track_id = column_int(row, TRACK), ts = sqlite3_column_int64(row, TS), dur = column_int(row, DUR);
    struct open_slice slice = {column_int(row, ID), dur < 0 ? NEVER : saturating_add(ts, dur),
                               trace_describe_track(trace, track_id).uuid};
    if (slice.uuid == NONE)
        return;
    size_t place = map_number(&writer->place_of_track, (uint64_t)track_id);
    if (place >= writer->stacks.count)
        VEC_PUSH(&writer->stacks, (struct stack){0});
    struct stack *stack = &writer->stacks.items[place];
    for (int64_t parent = column_int(row, PARENT); stack->slices.count && VEC_LAST(&stack->slices).id != parent;)
        pop(trace, stack);

    /* Begins and ends cannot say that a slice outlasts its parent, so it keeps its times on a track of its own. */
    if (stack->slices.count) {
        bool fits = slice.end <= VEC_LAST(&stack->slices).end;
        slice.uuid = fits ? VEC_LAST(&stack->slices).uuid : trace_describe_twin(trace, track_id);
        writer->moved_count += !fits;
    }
    VEC_PUSH(&stack->slices, slice);

    trace_begin_event(trace, ts, EVENT_TYPE_BEGIN, slice.uuid);
    encode_bytes(&trace->out, EVENT_CATEGORY, column_str(row, CATEGORY));
    encode_bytes(&trace->out, EVENT_NAME, column_str(row, NAME));
    trace_encode_args(trace, column_int(row, ARG_SET));
    encode_flows(writer, slice.id);
    trace_end_packet(trace);
}

static void write_rows(struct slice_writer *writer, const char *sql, int64_t first_id)
{
    sqlite3_stmt *rows = exporter_query(writer->trace->exporter, sql, first_id);
    while (trace_next_in_window(writer->trace, rows, TS))
        write_slice(writer, rows);
}

void trace_write_slices(struct trace *trace)
{
    struct exporter *exporter = trace->exporter;
    struct slice_writer writer = {.trace = trace};
    int64_t first_id = trace_window_id(trace, TRACE_TIMES_SQL("_slice"));
    write_rows(&writer, exporter->seeks ? seek_earlier_sql : scan_earlier_sql, first_id);
    write_rows(&writer, later_sql, first_id);
    VEC_FOR_EACH (stack, &writer.stacks) {
        while (stack->slices.count)
            pop(trace, stack);
        VEC_FREE(&stack->slices);
    }
    VEC_FREE(&writer.stacks);
    map_free(&writer.place_of_track);
    if (writer.moved_count)
        buffer_printf(exporter->notes, "%" PRId64 " slices that outlast their parent are on tracks of their own\n",
                      writer.moved_count);
}
