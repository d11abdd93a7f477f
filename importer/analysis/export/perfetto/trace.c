#include "analysis/export/perfetto/ftrace.h"
#include "analysis/export/perfetto/tracks.h"
#include "base/checked.h"

#include <inttypes.h>

enum { TRACE_PACKET = 1, FLAG_STATE_CLEARED = 1 };

/* A thread's descriptor would make that thread the sender of its sequence's events, so descriptors have their own. */
enum { EVENT_SEQUENCE = 1, DESCRIPTOR_SEQUENCE = 2 };

enum { ATTRIBUTES_ONE = 1, ATTRIBUTE_KEY = 1, ATTRIBUTE_TEXT = 3 };
enum { INTERNED_IID = 1, INTERNED_TEXT };

void trace_begin_packet(struct trace *trace, int64_t ts, unsigned payload_field)
{
    trace->packet = encode_begin(&trace->out, TRACE_PACKET);
    if (ts != NONE)
        encode_int(&trace->out, PACKET_TIMESTAMP, wrapping_add(ts, trace->shift));
    encode_int(&trace->out, PACKET_SEQUENCE, payload_field == PACKET_TRACK ? DESCRIPTOR_SEQUENCE : EVENT_SEQUENCE);
    if (payload_field == PACKET_ATTRIBUTES) /* The first packet. Only after this flag may anything be interned. */
        encode_int(&trace->out, PACKET_FLAGS, FLAG_STATE_CLEARED);
    trace->payload = encode_begin(&trace->out, payload_field);
}

void trace_end_packet(struct trace *trace)
{
    encode_end(&trace->out, trace->payload);
    encode_end(&trace->out, trace->packet);
    sink_write(trace->exporter->sink, buffer_str(&trace->out));
    trace->out.size = 0;
}

void trace_begin_event(struct trace *trace, int64_t ts, enum track_event_type type, int64_t uuid)
{
    trace_begin_packet(trace, ts, PACKET_TRACK_EVENT);
    encode_int(&trace->out, EVENT_TYPE, type);
    encode_int(&trace->out, EVENT_TRACK, uuid);
    trace->row_count++;
}

void trace_encode_interned_text(struct trace *trace, unsigned field, int64_t iid, struct str text)
{
    size_t entry = encode_begin(&trace->out, field);
    encode_int(&trace->out, INTERNED_IID, iid);
    encode_bytes(&trace->out, INTERNED_TEXT, text);
    encode_end(&trace->out, entry);
}

bool trace_holds(const struct trace *trace, const struct exported_thread *thread)
{
    return exporter_passes(trace->exporter, thread) && (!thread || thread->machine == trace->machine);
}

int64_t trace_first_id(struct trace *trace, const char *times_sql, int64_t ts)
{
    int64_t low = 0;
    for (int64_t high = INT64_MAX; low < high;) {
        int64_t middle = low + (high - low) / 2;
        sqlite3_stmt *row = exporter_row(trace->exporter, times_sql, middle);
        if (row && sqlite3_column_int64(row, 0) < ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t trace_window_id(struct trace *trace, const char *times_sql)
{
    return trace->exporter->has_late_rows ? 0 : trace_first_id(trace, times_sql, trace->exporter->since);
}

bool trace_next_in_window(struct trace *trace, sqlite3_stmt *rows, int column)
{
    struct exporter *exporter = trace->exporter;
    while (exporter_next(exporter, rows)) {
        if (sqlite3_column_int64(rows, column) < exporter->until)
            return true;
        if (!exporter->has_late_rows)
            break;
    }
    return false;
}

static void write_mark(struct trace *trace)
{
    trace_begin_packet(trace, NONE, PACKET_ATTRIBUTES);
    size_t attribute = encode_begin(&trace->out, ATTRIBUTES_ONE);
    encode_bytes(&trace->out, ATTRIBUTE_KEY, STR("written_by"));
    encode_bytes(&trace->out, ATTRIBUTE_TEXT, STR(EXPORT_MARK));
    encode_end(&trace->out, attribute);
    trace_end_packet(trace);
}

/* Chooses the machine and the shift. */
static struct error *plan(struct trace *trace)
{
    struct exporter *exporter = trace->exporter;
    sqlite3_stmt *row = exporter_row(
        exporter, "SELECT start_ts, ifnull(:machine, 0), (SELECT count(*) FROM machine) FROM trace_bounds", 0);
    int64_t start = row ? column_int(row, 0) : NONE;
    if (start == NONE)
        return error_new("%s: nothing to export: it has no times, and so no timeline. A profile without them can be "
                         "exported as pprof or folded",
                         exporter->database->name);
    trace->machine = sqlite3_column_int64(row, 1);
    if (column_int(row, 2) > 1 && !settings_get(exporter->settings, "machine"))
        buffer_printf(exporter->notes, "only machine 0 of %" PRId64 " is exported; machine=N chooses another\n",
                      column_int(row, 2));
    if (start < 0) {
        trace->shift = -start;
        buffer_printf(exporter->notes, "all times are %" PRId64 " ns later, as Perfetto takes none below 0\n", -start);
    }
    return NULL;
}

static struct error *write_perfetto(struct exporter *exporter)
{
    struct trace trace = {.exporter = exporter};
    TRY(plan(&trace));
    write_mark(&trace);
    trace_ftrace_open(&trace);
    trace_tracks_open(&trace);
    struct error *error = trace_write_samples(&trace);
    if (!error) {
        trace_write_scheduling(&trace);
        trace_write_slices(&trace);
        trace_write_counters(&trace);
    }
    trace_tracks_close(&trace);
    trace_ftrace_close(&trace);
    buffer_free(&trace.out);
    if (error || trace.row_count || sink_has_failed(exporter->sink))
        return error;
    return error_new("%s: nothing to export: it has no slices, counters, scheduling or samples%s",
                     exporter->database->name, *exporter->settings ? " that pass these parameters" : "");
}

const struct export_format export_perfetto = {
    .name = "perfetto",
    .suffixes = (const char *const[]){".pftrace", ".perfetto-trace", ".perfetto", NULL},
    .parameters = {.name = "the format perfetto",
                   .parameters = (const struct canned_parameter[]){EXPORTER_PARAMETERS, {0}}},
    .write = write_perfetto,
};
