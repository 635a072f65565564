/* The passes of resize_simd.h in 16-bit lanes. Products that need more are taken in two parts. */

typedef uint16_t shorts __attribute__((vector_size(FV_BYTES)));

/* For each eight outputs, `weights` holds their first weights and then their second. */
static bool plan_windows(const fv_orb_resizer *r)
{
    for (int32_t x = 0; x < (int32_t)fv_orb_padded(r->to.width); x += 8) {
        const fv_orb_tap *taps = r->taps + x;
        int16_t *weights = (int16_t *)(r->weights + x);
        r->windows[x / 8] = taps[0].index;
        if (taps[7].index - taps[0].index > 14) return false;
        for (int32_t i = 0; i < 8; i++) {
            r->picks[x + i][0] = (uint8_t)(taps[i].index - taps[0].index);
            r->picks[x + i][1] = r->picks[x + i][0] + 1;
            weights[i] = taps[i].first;
            weights[8 + i] = taps[i].second;
        }
    }
    return true;
}

/* Each output's two pixels, the left one in the low byte. */
FV_INLINE shorts pick_pairs(const uint8_t *window, const uint8_t *picks)
{
#ifdef __aarch64__
    return (shorts)vqtbl1q_u8(fv_bytes_load(window), fv_bytes_load(picks));
#else
    shorts pairs = {0};
    FV_UNROLL
    for (int i = 0; i < 8; i++) {
        uint16_t pair;
        memcpy(&pair, window + picks[2 * i], sizeof pair);
        pairs[i] = pair;
    }
    return pairs;
#endif
}

FV_INLINE void shuffle_along(const fv_orb_resizer *resizer, const uint8_t *row, bool spread,
                             uint16_t *out)
{
    const fv_orb_resizer r = *resizer;
    for (size_t x = 0; x < (size_t)r.to.width; x += 8) {
        const shorts pairs = pick_pairs(row + r.windows[x / 8], r.picks[x]);
        const shorts left = pairs & 255, right = pairs >> 8;
        const shorts first = (shorts)fv_bytes_load(r.weights + x);
        const shorts second = (shorts)fv_bytes_load(r.weights + x + 4);
        const shorts sums = spread ? left * (first >> 4) + right * (second >> 4) +
                                         ((left * (first & 15) + right * (second & 15)) >> 4)
                                   : left * first + right * second;
        fv_bytes_store(out + x, (fv_bytes)sums);
    }
}

/* Whole vectors, in types that let the compiler see how narrow the products are. */
FV_INLINE void pack_down(const uint16_t *upper, const uint16_t *lower, fv_orb_tap down, bool spread,
                         int32_t width, uint8_t *restrict out)
{
    const uint16_t first = down.first, second = down.second;
    for (size_t x = 0, end = fv_round_up(width, FV_BYTES); x < end; x++) {
        const uint32_t a = (uint32_t)upper[x] * first, b = (uint32_t)lower[x] * second;
        out[x] = spread ? (uint16_t)((uint16_t)(a >> 16) + (uint16_t)(b >> 16) + 2) >> 2
                        : (a + b + 32768) >> 16;
    }
}
