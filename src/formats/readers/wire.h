/* Protocol buffers' binary form, read in place. A field that does not fit its message marks the
 * file damaged and ends that message, so that callers check once, at the end. Nothing here enters a
 * nested message by itself, so depth costs nothing. */
#ifndef FV_FORMATS_READERS_WIRE_H
#define FV_FORMATS_READERS_WIRE_H

#include "formats/readers/bytes.h"

/* What is left to read of a message. */
typedef struct fv_wire {
    fv_bytes bytes; /* no `data`: the message is absent */
    bool *damaged;
} fv_wire;

typedef enum fv_wire_type {
    FV_WIRE_VARINT = 0,
    FV_WIRE_FIXED64 = 1,
    FV_WIRE_BYTES = 2,
    FV_WIRE_FIXED32 = 5
} fv_wire_type;

typedef struct fv_wire_field {
    uint32_t number;
    fv_wire_type type;
    uint64_t bits;   /* of a number */
    fv_wire content; /* of a string, a message or packed numbers */
} fv_wire_field;

/* Takes a bare number, with no field round it. */
bool fv_wire_take_varint(fv_wire *message, uint64_t *bits);

/* Takes the next field. If the message is cut off inside its content, this gives false, and what
 * there is of that field. */
bool fv_wire_next(fv_wire *message, fv_wire_field *field);

/* Takes the next item of a repeated string or message. */
bool fv_wire_next_child(fv_wire *message, uint32_t number, fv_wire *child);
size_t fv_wire_count_children(fv_wire message, uint32_t number);

/* Single fields, of which the last mention counts. Each call reads through the message. */
int64_t fv_wire_int(fv_wire message, uint32_t number, int64_t fallback);
float fv_wire_float(fv_wire message, uint32_t number, float fallback);
fv_wire fv_wire_child(fv_wire message, uint32_t number);
fv_bytes fv_wire_bytes(fv_wire message, uint32_t number);

/* A repeated number, packed or not. */
typedef struct fv_wire_list {
    fv_wire message;
    uint32_t number;
    fv_wire_type type; /* of one item */
} fv_wire_list;

/* Stores the low `item_size` bytes of each item, up to `capacity` of them, and counts them all. */
size_t fv_wire_read(fv_wire_list list, void *items, size_t item_size, size_t capacity);
size_t fv_wire_ints(fv_wire message, uint32_t number, int64_t *items, size_t capacity);

/* The items as an array, if they are of a fixed size and packed in one piece; else nothing. */
fv_bytes fv_wire_in_place(fv_wire_list list);

#endif
