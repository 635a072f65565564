#include "formats/readers/flat.h"

static bool holds(const fv_flat_buffer *buffer, size_t at, size_t size)
{
    if (at <= buffer->bytes.size && size <= buffer->bytes.size - at) return true;
    *buffer->damaged = true;
    return false;
}

static uint64_t load(const fv_flat_buffer *buffer, size_t at, size_t size)
{
    uint64_t value = 0;
    if (holds(buffer, at, size)) memcpy(&value, buffer->bytes.data + at, size);
    return value;
}

/* Where the offset stored at `at` leads, or 0. */
static size_t follow(const fv_flat_buffer *buffer, size_t at)
{
    const size_t target = at + load(buffer, at, 4);
    return holds(buffer, target, 4) ? target : 0;
}

/* Where a field is stored, or 0. A table starts with the distance back to its list of offsets,
 * which starts with its own size and the table's. */
static size_t locate(fv_flat_table table, int field)
{
    if (!table.at) return 0;
    const size_t offsets = table.at - (size_t)(int32_t)load(table.buffer, table.at, 4);
    const size_t entry = 4 + 2 * (size_t)field;
    if (entry + 2 > load(table.buffer, offsets, 2)) return 0;
    const size_t offset = load(table.buffer, offsets + entry, 2);
    return offset ? table.at + offset : 0;
}

static uint64_t scalar(fv_flat_table table, int field, size_t size, uint64_t fallback)
{
    const size_t at = locate(table, field);
    return at ? load(table.buffer, at, size) : fallback;
}

fv_flat_table fv_flat_root(const fv_flat_buffer *buffer)
{
    return (fv_flat_table){buffer, follow(buffer, 0)};
}

uint8_t fv_flat_byte(fv_flat_table table, int field)
{
    return (uint8_t)scalar(table, field, 1, 0);
}

int32_t fv_flat_int(fv_flat_table table, int field, int32_t fallback)
{
    return (int32_t)scalar(table, field, 4, (uint32_t)fallback);
}

uint64_t fv_flat_ulong(fv_flat_table table, int field)
{
    return scalar(table, field, 8, 0);
}

float fv_flat_float(fv_flat_table table, int field)
{
    const int32_t bits = fv_flat_int(table, field, 0);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

fv_flat_table fv_flat_child(fv_flat_table table, int field)
{
    const size_t at = locate(table, field);
    return (fv_flat_table){table.buffer, at ? follow(table.buffer, at) : 0};
}

fv_flat_vector fv_flat_items(fv_flat_table table, int field, size_t item_size)
{
    const size_t at = fv_flat_child(table, field).at;
    const size_t count = at ? load(table.buffer, at, 4) : 0;
    if (!count || !holds(table.buffer, at + 4, count * item_size))
        return (fv_flat_vector){table.buffer, 0, 0, item_size};
    return (fv_flat_vector){table.buffer, at + 4, count, item_size};
}

fv_bytes fv_flat_bytes(fv_flat_table table, int field)
{
    const fv_flat_vector vector = fv_flat_items(table, field, 1);
    return (fv_bytes){table.buffer->bytes.data + vector.at, vector.count};
}

static bool has_item(fv_flat_vector vector, size_t index)
{
    if (index >= vector.count) *vector.buffer->damaged = true;
    return index < vector.count;
}

fv_flat_table fv_flat_table_at(fv_flat_vector vector, size_t index)
{
    const size_t at = has_item(vector, index) ? follow(vector.buffer, vector.at + 4 * index) : 0;
    return (fv_flat_table){vector.buffer, at};
}

int32_t fv_flat_int_at(fv_flat_vector vector, size_t index)
{
    if (!has_item(vector, index)) return 0;
    return (int32_t)load(vector.buffer, vector.at + vector.item_size * index, vector.item_size);
}
