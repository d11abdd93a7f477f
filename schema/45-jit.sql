CREATE TABLE jit_code (
  -- Code that a runtime generated, and its lifetime. A frame inside it has its id in jit_code_id.
  -- Code that moves has a row for each place.
  id INTEGER PRIMARY KEY,
  upid INTEGER REFERENCES process (upid), -- NULL for a perf map that names no process, which serves them all
  start INTEGER NOT NULL,                 -- first address
  size INTEGER NOT NULL,                  -- bytes
  name TEXT NOT NULL,                     -- as the runtime wrote it
  start_ts INTEGER,                       -- when it was put there; NULL if unknown, as in a perf map
  end_ts INTEGER,                         -- when it moved away or other code first overlapped it, if either happened
  source_file TEXT,                       -- the script, source file or dex file that it comes from, if recorded
  line_number INTEGER                     -- the line of its first instruction, if recorded
);
