/* The files of a simpleperf report, with their symbols, and the frames that lie in them. All zeroes is an empty set. */
#pragma once

#include "base/interner.h"
#include "formats/simpleperf_proto/report.pb-c.h"
#include "model/model.h"

struct report_files {
    struct arena text;
    VEC(struct report_file) files;
    struct map file_of_id;
    struct interner frame_keys;
    VEC(row_id) frames; /* By key. */
};

void report_files_add(struct report_files *files, const Simpleperf__File *file);

/* A frame in a file that the report lacks has no name, and is counted. */
row_id report_files_frame(struct report_files *files, struct model *model, const Simpleperf__Frame *frame);
void report_files_free(struct report_files *files);
