CREATE TABLE _heap_profile_allocation (
  -- The rows of `heap_profile_allocation`.
  id INTEGER PRIMARY KEY,
  ts INTEGER NOT NULL,
  upid INTEGER NOT NULL REFERENCES process (upid),
  heap_name_id INTEGER NOT NULL REFERENCES _string (id),
  callsite_id INTEGER NOT NULL REFERENCES stack_profile_callsite (id),
  count INTEGER NOT NULL,
  size INTEGER NOT NULL
);

CREATE VIEW heap_profile_allocation AS SELECT
  -- What a stack allocated, or freed, since the previous dump of a native heap profile.
  -- sum(size) up to a time is the memory that was not yet freed then.
  id,          -- row id
  ts,          -- the time of the dump
  upid,        -- the process
  (SELECT text FROM _string s WHERE s.id = heap_name_id) AS heap_name, -- such as libc.malloc
  callsite_id, -- the allocating stack; joins stack_profile_callsite.id
  count,       -- allocations if positive, frees if negative
  size         -- bytes, with the same sign
FROM _heap_profile_allocation;
