CREATE TABLE jit_code (
  -- Code that a runtime generated, and its lifetime. A frame inside it has its id in jit_code_id.
  -- Code that moves has a row for each place.
  id INTEGER PRIMARY KEY,
  upid INTEGER REFERENCES process (upid), -- NULL for a perf map that names no process, which serves them all.
  start INTEGER NOT NULL,                 -- First address.
  size INTEGER NOT NULL,                  -- Bytes.
  name TEXT NOT NULL,                     -- As the runtime wrote it.
  start_ts INTEGER,                       -- When it was put there; NULL if unknown, as in a perf map.
  end_ts INTEGER,                         -- When it moved away or other code first overlapped it; NULL if never.
  source_file TEXT,                       -- The script, source file or dex file that it comes from, if recorded.
  line_number INTEGER                     -- Its first line there, if recorded.
);
