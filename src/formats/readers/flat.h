/* FlatBuffers, read in place. Every access is checked: one that would leave the buffer marks it
 * damaged and gives what an absent field gives, so that callers check once, at the end. */
#ifndef FV_FORMATS_READERS_FLAT_H
#define FV_FORMATS_READERS_FLAT_H

#include "formats/readers/bytes.h"

typedef struct fv_flat_buffer {
    fv_bytes bytes;
    bool *damaged;
} fv_flat_buffer;

typedef struct fv_flat_table {
    const fv_flat_buffer *buffer;
    size_t at; /* 0: absent, and so are all its fields */
} fv_flat_table;

typedef struct fv_flat_vector {
    const fv_flat_buffer *buffer;
    size_t at, count, item_size;
} fv_flat_vector;

fv_flat_table fv_flat_root(const fv_flat_buffer *buffer);

/* Fields go by their place in the schema, from 0. A union takes two: its type, then its value. */
uint8_t fv_flat_byte(fv_flat_table table, int field); /* also a bool or an enum; default 0 */
int32_t fv_flat_int(fv_flat_table table, int field, int32_t fallback);
uint64_t fv_flat_ulong(fv_flat_table table, int field);
float fv_flat_float(fv_flat_table table, int field);
fv_flat_table fv_flat_child(fv_flat_table table, int field);
fv_bytes fv_flat_bytes(fv_flat_table table, int field); /* also a string */

/* The items of a vector of tables are 4 bytes. */
fv_flat_vector fv_flat_items(fv_flat_table table, int field, size_t item_size);
fv_flat_table fv_flat_table_at(fv_flat_vector vector, size_t index);

/* Items of 4 bytes are signed; those of 1 and 2 are not. */
int32_t fv_flat_int_at(fv_flat_vector vector, size_t index);

#endif
