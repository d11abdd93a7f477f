#include "formats/jit/jit_code.h"

#include "symbols/jit_files.h"
#include "symbols/perf_map.h"

static bool sniff(struct str head)
{
    return jitdump_pid(head) != NONE || perf_map_sniff(head);
}

static struct error *open_file(const struct format_input *input, void **reader)
{
    *reader = input->jit_files;
    return jit_files_lend(input->jit_files, input->name, input->stream);
}

/* The file is read when its process turns up. */
static struct error *run(UNUSED void *reader, UNUSED int64_t until, int64_t *next_ts)
{
    *next_ts = NONE;
    return NULL;
}

static void close_file(UNUSED void *reader)
{
}

const struct format jit_code_format = {
    .name = "jit", .has_no_times = true, .sniff = sniff, .open = open_file, .run = run, .close = close_file};
