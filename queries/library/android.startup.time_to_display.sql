-- How long after its launch an app showed its first frame, and the frame that it reported as complete.

CREATE VIEW android_startup_time_to_display (
  -- For each startup, the time until its frames were drawn. What the trace does not show is NULL.
  startup_id INTEGER,              -- joins android_startups
  time_to_initial_display INTEGER, -- from the startup's start to the end of the first frame's DrawFrame
  time_to_full_display INTEGER,    -- the same for the first frame to end after the app called reportFullyDrawn
  ttid_frame_id INTEGER,           -- the first of those frames; joins android_frames.frame_id
  ttfd_frame_id INTEGER,           -- the second
  upid INTEGER                     -- the process that drew the first
) AS
WITH
-- A startup in which no process took part has those that are named after its package.
apps AS (
  SELECT row, startup_id, ts, ifnull(s.upid, p.upid) AS upid
  FROM _android_startup_process s LEFT JOIN process p ON p.name = iif(s.upid IS NULL, package, NULL)
    AND p.machine_id = s.machine_id
),
reports AS MATERIALIZED (
  SELECT ts, utid, t.upid FROM slices_where!(name GLOB 'reportFullyDrawn*') CROSS JOIN thread t USING (utid)
  WHERE is_main_thread
),
first_reports AS (
  SELECT row, utid, min(r.ts) AS ts FROM apps a CROSS JOIN reports r USING (upid) WHERE r.ts >= a.ts GROUP BY row
),
-- A display is the first frame from a time on. For the initial one (side -1) that is a frame of the process which
-- begins then or later, and for the full one (side 1) a frame of the reporting thread which ends later.
displays AS (
  SELECT row_number() OVER () AS display, row, side, CAST(2 * owner + (side > 0) AS INTEGER) AS key, ts
  FROM (SELECT row, -1 AS side, upid AS owner, ts FROM apps UNION ALL SELECT row, 1, utid, ts FROM first_reports)
),
frames AS (
  SELECT frame_id, upid, CAST(iif(side < 0, 2 * upid, 2 * ui_thread_utid + 1) AS INTEGER) AS key,
    iif(side < 0, f.ts, f.ts + f.dur - 1) AS ts, draw.ts + draw.dur AS drawn_ts
  FROM android_frames f CROSS JOIN _slice draw ON draw.id = draw_frame_id CROSS JOIN _side
  WHERE ui_thread_utid IN (SELECT utid FROM thread WHERE upid IN (SELECT upid FROM apps))
),
firsts AS (
  SELECT row, side, min(frame_id) AS frame_id, upid, drawn_ts
  FROM _many CROSS JOIN least_from!((SELECT display, key, ts FROM displays), (SELECT key, ts, frame_id FROM frames))
  CROSS JOIN displays ON display = probe_id
  CROSS JOIN frames USING (key)
  WHERE frame_id = least
  GROUP BY row, side
)
SELECT startup_id,
  max(iif(side < 0, drawn_ts, NULL)) - ts AS time_to_initial_display,
  max(iif(side > 0, drawn_ts, NULL)) - ts AS time_to_full_display,
  max(iif(side < 0, frame_id, NULL)) AS ttid_frame_id, max(iif(side > 0, frame_id, NULL)) AS ttfd_frame_id,
  max(iif(side < 0, firsts.upid, NULL)) AS upid
FROM _many CROSS JOIN apps LEFT JOIN firsts USING (row)
GROUP BY row;
