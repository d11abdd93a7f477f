-- Which frames were the latest?
--
-- A row is a frame that ended after it was expected to, and `overrun_ms` says by how much. To see what its process was
-- doing, give its ts and pid to slowest_slices or slice_states as :from and :pid.
--
-- :from     Start of the window, in nanoseconds on the trace's clock.
-- :to       End of the window, which is not part of it.
-- :process  Only processes whose name matches this GLOB pattern.
-- :pid      Only this process id.
-- :limit    How many rows; -1 for all. [20]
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
),
frames AS (
  SELECT upid, display_frame_token, surface_frame_token, id, ts, dur, layer_name, jank_type, NULL AS expected_end
  FROM given CROSS JOIN actual_frame_timeline_slice
  WHERE dur >= 0 AND ts >= since AND ts < until
  UNION ALL
  SELECT upid, display_frame_token, surface_frame_token, NULL, NULL, NULL, NULL, NULL, ts + dur
  FROM expected_frame_timeline_slice
  WHERE dur >= 0
),
paired AS (
  SELECT *, max(expected_end) OVER (PARTITION BY upid, display_frame_token, surface_frame_token) AS deadline
  FROM frames
  WHERE upid IN processes
)
SELECT paired.id, ts, name AS process, pid, layer_name, dur / 1e6 AS dur_ms,
  (ts + dur - deadline) / 1e6 AS overrun_ms, jank_type
FROM paired CROSS JOIN process USING (upid)
WHERE ts + dur > deadline
ORDER BY overrun_ms DESC, paired.id
LIMIT ifnull(nullif(:limit, ''), 20);
