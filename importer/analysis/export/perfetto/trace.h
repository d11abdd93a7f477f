/*
 * A Perfetto trace while it is written: its packets, and the descriptors of its threads and tracks.
 *
 * One table is written after another, since Perfetto sorts a whole trace when it loads one. Packets of equal time keep
 * their order there, which is what nests slices that begin together.
 */
#pragma once

#include "analysis/export/encode.h"
#include "analysis/export/exporter.h"

#include <math.h>

/* Fields of TracePacket, and of its TrackEvent. */
enum {
    PACKET_FTRACE = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_SYSTEM_INFO = 45,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60,
    PACKET_ATTRIBUTES = 126,
    PACKET_STACK_SAMPLE = 135,
};
enum { EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_TRACK = 11 };
enum track_event_type { EVENT_TYPE_BEGIN = 1, EVENT_TYPE_END = 2, EVENT_TYPE_COUNTER = 4 };

struct trace {
    struct exporter *exporter;
    int64_t machine; /* The only one that is written. */
    int64_t shift;   /* Added to every time, since Perfetto drops what is before 0. */
    size_t row_count;

    struct buffer out;      /* The packet at hand. */
    size_t packet, payload; /* Where it and its payload start. */

    struct trace_tracks *tracks;
    struct trace_ftrace *ftrace;
};

/* Starts a packet with a payload, whose fields the caller appends to `out`. `ts` may be NONE. */
void trace_begin_packet(struct trace *trace, int64_t ts, unsigned payload_field);
void trace_end_packet(struct trace *trace);

/* A packet with a TrackEvent. */
void trace_begin_event(struct trace *trace, int64_t ts, enum track_event_type type, int64_t uuid);

/* Appends an entry of InternedData that is an id and a text. */
void trace_encode_interned_text(struct trace *trace, unsigned field, int64_t iid, struct str text);

/* SQLite stores what is not a number as NULL. */
static inline double trace_column_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : sqlite3_column_double(row, column);
}

/* As exporter_passes, and on the machine that is written. */
bool trace_holds(const struct trace *trace, const struct exported_thread *thread);

/* The SQL that trace_first_id needs of a table whose ids rise with ts. */
#define TRACE_TIMES_SQL(table) "SELECT ts, id FROM " table " WHERE id >= :id ORDER BY id LIMIT 1"

/* An id that parts the table's rows before `ts` from the rest, which start there. Late rows make it only a guess. */
int64_t trace_first_id(struct trace *trace, const char *times_sql, int64_t ts);

/* No row with a lower id starts in the window. */
int64_t trace_window_id(struct trace *trace, const char *times_sql);

/* Of rows in the order of their ids, with ts in `column`, steps to the next that starts before the window's end. */
bool trace_next_in_window(struct trace *trace, sqlite3_stmt *rows, int column);

/* That a row starts before the window and lasts into it. */
#define TRACE_REACHES_WINDOW "ts < :since AND (dur < 0 OR ts + dur > :since)"

/* That it does so, or starts later. */
#define TRACE_NOT_OVER "(+ts >= :since OR dur < 0 OR ts + dur > :since)"

/* Each writes the rows that pass the settings. */
void trace_write_slices(struct trace *trace);
void trace_write_counters(struct trace *trace);
void trace_write_scheduling(struct trace *trace);
MUST_CHECK struct error *trace_write_samples(struct trace *trace);

/* Appends an arg set to the TrackEvent at hand, as debug annotations. NONE is allowed. */
void trace_encode_args(struct trace *trace, int64_t arg_set);
