/* Writes protocol buffers' binary form. A lack of memory sticks, so callers check once. */
#ifndef FV_FORMATS_READERS_WIRE_WRITER_H
#define FV_FORMATS_READERS_WIRE_WRITER_H

#include "formats/readers/wire.h"

/* Zero is an empty one. Free `data`. */
typedef struct fv_wire_writer {
    char *data;
    size_t size, capacity;
    bool failed;
} fv_wire_writer;

/* Without a field's number. */
void fv_wire_put_raw(fv_wire_writer *writer, const void *data, size_t size);
void fv_wire_put_varint(fv_wire_writer *writer, uint64_t bits);

/* `bits` are those of an integer, a float or a double. */
void fv_wire_put_number(fv_wire_writer *writer, uint32_t number, fv_wire_type type, uint64_t bits);
void fv_wire_put_int(fv_wire_writer *writer, uint32_t number, int64_t value);
void fv_wire_put_float(fv_wire_writer *writer, uint32_t number, float value);
void fv_wire_put_bytes(fv_wire_writer *writer, uint32_t number, fv_bytes bytes);

/* What is written between these two is a nested message. */
size_t fv_wire_open(fv_wire_writer *writer, uint32_t number);
void fv_wire_close(fv_wire_writer *writer, size_t opened);

#endif
