#include "formats/perf/parts.h"

#include "model/stats.h"
#include "symbols/locator.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

static const struct stat_kind damaged = {"perf_data_damaged", STAT_DATA_LOSS,
                                         "places where the records are damaged; what follows them is lost", false};
static const struct stat_kind skipped_aux = {
    "perf_aux_bytes_skipped", STAT_DATA_LOSS,
    "bytes of hardware trace (Intel PT, ETM, SPE) not decoded: `perf inject --itrace` turns them into samples", false};
static const struct stat_kind missing_parts = {
    "perf_thread_files_missing", STAT_DATA_LOSS,
    "recordings made with --threads whose files data.N were not found: give the whole directory", false};

static void start_part(struct perf_parts *parts, enum perf_part part, struct stream *own_stream)
{
    parts->current = part;
    parts->own_stream = own_stream;
    parts->source = (struct perf_source){.stream = own_stream ? own_stream : parts->reader->input->stream,
                                         .big_endian = parts->reader->big_endian};
}

static void close_part(struct perf_parts *parts)
{
    perf_source_free(&parts->source);
    if (parts->own_stream)
        stream_destroy(parts->own_stream);
    parts->own_stream = NULL;
    if (parts->current == PART_THREAD)
        close(parts->thread_fd);
    parts->current = PART_END;
}

static struct error *start_next_thread(struct perf_parts *parts)
{
    AUTO_FREE char *path = parts->folder ? xasprintf("%s/data.%u", parts->folder, parts->next_thread) : NULL;
    parts->thread_fd = path ? open_regular_file(path) : -1;
    if (parts->thread_fd >= 0) {
        parts->next_thread++;
        start_part(parts, PART_THREAD, perf_stream_over_file(parts->thread_fd, 0, UINT64_MAX));
    } else if (path && errno != ENOENT) {
        return error_from_errno("cannot open %s", path);
    } else if (parts->reader->facts.has_parts && !parts->next_thread) {
        stats_count(parts->reader->model->stats, &missing_parts);
    }
    return NULL;
}

struct error *perf_parts_start_next(struct perf_parts *parts)
{
    struct perf_reader *reader = parts->reader;
    if (parts->source.aux_bytes)
        stats_add(reader->model->stats, &skipped_aux, (int64_t)parts->source.aux_bytes);
    if (parts->source.state == SOURCE_DAMAGED)
        stats_count(reader->model->stats, &damaged);
    if (parts->source.state == SOURCE_JOINED)
        stats_count(reader->model->stats, &stat_trailing_data);
    reader->facts.is_cut_short |= parts->source.state == SOURCE_CUT_SHORT;

    enum perf_part ended = parts->current;
    close_part(parts);
    if (ended != PART_INITIAL_MAPS)
        return start_next_thread(parts);
    start_part(parts, PART_MAIN, perf_stream_over_file(parts->main_fd, parts->data.offset, parts->data.size));
    return NULL;
}

static void find_folder(struct perf_parts *parts)
{
    struct perf_reader *reader = parts->reader;
    const struct format_input *input = reader->input;
    if (!input->path || !(input->is_directory || reader->facts.has_parts))
        return;
    AUTO_FREE char *path = xstrdup(input->path);
    parts->folder = xstrdup(input->is_directory ? path : dirname(path));

    /* `perf record --kcore` saves a copy of /proc/kallsyms in the recording's folder. */
    SCOPED_BUFFER(text);
    AUTO_FREE char *kallsyms = xasprintf("%s/kcore_dir/kallsyms", parts->folder);
    if (read_regular_file(kallsyms, PERF_MAX_PART, &text))
        perf_kernel(reader)->kallsyms = mappings_keep(reader->model->mappings, buffer_str(&text));
}

struct error *perf_parts_open(struct perf_parts *parts, struct perf_reader *reader)
{
    struct stream *stream = reader->input->stream;
    *parts = (struct perf_parts){.reader = reader, .current = PART_END};
    struct str head;
    TRY(stream_peek(stream, PERF_PIPE_HEADER_SIZE, &head));
    struct perf_magic magic = perf_magic_of(head);
    if (!magic.is_perf)
        return error_new("not a perf.data file");
    reader->big_endian = magic.big_endian;
    parts->is_pipe = magic.is_pipe;
    if (magic.is_pipe) {
        stream_advance(stream, PERF_PIPE_HEADER_SIZE);
        start_part(parts, PART_MAIN, NULL);
        return NULL;
    }
    uint64_t size;
    TRY(stream_as_file(stream, reader->model->workspace, &parts->main_fd, &size));
    TRY(perf_read_header(reader, parts->main_fd, size, &parts->data));
    find_folder(parts);
    start_part(parts, PART_INITIAL_MAPS, stream_over(buffer_str(&reader->facts.initial_maps)));
    return NULL;
}

double perf_parts_progress(const struct perf_parts *parts)
{
    if (parts->current == PART_MAIN && parts->data.size)
        return (double)stream_offset(parts->source.stream) / (double)parts->data.size;
    return parts->current > PART_MAIN;
}

void perf_parts_close(struct perf_parts *parts)
{
    close_part(parts);
    free(parts->folder);
}
