-- Which CPU was busiest?
--
-- A row is a CPU, with the time inside the window that threads other than idle ran on it. The percentage is of the time
-- for which that CPU was recorded. A recording of chosen threads has no idle thread, and covers every CPU throughout.
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: The trace has no scheduling.
-- For perf: record with `tr2sql record --waits`, or add `--switch-events` to `perf record`.
-- For simpleperf: add `--trace-offcpu` to `simpleperf record`.
-- For perfetto: record the linux.ftrace data source with sched/sched_switch.
-- For ftrace: enable the event sched:sched_switch.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
counted AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND utid NOT IN (SELECT utid FROM thread WHERE is_idle)
),
-- The time covered, if only chosen threads were recorded: then idle never runs, and a run may have no successor.
partial AS MATERIALIZED (
  SELECT min((SELECT max(end_ts) FROM _sched_block), until) - max((SELECT ts FROM _sched ORDER BY id), since) AS dur
  FROM given
  WHERE NOT EXISTS (SELECT * FROM _sched WHERE utid IN (SELECT utid FROM thread WHERE is_idle))
    AND EXISTS (SELECT * FROM _sched GROUP BY cpu HAVING max(ts) - min(ts) > sum(max(dur, 0)) OR min(dur) >= 0)
),
cpus AS (
  SELECT cpu AS ucpu, sum(dur * is_counted) AS busy, ifnull((SELECT dur FROM partial), sum(dur)) AS recorded
  FROM (
    SELECT cpu, min(ts + dur, until) - max(ts, since) AS dur, +utid IN counted AS is_counted
    FROM given CROSS JOIN _sched
    WHERE _sched.dur > 0 AND +ts < until AND ts + _sched.dur > since
    LIMIT -1) -- This keeps SQLite from sorting every column that the expressions read.
  GROUP BY cpu
)
SELECT ucpu % 4096 AS cpu, busy / 1e6 AS busy_ms, 100.0 * busy / recorded AS busy_pct, ucpu / 4096 AS machine_id
FROM cpus
WHERE iif(:machine <> '', machine_id = CAST(:machine AS INTEGER), TRUE)
ORDER BY busy DESC, ucpu
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  ELSE '$[0]' END);
