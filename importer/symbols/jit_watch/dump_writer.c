#include "symbols/jit_watch/dump_writer.h"

#include "base/hash.h"
#include "symbols/jitdump.h"

#include <sys/stat.h>

#define MAX_NAME_SIZE (32 * KIB)

/* These have no padding, and a jitdump file is in its writer's byte order. */
struct file_header {
    uint32_t magic, version, size, machine, unused, pid;
    uint64_t time, flags;
};

struct record_header {
    uint32_t type, size;
    uint64_t time;
};

struct load_body {
    uint32_t pid, tid;
    uint64_t mapped_address, address, size, index;
};

struct one_line_body {
    uint64_t address, line_count, line_address;
    uint32_t line, column;
};

static bool may_replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    char head[JITDUMP_HEADER_SIZE];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    return jitdump_pid(str_of(head, size)) != NONE;
}

struct error *dump_writer_open(struct dump_writer *writer, const char *path, uint32_t pid, bool force)
{
    if (!force && !may_replace(path))
        return error_new("%s: it exists and is not a jitdump file; --force replaces it", path);
    *writer = (struct dump_writer){.file = fopen(path, "we"), .path = path, .pid = pid};
    if (!writer->file)
        return error_from_errno("%s: cannot create it", path);
    struct file_header header = {.magic = JITDUMP_MAGIC, .version = JITDUMP_VERSION, .size = sizeof header, .pid = pid};
    fwrite(&header, sizeof header, 1, writer->file);
    return dump_writer_flush(writer);
}

/* Both kinds of record end with a text. */
static void write_record(struct dump_writer *writer, enum jitdump_record_type type, uint64_t time, struct str body,
                         struct str text)
{
    text = str_until(str_take(text, MAX_NAME_SIZE), '\0');
    struct record_header header = {type, (uint32_t)(sizeof header + body.size + text.size + 1), time};
    fwrite(&header, sizeof header, 1, writer->file);
    fwrite(body.data, 1, body.size, writer->file);
    fwrite(text.data, 1, text.size, writer->file);
    fputc('\0', writer->file);
}

void dump_writer_add(struct dump_writer *writer, const struct dump_load *load)
{
    struct range range = {
        .start = load->start, .end = range_end(load->start, load->size), .value = (int64_t)hash_bytes(load->name)};
    const struct range *known = ranges_find(&writer->written, range.start);
    if (known && known->start == range.start && known->end == range.end && known->value == range.value)
        return;
    ranges_add(&writer->written, range, NULL, NULL);

    struct one_line_body line = {.address = load->start, .line_count = 1, .line_address = load->start};
    if (load->file.data)
        write_record(writer, JITDUMP_DEBUG_INFO, load->time, str_of(&line, sizeof line), load->file);
    struct load_body body = {writer->pid, writer->pid, load->start, load->start, load->size, writer->load_count++};
    write_record(writer, JITDUMP_LOAD, load->time, str_of(&body, sizeof body), load->name);
}

struct error *dump_writer_flush(struct dump_writer *writer)
{
    if (fflush(writer->file) != 0 || ferror(writer->file))
        return error_from_errno("%s: cannot write it", writer->path);
    return NULL;
}

void dump_writer_close(struct dump_writer *writer)
{
    if (writer->file)
        fclose(writer->file);
    ranges_free(&writer->written);
}
