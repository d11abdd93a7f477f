#include "base/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define SECOND INT64_C(1000000000)

/* Few enough that the digits times any unit fit in 128 bits. */
enum { MAX_DIGITS = 24 };

struct unit {
    const char *name;
    int64_t scale;
};

/* Each list starts with the units that are printed, in rising order. */
enum { PRINTED_TIME_UNITS = 4, PRINTED_SIZE_UNITS = 5 };

static const struct unit time_units[] = {
    {"ns", 1},    {"us", 1000},       {"ms", 1000000},      {"s", SECOND},
    {"µs", 1000}, {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND},
};

static const struct unit size_units[] = {
    {"B", 1},   {"KiB", KIB}, {"MiB", MIB},    {"GiB", KIB *MIB}, {"TiB", MIB *MIB},
    {"", 1},    {"KB", KIB},  {"MB", MIB},     {"GB", KIB *MIB},  {"TB", MIB *MIB},
    {"K", KIB}, {"M", MIB},   {"G", KIB *MIB}, {"T", MIB *MIB},
};

/* The arithmetic is in integers, because a double cannot hold every timestamp. */
static bool parse(struct str text, const struct unit *units, size_t unit_count, int64_t *value)
{
    unsigned __int128 digits = 0, divisor = 1;
    size_t digit_count = 0;
    bool in_fraction = false;
    for (; text.size && digit_count < MAX_DIGITS; text = str_drop(text, 1)) {
        if (*text.data == '.' && !in_fraction) {
            in_fraction = true;
        } else if (*text.data >= '0' && *text.data <= '9') {
            digits = digits * 10 + (unsigned)(*text.data - '0');
            divisor *= in_fraction ? 10 : 1;
            digit_count++;
        } else {
            break;
        }
    }
    if (!digit_count)
        return false;
    if (str_starts_with(text, STR(" ")))
        text = str_drop(text, 1);
    for (const struct unit *unit = units; unit < units + unit_count; unit++) {
        if (strlen(unit->name) == text.size && strncasecmp(unit->name, text.data, text.size) == 0) {
            unsigned __int128 scaled = digits * (uint64_t)unit->scale / divisor;
            *value = (int64_t)scaled;
            return scaled <= INT64_MAX;
        }
    }
    *value = 0;
    return !digits && !text.size;
}

bool quantity_parse_time(struct str text, int64_t *ns)
{
    bool negative = str_starts_with(text, STR("-"));
    if (negative || str_starts_with(text, STR("+")))
        text = str_drop(text, 1);
    if (!parse(text, time_units, COUNT_OF(time_units), ns))
        return false;
    *ns = negative ? -*ns : *ns;
    return true;
}

bool quantity_parse_size(struct str text, uint64_t *bytes)
{
    int64_t value;
    if (!parse(text, size_units, COUNT_OF(size_units), &value))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

/* Three significant digits, in the largest unit that leaves at least 1. */
static struct quantity_text format(double value, const struct unit *units, size_t unit_count)
{
    double size = value < 0 ? -value : value;
    const struct unit *unit = units + unit_count - 1;
    while (unit > units && size < (double)unit->scale)
        unit--;
    size /= (double)unit->scale;
    int decimals = unit == units || size >= 100 ? 0 : size >= 10 ? 1 : 2;
    struct quantity_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value / (double)unit->scale, unit->name);
    return out;
}

struct quantity_text quantity_time(int64_t ns)
{
    return format((double)ns, time_units, PRINTED_TIME_UNITS);
}

struct quantity_text quantity_size(uint64_t bytes)
{
    return format((double)bytes, size_units, PRINTED_SIZE_UNITS);
}

struct quantity_text quantity_count(uint64_t count)
{
    char digits[sizeof "18446744073709551615"];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct quantity_text out = {{0}};
    char *at = out.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return out;
}
