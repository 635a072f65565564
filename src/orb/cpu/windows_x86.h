/* The passes of resize_simd.h for AVX2 and AVX-512. */

enum { WINDOWS = FV_BYTES / 16 };

/* Packing two vectors of 16-bit values takes eight from each in turn, so they are made that way. */
static int32_t window_slot(int32_t eight)
{
    const int32_t within = eight % (2 * WINDOWS);
    return eight - within + within % 2 * WINDOWS + within / 2;
}

static bool plan_windows(const fv_orb_resizer *r)
{
    uint8_t(*byte_weights)[2] = (uint8_t(*)[2])r->weights;
    for (int32_t eight = 0; eight < (int32_t)fv_orb_padded(r->to.width) / 8; eight++) {
        const int32_t slot = window_slot(eight);
        const fv_orb_tap *taps = r->taps + 8 * eight;
        r->windows[slot] = taps[0].index;
        if (taps[7].index - taps[0].index > 14) return false;
        for (int32_t i = 0, at = 8 * slot; i < 8; i++, at++) {
            /* A weight of 256 is no byte: that pixel is taken twice, at half the weight. */
            const bool whole = !r->spread && !(taps[i].second & 255);
            const int32_t pick = taps[i].index - taps[0].index;
            r->picks[at][0] = (uint8_t)(pick + (whole && taps[i].second));
            r->picks[at][1] = (uint8_t)(pick + (!whole || taps[i].second));
            if (r->spread) { /* each window's first four, then each one's last four */
                const int32_t unpacked =
                    8 * slot - slot % WINDOWS * 4 + i / 4 * 4 * WINDOWS + i % 4;
                r->weights[unpacked][0] = taps[i].first;
                r->weights[unpacked][1] = taps[i].second;
            } else {
                byte_weights[at][0] = whole ? 128 : (uint8_t)taps[i].first;
                byte_weights[at][1] = whole ? 128 : (uint8_t)taps[i].second;
            }
        }
    }
    return true;
}

/* Without `spread`, pixels are made signed, and the half that rounds the result is added here. */
FV_INLINE void shuffle_along(const fv_orb_resizer *r, const uint8_t *row, bool spread,
                             uint16_t *out)
{
    const int32_t *windows = r->windows;
    const uint8_t *picks = r->picks[0], *weights = (const uint8_t *)r->weights;
    const fv_bytes zero = fv_bytes_all(0);
    const size_t end = fv_round_up(r->to.width, FV_BYTES);
    for (size_t x = 0; x < end; x += FV_BYTES / 2, windows += WINDOWS) {
        const fv_bytes pairs =
            FV_WIDE(shuffle_epi8)(fv_bytes_windows(row, windows), fv_bytes_load(picks + 2 * x));
        if (spread) {
            const fv_bytes low = FV_WIDE(madd_epi16)(FV_WIDE(unpacklo_epi8)(pairs, zero),
                                                     fv_bytes_load(weights + 4 * x));
            const fv_bytes high = FV_WIDE(madd_epi16)(FV_WIDE(unpackhi_epi8)(pairs, zero),
                                                      fv_bytes_load(weights + 4 * x + FV_BYTES));
            fv_bytes_store(out + x, FV_WIDE(packs_epi32)(FV_WIDE(srai_epi32)(low, 4),
                                                         FV_WIDE(srai_epi32)(high, 4)));
        } else {
            const fv_bytes sums =
                FV_WIDE(maddubs_epi16)(fv_bytes_load(weights + 2 * x), pairs ^ fv_bytes_all(128));
            fv_bytes_store(out + x, FV_WIDE(add_epi16)(sums, FV_WIDE(set1_epi16)(128)));
        }
    }
}

FV_INLINE fv_bytes mix_rows(fv_bytes upper, fv_bytes lower, fv_orb_tap down, bool spread)
{
    if (spread) {
        const fv_bytes sum =
            FV_WIDE(add_epi16)(FV_WIDE(mulhi_epi16)(upper, FV_WIDE(set1_epi16)(down.first)),
                               FV_WIDE(mulhi_epi16)(lower, FV_WIDE(set1_epi16)(down.second)));
        return FV_WIDE(mulhrs_epi16)(sum, FV_WIDE(set1_epi16)(1 << 13)); /* a rounded quarter */
    }
    const fv_bytes weights = FV_WIDE(set1_epi32)(down.first | down.second << 16);
    const fv_bytes low = FV_WIDE(madd_epi16)(FV_WIDE(unpacklo_epi16)(upper, lower), weights);
    const fv_bytes high = FV_WIDE(madd_epi16)(FV_WIDE(unpackhi_epi16)(upper, lower), weights);
    return FV_WIDE(packs_epi32)(FV_WIDE(srai_epi32)(low, 16), FV_WIDE(srai_epi32)(high, 16));
}

FV_INLINE void pack_down(const uint16_t *upper, const uint16_t *lower, fv_orb_tap down, bool spread,
                         int32_t width, uint8_t *out)
{
    for (int32_t x = 0; x < width; x += FV_BYTES) {
        const int32_t half = x + FV_BYTES / 2;
        const fv_bytes a =
            mix_rows(fv_bytes_load(upper + x), fv_bytes_load(lower + x), down, spread);
        const fv_bytes b =
            mix_rows(fv_bytes_load(upper + half), fv_bytes_load(lower + half), down, spread);
        if (spread)
            fv_bytes_store(out + x, FV_WIDE(packus_epi16)(a, b));
        else
            fv_bytes_store(out + x, FV_WIDE(packs_epi16)(a, b) ^ fv_bytes_all(128));
    }
}
