/*
 * What `simpleperf report-sample --protobuf` writes, and Android Studio saves as a .trace file: samples whose stacks
 * are already unwound and named. It has no CPUs, build ids or run-time addresses. hiperf writes the same records
 * under another magic number.
 */
#pragma once

#include "formats/format.h"

extern const struct format simpleperf_proto_format;
