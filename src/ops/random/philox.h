/* Random numbers by Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), shaped as TensorFlow
 * shapes them. Each counter gives four words, which make a *group* of four elements, or of two of
 * 64 bits. Uniform numbers have TensorFlow's bits, and normal ones differ as logarithms and sines
 * do. Both C and CUDA read this file. */
#ifndef FV_OPS_RANDOM_PHILOX_H
#define FV_OPS_RANDOM_PHILOX_H

#include "core/element.h"
#include "ops/attrs.h"

typedef struct fv_random_args {
    fv_random_attrs attrs;
    const uint64_t *key, *counter;
    const void *low, *high; /* NULL, or one element of attrs.dtype */
    void *out;
    fv_dtype out_dtype; /* float16 may stand in for float32 */
    uint32_t count, per_group, groups, row_length;
    int64_t pitch;
} fv_random_args;

typedef struct fv_words {
    uint32_t w[4];
} fv_words;

FV_ELEMENT fv_words fv_philox(const fv_random_args *args, uint64_t skipped)
{
    const uint64_t low = args->counter[0] + skipped, high = args->counter[1] + (low < skipped);
    uint32_t key[2] = {(uint32_t)*args->key, (uint32_t)(*args->key >> 32)};
    fv_words x = {{(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
    for (int round = 0; round < 10; round++) {
        const uint64_t a = (uint64_t)x.w[0] * 0xD2511F53u, b = (uint64_t)x.w[2] * 0xCD9E8D57u;
        const fv_words next = {{(uint32_t)(b >> 32) ^ x.w[1] ^ key[0], (uint32_t)b,
                                (uint32_t)(a >> 32) ^ x.w[3] ^ key[1], (uint32_t)a}};
        x = next;
        key[0] += 0x9E3779B9u;
        key[1] += 0xBB67AE85u;
    }
    return x;
}

FV_ELEMENT float fv_unit_float(uint32_t word)
{
    return (float)(word & 0x7fffff) * 0x1p-23f;
}

FV_ELEMENT double fv_unit_double(uint32_t high, uint32_t low)
{
    return (double)((uint64_t)(high & 0xfffff) << 32 | low) * 0x1p-52;
}

/* Box and Muller's transform. */
FV_ELEMENT void fv_normal_group(const fv_words *x, bool wide, double group[4])
{
    const double turn = 6.283185307179586;
    if (wide) {
        const double radius = sqrt(-2 * log(fmax(fv_unit_double(x->w[0], x->w[1]), 1e-7)));
        const double angle = turn * fv_unit_double(x->w[2], x->w[3]);
        group[0] = sin(angle) * radius;
        group[1] = cos(angle) * radius;
        return;
    }
    for (int i = 0; i < 4; i += 2) {
        const float radius = sqrtf(-2 * logf(fmaxf(fv_unit_float(x->w[i]), 1e-7f)));
        const float angle = (float)(turn * fv_unit_float(x->w[i + 1]));
        group[i] = sinf(angle) * radius;
        group[i + 1] = cosf(angle) * radius;
    }
}

/* Each group draws from a stretch of counters of its own until it is full. */
FV_ELEMENT void fv_truncated_group(const fv_random_args *args, uint32_t index, double group[4])
{
    uint64_t skipped = (uint64_t)index * args->per_group * 64;
    for (uint32_t kept = 0; kept < args->per_group;) {
        const fv_words x = fv_philox(args, skipped++);
        double drawn[4] = {0};
        fv_normal_group(&x, args->per_group == 2, drawn);
        for (uint32_t i = 0; i < args->per_group && kept < args->per_group; i++)
            if (fabs(drawn[i]) < 2) group[kept++] = drawn[i];
    }
}

FV_ELEMENT double fv_uniform_real(const fv_random_args *args, const fv_words *x, uint32_t i)
{
    if (args->per_group == 2) return fv_unit_double(x->w[2 * i], x->w[2 * i + 1]);
    return args->attrs.dtype == FV_FLOAT16 ? (float)(x->w[i] & 0x3ff) * 0x1p-10f
                                           : fv_unit_float(x->w[i]);
}

FV_ELEMENT int64_t fv_uniform_integer(const fv_random_args *args, const fv_words *x, uint32_t i)
{
    const uint64_t bits =
        args->per_group == 2 ? (uint64_t)x->w[2 * i + 1] << 32 | x->w[2 * i] : x->w[i];
    if (!args->low) return (int64_t)bits;
    const uint64_t low = (uint64_t)fv_element_integer(args->low, args->attrs.dtype, 0);
    const uint64_t range = (uint64_t)fv_element_integer(args->high, args->attrs.dtype, 0) - low;
    return (int64_t)(range ? low + bits % range : low);
}

FV_ELEMENT void fv_random_write_group(const fv_random_args *args, uint32_t index)
{
    const fv_distribution distribution = args->attrs.distribution;
    const fv_words x = fv_philox(args, index);
    double group[4] = {0};
    if (distribution == FV_NORMAL) fv_normal_group(&x, args->per_group == 2, group);
    if (distribution == FV_TRUNCATED_NORMAL) fv_truncated_group(args, index, group);
    const uint32_t first = index * args->per_group;
    for (uint32_t i = 0; i < args->per_group && first + i < args->count; i++) {
        int64_t at = first + i;
        if (args->pitch != args->row_length)
            at = at / args->row_length * args->pitch + at % args->row_length;
        if (!fv_element_is_real(args->out_dtype))
            fv_element_set_integer(args->out, args->out_dtype, at, fv_uniform_integer(args, &x, i));
        else
            fv_element_set_real(args->out, args->out_dtype, at,
                                distribution == FV_UNIFORM ? fv_uniform_real(args, &x, i)
                                                           : group[i]);
    }
}

#endif
