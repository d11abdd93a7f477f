-- Waits for Java locks. Needs the atrace category dalvik. The runtime says all in the slice's name, on one line:
--
--   monitor contention with owner worker (203) at void a.B.put(int)(B.java:10) waiters=0
--   blocking from int a.B.size()(B.java:20)

-- Of "void a.B.put(int)(B.java:10)...", what precedes the second parenthesis. NULL if there is none at all.
CREATE MACRO java_method(text) AS before!($text, '(') || '(' || second!($text, '(');

CREATE VIEW _android_monitor_contention AS
WITH RECURSIVE
phrases AS MATERIALIZED (
  SELECT id AS name_id, between!(text, 'with owner ', ' (') AS blocking_thread_name,
    CAST(after!(text, ' (') AS INTEGER) AS blocking_tid, CAST(after!(text, 'waiters=') AS INTEGER) AS waiter_count,
    second!(text, ') at ') AS holder, second!(text, 'blocking from ') AS waiter, after!(text, ')(') AS sources
  FROM _string
  WHERE text GLOB 'monitor contention*'
),
methods AS MATERIALIZED (
  SELECT *, java_method!(holder) AS blocking_method, java_method!(waiter) AS blocked_method FROM phrases
),
names AS MATERIALIZED (
  SELECT name_id, blocking_thread_name, blocking_tid, waiter_count, blocking_method, blocked_method,
    before!(second!(blocking_method, ' '), '(') AS short_blocking_method,
    before!(second!(blocked_method, ' '), '(') AS short_blocked_method,
    before!(sources, ')') AS blocking_src, between!(sources, ')(', ')') AS blocked_src
  FROM methods
),
-- A waiting thread does nothing else, so any other child means that the slice's end was lost.
waits AS (
  SELECT id, ts, dur, track_id, parent_id, name_id, utid FROM slices_where!(name GLOB 'monitor contention*') s
  WHERE dur >= 0 AND (
    NOT EXISTS (SELECT * FROM _slice WHERE parent_id = s.id AND track_id = s.track_id)
    OR EXISTS (SELECT * FROM slice child
               WHERE parent_id = s.id AND track_id = s.track_id AND name GLOB 'Lock contention*'
               AND NOT EXISTS (SELECT * FROM _slice WHERE parent_id = child.id AND track_id = s.track_id)))
),
ancestors AS (
  SELECT id, parent_id AS ancestor_id FROM waits
  UNION ALL
  SELECT a.id, parent_id FROM ancestors a CROSS JOIN _slice s ON s.id = ancestor_id WHERE parent_id IS NOT NULL
),
replies AS (
  SELECT a.id, min(s.id) AS binder_reply_id, s.ts AS binder_reply_ts
  FROM ancestors a CROSS JOIN slice s ON s.id = ancestor_id
  WHERE name = 'binder reply'
  GROUP BY a.id
),
-- A lock X has a name if the wait lies between slices "X_lock_acquire" and "X_lock_held".
neighbours AS MATERIALIZED (
  SELECT *, (SELECT name FROM slice p WHERE p.track_id = w.track_id AND p.ts <= w.ts AND p.id < w.id
             ORDER BY p.ts DESC, p.id DESC) AS previous
  FROM waits w
),
threads AS MATERIALIZED (SELECT utid, tid, upid, is_main_thread FROM thread)
SELECT blocking_method, blocked_method, short_blocking_method, short_blocked_method, blocking_src, blocked_src,
  waiter_count, t.utid AS blocked_utid, t.name AS blocked_thread_name, owner.utid AS blocking_utid,
  blocking_thread_name, blocking_tid, t.upid, p.name AS process_name, w.id, w.ts, w.dur,
  monotonic_dur!(t.machine_id, w.ts, w.dur) AS monotonic_dur, track_id, t.is_main_thread AS is_blocked_thread_main,
  t.tid AS blocked_thread_tid, owner.is_main_thread AS is_blocking_thread_main, owner.tid AS blocking_thread_tid,
  binder_reply_id, binder_reply_ts, iif(binder_reply_id IS NULL, NULL, t.tid) AS binder_reply_tid, p.pid,
  CASE WHEN previous GLOB '*_lock_acquire' THEN
    CASE substr(previous, 1, length(previous) - length('acquire')) || 'held'
      WHEN iif(following_name!(0) GLOB 'Lock contention*', following_name!(1), following_name!(0))
      THEN substr(previous, 1, length(previous) - length('_lock_acquire'))
    END
  END AS lock_name
