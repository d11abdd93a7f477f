-- What the modules share. A macro is called as NAME!(...), and tools/library.py replaces the call by the macro's text.

CREATE TABLE _column_type (
  -- Always empty. The library's views take their columns' declared types from it.
  integer INTEGER,
  real REAL,
  text TEXT
);

-- One row, which SQLite's planner takes for very many. SQLite indexes a join by itself only if it expects many rows
-- on both sides, and it expects too few of a computed table. So a join that could be quadratic starts with this.
CREATE VIEW _many AS SELECT 1 FROM _column_type UNION ALL SELECT 1;

-- Text. In 'a=b=c=d', cut at '=', these give 'a', 'b=c=d', 'b' and 'c'. The last three are NULL if marks are too few.

CREATE MACRO before(text, mark) AS substr($text, 1, instr($text || $mark, $mark) - 1);
CREATE MACRO after(text, mark) AS substr($text, nullif(instr($text, $mark), 0) + length($mark));
CREATE MACRO second(text, mark) AS before!(after!($text, $mark), $mark);
CREATE MACRO third(text, mark) AS second!(after!($text, $mark), $mark);

-- What follows the first `opening`, up to the next `closing` or the end.
CREATE MACRO between(text, opening, closing) AS before!(after!($text, $opening), $closing);

-- Args. These compare the key's id, which is several times quicker than reading the view `args`.

CREATE MACRO int_arg(set, key) AS
(SELECT value FROM _arg WHERE arg_set_id = $set AND key_id = (SELECT id FROM _arg_key WHERE key = $key));

CREATE MACRO text_arg(set, key) AS (SELECT text FROM _text WHERE id = int_arg!($set, $key));

-- Slices.

-- A table of the slices whose `name` passes a condition, with the utid, upid and machine_id of their tracks. Each
-- distinct name is tested once, and no slice is read if none passes.
CREATE MACRO slices_where(condition) AS
(WITH passed AS (SELECT id, text AS name FROM _string WHERE $condition)
 SELECT s.* FROM (SELECT 1 FROM passed LIMIT 1) CROSS JOIN _placed_slice s WHERE name_id IN (SELECT id FROM passed));

-- The same for the slices whose track's `name` and `type` pass a condition.
CREATE MACRO slices_on(condition) AS
(SELECT s.* FROM (SELECT id FROM track WHERE $condition) chosen CROSS JOIN _placed_slice s ON s.track_id = chosen.id);

CREATE VIEW _placed_slice AS
SELECT s.id, ts, dur, track_id, depth, s.parent_id, arg_set_id, s.name_id, text AS name, utid, upid, machine_id
FROM _slice s CROSS JOIN _string ON _string.id = s.name_id CROSS JOIN _track k ON k.id = track_id;

-- Time.

CREATE MACRO trace_start() AS (SELECT start_ts FROM trace_bounds);
CREATE MACRO trace_end() AS (SELECT end_ts FROM trace_bounds);

-- The end of a SELECT of the readings of a machine's monotonic clock, to which conditions may be added.
CREATE MACRO monotonic_readings(machine) AS
clock_snapshot reading WHERE clock_id = 3 AND reading.machine_id = $machine;

-- What that clock read at a time. It stands still in a suspend, so it is at most the next snapshot's reading.
CREATE MACRO monotonic(machine, time) AS
min(ifnull((SELECT clock_value + $time - reading.ts FROM monotonic_readings!($machine) AND reading.ts <= $time
            ORDER BY reading.ts DESC), 9e18),
    ifnull((SELECT clock_value FROM monotonic_readings!($machine) AND reading.ts >= $time ORDER BY reading.ts), 9e18));

-- A duration without the time suspended; NULL if the trace has no readings of that clock.
CREATE MACRO monotonic_dur(machine, ts, dur) AS
CASE WHEN EXISTS (SELECT * FROM monotonic_readings!($machine))
  THEN iif($dur = 0, 0, monotonic!($machine, $ts + $dur) - monotonic!($machine, $ts)) END;

