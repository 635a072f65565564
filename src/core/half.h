/* IEEE 754 binary16, one value at a time. Narrowing rounds to nearest, ties to even. */
#ifndef FV_CORE_HALF_H
#define FV_CORE_HALF_H

#include <stdint.h>
#include <string.h>

#if defined(__aarch64__) && !defined(__CUDACC__) /* where every processor has the instructions */
static inline float fv_half_to_float(uint16_t half)
{
    __fp16 value;
    memcpy(&value, &half, sizeof half);
    return value;
}

static inline uint16_t fv_half_from_float(float value)
{
    const __fp16 narrow = value;
    uint16_t half;
    memcpy(&half, &narrow, sizeof half);
    return half;
}
#else
/* Without branches, so that loops over it are vectorised: zeros fall at random among weights. */
static inline float fv_half_to_float(uint16_t half)
{
    const int32_t magnitude = half & 0x7fff;
    const uint32_t is_tiny = -(uint32_t)(magnitude < 0x400);
    const uint32_t is_endless = -(uint32_t)(magnitude >= 0x7c00);
    float value = (float)magnitude * 0x1p-24f;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits & is_tiny) | ((((uint32_t)magnitude << 13) + ((127u - 15u) << 23)) & ~is_tiny);
    bits |= (is_endless & 0x7f800000u) | (uint32_t)(half & 0x8000) << 16;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static inline uint16_t fv_half_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000;
    bits &= 0x7fffffffu;
    if (bits >= (127u + 16u) << 23)
        return (uint16_t)(sign | (bits > 0x7f800000u ? 0x7e00 : 0x7c00));
    if (bits < (127u - 14u) << 23) {
        /* Adding 0.5 leaves the subnormal's ten bits, rounded, at the end of the sum. */
        float shifted;
        memcpy(&shifted, &bits, sizeof bits);
        shifted += 0.5f;
        memcpy(&bits, &shifted, sizeof bits);
        return (uint16_t)(sign | (bits - 0x3f000000u));
    }
    bits += 0xfffu + (bits >> 13 & 1) - ((127u - 15u) << 23);
    return (uint16_t)(sign | bits >> 13);
}
#endif

#endif
