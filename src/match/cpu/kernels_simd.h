/* Scores a tile for each seeker, and looks more closely at the few rows that are below its limit.
 */
#include "match/cpu/pairs_simd.h"

#include "match/cpu/planes_simd.h"

enum {
    MIN_SEEKERS = 4, /* fewer do not repay the turning of a tile */
    MIN_ROWS = 32,
    SPARE_ROWS = 12 /* offering this many is as quick as singling out the nearest */
};

FV_INLINE uint32_t count_rows(plane rows)
{
    uint32_t count = 0;
    FV_UNROLL
    for (int i = 0; i < TILE_WORDS; i++) count += count_ones(rows[i]);
    return count;
}

/* A bit for each of 64 bytes that is not zero. */
FV_INLINE uint64_t nonzero_bytes(const uint8_t *bytes)
{
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t bits = 0;
    FV_UNROLL
    for (int i = 0; i < 8; i++) {
        const uint64_t word = word_of(bytes, 0, i), tops = (((word & low) + low) | word) & ~low;
        bits |= tops * 0x2040810204081 >> 56 << 8 * i;
    }
    return bits;
}

static uint64_t allowed_rows(const fv_pass *pass, uint32_t asking, uint32_t first, uint64_t rows)
{
    if (pass->mask_searched_step == 1 && first + 64 <= pass->searched_count && count_ones(rows) > 8)
        return rows & nonzero_bytes(pass->mask + asking * pass->mask_asking_step + first);
    uint64_t allowed = 0;
    for (; rows; rows &= rows - 1) {
        const int bit = __builtin_ctzll(rows);
        allowed |= (uint64_t)fv_pass_allows(pass, asking, first + bit) << bit;
    }
    return allowed;
}

/* The `count` rows with the lowest scores, and those that tie with the last. */
FV_INLINE plane lowest_rows(const plane *scores, plane rows, uint32_t count)
{
    plane lower = {0};
    for (int i = DIGITS - 1; i >= 0; i--) {
        const plane with_zero = rows & ~scores[i];
        const plane too_few = all_if(count_rows(lower | with_zero) < count);
        lower |= with_zero & too_few;
        rows &= ~scores[i] ^ too_few;
    }
    return lower | rows;
}

static __attribute__((noinline)) void take_rows(const fv_pass *pass, fv_seeker *seeker,
                                                const plane *scores, plane rows, uint32_t first)
{
    for (int i = 0; pass->mask && i < TILE_WORDS; i++)
        rows[i] = allowed_rows(pass, seeker->ask->row, first + 64 * i, rows[i]);
    const uint32_t limit_row = fv_key_row(seeker->limit), room = seeker->ask->room;
    if (pass->goal == FV_PASS_COUNT && (limit_row <= first || limit_row >= first + TILE_ROWS)) {
        seeker->found += count_rows(rows);
        return;
    }
    if (pass->goal == FV_PASS_NEAREST && count_rows(rows) > room + SPARE_ROWS)
        rows = lowest_rows(scores, rows, room);

    /* One loop for all words, as each loop's end is a mispredicted branch. */
    uint64_t words[TILE_WORDS];
    uint32_t busy = 0;
    memcpy(words, &rows, sizeof words);
    FV_UNROLL
    for (int i = 0; i < TILE_WORDS; i++) busy |= (uint32_t)(words[i] != 0) << i;
    const row_words from = asking_row(pass, seeker);
    while (busy) {
        const int word = __builtin_ctz(busy);
        const uint32_t row = first + 64 * word + __builtin_ctzll(words[word]);
        words[word] &= words[word] - 1;
        busy &= busy - !words[word];
        offer(pass, seeker, fv_key(distance_to(from, pass->searched, row, pass->norm), row));
    }
}

static void seek_in_tile(fv_seek_task *task, uint32_t first, uint32_t count)
{
    const fv_pass *pass = task->pass;
    plane *tile = (plane *)task->tile, present = {0};
    fill_tile(tile, pass, first, count);
    for (uint32_t i = 0; 64 * i < count; i++)
        present[i] = UINT64_MAX >> (64 - fv_min(count - 64 * i, 64));

    const int doubled = pass->norm == FV_MATCH_HAMMING2;
    for (fv_seeker *seeker = task->seekers; seeker < task->seekers + task->count; seeker++) {
        plane scores[DIGITS];
        score_tile(tile, seeker, scores);
        const uint32_t too_far =
            fv_key_distance(seeker->limit) + (first < fv_key_row(seeker->limit));
        const plane rows = present & scores_below(scores, seeker->bias + (too_far << doubled));
        if (any_set(rows)) take_rows(pass, seeker, scores, rows, first);
    }
}

static void prepare(fv_seek_task *task)
{
    for (fv_seeker *seeker = task->seekers; seeker < task->seekers + task->count; seeker++)
        if (task->pass->norm == FV_MATCH_HAMMING)
            choose_bit_planes(seeker, asking_row(task->pass, seeker));
        else
            choose_field_planes(seeker, asking_row(task->pass, seeker));
    task->is_prepared = true;
}

void FV_SIMD_NAME(fv_seek)(fv_seek_task *task)
{
    const fv_pass *pass = task->pass;
    if (pass->in_region) {
        for (uint32_t i = 0; i < task->count; i++)
            if (task->seekers[i].limit) seek_in_region(pass, &task->seekers[i]);
        return;
    }
    for (uint32_t first = task->first_row; first < task->end_row; first += TILE_ROWS) {
        const uint32_t count = fv_min(TILE_ROWS, task->end_row - first);
        if (task->count < MIN_SEEKERS || count < MIN_ROWS) {
            for (uint32_t i = 0; i < task->count; i++)
                seek_in_rows(pass, &task->seekers[i], first, first + count);
            continue;
        }
        if (!task->is_prepared) prepare(task);
        seek_in_tile(task, first, count);
    }
}
