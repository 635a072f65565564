/* Every operator that works along lines, on any type and along any axes, in doubles or 64-bit
 * integers.
 * Launch: a team of threads for each line (team.cuh); for a running sum, one thread. */
#include "ops/reduce/team.cuh"

struct line : fv_team {
    using fv_team::fv_team;

    FV_METHOD int64_t place(uint32_t i, int operand) const
    {
        int64_t at[2];
        fv_walk_to(args.along, i, at);
        return operand == FV_LINE_X ? start[FV_LINE_X] + at[FV_LINE_X]
                                    : start[FV_LINE_Y] + at[FV_LINE_Y];
    }

    FV_METHOD double real(uint32_t i) const
    {
        return fv_element_real(args.x.data, args.x_type, place(i, FV_LINE_X));
    }

    FV_METHOD uint64_t integer(uint32_t i) const
    {
        return fv_element_integer(args.x.data, args.x_type, place(i, FV_LINE_X));
    }

    FV_METHOD void set_real(uint32_t i, double value) const
    {
        if (args.y.half)
            fv_store(args.y, place(i, FV_LINE_Y), fv_repeat<1>(float(value)), args.overflow);
        else
            fv_element_set_real(args.y.data, args.y_type, place(i, FV_LINE_Y), value);
    }

    FV_METHOD void set_integer(uint32_t i, uint64_t value) const
    {
        fv_element_set_integer(args.y.data, args.y_type, place(i, FV_LINE_Y), value);
    }

    template <typename Visit> FV_METHOD void each(Visit visit) const
    {
#pragma unroll 1
        for (uint32_t i = member; i < steps; i += size) visit(i);
    }

    template <typename Term> FV_METHOD double fold(fv_reduction kind, Term term) const
    {
        const auto both = [=](double a, double b) { return fv_fold_join(kind, a, b); };
        double own = fv_fold_start(kind);
        each([&](uint32_t i) { own = both(own, term(real(i))); });
        return join(own, both);
    }
};

struct candidate {
    uint64_t rank; /* the greater wins */
    int64_t index;
};

/* Orders elements of any type as unsigned numbers, with NaN above all. */
FV_DEVICE uint64_t rank_of(const line &own, uint32_t i, bool greatest)
{
    const uint64_t top = uint64_t(1) << 63, flip = greatest ? 0 : ~uint64_t(0);
    if (!fv_element_is_real(own.args.x_type))
        return own.integer(i) ^ (own.args.x_type == FV_UINT64 ? 0 : top) ^ flip;
    const double x = own.real(i) + 0.0; /* both zeros are one */
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return isnan(x) ? ~uint64_t(0) : (bits & top ? ~bits : bits | top) ^ flip;
}

FV_DEVICE int64_t best_of(const line &own, bool greatest, bool last_of_equals)
{
    const auto better = [=](candidate a, candidate b) {
        if (a.rank != b.rank) return a.rank > b.rank ? a : b;
        return (a.index > b.index) == last_of_equals ? a : b;
    };
    candidate best = {0, last_of_equals ? -1 : INT64_MAX};
    own.each([&](uint32_t i) { best = better(best, {rank_of(own, i, greatest), i}); });
    return own.join(best, better).index;
}

FV_DEVICE uint64_t reduce_integers(const line &own, fv_reduction kind)
{
    const fv_dtype dtype = own.args.x_type;
    const auto both = [=](uint64_t a, uint64_t b) {
        return fv_integer_fold_join(kind, dtype, a, b);
    };
    uint64_t total = fv_integer_fold_start(kind, dtype);
    own.each([&](uint32_t i) {
        total = both(total, fv_integer_fold_term(kind, dtype, own.integer(i)));
    });
    return fv_integer_fold_finish(kind, dtype, own.join(total, both), own.args.length);
}

FV_DEVICE double reduce_reals(const line &own, fv_reduction kind)
{
    if (kind != FV_REDUCE_LOG_SUM_EXP)
        return fv_fold_finish(kind, own.fold(kind, [=](double x) { return fv_fold_term(kind, x); }),
                              own.args.length);
    const double most = own.fold(FV_REDUCE_MAXIMUM, [](double x) { return x; });
    const double sum = own.fold(FV_REDUCE_SUM, [=](double x) { return exp(x - most); });
    return isfinite(most) ? most + log(sum) : most;
}

