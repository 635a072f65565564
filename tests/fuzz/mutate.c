#include "mutate.h"

#include "core/arith.h"
#include "formats/identify.h"
#include "formats/readers/wire_writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static size_t below(fv_random *random, size_t limit)
{
    return limit ? fv_random_next(random) % limit : 0;
}

static int64_t telling_number(fv_random *random)
{
    static const int bits[] = {3, 6, 8, 12, 16, 28, 31, 32, 62, 63};
    if (below(random, 2)) return fv_random_int(random, -3, 20);
    const uint64_t power = UINT64_C(1) << bits[below(random, FV_COUNT_OF(bits))];
    return (int64_t)((below(random, 4) ? power : -power) + below(random, 3) - 1);
}

/* Of the fields that can be read. With `whole`, none unless that is all of them. */
static size_t count_fields(fv_bytes bytes, bool whole)
{
    bool damaged = false;
    size_t count = 0;
    fv_wire message = {bytes, &damaged};
    for (fv_wire_field field; fv_wire_next(&message, &field);) count++;
    return whole && damaged ? 0 : count;
}

typedef struct picked {
    fv_wire_field field;
    fv_bytes before, itself, after;
} picked;

static picked pick_field(fv_random *random, fv_bytes bytes)
{
    bool damaged = false;
    fv_wire message = {bytes, &damaged};
    picked p = {0};
    for (size_t left = 1 + below(random, count_fields(bytes, false)); left; left--) {
        p.before = (fv_bytes){bytes.data, bytes.size - message.bytes.size};
        fv_wire_next(&message, &p.field);
    }
    p.after = message.bytes;
    p.itself = (fv_bytes){bytes.data + p.before.size, bytes.size - p.before.size - p.after.size};
    return p;
}

/* Some string or message of the file: mostly a name, a type or a few numbers. */
static fv_bytes pick_content(fv_random *random, fv_bytes bytes)
{
    do {
        const fv_wire_field field = pick_field(random, bytes).field;
        if (field.type != FV_WIRE_BYTES) break;
        bytes = field.content.bytes;
    } while (count_fields(bytes, true) && below(random, 6));
    return bytes;
}

static void put_changed_word(fv_random *random, fv_bytes bytes, fv_wire_writer *out)
{
    const size_t start = out->size, width = below(random, 2) ? 4 : 8;
    const int64_t number = telling_number(random);
    fv_wire_put_raw(out, bytes.data, bytes.size);
    if (bytes.size >= width && !out->failed)
        memcpy(out->data + start + below(random, bytes.size / width) * width, &number, width);
}

static void put_changed_content(fv_random *random, fv_bytes file, fv_bytes content,
                                fv_wire_writer *out)
{
    const size_t way = below(random, 3);
    if (way == 0) put_changed_word(random, content, out);
    if (way == 1) {
        const fv_bytes other = pick_content(random, file);
        fv_wire_put_raw(out, other.data, other.size);
    }
    for (size_t i = way == 2 ? below(random, 6) : 0; i > 0; i--)
        fv_wire_put_varint(out, (uint64_t)telling_number(random));
}

static void put_changed_message(fv_random *random, fv_bytes file, fv_bytes message, int depth,
                                fv_wire_writer *out)
{
    const picked p = pick_field(random, message);
    fv_wire_put_raw(out, p.before.data, p.before.size);
    if (!below(random, 10)) {
        for (size_t i = 2 * below(random, 2); i > 0; i--)
            fv_wire_put_raw(out, p.itself.data, p.itself.size);
    } else if (p.field.type != FV_WIRE_BYTES) {
        fv_wire_put_number(out, p.field.number, p.field.type, (uint64_t)telling_number(random));
    } else {
        const fv_bytes content = p.field.content.bytes;
        const size_t opened = fv_wire_open(out, p.field.number);
        if (depth < 32 && count_fields(content, true) && below(random, 12))
            put_changed_message(random, file, content, depth + 1, out);
        else
            put_changed_content(random, file, content, out);
        fv_wire_close(out, opened);
    }
    fv_wire_put_raw(out, p.after.data, p.after.size);
}

static void put_changed_text(fv_random *random, fv_bytes file, size_t text_size,
                             fv_wire_writer *out)
{
    size_t start = below(random, text_size);
    while (start < text_size && !(file.data[start] == ' ' && start + 1 < text_size &&
                                  isdigit((unsigned char)file.data[start + 1])))
        start++;
    size_t end = start + (start < text_size);
    while (end < text_size && isdigit((unsigned char)file.data[end])) end++;
    char number[24];
    const int length = snprintf(number, sizeof number, " %" PRId64, telling_number(random));
    fv_wire_put_raw(out, file.data, start);
    fv_wire_put_raw(out, number, (size_t)length);
    fv_wire_put_raw(out, file.data + end, file.size - end);
}

size_t fv_mutate(fv_random *random, uint8_t *data, size_t size, size_t capacity)
{
    const fv_bytes file = {(const char *)data, size};
    const size_t text_size = strnlen(file.data, size);
    const bool has_text = text_size > 16 && fv_is_text((fv_bytes){file.data, text_size});
    const size_t skipped = has_text ? text_size + (text_size < size) : 0;
    const fv_bytes binary = fv_bytes_from(file, skipped);
    fv_wire_writer out = {0};
    if (has_text && (!binary.size || below(random, 4))) {
        put_changed_text(random, file, text_size, &out);
    } else if (count_fields(binary, false) && fv_identify(file).kind != FV_FILE_TFLITE) {
        fv_wire_put_raw(&out, file.data, skipped);
        put_changed_message(random, binary, binary, 0, &out);
    } else {
        put_changed_word(random, file, &out);
    }
    if (!out.failed && out.size && out.size <= capacity) memcpy(data, out.data, size = out.size);
    free(out.data);
    return size;
}
