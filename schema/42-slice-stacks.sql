CREATE TABLE slice_stack (
  -- A call stack that a program recorded with a slice.
  id INTEGER PRIMARY KEY,
  slice_id INTEGER NOT NULL REFERENCES _slice (id),                    -- joins slice.id
  callsite_id INTEGER NOT NULL REFERENCES stack_profile_callsite (id), -- the leaf of the stack
  is_at_end INTEGER NOT NULL,                                          -- 1 if it came with the slice's end
  weight REAL                                                          -- as the program gave it
);
