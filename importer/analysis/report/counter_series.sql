-- The shape of the counter track :track, with the trace cut into :buckets equal parts. A part with no value has no row.
WITH
given AS MATERIALIZED (
  SELECT start_ts AS since, (end_ts - start_ts + 1.0) / :buckets AS width FROM trace_bounds LIMIT 1
),
-- A block of finite values that lies in one part is counted whole. The rest are read value by value.
blocks AS MATERIALIZED (
  SELECT first_id, last_id, start_ts, min, max,
    CAST((start_ts - since) / width AS INTEGER) = CAST((end_ts - since) / width AS INTEGER)
      AND abs(min) < 9e999 AND abs(max) < 9e999 AS is_whole
  FROM given CROSS JOIN _counter_block
  WHERE track_id = :track AND min IS NOT NULL
),
pieces (ts, low, high, id) AS (
  SELECT start_ts, min, max, last_id FROM blocks WHERE is_whole
  UNION ALL
  SELECT ts, value, value, id FROM blocks CROSS JOIN counter ON track_id = :track AND id BETWEEN first_id AND last_id
  WHERE NOT is_whole AND abs(value) < 9e999
),
parts AS (
  SELECT CAST((ts - since) / width AS INTEGER) AS bucket, min(low) AS low, max(high) AS high, max(id) AS id
  FROM given CROSS JOIN pieces
  GROUP BY bucket
)
SELECT bucket, low, high, value AS last FROM parts CROSS JOIN counter USING (id) ORDER BY bucket;
