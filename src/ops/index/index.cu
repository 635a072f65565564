/* Gathers, scatters, extensions and ranges. A scatter gives the same bytes each time: where entries
 * replace, the last one claims the place, and where they combine, they are sorted by place so that
 * one thread applies them in their order.
 * Launch: a thread for each pack of the result, unless a kernel says otherwise. */
#include "ops/move/copy.cuh"

#include "ops/faults.h"
#include "ops/index/index_cuda.h"

enum { PICKS, TABLE, INDICES };
constexpr uint32_t NOWHERE = UINT32_MAX;

/* A negative source gives zeros. */
FV_DEVICE void hand_over(const fv_transfer &t, int64_t target, int64_t source)
{
    char *to = t.to + target * t.to_size;
    const char *from = source < 0 ? nullptr : t.from + source * t.from_size;
    if (t.to_type == t.from_type || !from)
        fv_copy_bytes(to, from, t.width * t.to_size, make_uint4(0, 0, 0, 0));
    else
        fv_convert_floats<1>(to, from, t.to_type == FV_FLOAT16, t.fault);
}

/* The place in the table, or a negative number. */
FV_DEVICE int64_t looked_up(const fv_gather_args &args, const int64_t (&at)[3])
{
    const int64_t offset = fv_look_up(&args.lookup, args.indices, at[INDICES]);
    if (offset == FV_INDEX_OUTSIDE) *args.transfer.fault = FV_FAULT_INDEX;
    return offset < 0 ? offset : at[TABLE] + offset;
}

FV_OP_KERNEL(fv_gather, fv_gather_args)
{
    fv_release_next();
    int64_t at[3];
    fv_walk_to(args.walk, fv_thread_number(), at);
    fv_wait_for_previous();
    if (fv_thread_number() < args.walk.count)
        hand_over(args.transfer, at[PICKS], looked_up(args, at));
}

/* Waits for the kernel before. The place is negative for an entry that has none, or is not there.
 */
FV_DEVICE int64_t place_of_entry(const fv_gather_args &entries, uint32_t entry, int64_t (&at)[3])
{
    fv_release_next();
    fv_walk_to(entries.walk, entry, at);
    fv_wait_for_previous();
    return entry < entries.walk.count ? looked_up(entries, at) : -1;
}

/* Launch, for these three: a thread for each entry. */
FV_OP_KERNEL(fv_scatter_unclaim, fv_scatter_args)
{
    int64_t at[3];
    const int64_t place = place_of_entry(args.entries, fv_thread_number(), at);
    if (place >= 0) args.claims[place] = 0;
}

FV_OP_KERNEL(fv_scatter_claim, fv_scatter_args)
{
    int64_t at[3];
    const int64_t place = place_of_entry(args.entries, fv_thread_number(), at);
    if (place >= 0) atomicMax(&args.claims[place], fv_thread_number());
}

FV_OP_KERNEL(fv_scatter_items, fv_scatter_args)
{
    int64_t at[3];
    const uint32_t entry = fv_thread_number();
    const int64_t place = place_of_entry(args.entries, entry, at);
    if (entry < args.entries.walk.count)
        args.items[entry] = uint64_t(place < 0 ? NOWHERE : place) << 32 | entry;
}

/* Launch, for these two: a thread for each element of each entry. */
FV_OP_KERNEL(fv_scatter_claimed, fv_scatter_args)
{
    int64_t at[3], within[2];
    const uint32_t entry = fv_thread_number() / args.block.count;
    fv_walk_to(args.block, fv_thread_number() % args.block.count, within);
    const int64_t place = place_of_entry(args.entries, entry, at);
    if (place >= 0 && args.claims[place] == entry)
        hand_over(args.entries.transfer, place + within[TABLE], at[PICKS] + within[PICKS]);
}

FV_OP_KERNEL(fv_scatter_sorted, fv_scatter_args)
{
    fv_release_next();
    const fv_transfer &t = args.entries.transfer;
    const uint32_t count = args.entries.walk.count;
    uint32_t item = fv_thread_number() / args.block.count;
    int64_t within[2], entry[1];
    fv_walk_to(args.block, fv_thread_number() % args.block.count, within);
    fv_wait_for_previous();
    const auto place_of = [&](uint32_t i) {
        return i < count ? uint32_t(args.items[i] >> 32) : NOWHERE;
    };
    const auto source_of = [&](uint32_t i) {
        fv_walk_to(args.entries.walk, uint32_t(args.items[i]), entry);
        return entry[PICKS] + within[PICKS];
    };
    const uint32_t place = place_of(item);
    if (place == NOWHERE || place_of(item - 1) == place) return;

    const int64_t target = place + within[TABLE];
    if (t.to_type != FV_FLOAT16) {
        for (; place_of(item) == place; item++)
            fv_combine_into(args.combination, t.to, t.to_type, target, t.from, t.from_type,
                            source_of(item));
        return;
    }
    uint16_t *half = &fv_as<uint16_t>(t.to) + target;
    fv_floats<1> total = fv_load<1>(half);
    for (; place_of(item) == place; item++)
        total.v[0] =
            float(fv_real_binary(args.combination, total.v[0],
                                 fv_element_real(t.from, t.from_type, source_of(item)), false));
    fv_store(half, total, t.fault);
}

FV_OP_KERNEL(fv_extend, fv_extend_args)
{
    fv_release_next();
    uint32_t index = fv_thread_number();
    int64_t target = 0, source = 0;
    for (int axis = args.rank - 1; axis >= 0; axis--) {
        const auto &along = args.axes[axis];
        const uint32_t position = fv_split(index, along.size);
        target += position * along.to_stride;
        source += fv_extension_source(along.extension, args.border, position) * along.from_stride;
    }
    fv_wait_for_previous();
    if (fv_thread_number() < args.count) hand_over(args.transfer, target, source);
}

FV_OP_KERNEL(fv_range, fv_range_args)
{
    fv_release_next();
    fv_wait_for_previous();
    if (fv_thread_number() < args.count)
        fv_progression_set(&args.range, args.to, args.type, fv_thread_number());
}
