-- The way of an input event from the system's dispatcher to an app and back.
-- Needs the atrace categories input and view.

CREATE VIEW android_input_events (
  -- An input event that a window received and acknowledged, once for each frame that it was part of.
  dispatch_latency_dur INTEGER,   -- from when the system sent it until the app received it
  handling_latency_dur INTEGER,   -- from then until the app said that it had finished
  ack_latency_dur INTEGER,        -- from then until the system heard so
  total_latency_dur INTEGER,      -- the sum of those three
  end_to_end_latency_dur INTEGER, -- from read_time until its frame, or the next that was not dropped, was on the screen
  tid INTEGER,                    -- the thread that handled it
  thread_name TEXT,               -- its name
  upid INTEGER,                   -- its process
  pid INTEGER,                    -- that process's id in the system
  process_name TEXT,              -- that process's name
  event_type TEXT,                -- such as MOTION or KEY
  event_action TEXT,              -- such as DOWN or MOVE
  event_seq TEXT,                 -- its number on the channel
  event_channel TEXT,             -- the window's channel
  normalized_event_channel TEXT,  -- the same without the parts that differ from run to run
  input_event_id TEXT,            -- the system's id for it
  read_time INTEGER,              -- when the system read it from the device
  dispatch_track_id INTEGER,      -- the track of the slice that sent it
  dispatch_ts INTEGER,            -- when that slice began
  dispatch_dur INTEGER,           -- how long it took
  receive_ts INTEGER,             -- when the slice that received it began
  receive_dur INTEGER,            -- how long that took
  receive_track_id INTEGER,       -- its track
  frame_id INTEGER,               -- joins android_frames
  is_speculative_frame INTEGER,   -- 1 if it was handled between frames, and frame_id is the next
  event_time INTEGER              -- the device's time for it
) AS
WITH
marks AS (
  SELECT id, ts, dur, track_id, parent_id, utid, machine_id, name_id, substr(name, 1, 1) AS initial FROM slices_where!(
    name GLOB 'sendMessage(*' OR name GLOB 'receiveMessage(*' OR name GLOB 'deliverInputEvent src=*'
    OR name GLOB 'UnwantedInteractionBlocker::notifyMotion*')
),
reads AS MATERIALIZED (
  SELECT machine_id AS read_machine, ts AS read_time, before!(between!(text, 'id=', ','), ')') AS read_id,
    CAST(after!(text, 'eventTime=') AS INTEGER) AS event_time
  FROM marks CROSS JOIN _string ON _string.id = name_id
  WHERE initial = 'U'
),

-- Four messages, such as "sendMessage(inputChannel=NAME, seq=0x1a, type=MOTION)", carry an event: the dispatcher sends
-- it, the app receives it and sends that it has finished, and the dispatcher receives that.
fields AS MATERIALIZED (
  SELECT ts, dur, track_id, parent_id, utid, t.machine_id, initial = 's' AS is_sent,
    t.name = 'InputDispatcher' AS is_system, between!(text, '=', ',') AS channel,
    after!(after!(text, '='), '=') AS rest
  FROM marks CROSS JOIN _string ON _string.id = name_id CROSS JOIN thread t USING (utid)
  WHERE initial IN ('s', 'r') AND t.upid IS NOT NULL
),
messages AS (
  SELECT *, before!(rest, ',') AS seq, replace(channel, '(client)', '(server)') AS server_channel, CASE
      WHEN is_sent THEN CASE is_system WHEN 1 THEN 'dispatch' WHEN 0 THEN 'finish' END
      ELSE CASE between!(rest, '=', ')') IN ('0x2', 'FINISHED') WHEN 1 THEN 'ack' WHEN 0 THEN 'receive' END
    END AS step
  FROM fields
),
exchanges AS (
  SELECT r.ts - d.ts AS dispatch_latency_dur, f.ts - r.ts AS handling_latency_dur, a.ts - f.ts AS ack_latency_dur,
    a.ts - d.ts AS total_latency_dur, f.utid, between!(d.rest, '=', ')') AS event_type, seq AS event_seq,
    d.channel AS event_channel, d.track_id AS dispatch_track_id, d.ts AS dispatch_ts, d.dur AS dispatch_dur,
    r.track_id AS receive_track_id, r.ts AS receive_ts, r.dur AS receive_dur,
    -- Three levels above the dispatch is "prepareDispatchCycleLocked(inputChannel=NAME, id=0x2b)".
    (SELECT between!(after!(cycle.name, '='), '=', ')')
     FROM _slice parent CROSS JOIN _slice grandparent ON grandparent.id = parent.parent_id
     CROSS JOIN _placed_slice cycle ON cycle.id = grandparent.parent_id
     WHERE parent.id = d.parent_id) AS input_event_id
  FROM _many CROSS JOIN messages d
  CROSS JOIN messages r USING (machine_id, seq) CROSS JOIN messages f USING (machine_id, seq)
  CROSS JOIN messages a USING (machine_id, seq)
  WHERE d.step = 'dispatch' AND r.step = 'receive' AND f.step = 'finish' AND a.step = 'ack'
    AND r.server_channel = d.channel AND f.server_channel = d.channel AND a.channel = d.channel
),
channels AS MATERIALIZED (
  SELECT c AS event_channel, before!(second!(c, ' '), '/') AS channel_process, CASE
      WHEN c GLOB '[[]*] *' THEN c
      WHEN c GLOB '* *:*' THEN trim(substr(c, instr(c, ' ') + 1, instr(c, ':') - instr(c, ' ') - 1))
      WHEN c GLOB '* *' THEN trim(after!(c, ' '))
      -- Trims the ASCII characters that are no letters.
      WHEN c GLOB '*[0-9]' THEN rtrim(c, '0123456789!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~')
      ELSE c
    END AS normalized_event_channel
  FROM (SELECT DISTINCT event_channel AS c FROM exchanges)
),

