-- Who used the CPU?
--
-- A row is a thread, or a process, with its time on a CPU inside the window. The idle thread is left out.
--
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :thread   Only threads whose name matches this GLOB pattern.
-- :tid      Only this thread id.
-- :by       A row for each thread or process. [thread]
-- :limit    How many rows; -1 for all. [20]
--
-- If empty: Record scheduling: Perfetto's linux.ftrace data source with sched/sched_switch and sched/sched_waking.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '') IS TRUE AS by_thread
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
),
times AS (
  SELECT utid, cpu_dur FROM given CROSS JOIN _thread_summary WHERE NOT by_time AND runs > 0
  UNION ALL
  SELECT utid, sum(min(ts + dur, until) - max(ts, since)) FROM given CROSS JOIN _sched
  WHERE by_time AND utid > 0 AND dur >= 0 AND ts < until AND (ts >= since OR ts + dur > since)
    AND (NOT by_thread OR +utid IN threads)
  GROUP BY utid
)
SELECT process, pid,
  iif(:by = 'process', NULL, thread) AS thread, iif(:by = 'process', NULL, tid) AS tid,
  sum(cpu_dur) / 1e6 AS cpu_ms
FROM times CROSS JOIN named_thread USING (utid)
WHERE +utid IN threads
GROUP BY iif(:by = 'process', upid, utid)
ORDER BY cpu_ms DESC, min(utid)
LIMIT ifnull(nullif(:limit, ''), 20);
