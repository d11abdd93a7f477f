-- Compares two recordings. Each table named after a query holds its answers for both, told apart by is_new.
-- The result is the table `change`. docs/compare.md explains what matters, and must agree with `rule`.

CREATE TABLE rule AS SELECT
  0.03 AS least_gain,     -- of the whole
  3.5 AS least_errors,    -- standard errors of a share, from the numbers of samples
  50 AS least_profile_pct; -- the same work can take this much longer on a busy machine

-- Paths differ between builds, so a function goes by its name alone, unless it has none.
CREATE TABLE function AS
SELECT is_new, sum(self) AS self, sum(self_pct) AS self_pct, sum(total) AS total, min(sum(total_pct), 100.0) AS total_pct,
       iif(function = '[unknown]' AND file != '',
           '[unknown] in ' || substr(file, length(rtrim(file, replace(file, '/', ''))) + 1), function) AS name
FROM top_functions GROUP BY is_new, name;

-- Without scheduling data, samples of a clock estimate CPU time. They are judged as functions, not again here.
CREATE TABLE thread AS
SELECT is_new, coalesce(process || ' / ', '') || coalesce(thread, '[unnamed]') AS name, sum(cpu_ms) AS cpu_ms, is_exact
FROM (SELECT is_new, process, thread, cpu_ms, 1 AS is_exact FROM cpu_time
      UNION ALL
      SELECT is_new, process, thread, weight / 1e6, 0 FROM top_threads JOIN profile USING (is_new)
      WHERE is_time AND coalesce(process, thread) IS NOT NULL AND (SELECT count(DISTINCT is_new) FROM cpu_time) < 2)
GROUP BY is_new, name, is_exact;
DELETE FROM thread WHERE is_exact AND EXISTS (SELECT 1 FROM thread WHERE NOT is_exact);

-- All the cost of each kind. A kind that only one recording has cannot be compared.
CREATE TABLE whole AS
SELECT kind, position, count(DISTINCT is_new) = 2 AS is_shared, max(is_new) AS in_new,
       total(cost) FILTER (WHERE NOT is_new) AS base, total(cost) FILTER (WHERE is_new) AS new
FROM (SELECT 'profile' AS kind, 1 AS position, is_new, self AS cost FROM function
      UNION ALL SELECT 'function', 2, is_new, self FROM function
      UNION ALL SELECT 'slice', 3, is_new, self_ms FROM slice_stats WHERE count
      UNION ALL SELECT 'thread', 4, is_new, cpu_ms FROM thread)
GROUP BY kind;

CREATE TABLE sampling AS
SELECT max(n) FILTER (WHERE NOT is_new) AS base_n, max(n) FILTER (WHERE is_new) AS new_n
FROM (SELECT is_new, 1.0 * coalesce(profile.samples, sum(top_functions.samples)) AS n
      FROM top_functions JOIN profile USING (is_new) GROUP BY is_new);

-- `cost` is what is judged, NULL for a metric that is only shown. `typical` is the cost as the median slice gives it.
CREATE VIEW measure (kind, name, position, metric, is_new, value, cost, typical) AS
          SELECT 'profile', event, 1, 'weight', is_new, sum(self), sum(self), NULL
          FROM function JOIN profile USING (is_new) GROUP BY is_new
UNION ALL SELECT 'function', name, 1, 'self_pct', is_new, self_pct, self, NULL FROM function
UNION ALL SELECT 'function', name, 2, 'total_pct', is_new, total_pct, total, NULL FROM function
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
SELECT pair.*, whole.position AS kind_position,
       CASE kind
         WHEN 'profile' THEN 100 * gain / base_cost > least_profile_pct
                             AND gain * gain / (base_cost * base_cost / base_n + new_cost * new_cost / new_n)
                                 >= least_errors * least_errors
         WHEN 'function' THEN gain / 100 >= least_gain
                              AND gain * gain / 1e4 >= least_errors * least_errors * (1 / base_n + 1 / new_n) *
                                (SELECT p * (1 - p) FROM (SELECT
                                  (coalesce(pair.base, 0) * base_n + pair.new * new_n) / (base_n + new_n) / 100 AS p))
         ELSE new_cost - base_cost >= least_gain * whole.base
       END AS matters,
       -- What cost nothing before, perhaps under another name, has grown as much as the whole did.
       100 * (min(coalesce(new_cost / base_cost, whole.new / whole.base),
                  coalesce(new_typical / base_typical, 9e999)) - 1) AS growth_pct
FROM pair JOIN whole USING (kind), rule, sampling
WHERE is_shared;

CREATE TABLE change AS
WITH graded AS (
  SELECT *, iif(matters AND growth_pct > 0, growth_pct, NULL) AS regression_pct FROM judged
), weighed AS (
  SELECT *, max(regression_pct) OVER item IS NOT NULL AS has_regression,
         -- A function goes by its own share, or its callers would all come first.
         max(iif(position = 1, abs(gain), 0)) OVER item AS impact,
         max(iif(position = 2, abs(gain), 0)) OVER item AS second_impact
  FROM graded WINDOW item AS (PARTITION BY kind, name)
)
SELECT kind, name, metric, base, new, 100 * gain / base AS change_pct,
       CASE WHEN base IS NULL THEN 'appeared' WHEN new IS NULL THEN 'vanished'
            WHEN gain > 0 THEN 'grew' ELSE 'shrank' END AS status,
       regression_pct, kind_position, position,
       dense_rank() OVER (PARTITION BY kind ORDER BY has_regression DESC, impact DESC, second_impact DESC, name) AS rank
FROM weighed
WHERE abs(gain) > 1e-9;
