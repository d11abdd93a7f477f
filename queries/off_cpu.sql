-- Where do threads wait?
--
-- A row is a thread and the innermost function outside the kernel from which it left the CPU, with the time until it
-- ran again. For whole stacks, give flame_graph or folded the event off_cpu.
--
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :thread   Only threads whose name matches this GLOB pattern.
-- :tid      Only this thread id.
-- :by       A row for each waiting function or thread. [function]
-- :limit    How many rows; -1 for all. [20]
--
-- If empty: Record stacks at context switches: `perf record -g -e sched:sched_switch --switch-events`, `simpleperf
-- record --trace-offcpu`, or Perfetto's linux.perf on sched_switch.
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
waits AS (
  SELECT utid, callsite_id, count(*) AS waits, sum(dur) AS total, max(dur) AS longest
  FROM given CROSS JOIN off_cpu_sample
  WHERE dur >= 0 AND ts >= since AND ts < until AND utid IN threads
  GROUP BY utid, callsite_id
)
SELECT process, pid, thread, tid, iif(:by = 'thread', NULL, name) AS function,
  sum(waits) AS waits, sum(total) / 1e6 AS total_ms, max(longest) / 1e6 AS max_ms
FROM waits
CROSS JOIN named_thread USING (utid)
LEFT JOIN _callsite_node USING (callsite_id)
CROSS JOIN _call_node node ON node.id = ifnull(node_id, 0)
CROSS JOIN function ON function.id = user_function_id
GROUP BY utid, 5
ORDER BY total_ms DESC, utid, 5
LIMIT ifnull(nullif(:limit, ''), 20);
