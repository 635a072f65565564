#include "core/names.h"

#include <stdlib.h>
#include <string.h>

struct fv_names_slot {
    const char *name; /* NULL in a free slot */
    size_t length;
    int32_t number;
};

static struct fv_names_slot *slot_for(const fv_names *names, const char *name, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325u; /* FNV-1a */
    for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)name[i]) * 0x100000001b3u;
    for (size_t i = hash ^ hash >> 32;; i++) {
        struct fv_names_slot *slot = &names->slots[i & (names->capacity - 1)];
        if (!slot->name || (slot->length == length && !memcmp(slot->name, name, length)))
            return slot;
    }
}

static bool enlarge(fv_names *names)
{
    fv_names larger = {.capacity = names->capacity ? 2 * names->capacity : 64,
                       .count = names->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t i = 0; i < names->capacity; i++) {
        const struct fv_names_slot *old = &names->slots[i];
        if (old->name) *slot_for(&larger, old->name, old->length) = *old;
    }
    free(names->slots);
    *names = larger;
    return true;
}

bool fv_names_set(fv_names *names, const char *name, size_t length, int32_t number)
{
    if (2 * (names->count + 1) > names->capacity && !enlarge(names)) return false;
    if (!length) name = "";
    struct fv_names_slot *slot = slot_for(names, name, length);
    names->count += !slot->name;
    *slot = (struct fv_names_slot){name, length, number};
    return true;
}

int32_t fv_names_get(const fv_names *names, const char *name, size_t length)
{
    if (!names->count) return -1;
    const struct fv_names_slot *slot = slot_for(names, length ? name : "", length);
    return slot->name ? slot->number : -1;
}

void fv_names_free(fv_names *names)
{
    free(names->slots);
    *names = (fv_names){0};
}
