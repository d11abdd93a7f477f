CREATE VIEW _event_choice AS SELECT
  -- The event that each value of a query's :event picks: '' picks the default, and a name picks its own. A name may
  -- lack its modifiers (cycles for cycles:ppp, cpu/cycles/ for cpu/cycles/P) if just one name then fits.
  -- off_cpu picks -1, which stands for the rows of off_cpu_sample, weighed by their dur.
  word,
  min(id) AS event_id
FROM (
  SELECT '' AS word, id, name FROM sample_event WHERE is_default
  UNION ALL
  SELECT name, id, name FROM sample_event WHERE name <> ''
  UNION ALL
  SELECT 'off_cpu', -1, '' WHERE 'off_cpu' NOT IN (SELECT name FROM sample_event)
  UNION ALL
  SELECT rtrim(stem, ':'), id, name FROM (SELECT rtrim(name, 'ukhIGHpPSDWebRX') AS stem, id, name FROM sample_event)
  WHERE stem GLOB '?*[:/]' AND rtrim(stem, ':') NOT IN (SELECT name FROM sample_event))
WHERE id = -1 OR id IN (SELECT event_id FROM _event_weight)
GROUP BY word
HAVING count(DISTINCT name) = 1;

CREATE VIEW _off_cpu_stack AS SELECT
  -- What :event weighs when it is off_cpu, with the CPU that the thread left. No rows if an event has that name.
  ts, dur, utid, callsite_id, (SELECT cpu FROM _sample s WHERE s.utid = o.utid AND s.ts = o.ts) AS cpu
FROM off_cpu_sample o
WHERE 'off_cpu' NOT IN (SELECT name FROM sample_event);

CREATE VIEW _heap_stack AS SELECT
  -- What :event weighs when it is heap or heap_allocated. No rows for a word that picks an event.
  kind, ts, upid, callsite_id, size
FROM (SELECT 'heap' AS kind UNION ALL SELECT 'heap_allocated') CROSS JOIN _heap_profile_allocation
WHERE kind NOT IN (SELECT word FROM _event_choice) AND (kind = 'heap' OR size > 0);