FROM _many CROSS JOIN neighbours w
CROSS JOIN names USING (name_id)
CROSS JOIN thread t USING (utid)
LEFT JOIN process p ON p.upid = t.upid
LEFT JOIN threads owner ON owner.tid = blocking_tid AND owner.upid = t.upid
LEFT JOIN replies ON replies.id = w.id
WHERE short_blocking_method IS NOT NULL AND short_blocked_method IS NOT NULL;

-- The name of a slice that begins after the slice `w` on its track.
CREATE MACRO following_name(skipped) AS
(SELECT name FROM slice n WHERE n.track_id = w.track_id AND n.ts >= w.ts AND n.id > w.id
 ORDER BY n.ts, n.id LIMIT 1 OFFSET $skipped);

CREATE VIEW android_monitor_contention (
  -- A wait of one thread, the blocked one, for a Java lock that another held, the blocking one.
  blocking_method TEXT,            -- where the holder took the lock, with its types
  blocked_method TEXT,             -- where the waiter asked for it
  short_blocking_method TEXT,      -- blocking_method without types
  short_blocked_method TEXT,       -- blocked_method without types
  blocking_src TEXT,               -- the holder's file and line
  blocked_src TEXT,                -- the waiter's file and line
  waiter_count INTEGER,            -- how many other threads were waiting already
  blocked_utid INTEGER,            -- the waiter; joins thread
  blocked_thread_name TEXT,        -- its name
  blocking_utid INTEGER,           -- the holder, if the trace knows that thread
  blocking_thread_name TEXT,       -- its name, as the runtime gave it
  blocking_tid INTEGER,            -- its id in the system, as the runtime gave it
  upid INTEGER,                    -- their process
  process_name TEXT,               -- its name
  id INTEGER,                      -- joins slice.id
  ts INTEGER,                      -- when the wait began
  dur INTEGER,                     -- how long it took
  monotonic_dur INTEGER,           -- dur without the time suspended
  track_id INTEGER,                -- the slice's track
  is_blocked_thread_main INTEGER,  -- 1 if the waiter is the main thread
  blocked_thread_tid INTEGER,      -- the waiter's id in the system
  is_blocking_thread_main INTEGER, -- 1 if the holder is the main thread
  blocking_thread_tid INTEGER,     -- blocking_tid, if the trace knows that thread
  binder_reply_id INTEGER,         -- the binder call that the waiter was serving, if any; joins slice.id
  binder_reply_ts INTEGER,         -- when it took that call
  binder_reply_tid INTEGER,        -- the thread that took it
  pid INTEGER,                     -- the process's id in the system
  lock_name TEXT                   -- for the few locks that the system traces by name
) AS
SELECT * FROM _android_monitor_contention;

CREATE VIEW android_monitor_contention_chain (
  -- Each wait for a lock, once for each wait that its holder was in.
  -- Other columns are as in `android_monitor_contention`.
  parent_id INTEGER, -- the wait that the holder was in when this one began, or NULL
  blocking_method TEXT,
  blocked_method TEXT,
  short_blocking_method TEXT,
  short_blocked_method TEXT,
  blocking_src TEXT,
  blocked_src TEXT,
  waiter_count INTEGER,
  blocked_utid INTEGER,
  blocked_thread_name TEXT,
  blocking_utid INTEGER,
  blocking_thread_name TEXT,
  blocking_tid INTEGER,
  upid INTEGER,
  process_name TEXT,
  id INTEGER,
  ts INTEGER,
  dur INTEGER,
  monotonic_dur INTEGER,
  track_id INTEGER,
  is_blocked_thread_main INTEGER,
  blocked_thread_tid INTEGER,
  is_blocking_thread_main INTEGER,
  blocking_thread_tid INTEGER,
  binder_reply_id INTEGER,
  binder_reply_ts INTEGER,
  binder_reply_tid INTEGER,
  pid INTEGER,
  child_id INTEGER,  -- the first wait that has this one as a parent
  lock_name TEXT
) AS
WITH
waits AS (SELECT * FROM _android_monitor_contention),
links AS (
  SELECT left_id AS parent_id, right_id AS id
  FROM overlaps_among!((
    SELECT id, CAST(iif(side > 0, blocked_utid, blocking_utid) AS INTEGER), ts, ts + dur * (side > 0), side > 0
    FROM waits CROSS JOIN _side))
),
children AS (
  SELECT parent_id AS id, min(id) AS child_id FROM links GROUP BY parent_id
)
SELECT * FROM _many CROSS JOIN waits LEFT JOIN links USING (id) LEFT JOIN children USING (id);
