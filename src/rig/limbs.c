#include "rig/limbs.h"

#define LONGEST_LIMB 0.8f /* metres; the longest is a tall person's trunk */

/* 0 if an end is missing. */
static float length_of(const uint8_t limb[2], const fv_spot *body)
{
    const fv_spot *a = &body[limb[0]], *b = &body[limb[1]];
    return a->score && b->score ? fv_distance(a->at, b->at) : 0;
}

/* A bit for each part that limbs of a possible length join to `part`. */
static uint64_t piece_of(const fv_skeleton_info *skeleton, const fv_spot *body, int part)
{
    const uint8_t *end = skeleton->limbs + 2 * skeleton->limb_count;
    uint64_t piece = 1ull << part;
    for (uint64_t known = 0; known != piece;) {
        known = piece;
        for (const uint8_t *limb = skeleton->limbs; limb < end; limb += 2) {
            const uint64_t ends = 1ull << limb[0] | 1ull << limb[1];
            if (piece & ends && length_of(limb, body) <= LONGEST_LIMB) piece |= ends;
        }
    }
    return piece;
}

void fv_drop_stray_limbs(const fv_skeleton_info *skeleton, fv_spot *body)
{
    const uint8_t *end = skeleton->limbs + 2 * skeleton->limb_count;
    for (const uint8_t *limb = skeleton->limbs; limb < end; limb += 2) {
        if (length_of(limb, body) <= LONGEST_LIMB) continue;
        const uint64_t a = piece_of(skeleton, body, limb[0]), b = piece_of(skeleton, body, limb[1]);
        const uint64_t stray = __builtin_popcountll(a) < __builtin_popcountll(b) ? a : b;
        for (int32_t part = 0; a != b && part < skeleton->part_count; part++)
            if (stray >> part & 1) body[part].score = 0;
    }
}
