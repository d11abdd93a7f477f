CREATE VIEW named_thread AS SELECT
  -- Each thread with its process, under the column names that the canned queries use.
  utid,
  upid,
  (SELECT name FROM process p WHERE p.upid = t.upid) AS process, -- the process's last name
  (SELECT pid FROM process p WHERE p.upid = t.upid) AS pid,      -- the process's id in the system
  name AS thread,                                                -- the thread's last name
  tid,
  is_main_thread,
  machine_id
FROM thread t;

CREATE VIEW named_track AS SELECT
  -- Each track with the thread and the process that it belongs to, if any. Other columns are as in `named_thread`.
  k.id AS track_id, -- joins track.id
  k.utid,
  p.upid,           -- the track's own process, or its thread's
  p.name AS process,
  p.pid,
  t.name AS thread,
  t.tid,
  k.machine_id
FROM _track k
LEFT JOIN thread t ON t.utid = k.utid
LEFT JOIN process p ON p.upid = ifnull(k.upid, t.upid);

CREATE TABLE _slice_summary (
  -- The slices of one name. Only `unfinished` counts those that never ended.
  name_id INTEGER NOT NULL REFERENCES _string (id),
  count INTEGER NOT NULL,
  unfinished INTEGER NOT NULL,
  dur INTEGER NOT NULL,          -- the sum
  self_dur INTEGER NOT NULL,     -- the sum
  p50 INTEGER,                   -- percentiles of dur, by nearest rank
  p90 INTEGER,
  p99 INTEGER,
  longest INTEGER,
  thread_count INTEGER NOT NULL, -- `count` and `dur` of those on threads' tracks
  thread_dur INTEGER NOT NULL,
  PRIMARY KEY (name_id)
) WITHOUT ROWID;

CREATE TABLE _slice_block (
  -- The slices in a range of ids. Ids rise with ts only nearly: perf can hand over a record after later ones.
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL,
  min_ts INTEGER NOT NULL, -- none of them begins earlier
  max_ts INTEGER NOT NULL, -- or later
  PRIMARY KEY (first_id)
) WITHOUT ROWID;

CREATE TABLE _slice_state (
  -- The time that a finished slice's thread spent in finished states of each kind. No row if all are 0.
  slice_id INTEGER NOT NULL REFERENCES _slice (id),
  running INTEGER NOT NULL,
  runnable INTEGER NOT NULL, -- R and R+
  blocked INTEGER NOT NULL,  -- D*
  sleeping INTEGER NOT NULL, -- every other state
  PRIMARY KEY (slice_id)
) WITHOUT ROWID;

CREATE TABLE _slice_state_summary (
  -- The sums of _slice_state for one name.
  name_id INTEGER NOT NULL REFERENCES _string (id),
  running INTEGER NOT NULL,
  runnable INTEGER NOT NULL,
  blocked INTEGER NOT NULL,
  sleeping INTEGER NOT NULL,
  PRIMARY KEY (name_id)
) WITHOUT ROWID;

CREATE TABLE _counter_block (
  -- Values that follow each other on one counter track.
  track_id INTEGER NOT NULL REFERENCES _track (id),
  first_id INTEGER NOT NULL REFERENCES counter (id),
  last_id INTEGER NOT NULL REFERENCES counter (id),
  start_ts INTEGER NOT NULL, -- when the first was set
  end_ts INTEGER NOT NULL,   -- when the last stopped holding
  count INTEGER NOT NULL,
  min REAL,
  max REAL,
  area REAL,                 -- the sum of value * dur
  dur INTEGER NOT NULL       -- the sum over those that are numbers
);

CREATE TABLE _counter_level (
  -- The time that a cpu_frequency or cpu_idle track spent at one value.
  track_id INTEGER NOT NULL REFERENCES _track (id),
  value INTEGER NOT NULL,
  dur INTEGER NOT NULL,
  PRIMARY KEY (track_id, value)
) WITHOUT ROWID;

