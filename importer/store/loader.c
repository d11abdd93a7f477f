#include "store/loader.h"

#include "base/pool.h"
#include "base/tuples.h"
#include "store/record.h"
#include "store/series.h"

#include <inttypes.h>

/* Rows are encoded and their keys gathered in slices that stay in the processor's nearest cache. */
enum { SLICE_ROWS = 128 };

struct index_load {
    struct pages *pages;
    const struct table *table;
    const struct table_index *index;
    struct tuples *keys;       /* The index's columns, then the row's id. NULL once they are written. */
    struct series_set *series; /* For an index on two columns: it takes most of the keys instead. */
    unsigned nullable;         /* A bit for each column. */
    struct census census;
    struct worker *worker;
};

struct table_load {
    struct btree *tree;
    int64_t row_count;
    struct census census; /* Of a WITHOUT ROWID table. */
    struct buffer scratch;
    struct index_load indexes[];
};

struct loader {
    const struct schema *schema;
    const struct workspace *workspace;
    struct pages pages;
    struct table_load *tables[]; /* NULL while a table has no rows. */
};

struct loader *loader_create(int fd, const struct schema *schema, const struct workspace *workspace)
{
    struct loader *loader = xcalloc(1, sizeof *loader + schema->table_count * sizeof *loader->tables);
    loader->schema = schema;
    loader->workspace = workspace;
    pages_init(&loader->pages, fd, schema->image.size);
    return loader;
}

static struct table_load *start_table(struct loader *loader, const struct table *table)
{
    struct table_load *load = xcalloc_aligned(sizeof *load + table->index_count * sizeof *load->indexes);
    load->tree = btree_create(&loader->pages, table->key_count ? BTREE_INDEX : BTREE_TABLE, table->root);
    for (size_t i = 0; i < table->index_count; i++) {
        const struct table_index *index = &table->indexes[i];
        load->indexes[i] = (struct index_load){
            .pages = &loader->pages,
            .table = table,
            .index = index,
            .keys = tuples_create(loader->workspace, index->column_count + 1, index->column_count),
            .worker = worker_create(loader->workspace->pool, 1),
        };
        struct index_load *added = &load->indexes[i];
        for (size_t c = 0; c < index->column_count; c++)
            added->nullable |= (unsigned)(table->columns[index->columns[c]].type == CELL_NULLABLE_INTEGER) << c;
        if (index->column_count == ENTRY_ID)
            added->series = series_create(&loader->pages, loader->workspace, added->nullable);
    }
    return load;
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    for (size_t t = 0; t < loader->schema->table_count; t++) {
        struct table_load *load = loader->tables[t];
        if (!load)
            continue;
        for (size_t i = 0; i < loader->schema->tables[t].index_count; i++) {
            worker_destroy(load->indexes[i].worker);
            tuples_destroy(load->indexes[i].keys);
            series_destroy(load->indexes[i].series);
        }
        btree_destroy(load->tree);
        buffer_free(&load->scratch);
        free(load);
    }
    pages_free(&loader->pages);
    free(loader);
}

static void gather_keys(struct index_load *load, row_id id, const char *rows, const char *end)
{
    const struct table_index *index = load->index;
    size_t offsets[INDEX_MAX_COLUMNS] = {0}, width = index->column_count, row_size = load->table->row_size;
    for (size_t i = 0; i < width; i++)
        offsets[i] = load->table->columns[index->columns[i]].offset;
    bool skips_nulls = index->is_partial && load->nullable & 1;
    struct series_set *series = load->series;
    for (const char *row = rows; row < end; row += row_size, id++) {
        int64_t first = *(const int64_t *)(row + offsets[0]);
        if ((skips_nulls && first == NONE) ||
            (series && series_add(series, first, *(const int64_t *)(row + offsets[1]), id)))
            continue;
        int64_t *key = tuples_place(load->keys);
        for (size_t i = 0; i < width; i++)
            key[i] = *(const int64_t *)(row + offsets[i]);
        key[width] = id;
    }
}

static void add_rows(struct table_load *load, const struct table *table, const char *rows, const char *end)
{
    row_id id = load->row_count;
    if (table->put_short_record)
        btree_add_rows(load->tree, id, table, rows, end);
    else
        for (const char *row = rows; row < end; row += table->row_size)
            btree_add(load->tree, id++, record_of_row(&load->scratch, table, row));
    for (const char *row = rows; table->key_count && row < end; row += table->row_size)
        census_add(&load->census, (const int64_t *)row, table->key_count);
    for (size_t i = 0; i < table->index_count; i++)
        gather_keys(&load->indexes[i], load->row_count, rows, end);
    load->row_count += (end - rows) / (ptrdiff_t)table->row_size;
}

