-- Were slices working or waiting?
--
-- A row is a name of threads' slices, with their time split by the state of the thread. Runnable is R and R+, blocked
-- is D and its variants, and sleeping is every other state. `unknown_ms` is time for which the trace has no finished
-- state. Much runnable time means too few CPUs: see wakeup_latency and cpu_time.
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :name     (text) Only slices whose name matches this GLOB pattern. For one on no thread's track, see thread_states.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- Without wake-ups: The time from a sleep to the next run is in unknown_ms, since any part of it may have been a wait
-- for a CPU.
--
-- If empty: This needs threads' slices and their scheduling, in one trace or in two that are imported together.
-- For perf: use `perf sched record`, or add `-a -e sched:sched_switch -e sched:sched_waking` to `perf record`.
-- For simpleperf: record with `-a -c 1 -e sched:sched_switch,sched:sched_waking`.
-- For perfetto: record the linux.ftrace data source with sched/sched_switch and sched/sched_waking.
-- For ftrace: enable the events sched:sched_switch and sched:sched_waking.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (SELECT are_present FROM _time_indexes) AS can_seek
),
recording AS MATERIALIZED (
  SELECT are_recorded AS has_wakeups FROM _wakeups
),
tracks AS (
  SELECT track_id FROM named_track
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
names AS (
  SELECT name_id FROM _slice_summary CROSS JOIN _string ON id = name_id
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
  WHERE ((SELECT count(*) FROM found) = 50000 OR (by_time OR by_thread) AND NOT can_seek)
    AND min_ts < until AND max_ts >= since
),
summary AS (
  SELECT name_id, thread_count AS count, thread_dur AS dur, running, runnable, blocked, sleeping
  FROM given CROSS JOIN _slice_summary LEFT JOIN _slice_state_summary USING (name_id)
  WHERE NOT (by_time OR by_thread) AND thread_count > 0 AND name_id IN names
  UNION ALL
  SELECT name_id, count(*), sum(dur), sum(running), sum(runnable), sum(blocked), sum(sleeping)
  FROM given CROSS JOIN ranges CROSS JOIN _slice ON id BETWEEN first_id AND last_id
  LEFT JOIN _slice_state ON slice_id = id
  WHERE EXISTS (SELECT * FROM _thread_state) AND dur >= 0 AND +ts >= since AND +ts < until
    AND +track_id IN (SELECT id FROM thread_track WHERE id IN tracks)
    AND iif(:name <> '', name_id IN names, TRUE)
  GROUP BY name_id
)
SELECT text AS name, count, dur / 1e6 AS total_ms,
  ifnull(running, 0) / 1e6 AS running_ms, ifnull(runnable, 0) / 1e6 AS runnable_ms,
  ifnull(blocked, 0) * has_wakeups / 1e6 AS blocked_ms, ifnull(sleeping, 0) * has_wakeups / 1e6 AS sleeping_ms,
  (dur - ifnull(running + runnable + (blocked + sleeping) * has_wakeups, 0)) / 1e6 AS unknown_ms
FROM recording CROSS JOIN summary CROSS JOIN _string ON id = name_id
WHERE EXISTS (SELECT * FROM _thread_state)
ORDER BY dur DESC, name_id
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  ELSE '$[0]' END);
