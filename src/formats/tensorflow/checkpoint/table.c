#include "formats/tensorflow/checkpoint/table.h"

#include <stdlib.h>

/* A block ends with the offsets of its unshortened keys and their count. After it come its kind of
 * compression and a checksum of both. */
enum { FOOTER = 48, TRAILER = 5, WORD = 4 };

static uint32_t word_at(const char *data)
{
    uint32_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

/* Takes a block's offset and size from `handle`, and gives the block's rows. */
static fv_wire take_block(fv_import *import, const fv_crc *crc, fv_wire *handle)
{
    const fv_bytes file = import->source.bytes;
    fv_wire rows = {.damaged = &import->damaged};
    uint64_t offset, size;
    if (!fv_wire_take_varint(handle, &offset) || !fv_wire_take_varint(handle, &size)) return rows;
    import->damaged |= offset > file.size - TRAILER || size > file.size - TRAILER - offset;
    if (import->damaged || !fv_import_spend(import, size)) return rows;
    const char *block = file.data + offset;
    if (size < WORD || !fv_crc_matches(crc, (fv_bytes){block, size + 1}, word_at(block + size + 1)))
        fv_import_damaged(import, "a block does not match its checksum");
    else if (block[size])
        fv_import_fail(import, FV_ERR_UNSUPPORTED, "it is compressed. Save it again.");
    else if (word_at(block + size - WORD) >= size / WORD)
        import->damaged = true;
    else
        rows.bytes = (fv_bytes){block, size - WORD * ((size_t)word_at(block + size - WORD) + 1)};
    return rows;
}

/* A key is written as what it adds to a start of the one before, which `row` holds. */
static bool take_row(fv_import *import, fv_wire *block, fv_table_row *row)
{
    uint64_t shared, added, size;
    if (!block->bytes.size || !fv_wire_take_varint(block, &shared) ||
        !fv_wire_take_varint(block, &added) || !fv_wire_take_varint(block, &size))
        return false;
    const fv_bytes rest = block->bytes;
    import->damaged |= shared > row->key.size || added > rest.size || size > rest.size - added;
    char *key = import->damaged ? NULL : fv_import_alloc(import, shared + added + 1, 1);
    if (!key) return false;
    memcpy(key, fv_bytes_start(row->key), shared);
    memcpy(key + shared, rest.data, added);
    *row = (fv_table_row){{key, shared + added}, {rest.data + added, size}};
    block->bytes = fv_bytes_from(rest, added + size);
    return fv_import_spend(import, sizeof *row);
}

void fv_table_read(fv_import *import, const fv_crc *crc, fv_table *table)
{
    const fv_bytes file = import->source.bytes;
    import->damaged |= file.size < FOOTER;
    if (import->damaged) return;
    fv_wire footer = {fv_bytes_from(file, file.size - FOOTER), &import->damaged};
    take_block(import, crc, &footer); /* for filters, which checkpoints do not have */
    fv_wire blocks = take_block(import, crc, &footer);
    for (fv_table_row listed = {0}; take_row(import, &blocks, &listed);) {
        fv_wire block = take_block(import, crc, &(fv_wire){listed.value, &import->damaged});
        for (fv_table_row row = {0}; take_row(import, &block, &row);) {
            if (fv_grow(&table->rows, &table->capacity, table->count + 1, sizeof row))
                table->rows[table->count++] = row;
            else
                fv_import_out_of_memory(import);
        }
    }
}

static int by_key(const void *a, const void *b)
{
    return fv_bytes_compare(((const fv_table_row *)a)->key, ((const fv_table_row *)b)->key);
}

static void put_word(fv_wire_writer *out, size_t word)
{
    fv_wire_put_raw(out, &(uint32_t){(uint32_t)word}, WORD);
}

/* Shortens no key, and adds the block's offset and size to `handle`. */
static void put_block(const fv_table_row *rows, size_t count, const fv_crc *crc,
                      fv_wire_writer *out, fv_wire_writer *handle)
{
    const size_t start = out->size;
    fv_wire_writer offsets = {0};
    put_word(&offsets, 0);
    for (size_t i = 0; i < count; i++) {
        if (i && fv_bytes_equal(rows[i].key, rows[i - 1].key)) continue;
        if (i) put_word(&offsets, out->size - start);
        fv_wire_put_varint(out, 0);
        fv_wire_put_varint(out, rows[i].key.size);
        fv_wire_put_varint(out, rows[i].value.size);
        fv_wire_put_raw(out, rows[i].key.data, rows[i].key.size);
        fv_wire_put_raw(out, rows[i].value.data, rows[i].value.size);
    }
    fv_wire_put_raw(out, offsets.data, offsets.size);
    put_word(out, offsets.size / WORD);
    fv_wire_put_varint(handle, start);
    fv_wire_put_varint(handle, out->size - start);
    fv_wire_put_varint(out, 0);
    out->failed |= offsets.failed || handle->failed;
    if (!out->failed)
        put_word(out, fv_crc_of(crc, (fv_bytes){out->data + start, out->size - start}));
    free(offsets.data);
}

void fv_table_write(fv_table *table, const fv_crc *crc, fv_wire_writer *out)
{
    static const char padding[FOOTER] = {0};
    fv_wire_writer handle = {0}, footer = {0};
    qsort(table->rows, table->count, sizeof *table->rows, by_key);
    put_block(table->rows, table->count, crc, out, &handle);
    put_block(NULL, 0, crc, out, &footer);
    const fv_table_row listed = {table->rows[table->count - 1].key, {handle.data, handle.size}};
    put_block(&listed, 1, crc, out, &footer);
    fv_wire_put_raw(out, footer.data, footer.size);
    fv_wire_put_raw(out, padding, FOOTER - strlen(FV_TABLE_MAGIC) - footer.size);
    fv_wire_put_raw(out, FV_TABLE_MAGIC, strlen(FV_TABLE_MAGIC));
    free(handle.data);
    free(footer.data);
}
