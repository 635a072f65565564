#ifndef FV_OPS_MOVE_MOVE_SIMD_H
#define FV_OPS_MOVE_MOVE_SIMD_H

#include "core/arith.h"
#include "ops/move/move_cpu.h"

FV_INLINE void write_rows(const fv_move_work *work, const fv_sheet *sheet, bool fills)
{
    const int64_t columns = sheet->columns.size, whole = columns - columns % FV_LANES;
    const int rest = (int)(columns - whole);
    const fv_walk_axis rows = sheet->rows;
    float *const first_to = (float *)work->to + sheet->offsets[FV_MOVE_TO];
    const float *const first_from = (const float *)work->from + sheet->offsets[FV_MOVE_FROM];
    for (int64_t row = 0; row < rows.size; row++) {
        float *to = first_to + row * rows.strides[FV_MOVE_TO];
        const float *from = first_from + row * rows.strides[FV_MOVE_FROM];
        const fv_vec fill = fv_vec_all(*from);
        for (int64_t i = 0; i < whole; i += FV_LANES)
            fv_vec_store(to + i, fills ? fill : fv_vec_load(from + i));
        if (rest)
            fv_vec_store_some(to + whole, fills ? fill : fv_vec_load_some(from + whole, rest),
                              rest);
    }
}

void FV_SIMD_NAME(fv_copy_sheet)(const void *work, const fv_sheet *sheet)
{
    write_rows(work, sheet, false);
}

void FV_SIMD_NAME(fv_fill_sheet)(const void *work, const fv_sheet *sheet)
{
    write_rows(work, sheet, true);
}

FV_INLINE void transpose_square(float *to, int64_t to_pitch, const float *from, int64_t from_pitch,
                                int rows, int columns)
{
    fv_vec square[FV_LANES];
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++)
        square[i] = i < columns ? fv_vec_load_some(from + i * from_pitch, rows) : fv_vec_all(0);
    fv_vec_transpose(square);
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++)
        if (i < rows) fv_vec_store_some(to + i * to_pitch, square[i], columns);
}

/* Between planes and pixels of a few channels, for which a square would be mostly empty. With a
 * constant count of channels, compilers make vectors of these loops. */
FV_INLINE void interleave(float *restrict to, const float *restrict from, int64_t plane_pitch,
                          int64_t pixels, int channels, bool splits)
{
    for (int64_t i = 0; i < pixels; i++) {
        FV_UNROLL
        for (int c = 0; c < channels; c++)
            if (splits)
                to[c * plane_pitch + i] = from[i * channels + c];
            else
                to[i * channels + c] = from[c * plane_pitch + i];
    }
}

FV_INLINE bool interleave_few(float *to, const float *from, int64_t plane_pitch, int64_t pixels,
                              int64_t channels, bool splits)
{
    if (channels == 2) interleave(to, from, plane_pitch, pixels, 2, splits);
    if (channels == 3) interleave(to, from, plane_pitch, pixels, 3, splits);
    if (channels == 4) interleave(to, from, plane_pitch, pixels, 4, splits);
    return channels >= 2 && channels <= 4;
}

void FV_SIMD_NAME(fv_transpose_sheet)(const void *argument, const fv_sheet *sheet)
{
    enum { STRIP = 64 }; /* columns whose cache lines are used up before the next are read */
    const fv_move_work *work = argument;
    const int64_t rows = sheet->rows.size, to_pitch = sheet->rows.strides[FV_MOVE_TO];
    const int64_t columns = sheet->columns.size, from_pitch = sheet->columns.strides[FV_MOVE_FROM];
    float *const first_to = (float *)work->to + sheet->offsets[FV_MOVE_TO];
    const float *const first_from = (const float *)work->from + sheet->offsets[FV_MOVE_FROM];
    if (to_pitch == columns &&
        interleave_few(first_to, first_from, from_pitch, rows, columns, false))
        return;
    if (from_pitch == rows && interleave_few(first_to, first_from, to_pitch, columns, rows, true))
        return;
    for (int64_t strip = 0; strip < columns; strip += STRIP)
        for (int64_t r = 0; r < rows; r += FV_LANES)
            for (int64_t c = strip; c < fv_min(strip + STRIP, columns); c += FV_LANES) {
                float *to = first_to + r * to_pitch + c;
                const float *from = first_from + c * from_pitch + r;
                if (r + FV_LANES <= rows && c + FV_LANES <= columns)
                    transpose_square(to, to_pitch, from, from_pitch, FV_LANES, FV_LANES);
                else
                    transpose_square(to, to_pitch, from, from_pitch,
                                     (int)fv_min(rows - r, FV_LANES),
                                     (int)fv_min(columns - c, FV_LANES));
            }
}

#endif
