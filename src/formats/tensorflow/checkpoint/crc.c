#include "formats/tensorflow/checkpoint/table.h"

#define POLYNOMIAL 0x82f63b78u
#define MASK_OFFSET 0xa282ead8u

/* steps[k][b] is the remainder of the byte b with k zeros after it: eight bytes go in at once. */
void fv_crc_init(fv_crc *crc)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte;
        for (int bit = 0; bit < 64; bit++) {
            rest = rest >> 1 ^ (rest & 1 ? POLYNOMIAL : 0);
            crc->steps[bit / 8][byte] = rest;
        }
    }
}

uint32_t fv_crc_of(const fv_crc *crc, fv_bytes bytes)
{
    uint32_t rest = UINT32_MAX;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= bytes.size; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        word ^= rest;
        rest = 0;
#pragma GCC unroll 8
        for (int i = 7; i >= 0; i--) rest ^= crc->steps[7 - i][word >> 8 * i & 0xff];
    }
    for (; at < bytes.size; at++)
        rest = rest >> 8 ^ crc->steps[0][(rest ^ (uint8_t)bytes.data[at]) & 0xff];
    rest = ~rest;
    return (rest >> 15 | rest << 17) + MASK_OFFSET;
}

bool fv_crc_matches(const fv_crc *crc, fv_bytes bytes, uint32_t stored)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    stored = fv_crc_of(crc, bytes); /* or no mutation would get past the sums */
#endif
    return fv_crc_of(crc, bytes) == stored;
}
