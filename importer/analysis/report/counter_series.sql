-- The shape of the counter track :track, with the trace cut into :buckets equal parts. A part with no value has no row.
-- Each part is a range of the index, which spares a sort.
WITH RECURSIVE numbers (bucket) AS (SELECT 0 UNION ALL SELECT bucket + 1 FROM numbers LIMIT :buckets),
parts AS MATERIALIZED (
  SELECT bucket, (
    SELECT json_array(min(value), max(value), max(id)) FROM counter
    WHERE track_id = :track AND abs(value) < 9e999
      AND ts >= start_ts + (end_ts - start_ts + 1) * bucket / :buckets
      AND ts < start_ts + (end_ts - start_ts + 1) * (bucket + 1) / :buckets) AS found
  FROM (SELECT * FROM trace_bounds LIMIT 1) CROSS JOIN numbers
)
SELECT bucket, found ->> 0 AS low, found ->> 1 AS high, value AS last
FROM parts CROSS JOIN counter ON id = found ->> 2
ORDER BY bucket;
