-- What holds native memory?
--
-- A row is a function, with the bytes that it allocated and that were not freed by :to: itself, and with all that it
-- called. `self_allocated_bytes` counts the freed ones too. For whole stacks, give flame_graph or folded the event
-- heap.
--
-- :to       (time) Count the dumps before this time, in nanoseconds on the trace's clock. [all]
-- :process  (text) Only processes whose name matches this GLOB pattern.
-- :pid      (integer) Only this process id.
-- :machine  (integer) Only this machine_id, in a trace of several machines.
-- :heap     (text) Only heaps whose name matches this GLOB pattern, such as libc.malloc.
-- :limit    (integer) How many rows; -1 for all. [20]
--
-- If empty: Record a native heap profile: Perfetto's android.heapprofd data source.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until
),
processes AS (
  SELECT upid FROM process
  WHERE iif(:process <> '', name GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
selves AS MATERIALIZED (
  SELECT ifnull(node_id, 0) AS node_id, sum(size) AS self, sum(max(size, 0)) AS allocated
  FROM given CROSS JOIN heap_profile_allocation LEFT JOIN _callsite_node USING (callsite_id)
  WHERE ts < until AND upid IN processes AND iif(:heap <> '', heap_name GLOB :heap, TRUE)
  GROUP BY 1
),
-- A node's total is its self, and what a running sum of all selves gains between its two edges.
parts AS (
  SELECT id, self, allocated, self + side * sum(self) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT 2 * node_id AS position, 0 AS side, node_id AS id, self, allocated FROM selves
    UNION ALL
    SELECT position, side, id, 0, 0 FROM (SELECT 1 FROM selves LIMIT 1) CROSS JOIN _node_edge
    WHERE is_first_of_function)
),
functions AS MATERIALIZED (
  SELECT function_id, sum(self) AS self, sum(total * is_first_of_function) AS total, sum(allocated) AS allocated
  FROM parts CROSS JOIN _call_node USING (id)
  GROUP BY function_id
)
SELECT name AS function, file, self AS self_bytes, total AS total_bytes, allocated AS self_allocated_bytes
FROM functions CROSS JOIN function ON id = function_id
WHERE self <> 0 OR total <> 0 OR allocated <> 0
ORDER BY self DESC, total DESC, name, file
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  ELSE '$[0]' END);
