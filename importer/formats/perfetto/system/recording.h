/* What a trace says of its machine and its own making. It goes to `metadata`, and some is needed to read the rest. */
#pragma once

#include "formats/perfetto/reader.h"
#include "model/task_state.h"

enum architecture {
    ARCHITECTURE_UNKNOWN,
    ARCHITECTURE_ARM32,
    ARCHITECTURE_ARM64,
    ARCHITECTURE_X86,
    ARCHITECTURE_X86_64,
};

/* What reader_module gives for the module. It is complete when the read stage ends. */
struct recording {
    struct reader *reader;
    enum architecture architecture;
    int64_t linux_version; /* Or 0. */
    enum task_state_layout task_states;
    uint32_t page_size;
    int64_t start_ts; /* When tracing first started, or NONE. */
};

extern const struct module recording_module;
