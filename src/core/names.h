/* A hash table from names to numbers. It borrows the names. Zero is an empty table. */
#ifndef FV_CORE_NAMES_H
#define FV_CORE_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fv_names {
    struct fv_names_slot *slots;
    size_t capacity, count;
} fv_names;

/* Replaces an earlier number of that name. False when memory ran out. */
bool fv_names_set(fv_names *names, const char *name, size_t length, int32_t number);

/* -1 for an unknown name. */
int32_t fv_names_get(const fv_names *names, const char *name, size_t length);
void fv_names_free(fv_names *names);

#endif
