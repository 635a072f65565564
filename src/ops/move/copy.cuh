/* Copying a pack of elements of any type, or between float32 and float16. */
#ifndef FV_OPS_MOVE_COPY_CUH
#define FV_OPS_MOVE_COPY_CUH

#include "ops/cuda/packs.cuh"

template <typename T> FV_DEVICE T &fv_as(const void *address)
{
    return *static_cast<T *>(const_cast<void *>(address));
}

template <typename Word> FV_DEVICE void fv_copy_word(char *to, const char *from, Word fill)
{
    fv_as<Word>(to) = from ? fv_as<Word>(from) : fill;
}

/* Writes `fill` where `from` is NULL. */
FV_DEVICE void fv_copy_bytes(char *to, const char *from, int bytes, uint4 fill)
{
    switch (bytes) {
    case 16: return fv_copy_word(to, from, fill);
    case 8: return fv_copy_word(to, from, make_uint2(fill.x, fill.y));
    case 4: return fv_copy_word(to, from, fill.x);
    case 2: return fv_copy_word(to, from, uint16_t(fill.x));
    default: return fv_copy_word(to, from, uint8_t(fill.x));
    }
}

template <int N>
FV_DEVICE void fv_convert_floats(char *to, const char *from, bool to_half, uint32_t *overflow)
{
    if (to_half)
        fv_store(&fv_as<uint16_t>(to), fv_load<N>(&fv_as<float>(from)), overflow);
    else
        fv_store(&fv_as<float>(to), fv_load<N>(&fv_as<uint16_t>(from)));
}

#endif
