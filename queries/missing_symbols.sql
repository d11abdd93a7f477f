-- Which binaries should I fetch?
--
-- A row is a file that has frames with no name, with the self and total weight of those frames. The table symbol_file
-- says how the search for each file ended, and `tr2sql symbolize` adds the names once the files are at hand.
--
-- :event    (text) The event to weigh, by name, or off_cpu for the time off the CPU. [the default event]
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :cpu      (integer) Only samples taken on this CPU.
-- :file     (text) Only code in a file whose path or name matches this GLOB pattern.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: Every sampled frame has a name, or the trace has no samples.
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
  SELECT callsite_id, sign * sum(weight) AS self, sign * count(*) AS samples, sign * total(abs(weight)) AS magnitude
  FROM sampling CROSS JOIN judged WHERE sign <> 0 AND +event_id = event AND passes = (sign > 0) GROUP BY +callsite_id
  UNION ALL
  SELECT callsite_id, sum(dur), count(*), total(dur) FROM given CROSS JOIN _off_cpu_stack
  WHERE :event = 'off_cpu' AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE) GROUP BY callsite_id
),
selves AS MATERIALIZED (
  SELECT ifnull(node_id, 0) AS node_id, sum(self) AS self, sum(samples) AS samples, total(magnitude) AS magnitude
  FROM stacks LEFT JOIN _callsite_node USING (callsite_id) GROUP BY 1
),
whole AS MATERIALIZED (
  SELECT total(magnitude) AS magnitude FROM (
    SELECT magnitude FROM selves
    UNION ALL
    SELECT magnitude FROM sampling CROSS JOIN _thread_weight WHERE sign <= 0 AND event_id = event)
),
unnamed AS (
  SELECT id FROM function WHERE name = '[unknown]' AND file IS NOT NULL
    AND iif(:file <> '', file GLOB :file OR file GLOB '*/' || :file OR file = :file, TRUE)
),
-- A node's total is its self, and what a running sum of all selves gains between its two edges.
parts AS (
  SELECT id, self, self + side * sum(self) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT 2 * node_id AS position, 0 AS side, node_id AS id, self FROM selves
    UNION ALL
    SELECT position, side, id, 0 FROM (SELECT 1 FROM selves LIMIT 1) CROSS JOIN _node_edge
    WHERE is_first_of_function AND +function_id IN unnamed)
),
functions AS (
  SELECT function_id, sum(self) AS self, sum(total) AS total FROM (
    SELECT function_id, self, total * is_first_of_function AS total FROM parts CROSS JOIN _call_node USING (id)
    UNION ALL
    SELECT function_id, self, total FROM sampling CROSS JOIN _function_part ON sign <= 0 AND event_id = event)
  WHERE +function_id IN unnamed
  GROUP BY function_id
)
SELECT file, (SELECT group_concat(DISTINCT nullif(build_id, '')) FROM symbol_file WHERE name = file) AS build_id,
  self, 100.0 * self / (SELECT magnitude FROM whole) AS self_pct, total
FROM (
  SELECT file, self, total FROM functions CROSS JOIN function ON id = function_id
  WHERE self <> 0 OR total <> 0
  ORDER BY self DESC, total DESC, file
  LIMIT ifnull(nullif(:limit, ''), 20))
ORDER BY self DESC, total DESC, file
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
