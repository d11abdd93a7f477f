-- What do flame graph tools need?
--
-- A row is a stack, as function names from the outermost joined by semicolons, with the weight of its samples. A
-- semicolon inside a name becomes a colon.
--
-- :event    (text) An event's name, or off_cpu (ns), heap (bytes held) or heap_allocated. [the default event]
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :cpu      (integer) Only samples taken on this CPU.
-- :file     (text) Only samples taken in a file whose path or name matches this GLOB pattern.
--
-- If empty: The trace has no stack samples.
-- For perf: record with `perf record -g`.
-- For simpleperf: record with `simpleperf record -g`.
-- For perfetto: record the linux.perf data source.
WITH
given AS MATERIALIZED (
  SELECT
    (SELECT event_id FROM _event_choice WHERE word = ifnull(:event, '')) AS event,
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (:cpu <> '') IS TRUE AS by_cpu
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
in_file AS (
  SELECT id FROM _call_node
  WHERE +function_id IN (SELECT id FROM function WHERE file GLOB :file OR file GLOB '*/' || :file OR file = :file)
),
-- With a filter, the samples that pass it; with none, a summary is read instead. Then the stacks that are no samples.
picked AS NOT MATERIALIZED (
  SELECT callsite_id, weight FROM given CROSS JOIN _sample
  WHERE (by_time OR by_thread OR by_cpu) AND +event_id = event AND (NOT by_time OR ts >= since AND ts < until)
    AND (NOT by_thread OR +utid IN threads) AND iif(:cpu <> '', cpu = :cpu, TRUE)
  UNION ALL
  SELECT callsite_id, dur FROM given CROSS JOIN _off_cpu_stack
  WHERE :event = 'off_cpu' AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE)
  UNION ALL
  SELECT callsite_id, size FROM given CROSS JOIN _heap_stack
  WHERE kind = :event AND ts >= since AND ts < until AND NOT by_cpu
    AND (NOT by_thread OR upid IN (SELECT upid FROM thread WHERE utid IN threads))
),
weights AS MATERIALIZED (
  SELECT * FROM (
    SELECT node_id, self FROM given CROSS JOIN _call_weight
    WHERE NOT (by_time OR by_thread OR by_cpu) AND event_id = event AND self <> 0
    UNION ALL
    SELECT ifnull(node_id, 0), self FROM (SELECT callsite_id, sum(weight) AS self FROM picked GROUP BY callsite_id)
    LEFT JOIN _callsite_node USING (callsite_id))
  WHERE iif(:file <> '', node_id IN in_file, TRUE)
),
-- A walk over the tree, with the names above each node: down to its first child, and across to its next sibling.
walk (node_id, callers) AS (
  SELECT 0, '' WHERE EXISTS (SELECT * FROM weights)
  UNION ALL
  SELECT node_id + 1, callers || replace(name, ';', ':') || ';'
  FROM walk CROSS JOIN _call_node node ON node.id = node_id CROSS JOIN function ON function.id = function_id
  WHERE descendants > 0
  UNION ALL
  SELECT sibling.id, callers
  FROM walk CROSS JOIN _call_node node ON node.id = node_id CROSS JOIN _call_node sibling
  WHERE sibling.id = node_id + node.descendants + 1 AND +sibling.depth = node.depth
),
stacks AS (
  SELECT node_id, max(callers) AS callers, sum(self) AS self
  FROM (SELECT node_id, callers, 0 AS self FROM walk UNION ALL SELECT node_id, NULL, self FROM weights)
  GROUP BY node_id
  HAVING sum(self) <> 0
)
SELECT callers || replace(name, ';', ':') AS stack, sum(self) AS weight
FROM stacks CROSS JOIN _call_node node ON node.id = node_id CROSS JOIN function ON function.id = function_id
GROUP BY stack
HAVING sum(self) <> 0
ORDER BY stack
LIMIT -1
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:cpu AS INTEGER) <> nullif(:cpu, '') THEN 'cpu takes a whole number'
  ELSE '$[0]' END);
