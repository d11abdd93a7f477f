-- What was this thread really waiting for?
--
-- While a thread sleeps, its time goes to the thread that will wake it, and while that one sleeps, to its waker in
-- turn. A row is a thread at the end of such a chain, and what it was doing: running, runnable, blocked, sleeping
-- (until a timer or another interrupt), or unknown if the trace does not say. `function` is where it left the CPU, as
-- in off_cpu, and `own_function` is the program's own innermost function there. Running time is shared among the
-- program's own functions by the samples taken in it.
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only threads whose name matches this GLOB pattern.
-- :tid      (integer) Only this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :slice    (integer) Only the time of the slice with this id, on its thread.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- Without wake-ups: No chain can be followed, and the time from a sleep to the next run is unknown.
--
-- If empty: The trace has no scheduling, or the slice is unfinished or belongs to no thread.
-- For perf: record with `tr2sql record --waits`.
-- For simpleperf: record with `-a -c 1 -e sched:sched_switch,sched:sched_waking`.
-- For perfetto: record the linux.ftrace data source with sched/sched_switch and sched/sched_waking.
-- For ftrace: enable the events sched:sched_switch and sched:sched_waking.
WITH
-- This needs the indexes _thread_state_by_thread, _sample_by_thread and _off_cpu_sample_by_thread.
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
asked AS MATERIALIZED (
  SELECT utid, (SELECT min(ts) FROM _thread_state s WHERE s.utid = t.utid) AS start,
    (SELECT ts + dur FROM _thread_state s WHERE s.utid = t.utid AND dur > 0 ORDER BY ts DESC) AS stop
  FROM threads t WHERE (:slice <> '') IS NOT TRUE
  UNION ALL
  SELECT utid, ts, ts + dur FROM _slice s CROSS JOIN _track k ON k.id = track_id
  WHERE s.id = :slice AND utid IN threads AND EXISTS (SELECT * FROM _thread_state)
),
-- perf sees the wake-ups that the recorded threads make. With those, a sleep that has none was ended from outside.
perf_wakeups AS MATERIALIZED (
  SELECT id FROM sample_event WHERE name GLOB 'sched:sched_waking*' OR name GLOB 'sched:sched_wakeup'
),
-- Or by an exit, which perf no longer follows: a join waits for its futex to lose a thread's id, and wait4 for a child.
exits AS MATERIALIZED (
  SELECT c.utid AS waiter, t.end_ts, t.utid AS ended
  FROM _futex_call c CROSS JOIN thread t ON t.tid = c.value AND t.upid = c.upid
  WHERE action = 'wait' AND t.end_ts > c.ts
  UNION ALL
  SELECT waiter.utid, child.end_ts, t.utid
  FROM process child CROSS JOIN thread t ON t.upid = child.upid AND t.is_main_thread
  CROSS JOIN thread waiter ON waiter.upid = child.parent_upid
  WHERE (SELECT user_function FROM _callsite_function WHERE callsite_id = (
    SELECT callsite_id FROM off_cpu_sample WHERE utid = waiter.utid AND ts <= child.end_ts ORDER BY ts DESC))
    GLOB '*wait[34pi]*'
),
firsts AS MATERIALIZED (
  SELECT t.utid, s.ts, s.dur, s.id, s.waker_utid, iif(t.start_ts IS NULL, NULL, nullif(s.waker_utid, 0)) AS creator
  FROM thread t
  LEFT JOIN _thread_state s ON s.id = (SELECT id FROM _thread_state WHERE utid = t.utid ORDER BY ts, id)
),
-- A row is a stretch for which `utid` did not run, and it may be handed on to the thread `next`. So that rows are few,
-- `woken` is the wait for a CPU that followed it, and running is whatever they leave over. `wake_id` is the state that
-- followed. It falls along a chain, so a damaged trace cannot make a circle.
chain (utid, state_id, start, stop, woken, wake_id, is_known, next) AS MATERIALIZED (
  SELECT 0, NULL, max(start, since), min(stop, until), 0, NULL, FALSE, utid FROM given CROSS JOIN asked
  WHERE max(start, since) < min(stop, until)
  UNION ALL
  SELECT s.utid, iif(s.dur < 0, NULL, s.state_id), max(s.ts, start),
    min(stop, iif(s.dur >= 0, s.ts + s.dur,
      ifnull((SELECT ts FROM _thread_state WHERE utid = s.utid AND ts >= s.ts AND id > s.id ORDER BY ts), stop))),
    iif(wake.waker_utid IS NULL, 0, max(min(wake.dur, stop - wake.ts), 0)),
    wake.id,
    (wake.id >= wake_id) IS NOT TRUE
      AND (wake.waker_utid IS NOT NULL OR wake.id IS NOT NULL AND EXISTS (SELECT * FROM perf_wakeups)),
    CASE
      WHEN wake.id IS NULL OR wake.id >= wake_id OR wake.irq_context THEN NULL
      WHEN wake.waker_utid IN (SELECT utid FROM _thread_summary WHERE states > 0) THEN wake.waker_utid
      WHEN wake.waker_utid IS NULL THEN iif(EXISTS (SELECT * FROM perf_wakeups),
        (SELECT ended FROM exits WHERE waiter = s.utid AND end_ts BETWEEN s.ts AND wake.ts ORDER BY end_ts DESC), NULL)
      -- A waker of which nothing else was recorded is worth naming, unless it only passed on a disk's answer.
      WHEN s.state_id NOT IN (SELECT id FROM _string WHERE text GLOB 'D*')
        THEN (SELECT utid FROM thread WHERE utid = wake.waker_utid AND NOT is_idle)
    END
  FROM chain
  CROSS JOIN _thread_state s ON s.utid = next AND s.ts < stop
    AND s.ts >= ifnull((SELECT max(ts) FROM _thread_state WHERE utid = next AND ts <= start), start)
  LEFT JOIN _thread_state wake ON wake.id = iif(s.state_id IN (SELECT id FROM _string WHERE text IN ('R', 'R+')), NULL,
    (SELECT id FROM _thread_state WHERE utid = s.utid AND ts = s.ts + s.dur AND id > s.id))
  WHERE +s.state_id IS NOT (SELECT id FROM _string WHERE text = 'Running')
    AND (s.dur < 0 OR (s.waker_utid IS NULL OR s.ts <= start) AND s.ts + s.dur > start)
  UNION ALL
  -- Before its first state, a thread waits for its creator, or nothing is known.
  SELECT f.utid, NULL, start, min(ifnull(f.ts, stop), stop),
    iif(f.waker_utid IS NULL, 0, max(min(f.dur, stop - f.ts), 0)), f.id, FALSE, iif(f.id < wake_id, creator, NULL)
  FROM chain CROSS JOIN firsts f ON f.utid = next
  WHERE (f.ts <= start) IS NOT TRUE
),
states (kind, state) AS (VALUES (0, 'running'), (1, 'runnable'), (2, 'blocked'), (3, 'sleeping'), (4, 'unknown')),
-- Kind 5 is handed on to the thread `detail`. For the others, that is the callsite at which the thread left the CPU.
totals AS MATERIALIZED (
  SELECT utid, kind, detail, sum(stop - start) AS dur, sum(woken) AS woken
  FROM (
    SELECT utid, start, stop, woken,
      CASE WHEN next IS NOT NULL THEN 5
        WHEN state_id IN (SELECT id FROM _string WHERE text IN ('R', 'R+')) THEN 1
        WHEN NOT is_known THEN 4
        WHEN state_id IN (SELECT id FROM _string WHERE text GLOB 'D*') THEN 2
        ELSE 3 END AS kind,
      ifnull(next, iif(EXISTS (SELECT * FROM off_cpu_sample), (
        SELECT iif(ts + dur > start, callsite_id, NULL) FROM off_cpu_sample o
        WHERE o.utid = chain.utid AND ts <= start ORDER BY ts DESC), NULL)) AS detail
    FROM chain)
  GROUP BY utid << 35 | (ifnull(detail + 1, 0) << 3) | kind -- One integer sorts faster than three.
),
runs AS (
  SELECT utid, sum(dur) AS dur FROM (
    SELECT detail AS utid, dur FROM totals WHERE kind = 5
    UNION ALL
    SELECT utid, -dur - woken FROM totals)
  GROUP BY utid
),
-- The default event shares out the running time, if it is one that comes evenly.
shares AS MATERIALIZED (
  SELECT s.utid, callsite_id, 1.0 * sum(weight) / sum(sum(weight)) OVER (PARTITION BY s.utid) AS share
  FROM (SELECT id FROM sampled_event WHERE is_default AND (name GLOB '*clock*' OR name GLOB '*cycles*')) event
  CROSS JOIN chain
  -- The likelihoods keep SQLite from making an index of its own, by thread alone.
  CROSS JOIN _sample s ON s.utid = next AND likelihood(ts >= start, 0.001) AND likelihood(ts < stop, 0.001)
  WHERE +event_id = event.id AND +weight > 0
  GROUP BY s.utid, callsite_id
),
ends AS (
  SELECT utid, 0 AS kind, callsite_id, dur * ifnull(share, 1) AS dur FROM runs LEFT JOIN shares USING (utid)
  UNION ALL
  SELECT utid, kind, iif(kind = 1, NULL, detail), dur FROM totals WHERE kind < 5
  UNION ALL
  SELECT utid, 1, NULL, woken FROM totals
),
named AS MATERIALIZED (
  SELECT utid, kind, dur,
    (SELECT user_function FROM _callsite_function f WHERE f.callsite_id = ends.callsite_id) AS user_function,
    (SELECT own_function FROM _callsite_function f WHERE f.callsite_id = ends.callsite_id) AS own_function
  FROM ends WHERE dur > 0
)
SELECT process, pid, thread, tid, state, iif(kind = 0, ifnull(own_function, user_function), user_function) AS function,
  sum(dur) / 1e6 AS total_ms, 100.0 * sum(dur) / sum(sum(dur)) OVER () AS total_pct, own_function
FROM named CROSS JOIN named_thread USING (utid) CROSS JOIN states USING (kind)
GROUP BY utid, kind, 6, own_function
ORDER BY total_ms DESC, utid, kind, 6, own_function
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:slice AS INTEGER) <> nullif(:slice, '') THEN 'slice takes a whole number'
  ELSE '$[0]' END);
