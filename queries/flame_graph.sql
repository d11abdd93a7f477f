-- What does the flame graph look like?
--
-- The rows that Grafana's flame graph panel reads: depth first, with siblings in order of label, under one row for the
-- total. `value` is the weight of a stack and of all below it. A stack that is too small to show counts as its parent's
-- `self`.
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
-- :min_pct  (number) The smallest stack to show, as a percentage of the total. [0.1]
--
-- If empty: The trace has no stack samples.
-- For perf: record with `perf record -g`.
-- For simpleperf: record with `simpleperf record -g`.
-- For perfetto: record the linux.perf data source.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
-- Each sample, and whether it passes the filters. Inside iif(), SQLite skips needless tests.
judged AS NOT MATERIALIZED (
  SELECT id, event_id, callsite_id, weight,
    iif((NOT by_time OR ts >= since AND ts < until) AND (NOT by_thread OR utid IN threads)
      AND iif(:cpu <> '', cpu = :cpu, TRUE), TRUE, FALSE) AS passes
  FROM given CROSS JOIN _sample
),
-- Sign 0 reads the event's summaries, -1 also takes off the samples that fail, and 1 adds up only those that pass.
sampling AS MATERIALIZED (
  SELECT event_id AS event, CASE WHEN (by_time OR by_thread OR :cpu <> '') IS NOT TRUE THEN 0
    WHEN (SELECT avg(passes) FROM judged WHERE id IN _sample_probe AND +event_id = e.event_id) > 0.6 THEN -1
    ELSE 1 END AS sign
  FROM given CROSS JOIN _event_choice e WHERE word = ifnull(:event, '') AND event_id >= 0
),
stacks AS NOT MATERIALIZED (
  SELECT callsite_id, sign * sum(weight) AS self FROM sampling CROSS JOIN judged
  WHERE sign <> 0 AND +event_id = event AND passes = (sign > 0) GROUP BY +callsite_id
  UNION ALL
  SELECT callsite_id, sum(dur) FROM given CROSS JOIN _off_cpu_stack
  WHERE :event = 'off_cpu' AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE) GROUP BY callsite_id
),
allocations AS (
  SELECT callsite_id, size FROM given CROSS JOIN _heap_stack
  WHERE kind = :event AND ts >= since AND ts < until AND (:cpu <> '') IS NOT TRUE
    AND (NOT by_thread OR upid IN (SELECT upid FROM thread WHERE utid IN threads))
),
in_file AS (
  SELECT id FROM _call_node
  WHERE +function_id IN (SELECT id FROM function WHERE file GLOB :file OR file GLOB '*/' || :file OR file = :file)
),
-- The summary's totals are of stacks that end in any file, so with :file its selves are added up anew.
weights AS MATERIALIZED (
  SELECT node_id, sum(self) AS self FROM (
    SELECT ifnull(node_id, 0) AS node_id, self FROM stacks LEFT JOIN _callsite_node USING (callsite_id)
    UNION ALL
    SELECT node_id, size FROM allocations CROSS JOIN _callsite_node USING (callsite_id)
    UNION ALL
    SELECT node_id, self FROM sampling CROSS JOIN _call_weight
    WHERE :file <> '' AND sign <= 0 AND event_id = event AND self <> 0)
  WHERE iif(:file <> '', node_id IN in_file, TRUE)
  GROUP BY node_id
),
-- Where no weight is negative, the summary bounds each path: one that is too small with all its samples stays so.
plan AS MATERIALIZED (
  SELECT event, self + ifnull(weight, 0) AS whole, ifnull(nullif(:min_pct, ''), 0.1) AS min_pct,
    count > 10000 AND (SELECT min(weight = magnitude) FROM _thread_weight WHERE event_id = event) IS TRUE AS is_bounded
  FROM (SELECT count(*) AS count, ifnull(sum(self), 0) AS self FROM weights) LEFT JOIN sampling
  LEFT JOIN _event_weight ON event_id = event AND sign <= 0 AND (:file <> '') IS NOT TRUE
),
-- Only some nodes need a total: those within that bound or, where stacks are few, their ancestors.
large AS (
  SELECT path FROM plan CROSS JOIN _node_weight WHERE is_bounded AND event_id = event
  GROUP BY path HAVING 100.0 * sum(total) >= min_pct * whole
),
asked (id) AS (
  SELECT id FROM _call_node WHERE +path IN large
  UNION
  SELECT node_id FROM plan CROSS JOIN weights WHERE NOT is_bounded
  UNION
  SELECT parent_id FROM asked CROSS JOIN _call_node USING (id)
),
-- A node's total is its self, and what a running sum of all selves gains between its two edges.
parts AS (
  SELECT id, self + side * sum(self) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT 2 * node_id AS position, 0 AS side, node_id AS id, self FROM weights
    UNION ALL
    SELECT position, side, id, 0 FROM asked CROSS JOIN _node_edge USING (id))
),
-- Stacks that differ only in their functions' files share a path.
paths AS (
  SELECT id, sum(total) AS value FROM (
    SELECT path, id, total FROM parts CROSS JOIN _call_node USING (id)
    UNION ALL
    SELECT path, id, total FROM sampling CROSS JOIN _node_weight
    WHERE sign <= 0 AND (:file <> '') IS NOT TRUE AND event_id = event)
  GROUP BY path
  UNION ALL
  SELECT NULL, NULL -- The row for the total.
),
shown AS MATERIALIZED (
  SELECT ifnull(path, -1) AS path, ifnull((SELECT path FROM _call_node WHERE id = node.parent_id), -1) AS parent,
    ifnull(depth + 1, 0) AS level, ifnull(value, whole) AS value, ifnull(name, 'total') AS label
  FROM plan CROSS JOIN paths LEFT JOIN _call_node node USING (id) LEFT JOIN function ON function.id = function_id
  WHERE iif(value IS NULL, whole <> 0, value <> 0 AND 100.0 * value >= min_pct * whole)
)
-- Each row adds its value to its own `self`, and takes it off its parent's.
SELECT max(level) AS level, max(value) AS value, sum(self) AS self, max(label) AS label
FROM (
  SELECT iif(side > 0, path, parent) AS path, iif(side > 0, level, NULL) AS level, iif(side > 0, value, NULL) AS value,
    side * value AS self, iif(side > 0, label, NULL) AS label
  FROM shown CROSS JOIN _side WHERE side > 0 OR shown.level > 0)
GROUP BY path
HAVING max(level) IS NOT NULL
ORDER BY path
LIMIT -1
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:cpu AS INTEGER) <> nullif(:cpu, '') THEN 'cpu takes a whole number'
  WHEN CAST(:min_pct AS NUMERIC) <> nullif(:min_pct, '') THEN 'min_pct takes a number'
  ELSE '$[0]' END);
