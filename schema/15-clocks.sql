CREATE TABLE clock_snapshot (
  -- Readings of several clocks that were taken at one moment: a row for each clock.
  id INTEGER PRIMARY KEY,               -- Row id.
  ts INTEGER NOT NULL,                  -- The moment, on the database's timeline.
  clock_id INTEGER NOT NULL,            -- As Perfetto numbers clocks: 1 is REALTIME, 3 MONOTONIC, 6 BOOTTIME.
  clock_name TEXT,                      -- For ids 1 to 6.
  clock_value INTEGER NOT NULL,         -- What the clock read, in nanoseconds.
  snapshot_id INTEGER NOT NULL,         -- The same for the readings of one moment.
  machine_id INTEGER NOT NULL           -- Always 0: a database describes one machine.
);
