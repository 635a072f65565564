#include "core/region.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { SHARED_BLOCK = 0 };
#else
enum { SHARED_BLOCK = 64 << 10 };
#endif
enum { ALIGNMENT = 64, FIRST_BLOCK = 2 << 10 };

struct fv_region_block {
    struct fv_region_block *next;
};

static char *align(char *pointer, size_t alignment)
{
    return pointer + (-(uintptr_t)pointer & (alignment - 1));
}

static char *add_block(fv_region *region, size_t bytes)
{
    struct fv_region_block *block = calloc(1, ALIGNMENT + bytes);
    if (!block) return NULL;
    block->next = region->blocks;
    region->blocks = block;
    return align((char *)(block + 1), ALIGNMENT);
}

void *fv_region_alloc(fv_region *region, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return NULL;
    if (bytes + ALIGNMENT > SHARED_BLOCK / 4) return add_block(region, bytes);
    if (region->left < bytes + ALIGNMENT) {
        /* Blocks double, as a graph with many branches has thousands of small regions. */
        size_t room = region->block_bytes ? 2 * region->block_bytes : FIRST_BLOCK;
        while (room < bytes + ALIGNMENT) room *= 2;
        if (room > SHARED_BLOCK) room = SHARED_BLOCK;
        char *start = add_block(region, room);
        if (!start) return NULL;
        region->next = start;
        region->left = region->block_bytes = room;
    }
    char *start = align(region->next, bytes >= ALIGNMENT ? ALIGNMENT : 16);
    region->left -= (size_t)(start - region->next) + bytes;
    region->next = start + bytes;
    return start;
}

void *fv_region_copy(fv_region *region, const void *data, size_t bytes)
{
    void *copy = fv_region_alloc(region, bytes, 1);
    if (copy && bytes) memcpy(copy, data, bytes);
    return copy;
}

char *fv_region_text(fv_region *region, const char *text, size_t length)
{
    char *copy = fv_region_alloc(region, length + 1, 1);
    if (copy && length) memcpy(copy, text, length);
    return copy;
}

void fv_region_free(fv_region *region)
{
    for (struct fv_region_block *block = region->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *region = (fv_region){0};
}

bool fv_grow(void *array, size_t *capacity, size_t count, size_t item_size)
{
    if (count <= *capacity) return true;
    const size_t wanted = count > 2 * *capacity ? count : 2 * *capacity;
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items) return false;
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}
