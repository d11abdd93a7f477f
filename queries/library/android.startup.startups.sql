-- App launches, from the slices that the activity manager writes, which differ between versions of Android.
-- Needs the atrace category am.

CREATE TABLE _android_startup_process (
  -- A startup and a process that took part in it; one row with a NULL upid if none did. It is stored because it is
  -- small, takes a scan of all slices to find, and has most questions about launches built on it.
  row INTEGER NOT NULL, -- the same for the rows of one startup, whose startup_id need not be unique
  startup_id INTEGER,
  ts INTEGER NOT NULL,
  ts_end INTEGER NOT NULL,
  dur INTEGER NOT NULL,
  package TEXT,
  upid INTEGER REFERENCES process (upid),
  pid INTEGER,
  startup_type TEXT,
  machine_id INTEGER NOT NULL REFERENCES machine (id)
) IF NAMED ('launching*', 'activityResume') AS
WITH
marks AS MATERIALIZED (
  SELECT * FROM slices_where!(name GLOB 'launching*' OR name GLOB 'MetricsLogger:*' OR name = 'activityResume')
),
version AS MATERIALIZED (
  SELECT machine_id, ifnull(
    (SELECT int_value FROM metadata d WHERE d.name = 'android_sdk_version' AND d.machine_id = marks.machine_id),
    max(CASE WHEN name GLOB 'launchingActivity#*:*' THEN 33 WHEN name GLOB 'MetricsLogger:*' THEN 29 ELSE 28 END)
  ) AS sdk
  FROM marks
  GROUP BY machine_id
),
launches AS (
  SELECT m.id, m.machine_id, ts, ts + dur AS ts_end, second!(m.name, ': ') AS package
  FROM marks m CROSS JOIN process p USING (upid)
  WHERE m.name GLOB 'launching: *' AND ifnull(p.name = 'system_server', 1)
),

-- From SDK 33, the instant "launchingActivity#N:completed-TYPE:PACKAGE" describes the slice "launchingActivity#N".
completions AS (
  SELECT DISTINCT machine_id, CAST(before!(name, ':') AS TEXT) AS name, third!(name, ':') AS package,
    CASE second!(name, ':') WHEN 'completed-cold' THEN 'cold' WHEN 'completed-warm' THEN 'warm'
      WHEN 'completed-hot' THEN 'hot' END AS own_type
  FROM _many CROSS JOIN marks
  WHERE dur = 0 AND name GLOB 'launchingActivity#*:completed*:*' AND name NOT GLOB '*:completed-same-process:*'
),

-- From 29 to 32, a startup begins with its intent, if just one launch follows that, and finishes, before the next.
intents AS (
  SELECT id, machine_id, ts, lead(ts, 1, trace_end!()) OVER (PARTITION BY machine_id ORDER BY ts) AS until FROM marks
  WHERE name = 'MetricsLogger:launchObserverNotifyIntentStarted'
),
intended AS (
  SELECT i.machine_id, i.ts, max(l.ts_end) AS ts_end, max(package) AS package
  FROM _many CROSS JOIN overlaps!(intents, (
    SELECT id, machine_id, ts, ts FROM marks
    WHERE name = 'MetricsLogger:launchObserverNotifyActivityLaunchFinished' OR id IN (SELECT id FROM launches)))
  CROSS JOIN intents i ON i.id = left_id
  LEFT JOIN launches l ON l.id = right_id
  GROUP BY i.id
  HAVING count(l.id) = 1 AND count(*) > 1 AND max(l.ts_end) BETWEEN i.ts AND until
),

-- Up to 28, a hot start has no launch: it is an activity that resumes by itself, until the next frame is drawn.
resumes AS (
  SELECT m.id, m.machine_id, ts, coalesce(p.name, t.name, 'unknown') AS package
  FROM marks m CROSS JOIN thread t USING (utid) CROSS JOIN process p ON p.upid = t.upid
  WHERE m.name = 'activityResume' AND is_main_thread
),
frames AS (
  SELECT machine_id, ts, min(ts + dur) AS ts_end FROM android_frames CROSS JOIN thread ON utid = ui_thread_utid
  GROUP BY machine_id, ts
),
resumed AS MATERIALIZED (
  SELECT r.machine_id, r.ts, f.ts_end, package
  FROM _many
  CROSS JOIN least_from!((SELECT id, machine_id, ts + 1 FROM resumes), (SELECT machine_id, ts, ts FROM frames))
  CROSS JOIN resumes r ON r.id = probe_id
  CROSS JOIN frames f ON f.ts = least AND f.machine_id = r.machine_id
  WHERE r.id NOT IN (
    SELECT right_id
    FROM overlaps!((SELECT id, machine_id, ts, ts_end FROM launches), (SELECT id, machine_id, ts, ts FROM resumes)))
),

