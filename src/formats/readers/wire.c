#include "formats/readers/wire.h"

static bool give_up(fv_wire *message)
{
    *message->damaged = true;
    message->bytes.size = 0;
    return false;
}

static void skip(fv_wire *message, size_t size)
{
    message->bytes.data += size;
    message->bytes.size -= size;
}

bool fv_wire_take_varint(fv_wire *message, uint64_t *bits)
{
    *bits = 0;
    for (int shift = 0; shift < 64 && message->bytes.size; shift += 7) {
        const uint8_t byte = (uint8_t)*message->bytes.data;
        skip(message, 1);
        *bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return true;
    }
    return give_up(message);
}

static size_t fixed_size(fv_wire_type type)
{
    return type == FV_WIRE_FIXED64 ? 8 : type == FV_WIRE_FIXED32 ? 4 : 0;
}

static bool take_number(fv_wire *message, fv_wire_type type, uint64_t *bits)
{
    if (type == FV_WIRE_VARINT) return fv_wire_take_varint(message, bits);
    const size_t size = fixed_size(type);
    if (!size || size > message->bytes.size) return give_up(message);
    *bits = 0;
    memcpy(bits, message->bytes.data, size);
    skip(message, size);
    return true;
}

bool fv_wire_next(fv_wire *message, fv_wire_field *field)
{
    *field = (fv_wire_field){.content.damaged = message->damaged};
    uint64_t tag, size;
    if (!message->bytes.size || !fv_wire_take_varint(message, &tag)) return false;
    if (tag < 8 || tag > UINT32_MAX) return give_up(message);
    field->number = (uint32_t)(tag >> 3);
    field->type = (fv_wire_type)(tag & 7);
    if (field->type != FV_WIRE_BYTES) return take_number(message, field->type, &field->bits);
    if (!fv_wire_take_varint(message, &size)) return false;
    field->content.bytes = message->bytes;
    if (size > message->bytes.size) return give_up(message);
    field->content.bytes.size = size;
    skip(message, size);
    return true;
}

static bool next_of(fv_wire *message, uint32_t number, fv_wire_type type, fv_wire_field *field)
{
    while (fv_wire_next(message, field))
        if (field->number == number) return field->type == type || give_up(message);
    return false;
}

bool fv_wire_next_child(fv_wire *message, uint32_t number, fv_wire *child)
{
    fv_wire_field field;
    if (!next_of(message, number, FV_WIRE_BYTES, &field)) return false;
    *child = field.content;
    return true;
}

size_t fv_wire_count_children(fv_wire message, uint32_t number)
{
    size_t count = 0;
    for (fv_wire child; fv_wire_next_child(&message, number, &child);) count++;
    return count;
}

int64_t fv_wire_int(fv_wire message, uint32_t number, int64_t fallback)
{
    int64_t value = fallback;
    for (fv_wire_field field; next_of(&message, number, FV_WIRE_VARINT, &field);)
        value = (int64_t)field.bits;
    return value;
}

float fv_wire_float(fv_wire message, uint32_t number, float fallback)
{
    float value = fallback;
    for (fv_wire_field field; next_of(&message, number, FV_WIRE_FIXED32, &field);)
        memcpy(&value, &field.bits, sizeof value);
    return value;
}

fv_wire fv_wire_child(fv_wire message, uint32_t number)
{
    fv_wire child = {.damaged = message.damaged};
    while (fv_wire_next_child(&message, number, &child)) continue;
    return child;
}

fv_bytes fv_wire_bytes(fv_wire message, uint32_t number)
{
    return fv_wire_child(message, number).bytes;
}

size_t fv_wire_read(fv_wire_list list, void *items, size_t item_size, size_t capacity)
{
    size_t count = 0;
    for (fv_wire_field field; fv_wire_next(&list.message, &field);) {
        if (field.number != list.number) continue;
        bool single = field.type == list.type;
        if (!single && field.type != FV_WIRE_BYTES) give_up(&list.message);
        while (single ||
               (field.content.bytes.size && take_number(&field.content, list.type, &field.bits))) {
            if (count < capacity) memcpy((char *)items + count * item_size, &field.bits, item_size);
            count++;
            single = false;
        }
    }
    return count;
}

size_t fv_wire_ints(fv_wire message, uint32_t number, int64_t *items, size_t capacity)
{
    const fv_wire_list list = {message, number, FV_WIRE_VARINT};
    return fv_wire_read(list, items, sizeof *items, capacity);
}

fv_bytes fv_wire_in_place(fv_wire_list list)
{
    fv_bytes packed = {0};
    if (!fixed_size(list.type)) return packed;
    for (fv_wire_field field; fv_wire_next(&list.message, &field);) {
        if (field.number != list.number) continue;
        if (packed.data || field.type != FV_WIRE_BYTES) return (fv_bytes){0};
        packed = field.content.bytes;
    }
    return packed;
}
