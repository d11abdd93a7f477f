-- Compares two recordings. Each table named after a query holds its answers for both, told apart by is_new.
-- The result is the table `change`. docs/compare.md explains what matters.

CREATE TABLE rule AS SELECT
  0.03 AS least_gain,      -- of the whole
  3.5 AS least_errors,     -- standard errors, from the numbers of samples
  0.75 AS least_time_gain; -- the same work can take nearly this much longer on a busy machine

-- What page faults and system calls cost swings with the machine's state. So the kernel's weight is set aside when
-- functions are judged, unless most of the base is there.
CREATE TABLE set_aside AS
SELECT DISTINCT file FROM kernel_files
WHERE (SELECT total(self_pct) FROM top_functions WHERE NOT is_new AND file IN (SELECT file FROM kernel_files)) <= 50;

-- Paths differ between builds, so a function goes by its name alone, unless it has none.
CREATE TABLE function AS
SELECT is_new,
       iif(function = '[unknown]' AND file != '',
           '[unknown] in ' || substr(file, length(rtrim(file, replace(file, '/', ''))) + 1), function) AS name,
       sum(self) AS self, sum(self_pct) AS self_pct, sum(total) AS total, min(sum(total_pct), 100.0) AS total_pct,
       sum(samples) AS samples, NOT max(ifnull(file IN set_aside, FALSE)) AS is_judged
FROM top_functions GROUP BY is_new, name;

CREATE TABLE side AS
SELECT is_new, event, sum(self) AS weight, total(self * is_judged) AS judged_weight,
       1.0 * ifnull(profile.samples, sum(function.samples)) AS samples
FROM function JOIN profile USING (is_new) GROUP BY is_new;

-- Without scheduling data, samples of a clock estimate CPU time. They are judged as functions, not again here.
CREATE TABLE thread AS
SELECT is_new, ifnull(process || ' / ', '') || ifnull(thread, '[unnamed]') AS name, sum(cpu_ms) AS cpu_ms, is_exact
FROM (SELECT is_new, process, thread, cpu_ms, TRUE AS is_exact FROM cpu_time
      UNION ALL
      SELECT is_new, process, thread, weight / 1e6, FALSE FROM top_threads JOIN profile USING (is_new)
      WHERE is_time AND (SELECT count(DISTINCT is_new) FROM cpu_time) < 2)
GROUP BY is_new, name, is_exact;
DELETE FROM thread WHERE is_exact AND EXISTS (SELECT * FROM thread WHERE NOT is_exact);

-- All the cost of each kind. A kind that only one recording has cannot be compared.
CREATE TABLE whole AS
SELECT kind, position, count(DISTINCT is_new) = 2 AS is_shared, max(is_new) AS in_new,
       total(cost) FILTER (WHERE NOT is_new) AS base, total(cost) FILTER (WHERE is_new) AS new
FROM (SELECT 'profile' AS kind, 1 AS position, is_new, weight AS cost FROM side
      UNION ALL SELECT 'function', 2, is_new, judged_weight FROM side
      UNION ALL SELECT 'slice', 3, is_new, self_ms FROM slice_stats WHERE count
      UNION ALL SELECT 'thread', 4, is_new, cpu_ms FROM thread)
GROUP BY kind;

-- `value` is shown and `cost` is judged, unless it is NULL. `typical` is the cost if each slice took the median's time.
-- Any of the weight that was set aside may be in a function's total, so the new total is taken at its least.
CREATE VIEW measure (kind, name, position, metric, is_new, value, cost, typical) AS
          SELECT 'profile', event, 1, 'weight', is_new, weight, weight, NULL FROM side
UNION ALL SELECT 'function', name, 1, 'self_pct', is_new, self_pct, iif(is_judged, self, NULL), NULL FROM function
UNION ALL SELECT 'function', name, 2, 'total_pct', is_new, total_pct,
                 iif(is_judged, min(total - is_new * (weight - judged_weight), judged_weight), NULL), NULL
          FROM function JOIN side USING (is_new)