-- An event's delivery to a view belongs to the first doFrame that ends after it begins, and to any other that begins
-- before it ends.
deliveries AS (
  SELECT * FROM marks WHERE initial = 'd' AND parent_id IS NOT NULL
),
frames AS (
  SELECT frame_id, frame_ts, ui_thread_utid, s.id AS do_frame_id, s.ts, s.ts + s.dur AS ts_end
  FROM _many CROSS JOIN (
    SELECT frame_id, min(do_frame_id) AS do_frame_id, min(ts) AS frame_ts, ui_thread_utid FROM _android_frame_layer
    GROUP BY frame_id, upid) f
  CROSS JOIN _slice s ON s.id = f.do_frame_id
),
links AS (
  SELECT t.upid, d.id, d.parent_id, frame_id, frame_ts,
    s.ts >= d.ts + max(d.dur, 1) AS is_speculative_frame
  FROM _many
  CROSS JOIN least_from!((SELECT id, utid, ts FROM deliveries), (SELECT ui_thread_utid, ts_end - 1, ts FROM frames))
  CROSS JOIN deliveries d ON d.id = probe_id
  CROSS JOIN thread t USING (utid)
  CROSS JOIN _slice s ON s.track_id = d.track_id AND s.ts BETWEEN least AND max(least, d.ts + d.dur - 1)
  CROSS JOIN frames ON do_frame_id = s.id
),

-- An app's frame is on the screen when SurfaceFlinger's frame with the same display token ends.
timeline AS (
  SELECT id, ts, dur, upid, machine_id, int_arg!(s.arg_set_id, 'Display frame token') AS token, CASE
      WHEN int_arg!(s.arg_set_id, 'Surface frame token') IS NULL THEN 'display'
      WHEN text_arg!(s.arg_set_id, 'Present type') IS NOT 'Dropped Frame' THEN 'app'
    END AS kind
  FROM slices_on!(type = 'android_actual_frame_timeline') s
),
presented AS (
  SELECT app.id, app.upid, app.ts, min(display.ts + display.dur) AS present_ts
  FROM _many CROSS JOIN timeline app CROSS JOIN timeline display USING (machine_id, token)
  WHERE app.kind = 'app' AND display.kind = 'display'
  GROUP BY app.id
),
-- Each link with the first of its process's frames that was presented, from its own on.
followed AS (
  SELECT *, min(presented_id) OVER (PARTITION BY upid ORDER BY frame_ts DESC) AS first_presented_id
  FROM (SELECT *, NULL AS presented_id FROM links UNION ALL SELECT upid, NULL, NULL, NULL, ts, NULL, id FROM presented)
),
shown AS MATERIALIZED (
  SELECT third!(after!(d.name, '='), '=') AS delivered_id, p.name AS window_process, p.machine_id AS shown_machine,
    before!(second!(parent.name, '_'), ' ') AS event_action, frame_id, is_speculative_frame, present_ts
  FROM (SELECT 1 FROM deliveries LIMIT 1) CROSS JOIN _many CROSS JOIN followed l
  CROSS JOIN _placed_slice d ON d.id = l.id
  CROSS JOIN _placed_slice parent ON parent.id = l.parent_id
  CROSS JOIN process p ON p.upid = l.upid
  LEFT JOIN presented ON presented.id = first_presented_id
)
SELECT e.*, present_ts - read_time AS end_to_end_latency_dur, tid, t.name AS thread_name, upid, pid,
  p.name AS process_name, event_action, normalized_event_channel, read_time, frame_id, is_speculative_frame, event_time
FROM _many CROSS JOIN exchanges e
CROSS JOIN channels USING (event_channel)
CROSS JOIN thread t USING (utid)
CROSS JOIN process p USING (upid)
LEFT JOIN reads ON read_id = input_event_id AND read_machine = t.machine_id
LEFT JOIN shown ON delivered_id = read_id AND window_process = channel_process AND shown_machine = t.machine_id;
