-- What do flame graph tools need?
--
-- A row is a stack, as function names from the outermost joined by semicolons, with the weight of its samples.
--
-- :event    An event's exact name, or off_cpu (ns), heap (bytes held) or heap_allocated. [the trace's default event]
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :thread   Only threads whose name matches this GLOB pattern.
-- :tid      Only this thread id.
--
-- If empty: Record stack samples: `perf record -g`, simpleperf, Perfetto's linux.perf data source, or a pprof profile.
WITH
given AS MATERIALIZED (
  SELECT
    (SELECT id FROM sampled_event WHERE iif(:event <> '', name = :event, is_default) ORDER BY id) AS event,
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '') IS TRUE AS by_thread
),
threads AS MATERIALIZED (
  SELECT * FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
),
-- With a filter, the samples that pass it; with none, a summary is read instead. Then the stacks that are no samples.
picked AS (
  SELECT callsite_id, weight FROM given CROSS JOIN _sample
  WHERE (by_time OR by_thread) AND event_id = event AND (NOT by_time OR ts >= since AND ts < until)
    AND (NOT by_thread OR +utid IN (SELECT utid FROM threads))
  UNION ALL
  SELECT callsite_id, dur FROM given CROSS JOIN off_cpu_sample
  WHERE event IS NULL AND :event = 'off_cpu' AND ts >= since AND ts < until
    AND (NOT by_thread OR +utid IN (SELECT utid FROM threads))
  UNION ALL
  SELECT callsite_id, size FROM given CROSS JOIN heap_profile_allocation
  WHERE event IS NULL AND (:event = 'heap' OR :event = 'heap_allocated' AND size > 0) AND ts >= since AND ts < until
    AND (NOT by_thread OR upid IN (SELECT upid FROM threads))
),
selves AS MATERIALIZED (
  SELECT ifnull(node_id, 0) AS node_id, sum(weight) AS self, count(*) AS samples
  FROM picked LEFT JOIN _callsite_node USING (callsite_id)
  GROUP BY 1
),
weights AS MATERIALIZED (
  SELECT node_id, self FROM given CROSS JOIN _call_weight
  WHERE NOT (by_time OR by_thread) AND event_id = event AND self <> 0
  UNION ALL
  SELECT node_id, self FROM selves
),
nodes AS MATERIALIZED (
  SELECT parent_id, node.id, name, self
  FROM _call_node node CROSS JOIN function ON function.id = function_id LEFT JOIN weights ON node_id = node.id
),
stacks AS (
  SELECT id, name AS stack, self FROM nodes WHERE parent_id IS NULL
  UNION ALL
  SELECT nodes.id, stack || ';' || name, nodes.self FROM stacks CROSS JOIN nodes ON parent_id = stacks.id
)
SELECT stack, sum(self) AS weight
FROM stacks
WHERE self <> 0
GROUP BY stack
HAVING sum(self) <> 0
ORDER BY stack;
