/* Many allocations that are freed together. One thread at a time; zero is an empty region. */
#ifndef FV_CORE_REGION_H
#define FV_CORE_REGION_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fv_region {
    struct fv_region_block *blocks;
    char *next;
    size_t left, block_bytes;
} fv_region;

/* Zeroed, and aligned to 16 bytes (64 from 64 bytes up). NULL only when memory ran out. */
void *fv_region_alloc(fv_region *region, size_t count, size_t size);
void *fv_region_copy(fv_region *region, const void *data, size_t bytes);

/* A terminated copy of `length` bytes. */
char *fv_region_text(fv_region *region, const char *text, size_t length);
void fv_region_free(fv_region *region);

/* Makes the malloc'ed array at *(T **)array hold at least `count` items, doubling as it goes. */
bool fv_grow(void *array, size_t *capacity, size_t count, size_t item_size);

#endif
