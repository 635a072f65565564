#ifndef FV_OPS_INDEX_BYTES_H
#define FV_OPS_INDEX_BYTES_H

#include <stdint.h>
#include <string.h>

/* memcpy, without the call for a single element. */
static inline void fv_copy_few(char *to, const char *from, int64_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 1)
        *to = *from;
    else
        memcpy(to, from, (size_t)bytes);
}

#endif
