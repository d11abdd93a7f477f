-- The shape of the counter track :track, with the trace cut into :buckets equal parts. A part with no value has no row.
SELECT bucket, low, high, (SELECT value FROM counter WHERE id = last_id) AS last
FROM (SELECT CAST((ts - start_ts) / ((end_ts - start_ts + 1.0) / :buckets) AS INTEGER) AS bucket,
             min(value) AS low, max(value) AS high, max(id) AS last_id
      FROM trace_bounds CROSS JOIN counter
      WHERE track_id = :track AND value IS NOT NULL
      GROUP BY bucket)
ORDER BY bucket
LIMIT :buckets;
