CREATE INDEX _call_node_by_depth ON _call_node (depth);
CREATE INDEX _callsite_node_by_node ON _callsite_node (node_id);

CREATE VIEW sample_stack AS SELECT
  -- The functions on each sample's stack, inlined ones included. A sample with no stack has no rows.
  s.id AS sample_id, -- joins sample.id
  n.depth,           -- 0 for the outermost function
  (SELECT n.function_id) AS function_id, -- joins function.id
  (SELECT name FROM function f WHERE f.id = n.function_id) AS function, -- its readable name, or [unknown]
  (SELECT file FROM function f WHERE f.id = n.function_id) AS file,     -- the binary or library that holds it
  n.is_first_of_function AS is_outermost -- 0 if it is further out on this stack too; with 1, recursion counts once
FROM _sample s
JOIN _callsite_node c ON c.callsite_id = s.callsite_id
-- The join is stated twice, so that SQLite can start at either end. The likelihoods tell it that the ranges are narrow.
-- From a sample: the ids of `level` serve as the depths 0, 1, 2... Nodes are numbered depth first, so a node's ancestor
-- at a depth is the last node of that depth before it.
JOIN _call_node level ON likelihood(level.id <= (SELECT depth FROM _call_node WHERE id = c.node_id), 0.001)
JOIN _call_node n ON n.id = (SELECT max(id) FROM _call_node WHERE depth = level.id AND id <= c.node_id)
-- From a function: the nodes below one of its nodes are a range of ids. The SELECT around function_id keeps SQLite
-- from indexing the nodes by function, which it would then use to try every node of a function for every sample.
WHERE level.id = +n.depth
  AND likelihood(c.node_id >= +n.id, 0.01) AND likelihood(c.node_id <= n.id + n.descendants, 0.01);