struct error *loader_append(struct loader *loader, size_t number, const char *rows, size_t count)
{
    const struct table *table = &loader->schema->tables[number];
    if (!loader->tables[number])
        loader->tables[number] = start_table(loader, table);
    struct table_load *load = loader->tables[number];
    for (size_t at = 0; at < count; at += SLICE_ROWS)
        add_rows(load, table, rows + at * table->row_size, rows + MIN(at + SLICE_ROWS, count) * table->row_size);
    for (size_t i = 0; i < table->index_count; i++)
        TRY(tuples_check(load->indexes[i].keys));
    return pages_check(&loader->pages);
}

static void write_index(void *argument)
{
    struct index_load *load = argument;
    size_t width = load->index->column_count;
    struct btree *tree = btree_create(load->pages, BTREE_INDEX, load->index->root);
    struct census census = {0};
    if (load->series) {
        error_keep_first(&load->pages->error, series_finish(load->series, load->keys, tree, &census));
    } else {
        for (const int64_t *key; (key = tuples_next(load->keys));) {
            census_add(&census, key, width);
            btree_add_key(tree, key, width + 1, load->nullable);
        }
    }
    btree_finish(tree);
    btree_destroy(tree);
    load->census = census;
    error_keep_first(&load->pages->error, tuples_check(load->keys));
    tuples_destroy(load->keys);
    series_destroy(load->series);
    load->keys = NULL;
    load->series = NULL;
}

void loader_close_table(struct loader *loader, size_t number)
{
    struct table_load *load = loader->tables[number];
    if (!load)
        return;
    for (size_t i = 0; i < loader->schema->tables[number].index_count; i++)
        worker_give(load->indexes[i].worker, write_index, &load->indexes[i]);
    btree_finish(load->tree);
    btree_destroy(load->tree);
    load->tree = NULL;
}

/* The rows of sqlite_stat1 so far. */
struct statistics {
    struct btree *tree;
    row_id count;
};

/* The count of rows, and for each prefix of the key how many rows share a value of it. */
static void write_census(struct statistics *statistics, const char *table, const char *index,
                         const struct census *census, size_t width)
{
    static const struct column columns[] = {
        {"tbl", CELL_TEXT, 0}, {"idx", CELL_TEXT, sizeof(struct str)}, {"stat", CELL_TEXT, 2 * sizeof(struct str)}};
    static const struct table sqlite_stat1 = {
        .row_size = 3 * sizeof(struct str), .columns = columns, .column_count = COUNT_OF(columns), .has_text = true};
    if (!census->count)
        return;
    SCOPED_BUFFER(text);
    buffer_printf(&text, "%" PRId64, census->count);
    for (size_t i = 0; i < width; i++) {
        bool is_nearly_unique = census->count * 10 <= census->distinct[i] * 11;
        buffer_printf(&text, " %" PRId64, is_nearly_unique ? 1 : (census->count - 1) / census->distinct[i] + 1);
    }
    if (index != table)
        buffer_append(&text, STR(STATISTICS_ROW_SIZE));
    const struct str row[] = {str_from(table), str_from(index), buffer_str(&text)};
    SCOPED_BUFFER(scratch);
    btree_add(statistics->tree, ++statistics->count, record_of_row(&scratch, &sqlite_stat1, (const char *)row));
}

static void describe_table(struct statistics *statistics, const struct table *table, struct table_load *load)
{
    write_census(statistics, table->name, table->name, &load->census, table->key_count);
    for (struct index_load *each = load->indexes; each < load->indexes + table->index_count; each++) {
        worker_wait(each->worker);
        write_census(statistics, table->name, each->index->name, &each->census, each->index->column_count);
    }
    if (!table->key_count)
        write_census(statistics, table->name, NULL, &(struct census){.count = load->row_count}, 0);
}

struct error *loader_finish(struct loader *loader)
{
    struct statistics statistics = {btree_create(&loader->pages, BTREE_TABLE, loader->schema->statistics_root), 0};
    for (size_t t = 0; t < loader->schema->table_count; t++)
        if (loader->tables[t])
            describe_table(&statistics, &loader->schema->tables[t], loader->tables[t]);
    btree_finish(statistics.tree);
    btree_destroy(statistics.tree);
    pages_finish(&loader->pages);
    return pages_check(&loader->pages);
}
