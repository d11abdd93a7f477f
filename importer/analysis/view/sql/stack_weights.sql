-- The weights of :event, each for a node of the call tree or for a callsite. :tids and :pids are joined by commas.
WITH
given AS MATERIALIZED (
  SELECT
    (SELECT event_id FROM _event_choice WHERE word = ifnull(:event, '')) AS event,
    ifnull(:from, -9223372036854775807) AS since,
    ifnull(:to, 9223372036854775807) AS until,
    coalesce(:from, :to) IS NOT NULL AS by_time,
    coalesce(:tids, :pids) IS NOT NULL AS by_thread
),
threads AS MATERIALIZED (
  SELECT utid, upid FROM named_thread
  WHERE tid IN (SELECT value FROM json_each('[' || :tids || ']'))
    OR pid IN (SELECT value FROM json_each('[' || :pids || ']'))
)
SELECT node_id, NULL AS callsite_id, self AS weight FROM given CROSS JOIN _call_weight
WHERE NOT (by_time OR by_thread) AND event_id = event AND self <> 0
UNION ALL
SELECT NULL, callsite_id, weight FROM given CROSS JOIN _sample
WHERE by_time AND NOT by_thread AND +event_id = event AND ts >= since AND ts < until
UNION ALL
SELECT NULL, callsite_id, weight FROM given CROSS JOIN _sample
WHERE by_thread AND +event_id = event AND utid IN (SELECT utid FROM threads) AND ts >= since AND ts < until
UNION ALL
SELECT NULL, callsite_id, dur FROM given CROSS JOIN off_cpu_sample
WHERE event = -1 AND ts >= since AND ts < until
  AND (NOT by_thread OR +utid IN (SELECT utid FROM threads))
UNION ALL
SELECT NULL, callsite_id, size FROM given CROSS JOIN _heap_stack
WHERE kind = :event AND ts >= since AND ts < until
  AND (NOT by_thread OR upid IN (SELECT upid FROM threads));
