/* The SQL functions that analysis/script.h describes. A database's own views cannot call them. */
#pragma once

#include "store/database.h"

MUST_CHECK struct error *functions_register(struct database *database);
