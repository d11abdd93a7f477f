-- Which slices were the slowest?
--
-- A row is a slice, with its thread or process and its args as a JSON object.
--
-- :from        (time) Start of the window, in nanoseconds on the trace's clock.
-- :to          (time) End of the window, which is not part of it.
-- :process     (text) Only processes whose name matches this GLOB pattern.
-- :pid         (integer) Only this process id.
-- :thread      (text) Only threads whose name matches this GLOB pattern.
-- :tid         (integer) Only this thread id.
-- :machine     (integer) Only this machine_id, in a trace of several machines.
-- :name        (text) Only slices whose name matches this GLOB pattern.
-- :unfinished  (0|1) 1 lists the slices that never ended instead, as lasting to the end of the trace. [0]
-- :limit       (integer) How many rows; -1 for all. [20]
--
-- If empty: The trace has no slices.
-- For perf: record tracepoints that give some, such as `-e raw_syscalls:sys_enter,raw_syscalls:sys_exit`.
-- For perfetto: record the track_event data source, or atrace categories under linux.ftrace.
-- For ftrace: write markers to trace_marker, or enable the events of irq or raw_syscalls.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (SELECT are_present FROM _time_indexes) AS can_seek,
    (CAST(:unfinished AS INTEGER) = 1) IS TRUE AS unfinished,
    (SELECT end_ts FROM trace_bounds) AS end_ts
),
tracks AS (
  SELECT track_id FROM named_track
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
names AS (
  SELECT name_id, longest FROM _slice_summary CROSS JOIN _string ON id = name_id
  WHERE iif(:name <> '', text GLOB :name OR text = :name, TRUE)
),
-- The index finds the slices of a narrow filter. Past 50,000, or in a version 1 file, one pass is quicker.
found AS MATERIALIZED (
  SELECT id FROM given CROSS JOIN _slice
  WHERE (by_time OR by_thread) AND can_seek AND track_id IN tracks AND ts >= since AND ts < until
  LIMIT 50000
),
ranges (first_id, last_id) AS MATERIALIZED (
  SELECT id, id FROM found WHERE (SELECT count(*) FROM found) < 50000
  UNION ALL
  SELECT first_id, last_id FROM given CROSS JOIN _slice_block
  WHERE ((SELECT count(*) FROM found) = 50000 OR NOT (can_seek AND (by_time OR by_thread)))
    AND min_ts < until AND max_ts >= since
),
-- Any slices that pass the filters bound the answer: those that were found or, with no filter, each name's longest.
bound AS (
  SELECT dur FROM given CROSS JOIN (
    SELECT longest AS dur FROM given CROSS JOIN names WHERE NOT (by_time OR by_thread)
    UNION ALL
    SELECT dur FROM found CROSS JOIN _slice USING (id) WHERE +name_id IN (SELECT name_id FROM names))
  WHERE NOT unfinished
  ORDER BY dur DESC LIMIT CAST(ifnull(nullif(:limit, ''), 20) AS INTEGER) > 0
  OFFSET ifnull(nullif(:limit, ''), 20) - 1
),
slowest AS (
  SELECT id, iif(unfinished, end_ts - ts, dur) AS length
  FROM given CROSS JOIN ranges CROSS JOIN _slice ON id BETWEEN first_id AND last_id
  WHERE dur >= (SELECT ifnull(max(dur), -1) FROM bound) AND (dur < 0) = unfinished AND +ts >= since AND +ts < until
    AND (NOT by_thread OR +track_id IN tracks)
    AND iif(:name <> '', name_id IN (SELECT name_id FROM names), TRUE)
  ORDER BY length DESC, +id
  LIMIT ifnull(nullif(:limit, ''), 20)
)
SELECT id, ts, name, length / 1e6 AS dur_ms, self_dur / 1e6 AS self_ms, process, pid, thread, tid,
  (SELECT json_group_object(key, CASE
     WHEN value_type IN ('int', 'uint', 'bool') THEN json(display_value)
     WHEN value_type = 'real' AND abs(real_value) < 1e999 THEN real_value
     ELSE display_value END)
   FROM args WHERE args.arg_set_id = slice.arg_set_id) AS args
FROM slowest CROSS JOIN slice USING (id) CROSS JOIN named_track USING (track_id)
ORDER BY length DESC, id
LIMIT -1
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:unfinished AS TEXT) NOT IN ('', '0', '1') THEN 'unfinished takes 0 or 1'
  ELSE '$[0]' END);
