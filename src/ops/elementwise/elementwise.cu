/* Element-wise operators, with broadcasting: formulas of quick functions on packs of floats, and
 * every other function and type one element at a time.
 * Launch: one thread for each pack of the walks, which have checked the alignment. */
#include "ops/cuda/packs.cuh"
#include "ops/elementwise/elementwise_cuda.h"
#include "ops/elementwise/quick.h"

/* Finds the thread's offsets while the kernel before it ends. False if it has no work. */
FV_DEVICE bool begin(const fv_elementwise_args &args, int64_t (&at)[FV_ELEMENTWISE_ARRAYS])
{
    fv_release_next();
    int64_t parts[2][FV_WALK_OPERANDS] = {};
    fv_walk_to(args.walks[0], fv_thread_number(), parts[0]);
    if (args.count > FV_WALK_OPERANDS) fv_walk_to(args.walks[1], fv_thread_number(), parts[1]);
#pragma unroll
    for (int i = 0; i < FV_ELEMENTWISE_ARRAYS; i++)
        at[i] = parts[i / FV_WALK_OPERANDS][i % FV_WALK_OPERANDS];
    fv_wait_for_previous();
    return fv_thread_number() < args.walks[0].count;
}

template <int N> FV_DEVICE void activate(fv_activation function, fv_floats<N> &pack)
{
#define APPLY(KIND)                                                             \
    case KIND:                                                                  \
        function.kind = KIND;                                                   \
        _Pragma("unroll") for (float &x : pack.v) x = fv_activate(function, x); \
        break;
    switch (function.kind) {
        FV_QUICK_FUNCTIONS(APPLY)
    default: break;
    }
}

template <int N>
FV_DEVICE fv_floats<N> combined(uint8_t kind, fv_floats<N> a, const fv_floats<N> &b)
{
#define COMBINE(KIND)                                                                            \
    case KIND:                                                                                   \
        _Pragma("unroll") for (int i = 0; i < N; i++) a.v[i] = fv_combine(KIND, a.v[i], b.v[i]); \
        break;
    switch (kind) {
        FV_QUICK_COMBINATIONS(COMBINE)
    default: break;
    }
    return a;
}

template <int N> FV_DEVICE void apply(const fv_elementwise_args &args)
{
    int64_t at[FV_ELEMENTWISE_ARRAYS];
    if (!begin(args, at)) return;

    fv_floats<N> operands[FV_FORMULA_OPERANDS] = {};
#pragma unroll
    for (int i = 1; i < FV_ELEMENTWISE_ARRAYS; i++)
        if (i < args.count)
            operands[i - 1] = N > 1 && (args.repeating >> i & 1)
                                  ? fv_repeat<N>(fv_load<1>(args.arrays[i], at[i]).v[0])
                                  : fv_load<N>(args.arrays[i], at[i]);
    fv_floats<N> value = operands[0];
#pragma unroll 1
    for (int t = 0; t < args.formula.count; t++) {
        const fv_term term = args.formula.terms[t];
        if (term.operand == FV_TERM_UNARY) {
            activate(fv_term_function(term), value);
            continue;
        }
        fv_floats<N> other = fv_repeat<N>(term.alpha);
        switch (term.operand) { /* an index would put the operands in memory */
        case 0: other = operands[0]; break;
        case 1: other = operands[1]; break;
        case 2: other = operands[2]; break;
        case 3: other = operands[3]; break;
        case 4: other = operands[4]; break;
        default: static_assert(FV_FORMULA_OPERANDS == 5, "each has its case");
        }
        if (term.swapped) {
            const fv_floats<N> first = other;
            other = value;
            value = first;
        }
        value = combined(term.kind, value, other);
    }
    fv_store(args.arrays[0], at[0], value, args.overflow);
}

#define KERNEL(N)                                     \
    FV_OP_KERNEL(fv_formula_##N, fv_elementwise_args) \
    {                                                 \
        apply<N>(args);                               \
    }
KERNEL(1)
KERNEL(4)
KERNEL(8)

FV_DEVICE void check_half(const fv_elementwise_args &args, int64_t at)
{
    if (args.arrays[0].half && !isfinite(fv_load<1>(args.arrays[0], at).v[0]) && args.overflow)
        *args.overflow = 1;
}

FV_OP_KERNEL(fv_elements, fv_elementwise_args)
{
    int64_t at[FV_ELEMENTWISE_ARRAYS];
    if (!begin(args, at)) return;
    fv_follow_recipe(&args.recipe, args.arrays[0].data, args.arrays[1].data, args.arrays[2].data,
                     at);
    check_half(args, at[0]);
}

FV_OP_KERNEL(fv_select, fv_elementwise_args)
{
    int64_t at[FV_ELEMENTWISE_ARRAYS];
    if (!begin(args, at)) return;
    const bool first = static_cast<const uint8_t *>(args.arrays[1].data)[at[1]];
    const void *from = first ? args.arrays[2].data : args.arrays[3].data;
    const fv_dtype dtype = first ? args.recipe.a : args.recipe.b;
    const int64_t offset = first ? at[2] : at[3];
    void *to = args.arrays[0].data;
    if (fv_element_is_real(dtype))
        fv_element_set_real(to, args.recipe.y, at[0], fv_element_real(from, dtype, offset));
    else
        fv_element_set_integer(to, dtype, at[0], fv_element_integer(from, dtype, offset));
    check_half(args, at[0]);
}
