#include "match/sort.h"

#include <string.h>

enum { FEW_KEYS = 40 };

static void sort_by_insertion(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        size_t at = i;
        for (; at && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

static void deal_by_byte(const uint64_t *from, uint64_t *to, size_t count, int shift)
{
    uint32_t places[256] = {0};
    for (size_t i = 0; i < count; i++) places[(uint8_t)(from[i] >> shift)]++;
    for (uint32_t value = 0, next = 0; value < 256; value++) {
        const uint32_t equal = places[value];
        places[value] = next;
        next += equal;
    }
    for (size_t i = 0; i < count; i++) to[places[(uint8_t)(from[i] >> shift)]++] = from[i];
}

static void sort_from_bit(uint64_t *keys, uint64_t *spare, size_t count, int lowest)
{
    if (count <= FEW_KEYS) {
        sort_by_insertion(keys, count);
        return;
    }
    uint64_t varying = 0, *from = keys, *to = spare;
    for (size_t i = 1; i < count; i++) varying |= keys[i] ^ keys[0];
    for (int shift = lowest; shift < 64; shift += 8) {
        if (!(uint8_t)(varying >> shift)) continue;
        deal_by_byte(from, to, count, shift);
        uint64_t *const dealt = to;
        to = from;
        from = dealt;
    }
    if (from != keys) memcpy(keys, from, count * sizeof *keys);
}

void fv_sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    sort_from_bit(keys, spare, count, 0);
}

void fv_sort_upper_halves(uint64_t *keys, uint64_t *spare, size_t count)
{
    sort_from_bit(keys, spare, count, 32);
}
