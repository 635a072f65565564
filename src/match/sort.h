/* Sorting 64-bit keys in linear time. `spare` has as many places as `keys`. */
#ifndef FV_MATCH_SORT_H
#define FV_MATCH_SORT_H

#include <stddef.h>
#include <stdint.h>

void fv_sort_keys(uint64_t *keys, uint64_t *spare, size_t count);

/* Quicker, but leaves keys whose upper 32 bits are equal in any order. */
void fv_sort_upper_halves(uint64_t *keys, uint64_t *spare, size_t count);

#endif
