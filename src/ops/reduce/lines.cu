/* Reductions, softmax and layer normalisation of floats, along lines that have one stride. A line
 * is read once for each pass; the later ones find it in the cache.
 * Launch: a team of threads for each line or pack of lines (team.cuh). */
#include "ops/reduce/team.cuh"

template <typename T, int N, typename Visit>
FV_DEVICE void each_pack_of(const fv_team &team, Visit visit)
{
    const fv_lines_args &args = team.args;
    const T *x = static_cast<const T *>(args.x.data) + team.start[FV_LINE_X];
#pragma unroll 4
    for (uint32_t i = team.member; i < team.steps; i += team.size)
        visit(i, fv_load<N>(x + i * args.along.axes[0].strides[FV_LINE_X]));
}

template <int N, typename Visit> FV_DEVICE void each_pack(const fv_team &team, Visit visit)
{
    if (N == 8 || team.args.x.half)
        each_pack_of<uint16_t, N>(team, visit);
    else
        each_pack_of<float, N>(team, visit);
}

template <int N> FV_DEVICE void put(const fv_team &team, uint32_t i, const fv_floats<N> &pack)
{
    const fv_lines_args &args = team.args;
    fv_store(args.y, team.start[FV_LINE_Y] + i * args.along.axes[0].strides[FV_LINE_Y], pack,
             args.overflow);
}

/* LINES is N where a pack has neighbouring lines, and 1 where it lies in one line. */
template <fv_binary_kind JOINER, int N, int LINES, typename Term>
FV_DEVICE fv_floats<LINES> fold(const fv_team &team, float start, Term term)
{
    fv_floats<LINES> own = fv_repeat<LINES>(start);
    each_pack<N>(team, [&](uint32_t, const fv_floats<N> &x) {
#pragma unroll
        for (int k = 0; k < N; k++)
            own.v[k % LINES] = fv_combine(JOINER, own.v[k % LINES], term(x.v[k]));
    });
    return team.join(own, [](fv_floats<LINES> a, const fv_floats<LINES> &b) {
#pragma unroll
        for (int k = 0; k < LINES; k++) a.v[k] = fv_combine(JOINER, a.v[k], b.v[k]);
        return a;
    });
}

template <int N, int LINES> FV_DEVICE void reduce(const fv_lines_args &args)
{
    const fv_team team(args);
    const fv_reduction kind = args.reduce.kind;
    const float sign = kind == FV_REDUCE_MINIMUM ? -1.0f : 1.0f;
    fv_floats<LINES> total;
    if (kind == FV_REDUCE_MAXIMUM || kind == FV_REDUCE_MINIMUM)
        total = fold<FV_MAXIMUM, N, LINES>(team, -INFINITY, [=](float x) { return sign * x; });
    else if (kind == FV_REDUCE_PRODUCT)
        total = fold<FV_MULTIPLY, N, LINES>(team, 1.0f, [](float x) { return x; });
    else
        total = fold<FV_ADD, N, LINES>(team, 0.0f, [=](float x) {
            return fv_fold_squares(kind) ? x * x : kind == FV_REDUCE_L1 ? fabsf(x) : x;
        });
    if (!team.leads) return;
#pragma unroll
    for (float &x : total.v) {
        if (kind == FV_REDUCE_MEAN) x /= args.length;
        x = kind == FV_REDUCE_L2 ? sqrtf(x) : kind == FV_REDUCE_LOG_SUM ? logf(x) : sign * x;
    }
    put(team, 0, total);
}

template <int N, typename Term> FV_DEVICE float sum_of(const fv_team &team, Term term)
{
    return fold<FV_ADD, N, 1>(team, 0.0f, term).v[0];
}

template <int N> FV_DEVICE void softmax(const fv_lines_args &args)
{
    const fv_team team(args);
    const float most = fold<FV_MAXIMUM, N, 1>(team, -INFINITY, [](float x) { return x; }).v[0];
    const bool plain = args.softmax == FV_SOFTMAX;
    /* For a logarithm, the powers of 1 are kept apart, or they would swamp the rest. */
    const float sum =
        sum_of<N>(team, [=](float x) { return plain || x - most != 0 ? expf(x - most) : 0.0f; });
    const float adjustment =
        plain ? 1.0f / sum
              : log1pf(sum_of<N>(team, [=](float x) { return float(x == most); }) - 1.0f + sum);
    each_pack<N>(team, [&](uint32_t i, fv_floats<N> pack) {
#pragma unroll
        for (float &x : pack.v) x = plain ? expf(x - most) * adjustment : x - most - adjustment;
        put(team, i, pack);
    });
}

template <int N> FV_DEVICE void layer_norm(const fv_lines_args &args)
{
    const fv_team team(args);
    const float mean = sum_of<N>(team, [](float x) { return x; }) / args.length;
    const float squares = sum_of<N>(team, [=](float x) { return (x - mean) * (x - mean); });
    const float factor = rsqrtf(squares / args.length + args.epsilon);
    each_pack<N>(team, [&](uint32_t i, fv_floats<N> pack) {
        const fv_floats<N> scale =
            args.scale.data ? fv_load<N>(args.scale, i * N) : fv_repeat<N>(1);
        const fv_floats<N> bias = args.bias.data ? fv_load<N>(args.bias, i * N) : fv_repeat<N>(0);
#pragma unroll
        for (int k = 0; k < N; k++)
            pack.v[k] = (pack.v[k] - mean) * factor * scale.v[k] + bias.v[k];
        put(team, i, pack);
    });
}

#define KERNEL(name, ...)             \
    FV_OP_KERNEL(name, fv_lines_args) \
    {                                 \
        __VA_ARGS__(args);            \
    }
KERNEL(fv_reduce_1, reduce<1, 1>)
KERNEL(fv_reduce_rows_4, reduce<4, 1>)
KERNEL(fv_reduce_rows_8, reduce<8, 1>)
KERNEL(fv_reduce_columns_4, reduce<4, 4>)
KERNEL(fv_reduce_columns_8, reduce<8, 8>)
KERNEL(fv_softmax_1, softmax<1>)
KERNEL(fv_softmax_4, softmax<4>)
KERNEL(fv_softmax_8, softmax<8>)
KERNEL(fv_layer_norm_1, layer_norm<1>)
KERNEL(fv_layer_norm_4, layer_norm<4>)
KERNEL(fv_layer_norm_8, layer_norm<8>)
