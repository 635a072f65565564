#include "formats/readers/wire_writer.h"

#include "core/region.h"

/* A nested message's length is padded to this many bytes, so that nothing has to move. */
enum { LENGTH_BYTES = 5 };

void fv_wire_put_raw(fv_wire_writer *writer, const void *data, size_t size)
{
    if (writer->failed || !size) return;
    writer->failed = !fv_grow(&writer->data, &writer->capacity, writer->size + size, 1);
    if (writer->failed) return;
    memcpy(writer->data + writer->size, data, size);
    writer->size += size;
}

void fv_wire_put_varint(fv_wire_writer *writer, uint64_t bits)
{
    uint8_t bytes[10];
    size_t count = 0;
    for (; bits >= 0x80; bits >>= 7) bytes[count++] = (uint8_t)(bits | 0x80);
    bytes[count++] = (uint8_t)bits;
    fv_wire_put_raw(writer, bytes, count);
}

void fv_wire_put_number(fv_wire_writer *writer, uint32_t number, fv_wire_type type, uint64_t bits)
{
    fv_wire_put_varint(writer, (uint64_t)number << 3 | type);
    if (type == FV_WIRE_FIXED32 || type == FV_WIRE_FIXED64)
        fv_wire_put_raw(writer, &bits, type == FV_WIRE_FIXED32 ? 4 : 8);
    else
        fv_wire_put_varint(writer, bits);
}

void fv_wire_put_int(fv_wire_writer *writer, uint32_t number, int64_t value)
{
    fv_wire_put_number(writer, number, FV_WIRE_VARINT, (uint64_t)value);
}

void fv_wire_put_float(fv_wire_writer *writer, uint32_t number, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    fv_wire_put_number(writer, number, FV_WIRE_FIXED32, bits);
}

void fv_wire_put_bytes(fv_wire_writer *writer, uint32_t number, fv_bytes bytes)
{
    fv_wire_put_number(writer, number, FV_WIRE_BYTES, bytes.size);
    fv_wire_put_raw(writer, bytes.data, bytes.size);
}

size_t fv_wire_open(fv_wire_writer *writer, uint32_t number)
{
    fv_wire_put_varint(writer, (uint64_t)number << 3 | FV_WIRE_BYTES);
    fv_wire_put_raw(writer, (char[LENGTH_BYTES]){0}, LENGTH_BYTES);
    return writer->size;
}

void fv_wire_close(fv_wire_writer *writer, size_t opened)
{
    size_t length = writer->size - opened;
    writer->failed |= (uint64_t)length >> 7 * LENGTH_BYTES != 0;
    if (writer->failed) return;
    for (size_t left = LENGTH_BYTES; left; left--, length >>= 7)
        writer->data[opened - left] = (char)((length & 0x7f) | (left > 1 ? 0x80 : 0));
}
