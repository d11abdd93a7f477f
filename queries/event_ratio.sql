-- How do two events compare, function by function?
--
-- A row is a function with its self weight under two events, such as cycles and instructions or bytes and objects.
-- `ratio` is self / other_self.
--
-- :event    (text) The event to weigh, by name, or off_cpu for the time off the CPU. [the default event]
-- :other    (text) The event to divide by, by name. [the first other event]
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
-- If empty: Record two events: `perf record -e cycles,instructions`, or a pprof profile with several sample types.
WITH
given AS MATERIALIZED (
  SELECT
    (SELECT event_id FROM _event_choice WHERE word = ifnull(:event, '')) AS event,
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (:cpu <> '') IS TRUE AS by_place
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
events AS MATERIALIZED (
  SELECT given.*, event_id AS other FROM given CROSS JOIN _event_choice
  WHERE event IS NOT NULL AND iif(:other <> '', word = :other, event_id NOT IN (event, -1))
  ORDER BY event_id
  LIMIT 1
),
weights AS (
  SELECT event_id, node_id, self AS weight FROM events CROSS JOIN _call_weight
  WHERE NOT (by_time OR by_thread OR by_place) AND event_id IN (event, other) AND self <> 0
  UNION ALL
  SELECT event_id, ifnull(node_id, 0), weight FROM (
    SELECT event_id, callsite_id, sum(weight) AS weight FROM events CROSS JOIN _sample
    WHERE (by_time OR by_thread OR by_place) AND event_id IN (event, other)
      AND (NOT by_time OR ts >= since AND ts < until) AND (NOT by_thread OR +utid IN threads)
      AND iif(:cpu <> '', cpu = :cpu, TRUE)
    GROUP BY 2 * ifnull(callsite_id, -1) + (event_id = other)) -- One integer sorts faster than two.
  LEFT JOIN _callsite_node USING (callsite_id)
  UNION ALL
  SELECT -1, ifnull(node_id, 0), dur FROM events CROSS JOIN _off_cpu_stack LEFT JOIN _callsite_node USING (callsite_id)
  WHERE -1 IN (event, other) AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE)
),
functions AS (
  SELECT function_id, sum(weight * (event_id = event)) AS self, sum(weight * (event_id = other)) AS other_self
  FROM events CROSS JOIN weights CROSS JOIN _call_node ON id = node_id
  GROUP BY function_id
)
SELECT name AS function, file, self, other_self, 1.0 * self / other_self AS ratio
FROM functions CROSS JOIN function ON id = function_id
WHERE (self <> 0 OR other_self <> 0)
  AND iif(:file <> '', file GLOB :file OR file GLOB '*/' || :file OR file = :file, TRUE)
ORDER BY self DESC, other_self DESC, name, file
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
