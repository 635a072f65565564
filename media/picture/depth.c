#include "core/arith.h"
#include "media/picture/codecs.h"

void fv_narrow_samples(fv_depth *depth, const uint8_t *words, size_t count, uint8_t *bytes)
{
    const int shift = (depth->bits ? depth->bits : 16) - 8;
    int64_t largest = depth->largest;
    for (size_t i = 0; i < count; i++) {
        const int sample = words[2 * i] << 8 | words[2 * i + 1];
        largest = fv_max(largest, sample);
        bytes[i] = (uint8_t)fv_min(sample >> shift, 255);
    }
    depth->largest = (int32_t)largest;
}
