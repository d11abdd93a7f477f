/* The methods of an Android dex file, plain or in the compact form that ART makes of it. */
#pragma once

#include "base/str.h"

/* The bytecode of a method is `size` bytes at `offset` in the file. The name is as "java.lang.Thread.run". */
typedef void dex_method_visitor(void *context, uint64_t offset, uint64_t size, struct str name);

/* Visits each method that has code. Returns false if this is no dex file, or if some of it is damaged. */
bool dex_visit_methods(struct str file, dex_method_visitor *visit, void *context);
