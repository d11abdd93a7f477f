-- When were the CPUs busy?
--
-- A row is a bucket of time, counted from the start of the window or of the trace; the last may be short. `cpu_ms`
-- is the time that threads other than idle ran in it, and `busy_cpus` is that over its length. Where the window passes
-- the trace by more than the trace's own length, as one from 0 does, the buckets on that side are left out. A bucket
-- before or after the recorded scheduling has NULLs. In a trace of several machines, each has buckets of its own.
--
-- :from       (time) Start of the window, in nanoseconds on the trace's clock.
-- :to         (time) End of the window, which is not part of it.
-- :process    (text) Only processes whose name matches this GLOB pattern.
-- :pid        (integer) Only this process id.
-- :thread     (text) Only threads whose name matches this GLOB pattern.
-- :tid        (integer) Only this thread id.
-- :machine    (integer) Only this machine_id, in a trace of several machines.
-- :bucket_ms  (positive) The length of a bucket, in milliseconds. [100]
--
-- If empty: The trace has no scheduling.
-- For perf: add `--switch-events` to `perf record`.
-- For simpleperf: add `--trace-offcpu` to `simpleperf record`.
-- For perfetto: record the linux.ftrace data source with sched/sched_switch.
-- For ftrace: enable the event sched:sched_switch.
WITH
given AS MATERIALIZED (
  SELECT
    since,
    iif(start_ts - since > length, start_ts, since) AS first_ts,
    iif(until - end_ts > length, end_ts, until) AS until,
    max(CAST(round(ifnull(nullif(:bucket_ms, ''), 100) * 1e6) AS INTEGER), 1) AS width,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (SELECT count(*) > 1 FROM machine) AS by_machine
  FROM (
    SELECT start_ts, end_ts, end_ts - start_ts AS length,
      CAST(ifnull(nullif(:from, ''), start_ts) AS INTEGER) AS since,
      CAST(ifnull(nullif(:to, ''), end_ts) AS INTEGER) AS until
    FROM trace_bounds)
  WHERE EXISTS (SELECT * FROM _sched)
),
recorded AS MATERIALIZED (
  SELECT 0 AS machine_id, (SELECT ts FROM _sched ORDER BY id) AS first_switch,
    (SELECT max(ts) FROM (SELECT end_ts AS ts FROM _sched_block UNION ALL SELECT * FROM (
      SELECT max(ts, ts + dur) FROM _sched ORDER BY id DESC LIMIT 1))) AS last_switch
  FROM given WHERE NOT by_machine
  UNION ALL
  SELECT cpu / 4096, min(ts), max(max(ts, ts + dur)) FROM given CROSS JOIN _sched WHERE by_machine GROUP BY 1
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
blocks AS MATERIALIZED (
  SELECT first_id, last_id, busy, (start_ts - since) / width AS bucket,
    NOT by_machine AND start_ts >= since AND end_ts <= until
      AND (start_ts - since) / width = (end_ts - since) / width AS is_whole
  FROM given CROSS JOIN _sched_span
  WHERE end_ts > since AND start_ts < until
),
picked AS NOT MATERIALIZED (
  SELECT id, ts, dur, cpu FROM _sched
  WHERE +utid IN (SELECT utid FROM thread WHERE NOT is_idle AND utid IN threads) AND dur > 0
),
-- A block of rows that lies in one bucket is summed whole. The rest are read row by row.
-- Times here count from `since`. What reaches past the end of its bucket goes on as a run of the next.
runs (machine_id, start, stop) AS (
  SELECT cpu / 4096, max(ts, since) - since, min(ts + dur, until) - since
  FROM given CROSS JOIN blocks CROSS JOIN picked ON id BETWEEN first_id AND last_id
  WHERE NOT is_whole AND +ts < until AND ts + dur > since
  UNION ALL
  SELECT machine_id, (start / width + 1) * width, stop FROM runs, given WHERE stop > (start / width + 1) * width
),
buckets (bucket) AS (
  SELECT (first_ts - since) / width FROM given WHERE until > first_ts
  UNION ALL
  SELECT bucket + 1 FROM buckets, given WHERE since + (bucket + 1) * width < until
),
pieces AS (
  SELECT machine_id, bucket, 0 AS busy FROM recorded CROSS JOIN buckets
  UNION ALL
  SELECT 0, bucket, iif(by_thread, (SELECT sum(dur) FROM picked WHERE id BETWEEN first_id AND last_id), busy)
  FROM given CROSS JOIN blocks WHERE is_whole
  UNION ALL
  SELECT machine_id, start / width, min(stop, (start / width + 1) * width) - start
  FROM given CROSS JOIN runs WHERE stop > start
)
SELECT ts, busy / 1e6 AS cpu_ms, 1.0 * busy / min(width, until - ts) AS busy_cpus, machine_id
FROM given CROSS JOIN (
  SELECT machine_id, since + bucket * width AS ts,
    iif(min(since + (bucket + 1) * width, until) > first_switch AND since + bucket * width <= last_switch, busy, NULL)
      AS busy
  FROM (SELECT machine_id, bucket, sum(busy) AS busy FROM pieces GROUP BY machine_id, bucket)
  CROSS JOIN given CROSS JOIN recorded USING (machine_id))
WHERE iif(:machine <> '', machine_id = CAST(:machine AS INTEGER), TRUE)
ORDER BY machine_id, ts
LIMIT -1
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(max(:bucket_ms + 0, 1e-99) AS NUMERIC) <> nullif(:bucket_ms, '') THEN 'bucket_ms takes a number above 0'
  ELSE '$[0]' END);