FV_DEVICE void reduce(const line &own)
{
    const fv_reduction kind = own.args.reduce.kind;
    if (kind >= FV_REDUCE_ARG_MAXIMUM) {
        const int64_t best =
            best_of(own, kind == FV_REDUCE_ARG_MAXIMUM, own.args.reduce.last_of_equals);
        if (own.leads) own.set_integer(0, best);
    } else if (kind >= FV_REDUCE_L2 || fv_element_is_real(own.args.x_type)) {
        const double total = reduce_reals(own, kind);
        if (own.leads) own.set_real(0, total);
    } else {
        const uint64_t total = reduce_integers(own, kind);
        if (own.leads) own.set_integer(0, total);
    }
}

FV_DEVICE void scan(const line &own)
{
    const fv_scan_attrs attrs = own.args.scan;
    double real = attrs.multiplies;
    uint64_t integer = attrs.multiplies;
    own.each([&](uint32_t done) {
        const uint32_t i = attrs.reverse ? own.steps - 1 - done : done;
        if (fv_element_is_real(own.args.x_type)) {
            const double before = real, x = own.real(i);
            real = attrs.multiplies ? real * x : real + x;
            own.set_real(i, attrs.exclusive ? before : real);
        } else {
            const uint64_t before = integer, x = own.integer(i);
            integer = attrs.multiplies ? integer * x : integer + x;
            own.set_integer(i, attrs.exclusive ? before : integer);
        }
    });
}

FV_DEVICE void softmax(const line &own)
{
    const int64_t best = best_of(own, true, false);
    if (own.args.softmax == FV_HARDMAX)
        return own.each([&](uint32_t i) { own.set_real(i, i == best); });
    const double most = own.steps ? own.real(uint32_t(best)) : 0;
    double others = 0; /* apart from the 1 of the greatest, which would swamp them */
    own.each([&](uint32_t i) {
        if (i != best || !isfinite(most)) others += exp(own.real(i) - most);
    });
    others = own.join(others, [](double a, double b) { return a + b; });
    own.each([&](uint32_t i) {
        const double below = own.real(i) - most;
        own.set_real(i, own.args.softmax == FV_SOFTMAX ? exp(below) / (1 + others)
                                                       : below - log1p(others));
    });
}

FV_DEVICE void layer_norm(const line &own)
{
    const fv_lines_args &args = own.args;
    const double mean = own.fold(FV_REDUCE_SUM, [](double x) { return x; }) / args.length;
    const double squares =
        own.fold(FV_REDUCE_SUM, [=](double x) { return (x - mean) * (x - mean); });
    const double deviation = sqrt(squares / args.length + args.epsilon);
    own.each([&](uint32_t i) {
        double y = (own.real(i) - mean) / deviation;
        if (args.scale_type) y *= fv_element_real(args.scale.data, args.scale_type, i);
        if (args.bias_type) y += fv_element_real(args.bias.data, args.bias_type, i);
        own.set_real(i, y);
    });
}

FV_DEVICE void lrn(const line &own)
{
    const fv_lrn_attrs attrs = own.args.lrn;
    own.each([&](uint32_t i) {
        const uint32_t end = min(i + attrs.after + 1, own.steps);
        double squares = 0;
        for (uint32_t j = i - min(i, uint32_t(attrs.before)); j < end; j++) {
            const double x = own.real(j);
            squares += x * x;
        }
        own.set_real(i, own.real(i) / pow(attrs.bias + attrs.alpha * squares, double(attrs.beta)));
    });
}

FV_OP_KERNEL(fv_lines_exact, fv_lines_args)
{
    const line own(args);
    switch (args.op) {
    case FV_OP_REDUCE: return reduce(own);
    case FV_OP_SCAN: return scan(own);
    case FV_OP_SOFTMAX: return softmax(own);
    case FV_OP_LAYER_NORM: return layer_norm(own);
    default: return lrn(own);
    }
}
