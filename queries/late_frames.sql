-- Which frames were the latest?
--
-- A row is a frame that ended after it was expected to, or that the timeline marks as janky or dropped. `overrun_ms` is
-- its end less the expected one. An app's frame has the ids and times of the slices that made it: Choreographer#doFrame
-- on the UI thread, and DrawFrame on the render thread. To see what else its process was doing, give its ts and pid to
-- slowest_slices or slice_states as :from and :pid.
--
-- :from     (time) Start of the window, in nanoseconds on the trace's clock.
-- :to       (time) End of the window, which is not part of it.
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: No frame was late, or the trace lacks Perfetto's android.surfaceflinger.frametimeline data source, on
-- Android 12 or later.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
processes AS (
  SELECT upid FROM process
  WHERE iif(:process <> '', name GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
frames AS (
  SELECT upid, display_frame_token, surface_frame_token, id, ts, dur, layer_name, jank_type, present_type,
    NULL AS expected_end
  FROM given CROSS JOIN actual_frame_timeline_slice
  WHERE dur >= 0 AND ts >= since AND ts < until
  UNION ALL
  SELECT upid, display_frame_token, surface_frame_token, NULL, NULL, NULL, NULL, NULL, NULL, ts + dur
  FROM expected_frame_timeline_slice
  WHERE dur >= 0
),
paired AS (
  SELECT *, max(expected_end) OVER (PARTITION BY upid, display_frame_token, surface_frame_token) AS deadline
  FROM frames
  WHERE upid IN processes
),
latest AS MATERIALIZED (
  SELECT *, ts + dur - deadline AS overrun FROM paired
  WHERE overrun > 0 OR jank_type NOT IN ('None', 'Unspecified') OR present_type = 'Dropped Frame'
  ORDER BY overrun DESC, id
  LIMIT ifnull(nullif(:limit, ''), 20)
),
-- The second word of those slices' names is the frame's token.
names AS NOT MATERIALIZED (
  SELECT id AS name_id, text GLOB 'D*' AS is_draw, CAST(substr(text, instr(text, ' ')) AS INTEGER) AS token FROM _string
  WHERE text GLOB 'Choreographer#doFrame* *' OR text GLOB 'DrawFrame* *'
),
-- Of several slices of one kind, the longest.
steps AS MATERIALIZED (
  SELECT t.upid, token, is_draw, s.id, max(dur) AS dur
  FROM (SELECT 1 FROM track WHERE type = 'android_actual_frame_timeline' LIMIT 1)
  CROSS JOIN _slice s CROSS JOIN names USING (name_id)
  CROSS JOIN _track k ON k.id = track_id CROSS JOIN thread t USING (utid)
  WHERE s.name_id IN (SELECT name_id FROM names WHERE token IN (SELECT surface_frame_token FROM latest))
  GROUP BY 1, 2, 3
)
SELECT f.id, ts, name AS process, pid, layer_name, f.dur / 1e6 AS dur_ms, overrun / 1e6 AS overrun_ms, jank_type,
  ui.id AS do_frame_id, nullif(ui.dur, -1) / 1e6 AS do_frame_ms,
  draw.id AS draw_frame_id, nullif(draw.dur, -1) / 1e6 AS draw_frame_ms
FROM latest f
CROSS JOIN process USING (upid)
LEFT JOIN steps ui ON ui.upid = f.upid AND ui.token = surface_frame_token AND NOT ui.is_draw
LEFT JOIN steps draw ON draw.upid = f.upid AND draw.token = surface_frame_token AND draw.is_draw
ORDER BY overrun DESC, f.id
LIMIT -1
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  ELSE '$[0]' END);
