-- Which thread or process costs the most?
--
-- A row is a thread, or a process, with the weight and the number of its samples.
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
-- :file     (text) Only samples taken in a file whose path or name matches this GLOB pattern.
-- :by       (thread|process) What a row is. [thread]
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: The trace has no samples that name their thread. A pprof profile never does.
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
    (:cpu <> '' OR :file <> '') IS TRUE AS by_place
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
nodes AS NOT MATERIALIZED (
  SELECT id, function_id IN (SELECT id FROM function WHERE file GLOB :file OR file GLOB '*/' || :file OR file = :file)
    AS is_in_file
  FROM _call_node
),
-- The stacks that end in :file or, if those are the most, the others.
majority AS MATERIALIZED (
  SELECT avg(is_in_file) > 0.5 AS is_in_file FROM nodes
),
minority AS (
  SELECT callsite_id FROM _callsite_node
  WHERE node_id IN (SELECT id FROM nodes WHERE is_in_file <> (SELECT * FROM majority))
),
weights AS MATERIALIZED (
  SELECT utid, weight, samples, magnitude FROM given CROSS JOIN _thread_weight
  WHERE NOT (by_time OR by_place) AND +event_id = event AND (NOT by_thread OR +utid IN threads)
  UNION ALL
  SELECT utid, sum(weight), count(*), total(abs(weight)) FROM given CROSS JOIN _sample
  WHERE (by_time OR by_place) AND +event_id = event AND (NOT by_time OR ts >= since AND ts < until)
    AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE)
    AND iif(:file <> '', callsite_id NOT NULL AND (+callsite_id IN minority) <> (SELECT * FROM majority), TRUE)
  GROUP BY +utid
  UNION ALL
  SELECT utid, sum(dur), count(*), total(dur) FROM given CROSS JOIN _off_cpu_stack
  WHERE event = -1 AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE)
    AND iif(:file <> '', callsite_id NOT NULL AND (+callsite_id IN minority) <> (SELECT * FROM majority), TRUE)
  GROUP BY +utid
)
SELECT process, pid,
  iif(:by = 'process', NULL, thread) AS thread, iif(:by = 'process', NULL, tid) AS tid,
  sum(weight) AS weight, 100.0 * sum(weight) / (SELECT total(magnitude) FROM weights) AS weight_pct,
  sum(samples) AS samples
FROM weights LEFT JOIN named_thread USING (utid)
WHERE EXISTS (SELECT * FROM weights WHERE utid IS NOT NULL)
GROUP BY iif(:by = 'process', upid, utid)
HAVING sum(weight) <> 0
ORDER BY sum(weight) DESC, min(utid)
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:cpu AS INTEGER) <> nullif(:cpu, '') THEN 'cpu takes a whole number'
  WHEN CAST(:by AS TEXT) NOT IN ('', 'thread', 'process') THEN 'by takes thread or process'
  ELSE '$[0]' END);