CREATE TABLE _thread_summary (
  -- The finished scheduling rows of one thread.
  utid INTEGER NOT NULL REFERENCES thread (utid),
  runs INTEGER NOT NULL,    -- how many rows of sched
  cpu_dur INTEGER NOT NULL, -- the sum of their dur
  states INTEGER NOT NULL,  -- how many rows of thread_state
  running INTEGER NOT NULL, -- the sums of their dur, by the kinds of _slice_state
  runnable INTEGER NOT NULL,
  blocked INTEGER NOT NULL,
  sleeping INTEGER NOT NULL,
  PRIMARY KEY (utid)
) WITHOUT ROWID;

CREATE TABLE _state_mark (
  -- A thread's running totals after every 64th of its finished states. Two marks give the time between them.
  utid INTEGER NOT NULL REFERENCES thread (utid),
  ts INTEGER NOT NULL,      -- when that state ended
  running INTEGER NOT NULL, -- the sums of dur until then, by the kinds of _slice_state
  runnable INTEGER NOT NULL,
  blocked INTEGER NOT NULL,
  sleeping INTEGER NOT NULL
);

CREATE TABLE _sched_block (
  -- The finished rows of sched, but for the idle thread's, in a range of ids.
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL,
  busy INTEGER NOT NULL,   -- the sum of their dur
  end_ts INTEGER NOT NULL, -- their latest end
  PRIMARY KEY (first_id)
) WITHOUT ROWID;

CREATE TABLE _late_sched (
  -- The rows of sched that begin before one with a lower id, because perf handed over their record late.
  sched_id INTEGER NOT NULL REFERENCES _sched (id),
  ts INTEGER NOT NULL,
  PRIMARY KEY (sched_id)
) WITHOUT ROWID;

CREATE VIEW _sched_span AS SELECT
  -- `_sched_block` with the earliest time at which a row of each block starts.
  *, (
    SELECT min(s.ts, ifnull((SELECT min(ts) FROM _late_sched WHERE sched_id BETWEEN first_id AND last_id), s.ts))
    FROM _sched s WHERE id = first_id) AS start_ts
FROM _sched_block;

CREATE TABLE _wakeup_block (
  -- The finished R states that have a waker, in a range of ids of thread_state.
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL,
  longest INTEGER NOT NULL, -- their largest dur
  PRIMARY KEY (first_id)
) WITHOUT ROWID;

CREATE TABLE _blocked_state (
  -- The finished D* states.
  thread_state_id INTEGER NOT NULL REFERENCES _thread_state (id)
);

CREATE TABLE _event_weight (
  -- The samples of one event. No row if it has none.
  event_id INTEGER NOT NULL REFERENCES sample_event (id),
  weight INTEGER NOT NULL,
  samples INTEGER NOT NULL,
  PRIMARY KEY (event_id)
) WITHOUT ROWID;

CREATE VIEW sampled_event AS SELECT
  -- The events that have samples. Other columns are as in `sample_event`.
  e.id, e.name, e.unit, e.is_default,
  w.samples, -- how many
  w.weight   -- the sum of their weights
FROM _event_weight w
JOIN sample_event e ON e.id = w.event_id;

CREATE TABLE _thread_weight (
  -- The samples of one event in one thread, or in none.
  event_id INTEGER NOT NULL REFERENCES sample_event (id),
  utid INTEGER REFERENCES thread (utid),
  weight INTEGER NOT NULL,
  samples INTEGER NOT NULL,
  magnitude INTEGER NOT NULL -- the sum of the absolute weights, which percentages are of
);

CREATE VIEW _sample_probe AS
  -- The ids of 100 samples, spread evenly, from which a query guesses how many pass its filters. If most do, it takes
  -- the others off a summary. There are none if a summary is too large for that to be exact.
  WITH RECURSIVE probe (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM probe WHERE n < 99)
  SELECT n * (SELECT max(id) FROM _sample) / 99 AS id FROM probe
  WHERE (SELECT total(magnitude) FROM _thread_weight) < 9e15;

CREATE TABLE _frame_weight (
  -- The samples of one event whose innermost frame is this one.
  event_id INTEGER NOT NULL REFERENCES sample_event (id),
  frame_id INTEGER NOT NULL REFERENCES stack_profile_frame (id),
  self INTEGER NOT NULL, -- the sum of their weights
  PRIMARY KEY (event_id, frame_id)
) WITHOUT ROWID;