CREATE INDEX _clock_snapshot_by_clock ON clock_snapshot (clock_id, machine_id, ts);

-- A condition that the thread state `state` is a finished one of a thread, and overlaps a range. It is found by a seek.
CREATE MACRO state_overlaps(utid, since, until) AS
state.utid = $utid AND state.dur > 0 AND state.ts < $until AND state.ts + state.dur > $since
AND state.ts >= ifnull((SELECT max(p.ts) FROM _thread_state p WHERE p.utid = $utid AND p.ts <= $since), $since);

-- Joins by time. SQLite indexes a computed table only for equality, so a plain join on a range would be quadratic.

-- For each row (id, key, ts) of `probes`, the least value among the rows (key, ts, value) of `candidates` that have its
-- key and are not earlier. The columns are probe_id and least.
CREATE MACRO least_from(probes, candidates) AS
(WITH merged (probe_id, key, ts, value) AS (SELECT *, NULL FROM $probes UNION ALL SELECT NULL, * FROM $candidates)
 SELECT * FROM (SELECT probe_id, min(value) OVER (PARTITION BY key ORDER BY ts DESC) AS least FROM merged)
 WHERE probe_id IS NOT NULL);

-- The pairs (left_id, right_id) of rows (id, key, ts, ts_end) that have one key and overlap or touch.
CREATE MACRO overlaps(left, right) AS overlaps_among!((SELECT *, 1 FROM $left UNION ALL SELECT *, 0 FROM $right));

-- The same for one table of rows (id, key, ts, ts_end, is_left). Time is cut into cells as long as the mean span, and a
-- pair is found in the first cell that both are in.
CREATE MACRO overlaps_among(rows) AS
(WITH RECURSIVE
 spans (id, key, ts, ts_end, is_left) AS $rows,
 cells AS (
   SELECT *, ts / width AS cell
   FROM (SELECT CAST(avg(max(ts_end - ts, 0)) OVER () AS INTEGER) + 1 AS width, * FROM spans)
   UNION ALL
   SELECT width, id, key, ts, ts_end, is_left, cell + 1 FROM cells WHERE cell < ts_end / width
 )
 SELECT l.id AS left_id, r.id AS right_id FROM _many CROSS JOIN cells l CROSS JOIN cells r USING (key, cell)
 WHERE l.is_left > r.is_left AND l.ts <= r.ts_end AND r.ts <= l.ts_end AND cell = max(l.ts, r.ts) / l.width);

-- Counters.

-- The latest value of a track at or before a time.
CREATE MACRO value_at(track, time) AS
(SELECT value FROM counter v WHERE v.track_id = $track AND v.ts <= $time ORDER BY v.ts DESC, v.id DESC);

-- The track of each process's score for the out-of-memory killer.
CREATE VIEW _oom_score_track AS
SELECT upid, min(id) AS score_track_id FROM process_counter_track WHERE name = 'oom_score_adj' GROUP BY upid;

-- Turns samples (id, ts, track_id, value) into spans, which have dur, previous_value and next_value as well. As in
-- trace_processor, a run of equal values keeps its first two samples, and its last if another value follows.
CREATE MACRO counter_spans(samples) AS
(SELECT id, ts, track_id, value, lead(ts, 1, trace_end!()) OVER track - ts AS dur,
   lag(value) OVER track AS previous_value, lead(value) OVER track AS next_value
 FROM (
   SELECT id, ts, track_id, value,
     lag(value) OVER track = value AND lag(value, 2) OVER track = value AND lead(value, 1, value) OVER track = value
       AS is_repeat
   FROM $samples
   WINDOW track AS (PARTITION BY track_id ORDER BY ts, id))
 WHERE is_repeat IS NOT 1
 WINDOW track AS (PARTITION BY track_id ORDER BY ts, id));

-- The same for the samples of some tracks, given by a SELECT of their ids.
CREATE MACRO spans_of(tracks) AS counter_spans!((SELECT * FROM counter WHERE track_id IN ($tracks)));
