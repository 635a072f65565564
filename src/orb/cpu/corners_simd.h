/* FAST, a vector of pixels at a time. A cheap bound picks the vectors that may hold a corner, those
 * are scored in full, and those that do hold one are compared with their neighbours. Each pass
 * hands the next a list, so that no branch depends on the picture. */

typedef struct block {
    uint16_t x, y;
} block;

/* Brighter arcs are the highest of their lowest pixels, and darker ones the other way round. */
FV_INLINE fv_bytes weaker(fv_bytes a, fv_bytes b, bool bright)
{
    return bright ? fv_bytes_min(a, b) : fv_bytes_max(a, b);
}

FV_INLINE fv_bytes stronger(fv_bytes a, fv_bytes b, bool bright)
{
    return weaker(a, b, !bright);
}

FV_INLINE fv_bytes ring_pixel(const uint8_t *centre, ptrdiff_t stride, int index)
{
    const int8_t *offset = fv_orb_ring[index & 15];
    return fv_bytes_load(centre + offset[1] * stride + offset[0]);
}

FV_INLINE fv_bytes excess_over(fv_bytes centre, fv_bytes bright, fv_bytes dark, fv_bytes threshold)
{
    return fv_bytes_excess(
        fv_bytes_max(fv_bytes_excess(bright, centre), fv_bytes_excess(centre, dark)), threshold);
}

/* Any arc holds one of each two opposite pixels. */
FV_INLINE bool may_hold_corner(const uint8_t *centre, ptrdiff_t stride, fv_bytes threshold)
{
    fv_bytes bright = fv_bytes_all(255), dark = fv_bytes_all(0);
    FV_UNROLL
    for (int i = 0; i < 8; i += 2) {
        const fv_bytes a = ring_pixel(centre, stride, i), b = ring_pixel(centre, stride, i + 8);
        bright = i ? fv_bytes_min(bright, fv_bytes_max(a, b)) : fv_bytes_max(a, b);
        dark = i ? fv_bytes_max(dark, fv_bytes_min(a, b)) : fv_bytes_min(a, b);
    }
    return fv_bytes_any(excess_over(fv_bytes_load(centre), bright, dark, threshold));
}

/* The four arcs that start at i to i + 3 share pixels i + 3 to i + 8, and pair off into two that
 * share two more: 43 operations for all 16 arcs. */
FV_INLINE fv_bytes best_arc(const fv_bytes ring[16], bool bright)
{
    fv_bytes pairs[8], best = ring[0];
    FV_UNROLL
    for (int i = 0; i < 8; i++) pairs[i] = weaker(ring[2 * i + 1], ring[(2 * i + 2) & 15], bright);
    FV_UNROLL
    for (int i = 0; i < 8; i += 2) {
        const fv_bytes shared =
            weaker(weaker(pairs[i + 1], pairs[(i + 2) & 7], bright), pairs[(i + 3) & 7], bright);
        const fv_bytes early =
            weaker(pairs[i], stronger(ring[2 * i], ring[(2 * i + 9) & 15], bright), bright);
        const fv_bytes late = weaker(
            pairs[(i + 4) & 7], stronger(ring[2 * i + 2], ring[(2 * i + 11) & 15], bright), bright);
        const fv_bytes arcs = weaker(shared, stronger(early, late, bright), bright);
        best = i ? stronger(best, arcs, bright) : arcs;
    }
    return best;
}

/* By how much each pixel's contrast passes the threshold. */
FV_INLINE fv_bytes score_block(const uint8_t *centre, ptrdiff_t stride, fv_bytes threshold)
{
    fv_bytes ring[16];
    FV_UNROLL
    for (int i = 0; i < 16; i++) ring[i] = ring_pixel(centre, stride, i);
    return excess_over(fv_bytes_load(centre), best_arc(ring, true), best_arc(ring, false),
                       threshold);
}

FV_INLINE fv_bytes best_of_column(const uint8_t *score, ptrdiff_t stride)
{
    return fv_bytes_max(fv_bytes_max(fv_bytes_load(score - stride), fv_bytes_load(score)),
                        fv_bytes_load(score + stride));
}

/* `joins` is 255 where a column is its left neighbour's rival, and otherwise 0. */
FV_INLINE uint64_t local_maxima(const uint8_t *score, ptrdiff_t stride, const uint8_t *joins)
{
    const fv_bytes left = best_of_column(score - 1, stride) & fv_bytes_load(joins);
    const fv_bytes right = best_of_column(score + 1, stride) & fv_bytes_load(joins + 1);
    const fv_bytes own = fv_bytes_max(fv_bytes_load(score - stride), fv_bytes_load(score + stride));
    return fv_bytes_set(
        fv_bytes_excess(fv_bytes_load(score), fv_bytes_max(fv_bytes_max(left, right), own)));
}

static size_t list_blocks(const fv_orb_search search, uint8_t *scores, ptrdiff_t score_stride,
                          block *blocks)
{
    const fv_bytes threshold = fv_bytes_all(search.threshold);
    size_t count = 0;
    for (int32_t y = 0; y < search.height; y++) {
        const uint8_t *row = search.pixels + y * search.stride;
        for (int32_t x = 0; x < search.width; x += FV_BYTES) {
            const bool wanted = may_hold_corner(row + x, search.stride, threshold);
            fv_bytes_store(scores + y * score_stride + x, fv_bytes_all(0));
            blocks[count] = (block){(uint16_t)x, (uint16_t)y};
            count += wanted;
        }
    }
    return count;
}

static size_t score_blocks(const fv_orb_search search, uint8_t *scores, ptrdiff_t score_stride,
                           block *blocks, size_t count)
{
    const fv_bytes threshold = fv_bytes_all(search.threshold);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const block at = blocks[i];
        const fv_bytes excess =
            score_block(search.pixels + at.y * search.stride + at.x, search.stride, threshold);
        fv_bytes_store(scores + at.y * score_stride + at.x, excess);
        blocks[kept] = at;
        kept += fv_bytes_any(excess) & (at.y >= search.first_row) & (at.y < search.end_row);
    }
    return kept;
}

static size_t find_corners(const fv_orb_search *given, void *scratch, fv_orb_hit *hits)
{
    const fv_orb_search search = *given;
    const ptrdiff_t stride = fv_orb_padded(search.width) + FV_ORB_WIDEST;
    uint8_t *joins = scratch, *scores = joins + FV_ORB_WIDEST + 2 * stride;
    block *blocks = (block *)(scores + (search.height + 1) * stride);
    memset(joins, 255, search.width);
    for (int32_t x = 0; x < search.width; x += search.cell_width) joins[x] = 0;
    joins[search.width] = 0;
    size_t count = list_blocks(search, scores, stride, blocks);
    count = score_blocks(search, scores, stride, blocks, count);
    if (!count) return 0;

    memset(scores - stride, 0, search.width);
    memset(scores + search.height * stride, 0, search.width);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const block at = blocks[i];
        const uint8_t *score = scores + at.y * stride + at.x;
        uint64_t lanes = local_maxima(score, stride, joins + at.x);
        lanes &= UINT64_MAX >> (64 - fv_min(search.width - at.x, 64));
        for (; lanes; lanes &= lanes - 1) {
            const int lane = __builtin_ctzll(lanes);
            hits[found++] = (fv_orb_hit){(uint16_t)(at.x + lane), (uint8_t)at.y,
                                         (uint8_t)(score[lane] + search.threshold - 1)};
        }
    }
    return found;
}