CREATE TABLE _call_node (
  -- Every stack, as a path of functions with inlined ones expanded. Node 0 stands for no stack.
  id INTEGER PRIMARY KEY,                -- depth first, so a node's descendants follow it
  descendants INTEGER NOT NULL,          -- how many
  function_id INTEGER NOT NULL REFERENCES function (id),
  is_first_of_function INTEGER NOT NULL, -- 1 if no ancestor has its function; summing only these counts a sample once
  is_first_of_file INTEGER NOT NULL,     -- the same for its function's file
  is_first_of_call INTEGER NOT NULL,     -- the same for the pair of its caller's name and its own; 0 for a root
  parent_id INTEGER REFERENCES _call_node (id),
  depth INTEGER NOT NULL,
  path INTEGER NOT NULL, -- the same for stacks of the same names; rises depth first, with siblings in order of name
  user_function_id INTEGER NOT NULL REFERENCES function (id) -- the innermost outside the kernel, else 0
);

CREATE TABLE _callsite_node (
  -- The node of each callsite's innermost function.
  callsite_id INTEGER PRIMARY KEY REFERENCES stack_profile_callsite (id),
  node_id INTEGER NOT NULL REFERENCES _call_node (id)
);

CREATE TABLE _call_weight (
  -- The weights of the nodes that an event's samples reach. Every node where a stack ends has a row. Most others
  -- only pass one total down a chain of calls, and share the row at its end.
  event_id INTEGER NOT NULL REFERENCES sample_event (id),
  node_id INTEGER NOT NULL REFERENCES _call_node (id),
  self INTEGER NOT NULL,
  total INTEGER NOT NULL,
  samples INTEGER NOT NULL,
  sharers INTEGER, -- how many nodes just before this one have its total and no samples: up to 31, or NULL for none
  PRIMARY KEY (event_id, node_id)
) WITHOUT ROWID;

CREATE VIEW _called_node AS SELECT
  -- `_call_node` with the function of each node's parent.
  *, (SELECT function_id FROM _call_node parent WHERE parent.id = n.parent_id) AS caller_id
FROM _call_node n;

CREATE VIEW _side AS SELECT
  -- The numbers -1 and 1. A join with these gives each row twice.
  -1 AS side UNION ALL SELECT 1;

CREATE VIEW _node_edge AS SELECT
  -- Where the descendants of a node begin (side -1) and end (side 1), if it has any. With each node at twice its id,
  -- they lie between these two positions. So a running sum of weights gives what is below every node in one pass.
  n.*, side, 2 * (id + descendants * (side > 0)) + 1 AS position
FROM _called_node n CROSS JOIN _side
WHERE descendants > 0;

CREATE VIEW _node_weight AS SELECT
  -- `_call_weight` with a row for each node, and with the node's columns.
  event_id, n.*, self * (id = node_id) AS self, total, samples * (id = node_id) AS samples
FROM _call_weight
CROSS JOIN _called_node n ON id BETWEEN node_id - ifnull(sharers, 0) AND node_id;

CREATE VIEW _function_part AS SELECT
  -- Rows that add up to the weights of each function under each event.
  event_id, function_id, self, total * is_first_of_function AS total, samples
FROM _node_weight;

CREATE VIEW call_tree AS SELECT
  -- For each event, the stacks of its samples merged into a tree of functions, with inlined functions expanded.
  event_id,    -- joins sample_event.id
  (SELECT name FROM sample_event e WHERE e.id = event_id) AS event, -- its name
  n.id,        -- rises depth first; a stack has the same id under every event
  n.parent_id, -- the caller's id; NULL for the outermost
  n.depth,     -- 0 for the outermost
  (SELECT name FROM function f WHERE f.id = n.function_id) AS function, -- its readable name, or [unknown]
  (SELECT file FROM function f WHERE f.id = n.function_id) AS file,     -- the binary or library that holds it
  (SELECT 0 WHERE n.id < node_id UNION ALL SELECT w.self) AS self, -- the weight of the samples whose stack ends here
  total,       -- the same with its descendants'
  (SELECT 0 WHERE n.id < node_id UNION ALL SELECT w.samples) AS samples -- how many samples `self` sums
FROM _call_weight w
-- The join is stated twice, so that SQLite can start at either end.
JOIN _call_node n ON n.id BETWEEN node_id - ifnull(sharers, 0) AND +node_id AND node_id BETWEEN +n.id AND n.id + 31;
