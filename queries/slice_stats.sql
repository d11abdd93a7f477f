-- What takes the time?
--
-- A row is a slice name. `self_ms` leaves out the time of nested slices. Percentiles are by nearest rank. Slices that
-- never ended are counted in `unfinished` and nowhere else. With `fold_numbers`, names that differ only by numbers of
-- four digits or more share a row, such as "DrawFrames <N>".
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :name     (text) Only slices whose name matches this GLOB pattern.
-- :fold_numbers (integer) 1 puts <N> for the long numbers in names, before they are matched and grouped. [0]
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: The trace has no slices.
-- For perf: record tracepoints that give some, such as `-e raw_syscalls:sys_enter,raw_syscalls:sys_exit`.
-- For perfetto: record the track_event data source, or atrace categories under linux.ftrace.
-- For ftrace: write markers to trace_marker, or enable the events of irq or raw_syscalls.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread,
    (SELECT are_present FROM _time_indexes) AS can_seek,
    CAST(:fold_numbers AS INTEGER) IS TRUE AS folds
),
tracks AS (
  SELECT track_id FROM named_track
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
-- A group of folded names goes by the id of its first name. Without fold_numbers there are none.
folded AS MATERIALIZED (
  SELECT f.* FROM given CROSS JOIN _folded_name f WHERE folds
),
names AS MATERIALIZED (
  SELECT * FROM (
    SELECT name_id, text, count, dur, self_dur, p50, p90, p99, longest, unfinished
    FROM _slice_summary CROSS JOIN _string ON id = name_id
    WHERE name_id NOT IN (SELECT name_id FROM folded)
    UNION ALL
    SELECT name_id, text, count, dur, self_dur, p50, p90, p99, longest, unfinished
    FROM folded CROSS JOIN _folded_summary s ON s.group_id = name_id)
  WHERE iif(:name <> '', text GLOB :name OR text = :name, TRUE)
),
-- The index finds the slices of a narrow filter. Past 50,000, or in a version 1 file, one pass is quicker.
found AS MATERIALIZED (
  SELECT id FROM given CROSS JOIN _slice
  WHERE (by_time OR by_thread) AND can_seek AND track_id IN tracks AND ts >= since AND ts < until
  LIMIT 50000
),
ranges (first_id, last_id) AS MATERIALIZED (
  SELECT id, id FROM found WHERE (SELECT count(*) FROM found) < 50000
  UNION ALL
  SELECT first_id, last_id FROM given CROSS JOIN _slice_block
  WHERE ((SELECT count(*) FROM found) = 50000 OR (by_time OR by_thread) AND NOT can_seek)
    AND min_ts < until AND max_ts >= since
),
-- With a filter, the slices to test against it. With none, a summary is read instead.
picked AS NOT MATERIALIZED (
  SELECT name_id, dur, self_dur,
    iif(ts >= since AND ts < until AND (NOT by_thread OR track_id IN tracks), TRUE, FALSE) AS passes,
    -- One integer sorts faster than two. A slice too long to fit in it gets a number of its own.
    iif(dur < 1 << 31, (name_id << 32) + dur + 1, -1 - id) AS pair
  FROM given CROSS JOIN ranges CROSS JOIN _slice ON id BETWEEN first_id AND last_id
),
-- Sorting slices is what costs, and a filter can only lower a name's total. So the names that lead the whole trace are
-- sorted first, and then only those that could still overtake them.
leaders AS MATERIALIZED (
  SELECT name_id FROM names ORDER BY dur DESC LIMIT 2 * ifnull(nullif(:limit, ''), 20)
),
of_leaders AS MATERIALIZED (
  SELECT ifnull(group_id, name_id) AS name_id, dur, n, self_dur FROM (
    SELECT name_id, dur, count(*) AS n, sum(self_dur) AS self_dur FROM picked
    WHERE name_id IN (SELECT ifnull(f.name_id, n.name_id) FROM leaders n LEFT JOIN folded f ON group_id = n.name_id)
      AND passes
    GROUP BY pair)
  LEFT JOIN folded USING (name_id)
),
rivals AS MATERIALIZED (
  SELECT name_id FROM names
  WHERE name_id NOT IN leaders AND dur >= ifnull((
    SELECT sum(n * max(dur, 0)) FROM of_leaders GROUP BY name_id
    ORDER BY 1 DESC LIMIT 1 OFFSET ifnull(nullif(:limit, ''), 20) - 1), 0)
),
durations AS (
  SELECT * FROM of_leaders
  UNION ALL
  SELECT ifnull(group_id, name_id), dur, n, self_dur FROM (
    SELECT name_id, dur, count(*) AS n, sum(self_dur) AS self_dur FROM (SELECT 1 FROM rivals LIMIT 1) CROSS JOIN picked
    WHERE name_id IN (SELECT ifnull(f.name_id, n.name_id) FROM rivals n LEFT JOIN folded f ON group_id = n.name_id)
      AND passes
    GROUP BY pair)
  LEFT JOIN folded USING (name_id)
),
ranked AS (
  SELECT *, sum(n * (dur >= 0)) OVER (by_name ROWS UNBOUNDED PRECEDING) AS rank,
    sum(n * (dur >= 0)) OVER (by_name ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS count
  FROM durations
  WINDOW by_name AS (PARTITION BY name_id ORDER BY dur)
),
summary AS (
  SELECT name_id, count, dur, self_dur, p50, p90, p99, longest, unfinished FROM given CROSS JOIN names
  WHERE NOT (by_time OR by_thread)
  UNION ALL
  SELECT name_id, count, sum(n * max(dur, 0)), ifnull(sum(self_dur), 0),
    min(dur) FILTER (WHERE 100 * rank >= 50 * count AND dur >= 0),
    min(dur) FILTER (WHERE 100 * rank >= 90 * count AND dur >= 0),
    min(dur) FILTER (WHERE 100 * rank >= 99 * count AND dur >= 0),
    nullif(max(dur), -1), sum(n * (dur < 0))
  FROM ranked
  GROUP BY name_id
)
SELECT ifnull(folded.text, _string.text) AS name, count, dur / 1e6 AS total_ms, self_dur / 1e6 AS self_ms,
  p50 / 1e6 AS p50_ms, p90 / 1e6 AS p90_ms, p99 / 1e6 AS p99_ms, longest / 1e6 AS max_ms, unfinished
FROM summary CROSS JOIN _string ON id = summary.name_id LEFT JOIN folded USING (name_id)
ORDER BY dur DESC, name_id
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:fold_numbers AS INTEGER) <> nullif(:fold_numbers, '') THEN 'fold_numbers takes a whole number'
  ELSE '$[0]' END);
