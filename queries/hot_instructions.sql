-- Which instruction costs the most?
--
-- A row is an instruction, with the weight of the samples that were taken at it. `address` is the one that `objdump -d`
-- shows for the file. It is NULL if the file was not found, and then only `rel_pc` is known, which is usually the
-- offset in the file. For the kernel and for generated code, it is the address at run time.
--
-- :event     (text) The event to weigh, by name, or off_cpu for the time off the CPU. [the default event]
-- :from      (time) Start of the window, in nanoseconds on the trace's clock.
-- :to        (time) End of the window, which is not part of it.
-- :process   (text) Only processes whose name matches this GLOB pattern.
-- :pid       (integer) Only this process id.
-- :thread    (text) Only threads whose name matches this GLOB pattern.
-- :tid       (integer) Only this thread id.
-- :machine   (integer) Only this machine_id, in a trace of several machines.
-- :cpu       (integer) Only samples taken on this CPU.
-- :file      (text) Only code in a file whose path or name matches this GLOB pattern.
-- :function  (text) Only functions whose name matches this GLOB pattern.
-- :limit     (integer) How many rows; -1 for all. [20]
--
-- If empty: The trace has no stack samples with addresses.
-- For perf: record with `tr2sql record`.
-- For simpleperf: record with `simpleperf record`.
-- For perfetto: record the linux.perf data source.
WITH
given AS MATERIALIZED (
  SELECT
    CAST(ifnull(nullif(:from, ''), -1e19) AS INTEGER) AS since,
    CAST(ifnull(nullif(:to, ''), 1e19) AS INTEGER) AS until,
    (:from <> '' OR :to <> '') IS TRUE AS by_time,
    (:process <> '' OR :pid <> '' OR :thread <> '' OR :tid <> '' OR :machine <> '') IS TRUE AS by_thread
),
threads AS (
  SELECT utid FROM named_thread
  WHERE iif(:process <> '', process GLOB :process, TRUE) AND iif(:pid <> '', pid = :pid, TRUE)
    AND iif(:thread <> '', thread GLOB :thread, TRUE) AND iif(:tid <> '', tid = :tid, TRUE)
    AND iif(:machine <> '', machine_id = :machine, TRUE)
),
-- Each sample, and whether it passes the filters. Inside iif(), SQLite skips needless tests.
judged AS NOT MATERIALIZED (
  SELECT id, event_id, callsite_id, weight,
    iif((NOT by_time OR ts >= since AND ts < until) AND (NOT by_thread OR utid IN threads)
      AND iif(:cpu <> '', cpu = :cpu, TRUE), TRUE, FALSE) AS passes
  FROM given CROSS JOIN _sample
),
-- Sign 0 reads the event's summaries, -1 also takes off the samples that fail, and 1 adds up only those that pass.
sampling AS MATERIALIZED (
  SELECT event_id AS event, CASE WHEN (by_time OR by_thread OR :cpu <> '') IS NOT TRUE THEN 0
    WHEN (SELECT avg(passes) FROM judged WHERE id IN _sample_probe AND +event_id = e.event_id) > 0.6 THEN -1
    ELSE 1 END AS sign
  FROM given CROSS JOIN _event_choice e WHERE word = ifnull(:event, '') AND event_id >= 0
),
stacks AS NOT MATERIALIZED (
  SELECT callsite_id, sign * sum(weight) AS self, sign * count(*) AS samples, sign * total(abs(weight)) AS magnitude
  FROM sampling CROSS JOIN judged WHERE sign <> 0 AND +event_id = event AND passes = (sign > 0) GROUP BY +callsite_id
  UNION ALL
  SELECT callsite_id, sum(dur), count(*), total(dur) FROM given CROSS JOIN _off_cpu_stack
  WHERE :event = 'off_cpu' AND ts >= since AND ts < until AND (NOT by_thread OR +utid IN threads)
    AND iif(:cpu <> '', cpu = :cpu, TRUE) GROUP BY callsite_id
),
frames AS MATERIALIZED (
  SELECT frame_id, self, 0 AS magnitude FROM sampling CROSS JOIN _frame_weight WHERE sign <= 0 AND event_id = event
  UNION ALL
  SELECT frame_id, sum(self), total(magnitude) FROM stacks LEFT JOIN stack_profile_callsite ON id = callsite_id
  GROUP BY frame_id
),
whole AS MATERIALIZED (
  SELECT total(magnitude) AS magnitude FROM (
    SELECT magnitude FROM frames
    UNION ALL
    SELECT magnitude FROM sampling CROSS JOIN _thread_weight WHERE sign <= 0 AND event_id = event)
)
SELECT function.name AS function, file,
  iif(shift IS NULL, NULL, printf('0x%llx', rel_pc + shift)) AS address, source_file, nullif(line_number, 0) AS line,
  sum(self) AS self, 100.0 * sum(self) / (SELECT magnitude FROM whole) AS self_pct, printf('0x%llx', rel_pc) AS rel_pc
FROM frames
CROSS JOIN stack_profile_frame frame ON frame.id = frame_id
CROSS JOIN (
  SELECT m.id, iif(kind = 'file' OR kind = 'image' AND load_bias = 0, code_shift, 0) AS shift
  FROM stack_profile_mapping m CROSS JOIN symbol_file f ON f.id = symbol_file_id) mapped ON mapped.id = frame.mapping
CROSS JOIN function ON function.id = frame.function_id
LEFT JOIN stack_profile_symbol innermost ON innermost.id = frame.symbol_set_id
WHERE frame.rel_pc <> 0 AND iif(:function <> '', function.name GLOB :function OR function.name = :function, TRUE)
  AND iif(:file <> '', file GLOB :file OR file GLOB '*/' || :file OR file = :file, TRUE)
GROUP BY function.id, frame.rel_pc, shift
HAVING sum(self) <> 0
ORDER BY sum(self) DESC, function.id, frame.rel_pc, shift
LIMIT ifnull(nullif(:limit, ''), 20)
-- An unusable value is an error, raised as a bad JSON path. tools/canned_queries.py writes this.
OFFSET json_extract('[0]', CASE
  WHEN CAST(:from AS INTEGER) <> nullif(:from, '') AND typeof(:from) <> 'real' THEN 'from takes whole nanoseconds'
  WHEN CAST(:to AS INTEGER) <> nullif(:to, '') AND typeof(:to) <> 'real' THEN 'to takes whole nanoseconds'
  WHEN CAST(:pid AS INTEGER) <> nullif(:pid, '') THEN 'pid takes a whole number'
  WHEN CAST(:tid AS INTEGER) <> nullif(:tid, '') THEN 'tid takes a whole number'
  WHEN CAST(:machine AS INTEGER) <> nullif(:machine, '') THEN 'machine takes a whole number'
  WHEN CAST(:cpu AS INTEGER) <> nullif(:cpu, '') THEN 'cpu takes a whole number'
  ELSE '$[0]' END);
