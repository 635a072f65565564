/* A checkpoint's index is a LevelDB table: blocks of sorted keys and their values, a block that
 * lists those blocks, and a footer that points to it. */
#ifndef FV_FORMATS_TENSORFLOW_CHECKPOINT_TABLE_H
#define FV_FORMATS_TENSORFLOW_CHECKPOINT_TABLE_H

#include "formats/import.h"
#include "formats/readers/wire_writer.h"

#define FV_TABLE_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"

typedef struct fv_crc {
    uint32_t steps[8][256];
} fv_crc;

void fv_crc_init(fv_crc *crc);

/* CRC-32C, masked as LevelDB and TensorFlow store it. */
uint32_t fv_crc_of(const fv_crc *crc, fv_bytes bytes);
bool fv_crc_matches(const fv_crc *crc, fv_bytes bytes, uint32_t stored);

typedef struct fv_table_row {
    fv_bytes key, value;
} fv_table_row;

typedef struct fv_table {
    fv_table_row *rows; /* free it */
    size_t count, capacity;
} fv_table;

/* Reads the import's source. The rows point into that, and into its scratch memory. */
void fv_table_read(fv_import *import, const fv_crc *crc, fv_table *table);

/* Sorts the rows. Of those with one key, only one is written. */
void fv_table_write(fv_table *table, const fv_crc *crc, fv_wire_writer *out);

#endif
