-- What range did each counter have?
--
-- A row is a counter track. It covers the values that were set in the window, and the one in force at its start. `mean`
-- weighs each value by the time that it held.
--
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :name     Only counters whose name matches this GLOB pattern.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :limit    How many rows; -1 for all. [20]
--
-- If empty: Record counters: Perfetto's linux.sys_stats or linux.process_stats data sources, track_event counters, or
-- power events under linux.ftrace.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time
),
tracks AS (
  SELECT track_id FROM _counter_summary CROSS JOIN track ON id = track_id CROSS JOIN named_track USING (track_id)
  WHERE iif(:name <> '', name GLOB :name, TRUE)
    AND iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
),
clipped AS (
  SELECT id, track_id, value, min(ts + dur, until) - max(ts, since) AS dur FROM given CROSS JOIN counter
  WHERE by_time AND track_id IN tracks AND ts < until AND (ts >= since OR ts + dur > since)
),
windowed AS (
  SELECT track_id, count(*) AS count, min(value) AS min, max(value) AS max,
    sum(value * dur) / sum(dur * (value IS NOT NULL)) AS mean, max(id) AS last_id
  FROM clipped
  GROUP BY track_id
),
summary AS (
  SELECT track_id, count, min, max, mean, last FROM given CROSS JOIN _counter_summary
  WHERE NOT by_time AND track_id IN tracks
  UNION ALL
  SELECT track_id, count, min, max, mean, (SELECT value FROM counter WHERE id = last_id) FROM windowed
)
SELECT name, unit, process, pid, cpu, count, min, max, mean, last, thread, tid, track_id
FROM summary CROSS JOIN track ON id = track_id CROSS JOIN named_track USING (track_id)
ORDER BY count DESC, track_id
LIMIT ifnull(nullif(:limit, ''), 20);
