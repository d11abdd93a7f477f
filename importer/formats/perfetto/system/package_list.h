/* The packages installed on an Android device. Of those that have the same name, the first stays. */
#pragma once

#include "formats/perfetto/reader.h"

extern const struct module package_list_module;

/* The first package of the app that runs as this uid, for any Android user; or STR_NULL. It lasts as long as the
 * reader. */
struct str package_list_name_of(const struct reader *reader, int64_t uid);
