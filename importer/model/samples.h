/* The samples of every profiler, the events that they weigh, and stretches off the CPU. */
#pragma once

#include "model/args.h"

/* The source whose sessions fill the view perf_sample. */
#define SAMPLE_SOURCE_PERF "linux.perf"

/* The numbers are those of `_sample.mode`. */
enum cpu_mode {
    CPU_MODE_NOT_RECORDED = -1,
    CPU_MODE_UNKNOWN,
    CPU_MODE_USER,
    CPU_MODE_KERNEL,
    CPU_MODE_HYPERVISOR,
    CPU_MODE_GUEST_KERNEL,
    CPU_MODE_GUEST_USER,
};

/* Make one with SAMPLE, so that what is left out is NULL. */
struct sample {
    int64_t ts; /* NONE if the format has no times. */
    row_id utid, event, callsite, session;
    int64_t weight, cpu, process_priority;
    enum cpu_mode mode;
    string_id thread_status, unwind_error;
    row_id arg_set;
};

#define SAMPLE(...)                                 \
    ((struct sample){.ts = NONE,                    \
                     .utid = NONE,                  \
                     .callsite = NONE,              \
                     .session = NONE,               \
                     .weight = 1,                   \
                     .cpu = NONE,                   \
                     .process_priority = NONE,      \
                     .mode = CPU_MODE_NOT_RECORDED, \
                     .arg_set = NONE,               \
                     __VA_ARGS__})

/* One of the branches that led to a sample. What is not known is NONE. */
struct sample_branch {
    int64_t position; /* 0 is the latest. */
    row_id from_frame, to_frame;
    int64_t cycles, is_mispredicted;
};

/* The memory access that a sample caught. What is not known is NONE. */
struct sample_access {
    int64_t address, physical_address;
    row_id mapping, variable_frame;
    int64_t file_offset, latency, data_source;
};

struct samples *samples_create(struct model *model);
void samples_finish(struct samples *samples);
void samples_destroy(struct samples *samples);

/* Declares an event, or finds the one with this name, unit and source. `unit` may be STR_NULL. */
row_id samples_event(struct samples *samples, struct str name, struct str unit, struct str source);

/* Declares a further event, even if another has the same name. */
row_id samples_new_event(struct samples *samples, struct str name, struct str unit, struct str source);

/* For a name that arrives after the event's first use. */
void samples_rename_event(struct samples *samples, row_id event, struct str name);

/* Without this, the default is the first declared event that has samples. The first call stays. */
void samples_set_default_event(struct samples *samples, row_id event);

/* Adds a row to stack_sample_session. Any of the texts may be STR_NULL. */
row_id samples_new_session(struct samples *samples, struct str source, struct str timebase_unit, struct str cmdline);

/* Returns the row's id, or NONE outside the window. Registers the CPU. */
row_id samples_add(struct samples *samples, const struct sample *sample);

/* `sample` is an id from samples_add, and must not fall from call to call. */
void samples_add_branch(struct samples *samples, row_id sample, const struct sample_branch *branch);
void samples_add_access(struct samples *samples, row_id sample, const struct sample_access *access);

/* A whole stretch off the CPU, given once its end is known. It is kept if it overlaps the window. */
void samples_add_off_cpu(struct samples *samples, int64_t ts, int64_t dur, row_id utid, row_id callsite);

/* The same in two steps: a thread leaves the CPU at this stack, and runs again. One that never does gives no row. */
void samples_leave_cpu(struct samples *samples, int64_t ts, row_id utid, row_id callsite);
void samples_resume(struct samples *samples, int64_t ts, row_id utid);
