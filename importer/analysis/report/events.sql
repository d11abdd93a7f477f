-- What a report can draw a flame graph of: the events, the default first, then what else `flame_graph` offers.
SELECT name, unit, is_sampled FROM (
  SELECT name, max(unit) AS unit, 1 AS is_sampled, iif(max(is_default), -1, min(id)) AS position
  FROM sample_event GROUP BY name
  UNION ALL VALUES ('off_cpu', 'ns', 0, 0), ('heap', 'bytes', 0, 1), ('heap_allocated', 'bytes', 0, 2)
)
ORDER BY is_sampled DESC, position;
