-- What does a function call?
--
-- A row is the function and a callee, by name, with the weight of the samples that have that call on their stack. Each
-- sample counts once for a pair, and calls to itself are left out.
--
-- :event     (text) The event to weigh, by name, or off_cpu for the time off the CPU. [the default event]
-- :from      (time) Start of the window, in nanoseconds on the trace's clock.
-- :to        (time) End of the window, which is not part of it.
-- :process   (text) Only processes whose name matches this GLOB pattern.
-- :pid       (integer) Only this process id.
-- :thread    (text) Only threads whose name matches this GLOB pattern.
-- :tid       (integer) Only this thread id.
-- :machine   (integer) Only this machine_id, in a trace of several machines.
-- :cpu       (integer) Only samples taken on this CPU.
-- :file      (text) Only a `function` in a file whose path or name matches this GLOB pattern.
-- :function  (text) The function, as a GLOB pattern. [the one with the most self weight]
-- :limit     (integer) How many rows; -1 for all. [20]
--
-- If empty: The hottest function often calls nothing: take :function from `top_functions by=total`. Or the samples have
-- no stacks.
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
selves AS MATERIALIZED (
  SELECT ifnull(node_id, 0) AS node_id, sum(self) AS self
  FROM stacks LEFT JOIN _callsite_node USING (callsite_id) GROUP BY 1
),
in_file AS (
  SELECT id FROM function WHERE iif(:file <> '', file GLOB :file OR file GLOB '*/' || :file OR file = :file, TRUE)
),
hottest AS (
  SELECT function_id FROM (
    SELECT node_id, self FROM sampling CROSS JOIN _call_weight WHERE sign <= 0 AND event_id = event AND self <> 0
    UNION ALL
    SELECT node_id, self FROM selves)
  CROSS JOIN _call_node ON id = node_id
  WHERE node_id > 0 AND +function_id IN in_file
  GROUP BY function_id
  HAVING sum(self) <> 0
  ORDER BY sum(self) DESC, function_id
  LIMIT 1
),
wanted AS MATERIALIZED (
  SELECT id FROM function
  WHERE iif(:function <> '', name GLOB :function OR name = :function,
    name = (SELECT name FROM function WHERE id IN hottest)) AND id IN in_file
),
-- A node's total is its self, and what a running sum of all selves gains between its two edges.
parts AS (
  SELECT id, self, self + side * sum(self) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT 2 * node_id AS position, 0 AS side, node_id AS id, self FROM selves
    UNION ALL
    SELECT position, side, id, 0 FROM (SELECT 1 FROM selves LIMIT 1) CROSS JOIN _node_edge
    WHERE is_first_of_call AND +caller_id IN wanted)
),
calls AS (
  SELECT caller_id, function_id, sum(total) AS total FROM (
    SELECT caller_id, function_id, is_first_of_call, total FROM parts CROSS JOIN _called_node USING (id)
    UNION ALL
    SELECT caller_id, function_id, is_first_of_call, total FROM sampling CROSS JOIN _node_weight
    WHERE sign <= 0 AND event_id = event)
  WHERE is_first_of_call AND +caller_id IN wanted
  GROUP BY caller_id << 32 | function_id -- One integer sorts faster than two.
)
SELECT caller.name AS function, callee.name AS callee, sum(total) AS weight
FROM calls
CROSS JOIN function callee ON callee.id = function_id
CROSS JOIN function caller ON caller.id = caller_id
WHERE caller.name <> callee.name
GROUP BY 1, 2
HAVING sum(total) <> 0
ORDER BY 3 DESC, 1, 2
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:cpu AS INTEGER) <> nullif(:cpu, '') THEN 'cpu takes a whole number'
  ELSE '$[0]' END);
