/* Times and sizes as people write them: a decimal number and a unit. */
#pragma once

#include "base/str.h"

/* Such as "8s", "-1.5ms" or "0". The units are ns, us, µs, ms, s, m, min and h; only zero needs none. Exact to 1 ns. */
bool quantity_parse_time(struct str text, int64_t *ns);

/* Such as "4096", "64M" or "1.5GiB". K, M, G and T, in either case and with or without B or iB, are powers of 1024. */
bool quantity_parse_size(struct str text, uint64_t *bytes);

/* Short text that can be an argument of printf: quantity_time(ns).text. */
struct quantity_text {
    char text[32];
};

struct quantity_text quantity_time(int64_t ns);      /* "1.25 s" */
struct quantity_text quantity_size(uint64_t bytes);  /* "3.40 MiB" */
struct quantity_text quantity_count(uint64_t count); /* "1,234,567" */
