-- What causes uninterruptible sleep?
--
-- A row is a thread, the kernel function in which it slept in state D, and whether it waited for I/O.
--
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :thread   Only threads whose name matches this GLOB pattern.
-- :tid      Only this thread id.
-- :limit    How many rows; -1 for all. [20]
--
-- If empty: Record scheduling: Perfetto's linux.ftrace data source with sched/sched_switch and sched/sched_waking. For
-- the function and io_wait, add sched/sched_blocked_reason and symbolize_ksyms.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
),
sleeps AS (
  SELECT utid, blocked_function, io_wait, count(*) AS count, sum(dur) AS total, max(dur) AS longest
  FROM given CROSS JOIN _blocked_state CROSS JOIN thread_state ON id = thread_state_id
  WHERE ts >= since AND ts < until AND +utid IN threads
  GROUP BY utid, blocked_function, io_wait
)
SELECT process, pid, thread, tid, blocked_function, io_wait, count, total / 1e6 AS total_ms, longest / 1e6 AS max_ms
FROM sleeps CROSS JOIN named_thread USING (utid)
ORDER BY total DESC, utid, blocked_function, io_wait
LIMIT ifnull(nullif(:limit, ''), 20);
