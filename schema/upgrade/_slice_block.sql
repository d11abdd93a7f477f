-- One block for all times. Finding true bounds would cost each query on an older file more than they save it.
SELECT 0, id, -9223372036854775807 - 1, 9223372036854775807 FROM _slice ORDER BY id DESC LIMIT 1;
