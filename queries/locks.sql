-- Which lock was fought over, and who held it?
--
-- A row is the waits for one lock from one function, while one thread held it. `lock` is the variable that the futex
-- lies in, or else its address. The functions are the program's own innermost ones, and the holder's is where it let
-- go. A wait that outlasted several holders counts under the one that took up most of it. Condition variables, joins,
-- semaphores and barriers are left out. So are Java's locks, but for Android's monitor contention. To see what the
-- holder was doing, give wait_chain a waiting thread.
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :thread   (text) Only the waits of threads whose name matches this GLOB pattern.
-- :tid      (integer) Only the waits of this thread id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :lock     (text) Only locks whose name matches this GLOB pattern.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: No thread waited for a lock, or the trace has no futex calls.
-- For perf: record with `tr2sql record --waits`.
-- For perfetto: for an Android app's Java locks, record the atrace category dalvik.
WITH
-- This needs the indexes _sample_by_thread and _off_cpu_sample_by_thread.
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
-- A futex that processes share is known by its place in a file, since each may have it at another address.
calls AS MATERIALIZED (
  SELECT *, CASE WHEN NOT is_private THEN ifnull((
      SELECT m.name || ' ' || file_offset FROM _sample_memory CROSS JOIN stack_profile_mapping m ON m.id = mapping_id
      WHERE sample_id = c.id), address) ELSE upid || ' ' || address END AS futex
  FROM _futex_call c
),
-- What the frames of libc or the runtime, and the first of the program's, say that a stack is waiting in.
frames (callsite_id, next_id, purpose, is_last) AS (
  SELECT DISTINCT callsite_id, callsite_id, NULL, FALSE FROM calls WHERE action <> 'wake'
  UNION ALL
  SELECT callsite_id, parent_id, (
      SELECT CASE
        WHEN name GLOB '*cond_*wait*' OR name GLOB '*condition_variable*' OR name GLOB '*[Cc]ondvar*' THEN 'condition'
        WHEN is_own THEN iif(lower(name) GLOB '*mutex*' OR '_' || lower(name) GLOB '*[^bc]lock*', 'lock', NULL)
        WHEN name GLOB '*[Mm]utex*' OR name GLOB '*[Rr]w[Ll]ock*' OR name GLOB '*lll_lock*' THEN 'lock'
        WHEN name GLOB '*join*' OR name GLOB '*sem_*' OR name GLOB '*semaphore*' OR name GLOB '*[Bb]arrier*'
          OR name GLOB '*latch*' OR name GLOB '*atomic*' OR name GLOB '*future*' OR name GLOB '*[Pp]ark*'
          OR name GLOB 'runtime.*' OR name GLOB '*[Gg][Oo][Mm][Pp]_*' THEN 'other'
        END AS purpose
      FROM _frame_function f WHERE f.frame_id = site.frame_id AND purpose IS NOT NULL ORDER BY position),
    (SELECT max(is_own) FROM _frame_function f WHERE f.frame_id = site.frame_id)
  FROM frames CROSS JOIN stack_profile_callsite site ON site.id = next_id
  WHERE purpose IS NULL AND NOT is_last
),
purposes AS MATERIALIZED (
  SELECT callsite_id, purpose FROM frames WHERE purpose IS NOT NULL
),
-- Where the stack does not tell, the values do: the usual locks sleep only while their word is 2 or 3. A condition
-- variable ends its wait by taking a mutex, with a plain FUTEX_WAIT, and that is contention like any other.
usual AS MATERIALIZED (
  SELECT futex FROM calls WHERE action = 'wait' GROUP BY futex HAVING min(value IN (2, 3))
),
waits AS MATERIALIZED (
  SELECT id, ts, end_ts, utid, upid, address, futex, callsite_id
  FROM (
    SELECT c.*, (SELECT end_ts FROM _futex_return r WHERE r.id = c.id) AS end_ts
    FROM given CROSS JOIN calls c LEFT JOIN purposes USING (callsite_id)
    WHERE ts >= since AND ts < until AND utid IN threads AND (action = 'lock' OR action = 'wait' AND (
      purpose = 'lock' OR (purpose IS NULL OR purpose = 'condition' AND command = 0) AND futex IN usual))
    LIMIT -1)
  WHERE end_ts IS NOT NULL
),
-- A contended lock is released with a wake, so the time since the wake before is that thread's hold. The holds of each
-- futex are numbered in order, and each end of a wait learns the number of the last before it.
moments AS MATERIALIZED (
  SELECT *, sum(is_release) OVER (ORDER BY futex, ts ROWS UNBOUNDED PRECEDING) AS number FROM (
    SELECT futex, ts, TRUE AS is_release, id, utid, callsite_id FROM calls
    WHERE action = 'wake' AND futex IN (SELECT futex FROM waits)
    UNION ALL
    SELECT futex, iif(side < 0, ts, end_ts), FALSE, id, NULL, NULL FROM _side CROSS JOIN waits)
),
holds AS MATERIALIZED (
  SELECT number, futex, utid, callsite_id, ts AS end_ts, lag(ts, 1, 0) OVER (PARTITION BY futex ORDER BY number) AS ts
  FROM moments WHERE is_release
),
-- A wait that timed out saw no release, and is put down to the next.
overlaps (id, futex, ts, number, last) AS (
  SELECT id, futex, min(ts), min(number) + 1, max(number) FROM moments WHERE NOT is_release GROUP BY id
  UNION ALL
  SELECT id, futex, ts, number + 1, last FROM overlaps WHERE number < last
),
holders AS MATERIALIZED (
  SELECT id, utid, callsite_id, max(h.end_ts - max(h.ts, o.ts))
  FROM overlaps o CROSS JOIN holds h USING (number, futex)
  GROUP BY id
),
sums AS MATERIALIZED (
  SELECT min(id) AS id, upid, address, w.callsite_id, h.callsite_id AS holder_callsite_id, h.utid AS holder_utid,
    count(*) AS waits, sum(end_ts - ts) AS total, max(end_ts - ts) AS longest
  FROM waits w LEFT JOIN holders h USING (id)
  GROUP BY upid, address, w.callsite_id, h.callsite_id, h.utid
),
named AS MATERIALIZED (
  SELECT ifnull((SELECT variable FROM sample_memory WHERE sample_id = sums.id), printf('0x%llx', address)) AS lock,
    upid,
    (SELECT own_function FROM _callsite_function f WHERE f.callsite_id = sums.callsite_id) AS waiter_function,
    (SELECT own_function FROM _callsite_function f WHERE f.callsite_id = holder_callsite_id) AS holder_function,
    (SELECT name FROM thread WHERE utid = holder_utid) AS holder_thread, waits, total, longest
  FROM sums
  UNION ALL
  -- The runtime does not say which object is locked. The holder's class is the nearest thing to a name.
  SELECT ifnull(lock_name, 'monitor in ' || rtrim(rtrim(method, replace(method, '.', '')), '.')), upid,
    short_blocked_method, method, blocking_thread_name, 1, dur, dur
  FROM given CROSS JOIN (SELECT *, short_blocking_method AS method FROM android_monitor_contention)
  WHERE ts >= since AND ts < until AND blocked_utid IN threads
)
SELECT lock, p.name AS process, pid, waiter_function, holder_function, holder_thread,
  sum(waits) AS waits, sum(total) / 1e6 AS total_ms, max(longest) / 1e6 AS max_ms
FROM named LEFT JOIN process p USING (upid)
WHERE iif(:lock <> '', lock GLOB :lock OR lock = :lock, TRUE)
GROUP BY lock, upid, waiter_function, holder_function, holder_thread
ORDER BY total_ms DESC, lock, upid, waiter_function, holder_function, holder_thread
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  ELSE '$[0]' END);
