/* The features and records that only Android's simpleperf writes. */
#pragma once

#include "formats/perf/reader.h"

void simpleperf_read_files(struct perf_reader *reader, struct cursor *body);
void simpleperf_read_files2(struct perf_reader *reader, struct cursor *body);
void simpleperf_read_meta_info(struct perf_reader *reader, struct cursor *body);

void simpleperf_on_kernel_symbols(struct perf_reader *reader, struct side_record *record);
void simpleperf_on_dso(struct perf_reader *reader, struct side_record *record);
void simpleperf_on_symbol(struct perf_reader *reader, struct side_record *record);
void simpleperf_on_event_ids(struct perf_reader *reader, struct side_record *record);
void simpleperf_on_unwinding_result(struct perf_reader *reader, struct side_record *record);

/* Gives a process the generated code that its perf-PID.map listed on the device, if it had one. */
void simpleperf_load_symbol_map(struct perf_reader *reader, row_id upid);
