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
processes AS MATERIALIZED (
  SELECT upid, name AS process, pid FROM process
  WHERE iif(:process <> '', name GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
),
expected AS MATERIALIZED (
  SELECT upid, display_frame_token, surface_frame_token, max(ts + dur) AS deadline FROM expected_frame_timeline_slice
  WHERE dur >= 0
  GROUP BY 1, 2, 3
),
actual AS MATERIALIZED (
  SELECT id, ts, dur, upid, display_frame_token, surface_frame_token, layer_name, jank_type
  FROM given CROSS JOIN actual_frame_timeline_slice
  WHERE dur >= 0 AND ts >= since AND ts < until
)
SELECT id, ts, process, pid, layer_name, dur / 1e6 AS dur_ms, (ts + dur - deadline) / 1e6 AS overrun_ms, jank_type
FROM actual
CROSS JOIN processes USING (upid)
CROSS JOIN expected ON expected.upid = actual.upid AND expected.display_frame_token IS actual.display_frame_token
  AND expected.surface_frame_token IS actual.surface_frame_token
WHERE ts + dur > deadline
ORDER BY overrun_ms DESC, id
LIMIT ifnull(nullif(:limit, ''), 20);
