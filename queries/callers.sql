-- Who calls a function?
--
-- A row is a caller and the function, by name, with the weight of the samples that have that call on their stack. Each
-- sample counts once for a pair, and calls to itself are left out.
--
-- :event     The event to weigh, by its exact name. [the trace's default event]
-- :from      Start of the window, in nanoseconds on the trace's clock.
-- :to        End of the window, which is not part of it.
-- :process   Only processes whose name matches this GLOB pattern.
-- :pid       Only this process id.
-- :thread    Only threads whose name matches this GLOB pattern.
-- :tid       Only this thread id.
-- :function  The function, as a GLOB pattern. [the one with the most self weight]
-- :limit     How many rows; -1 for all. [20]
--
-- If empty: Record stack samples: `perf record -g`, simpleperf, Perfetto's linux.perf data source, or a pprof profile.
-- If there are samples, check :function against top_functions.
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
-- With a filter, the samples that pass it. With none this is empty, and a summary is read instead.
picked AS (
  SELECT callsite_id, weight FROM given CROSS JOIN _sample
  WHERE (by_time OR by_thread) AND event_id = event AND (NOT by_time OR ts >= since AND ts < until)
    AND (NOT by_thread OR +utid IN (SELECT utid FROM threads))
),
selves AS MATERIALIZED (
  SELECT ifnull(node_id, 0) AS node_id, sum(weight) AS self, count(*) AS samples
  FROM picked LEFT JOIN _callsite_node USING (callsite_id)
  GROUP BY 1
),
hottest AS (
  SELECT name
  FROM (
    SELECT function_id, self FROM given CROSS JOIN _frame_weight JOIN stack_profile_frame ON id = frame_id
    WHERE NOT (by_time OR by_thread) AND event_id = event
    UNION ALL
    SELECT function_id, self FROM selves CROSS JOIN _call_node ON id = node_id WHERE node_id > 0
  ) JOIN function ON id = function_id
  GROUP BY function_id
  ORDER BY sum(self) DESC, name
  LIMIT 1
),
wanted AS (
  SELECT id FROM function WHERE iif(:function <> '', name GLOB :function, name = (SELECT name FROM hottest))
),
calls AS MATERIALIZED (
  SELECT called.id, called.descendants, f.name AS caller, g.name AS callee
  FROM _call_node called
  CROSS JOIN _call_node calling ON calling.id = called.parent_id
  CROSS JOIN function f ON f.id = calling.function_id
  CROSS JOIN function g ON g.id = called.function_id
  WHERE called.function_id IN wanted AND called.is_first_of_call AND f.name <> g.name
),
weights AS (
  SELECT caller, callee, total AS weight FROM given CROSS JOIN calls CROSS JOIN _call_weight
  WHERE NOT (by_time OR by_thread) AND event_id = event AND node_id = calls.id
  UNION ALL
  SELECT caller, callee, (
    SELECT sum(self) FROM _call_node below CROSS JOIN selves ON node_id = below.id
    WHERE below.id BETWEEN calls.id AND calls.id + calls.descendants)
  FROM given CROSS JOIN calls
  WHERE by_time OR by_thread
)
SELECT caller, callee AS function, sum(weight) AS weight
FROM weights
GROUP BY 1, 2
HAVING sum(weight) <> 0
ORDER BY 3 DESC, 1, 2
LIMIT ifnull(nullif(:limit, ''), 20);
