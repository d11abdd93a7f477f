/* The records that say what is at which address, in a process or in the kernel. */
#pragma once

#include "formats/perf/reader.h"

/* MMAP and MMAP2. */
void perf_on_mmap(struct perf_reader *reader, struct side_record *record);

/* Whether the record is one of those that leads to a perf map or a jitdump file. */
bool perf_maps_generated_code(const struct perf_record *record);

/* Code that the kernel made: BPF programs and trampolines. */
void perf_on_kernel_symbol(struct perf_reader *reader, struct side_record *record);