UNION ALL SELECT 'slice', name, 1, 'total_ms', is_new, total_ms, total_ms, count * p50_ms FROM slice_stats WHERE count
UNION ALL SELECT 'slice', name, 2, 'count', is_new, count, NULL, NULL FROM slice_stats WHERE count
UNION ALL SELECT 'slice', name, 3, 'p50_ms', is_new, p50_ms, NULL, NULL FROM slice_stats WHERE count
UNION ALL SELECT 'slice', name, 4, 'p99_ms', is_new, p99_ms, NULL, NULL FROM slice_stats WHERE count
UNION ALL SELECT 'thread', name, 1, 'cpu_ms', is_new, cpu_ms, iif(is_exact, cpu_ms, NULL), NULL FROM thread;

CREATE TABLE pair AS
SELECT kind, name, position, metric,
       max(value) FILTER (WHERE NOT is_new) AS base, max(value) FILTER (WHERE is_new) AS new,
       total(iif(is_new, value, -value)) AS gain,
       total(cost) FILTER (WHERE NOT is_new) AS base_cost, total(cost) FILTER (WHERE is_new) AS new_cost,
       max(typical) FILTER (WHERE NOT is_new) AS base_typical, max(typical) FILTER (WHERE is_new) AS new_typical
FROM measure GROUP BY kind, name, position;

CREATE VIEW judged AS
WITH shares AS (
  SELECT pair.*, whole.position AS kind_position, whole.base AS base_whole, whole.new AS new_whole,
         base_cost / whole.base AS base_share, new_cost / whole.new AS new_share,
         (SELECT samples * iif(kind = 'function', judged_weight / weight, 1) FROM side WHERE NOT is_new) AS base_n,
         (SELECT samples * iif(kind = 'function', judged_weight / weight, 1) FROM side WHERE is_new) AS new_n
  FROM pair JOIN whole USING (kind)
  WHERE is_shared
), pooled AS (
  SELECT *, (base_share * base_n + new_share * new_n) / (base_n + new_n) AS share FROM shares
)
SELECT *,
       CASE kind
         WHEN 'profile' THEN 1.0 * gain / base_cost > iif(name GLOB '*instructions*', least_gain, least_time_gain)
           AND gain >= least_errors * sqrt(base_cost * base_cost / base_n + new_cost * new_cost / new_n)
         WHEN 'function' THEN new_share - base_share
           >= max(least_gain, least_errors * sqrt(share * (1 - share) * (1 / base_n + 1 / new_n)))
         ELSE new_cost - base_cost >= least_gain * base_whole
       END AS matters,
       -- What cost nothing before, perhaps under another name, has grown as much as the whole did.
       100 * (min(ifnull(new_cost / base_cost, new_whole / base_whole), ifnull(new_typical / base_typical, 9e999)) - 1)
         AS growth_pct
FROM pooled, rule;

CREATE TABLE change AS
WITH graded AS (
  SELECT *, iif(matters AND growth_pct > 0, growth_pct, NULL) AS regression_pct FROM judged
), weighed AS (
  SELECT *, max(regression_pct) OVER item IS NOT NULL AS has_regression,
         -- A function goes by its own share, or its callers would all come first.
         max(iif(position = 1, abs(gain), 0)) OVER item AS impact,
         max(iif(position = 2, abs(gain), 0)) OVER item AS second_impact
  FROM graded
  WHERE abs(gain) > 1e-9 OR regression_pct > 0
  WINDOW item AS (PARTITION BY kind, name)
)
SELECT kind, name, metric, base, new, 100 * gain / base AS change_pct,
       CASE WHEN base IS NULL THEN 'appeared' WHEN new IS NULL THEN 'vanished'
            WHEN gain < 0 THEN 'shrank' ELSE 'grew' END AS status,
       regression_pct, kind_position, position,
       dense_rank() OVER (PARTITION BY kind ORDER BY has_regression DESC, impact DESC, second_impact DESC, name) AS rank
FROM weighed;
