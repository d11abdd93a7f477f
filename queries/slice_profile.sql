-- What ran inside some slices?
--
-- As top_functions, for the samples that a thread took while it was in a finished slice of that name. A sample counts
-- once, however the slices nest.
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
-- :name     (text) Only slices whose name matches this GLOB pattern.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: Record slices and stack samples of the same threads, in one trace or in two that are imported together.
WITH
given AS MATERIALIZED (
  SELECT
    (SELECT event_id FROM _event_choice WHERE word = ifnull(:event, '')) AS event,
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
names AS (
  SELECT name_id FROM _slice_summary CROSS JOIN _string ON id = name_id
  WHERE iif(:name <> '', text GLOB :name OR text = :name, TRUE)
),
spans AS MATERIALIZED (
  SELECT utid, ts, ts + dur AS end_ts FROM _track track CROSS JOIN _slice s ON track_id = track.id
  WHERE utid IN threads AND utid IN (SELECT utid FROM given CROSS JOIN _thread_weight ON event IN (+event_id, -1))
    AND dur > 0 AND s.name_id IN names
),
-- Each thread's slices and samples in time order, with the latest end of the slices so far.
timeline AS (
  SELECT ts, callsite_id, weight,
    max(end_ts) OVER (PARTITION BY utid ORDER BY ts, end_ts DESC ROWS UNBOUNDED PRECEDING) AS covered
  FROM (
    SELECT utid, ts, end_ts, NULL AS callsite_id, NULL AS weight FROM spans
    UNION ALL
    SELECT utid, ts, NULL, callsite_id, weight FROM given CROSS JOIN _sample
    WHERE EXISTS (SELECT * FROM spans) AND +event_id = event AND ts >= since AND ts < until
      AND utid IN (SELECT utid FROM spans) AND iif(:cpu <> '', cpu = :cpu, TRUE)
    UNION ALL
    SELECT utid, ts, NULL, callsite_id, dur FROM given CROSS JOIN _off_cpu_stack
    WHERE event = -1 AND ts >= since AND ts < until AND utid IN (SELECT utid FROM spans)
      AND iif(:cpu <> '', cpu = :cpu, TRUE))
),
picked AS (
  SELECT callsite_id, weight FROM timeline WHERE weight IS NOT NULL AND ts < covered
),
selves AS MATERIALIZED (
  SELECT ifnull((SELECT node_id FROM _callsite_node n WHERE n.callsite_id = picked.callsite_id), 0) AS node_id,
    sum(weight) AS self, count(*) AS samples, total(abs(weight)) AS magnitude
  FROM picked
  GROUP BY callsite_id
),
-- A node's total is its self, and what a running sum of all selves gains between its two edges.
parts AS (
  SELECT id, self, samples, self + side * sum(self) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT 2 * node_id AS position, 0 AS side, node_id AS id, self, samples FROM selves
    UNION ALL
    SELECT position, side, id, 0, 0 FROM (SELECT 1 FROM selves LIMIT 1) CROSS JOIN _node_edge
    WHERE is_first_of_function)
),
functions AS MATERIALIZED (
  SELECT function_id, sum(self) AS self, sum(total * is_first_of_function) AS total, sum(samples) AS samples
  FROM parts CROSS JOIN _call_node USING (id)
  GROUP BY function_id
)
SELECT name AS function, file,
  self, 100.0 * self / (SELECT total(magnitude) FROM selves) AS self_pct,
  total, 100.0 * total / (SELECT total(magnitude) FROM selves) AS total_pct,
  samples
FROM functions CROSS JOIN function ON id = function_id
WHERE (self <> 0 OR total <> 0)
  AND iif(:file <> '', file GLOB :file OR file GLOB '*/' || :file OR file = :file, TRUE)
ORDER BY self DESC, total DESC, name, file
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