unnumbered AS (
  SELECT s.*, NULL AS own_type FROM version CROSS JOIN intended s USING (machine_id) WHERE sdk BETWEEN 29 AND 32
  UNION ALL
  SELECT machine_id, ts, ts_end, package, NULL FROM version CROSS JOIN launches USING (machine_id) WHERE sdk < 29
  UNION ALL
  SELECT s.*, 'hot' FROM version CROSS JOIN resumed s USING (machine_id) WHERE sdk < 29
),
startups AS MATERIALIZED (
  SELECT row_number() OVER () AS row, * FROM (
    SELECT CAST(after!(name, '#') AS INTEGER) AS startup_id, machine_id, ts, ts + dur AS ts_end, package, own_type
    FROM _many CROSS JOIN version CROSS JOIN marks USING (machine_id)
    CROSS JOIN completions USING (machine_id, name)
    WHERE sdk >= 33 AND dur > 0
    UNION ALL
    SELECT row_number() OVER (ORDER BY ts) - 1, * FROM unnumbered)
),

-- A process of the package takes part if its main thread resumes an activity. What else it had to do gives the type.
resumers AS MATERIALIZED (
  SELECT k.id AS track_id, upid, pid, k.machine_id, package_name,
    iif(k.machine_id IN (SELECT machine_id FROM package_list), NULL, process_name) AS process_name
  FROM android_process_metadata JOIN thread USING (upid) JOIN thread_track k USING (utid)
  WHERE is_main_thread AND utid IN (SELECT utid FROM marks WHERE name = 'activityResume')
),
candidates AS MATERIALIZED (
  SELECT s.*, upid, pid, (
      SELECT CASE
          WHEN NOT max(name = 'activityResume') THEN NULL
          WHEN NOT max(name = 'activityStart') THEN 'hot'
          WHEN NOT max(name = 'bindApplication') THEN 'warm'
          WHEN count(*) THEN 'cold'
        END
      FROM _placed_slice l
      WHERE l.track_id = r.track_id AND l.ts >= s.ts AND l.ts < s.ts_end AND l.name_id IN (
        SELECT id FROM _string WHERE text IN ('bindApplication', 'activityStart', 'activityResume'))) AS seen_type
  FROM startups s LEFT JOIN resumers r
    ON r.machine_id = s.machine_id AND (package_name = package OR instr(process_name, package) = 1)
)
SELECT row, startup_id, ts, ts_end, ts_end - ts, package,
  iif(seen_type IS NULL, NULL, upid), iif(seen_type IS NULL, NULL, pid), ifnull(own_type, seen_type), machine_id
FROM (SELECT *, row_number() OVER (PARTITION BY row ORDER BY seen_type IS NULL, upid) AS place FROM candidates)
WHERE seen_type IS NOT NULL OR place = 1;

CREATE INDEX _android_startup_process_by_row ON _android_startup_process (row);

CREATE VIEW android_startups (
  -- A launch of an app.
  startup_id INTEGER, -- the system's number for it; before Android 13, a count from 0
  ts INTEGER,         -- when it began
  ts_end INTEGER,     -- when it ended
  dur INTEGER,        -- how long it took
  package TEXT,       -- the app
  startup_type TEXT   -- cold, warm or hot; NULL if the trace does not show
) AS
SELECT startup_id, ts, ts_end, dur, package, max(startup_type) AS startup_type
FROM _android_startup_process
GROUP BY row;

CREATE VIEW android_startup_processes (
  -- A process of the launched package that resumed an activity during a startup.
  startup_id INTEGER, -- joins android_startups
  upid INTEGER,       -- the process
  pid INTEGER,        -- its id in the system
  startup_type TEXT   -- cold, warm or hot
) AS
SELECT * FROM _android_startup_process WHERE upid IS NOT NULL;

CREATE VIEW android_startup_threads (
  -- Each thread of a startup's processes. Other columns are as in `android_startups` and `thread_slice`.
  startup_id INTEGER,
  ts INTEGER,
  dur INTEGER,
  upid INTEGER,
  pid INTEGER,
  utid INTEGER,
  tid INTEGER,
  thread_name TEXT,
  is_main_thread INTEGER
) AS
SELECT *, name AS thread_name FROM _android_startup_process JOIN thread USING (upid);

CREATE VIEW android_thread_slices_for_all_startups (
  -- The slices that a startup's threads began during it, whole. Other columns are as in `thread_slice`.
  startup_ts INTEGER,     -- when the startup began
  startup_ts_end INTEGER, -- when it ended
  startup_id INTEGER,     -- joins android_startups
  utid INTEGER,
  tid INTEGER,
  thread_name TEXT,
  is_main_thread INTEGER,
  arg_set_id INTEGER,
  slice_id INTEGER,       -- joins slice.id
  slice_name TEXT,        -- the slice's name
  slice_ts INTEGER,       -- when it began
  slice_dur INTEGER       -- -1 if it never ended
) AS
SELECT t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, startup_id, utid, tid, thread_name, is_main_thread,
  arg_set_id, s.id AS slice_id, s.name AS slice_name, s.ts AS slice_ts, s.dur AS slice_dur
FROM android_startup_threads t
CROSS JOIN thread_track k USING (utid)
CROSS JOIN slice s ON s.track_id = k.id AND s.ts BETWEEN t.ts AND t.ts + t.dur;
