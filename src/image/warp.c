#include "image/warp.h"

#include "core/arith.h"
#include "core/error.h"
#include "device/workspace.h"
#include "image/sample.h"

#include <string.h>

enum { ROWS_PER_TASK = 16 };

extern const fv_cuda_module fv_module_image_warp;

void fv_warp_row_ref(const fv_frame *frame, const fv_warp_style *style, const fv_affine *map,
                     int32_t y, float *out)
{
    for (int32_t x = 0; x < style->width; x++, out += 3) {
        if (style->cubic)
            fv_warp_pixel(frame, style, map, 4, x, y, out);
        else
            fv_warp_pixel(frame, style, map, 2, x, y, out);
    }
}

static fv_warp_row_fn *row_kernel(fv_cpu_level level)
{
#if defined(__x86_64__)
    if (level >= FV_CPU_AVX512) return fv_warp_row_avx512;
    if (level >= FV_CPU_AVX2) return fv_warp_row_avx2;
#elif defined(__aarch64__)
    if (level == FV_CPU_NEON) return fv_warp_row_neon;
#endif
    (void)level;
    return fv_warp_row_ref;
}

typedef struct warp_work {
    fv_warp_row_fn *warp_row;
    const fv_frame *frame;
    const fv_warp_style *style;
    const fv_affine *maps;
    int64_t rows; /* of all outputs together */
    float *out;
} warp_work;

static void warp_rows(const void *opaque, int64_t task, int worker)
{
    (void)worker;
    const warp_work *work = opaque;
    const int32_t height = work->style->height;
    const int64_t end = fv_min((task + 1) * ROWS_PER_TASK, work->rows);
    for (int64_t row = task * ROWS_PER_TASK; row < end; row++)
        work->warp_row(work->frame, work->style, &work->maps[row / height], row % height,
                       work->out + row * work->style->width * 3);
}

static fv_status queue_warps(fv_cuda_queue *queue, const fv_frame *frame,
                             const fv_warp_style *style, const fv_affine *maps, size_t count,
                             float *out, fv_error *err)
{
    fv_warp_args args = {.frame = *frame, .style = *style};
    for (size_t first = 0; first < count; first += FV_WARPS_PER_LAUNCH) {
        const uint32_t batch = fv_min(count - first, FV_WARPS_PER_LAUNCH);
        const fv_cuda_kernel kernel = {.module = &fv_module_image_warp,
                                       .name = style->cubic ? "fv_warp_cubic" : "fv_warp_bilinear",
                                       .grid = {fv_ceil_div(style->width, FV_WARP_BLOCK_WIDTH),
                                                fv_ceil_div(style->height, FV_WARP_BLOCK_HEIGHT),
                                                batch},
                                       .block = {FV_WARP_BLOCK_WIDTH, FV_WARP_BLOCK_HEIGHT}};
        memcpy(args.maps, maps + first, batch * sizeof *maps);
        args.out = out + first * style->height * style->width * 3;
        FV_TRY(fv_cuda_launch(queue, &kernel, &args, sizeof args, err));
    }
    return FV_OK;
}

fv_status fv_warp(fv_workspace *workspace, const fv_frame *frame, const fv_warp_style *style,
                  const fv_affine *maps, size_t count, float *out, fv_error *err)
{
    if (workspace->queue) return queue_warps(workspace->queue, frame, style, maps, count, out, err);
    const fv_context *context = workspace->context;
    const warp_work work = {.warp_row = row_kernel(context->cpu_level),
                            .frame = frame,
                            .style = style,
                            .maps = maps,
                            .rows = (int64_t)count * style->height,
                            .out = out};
    fv_parallel_for(context->threads, fv_ceil_div(work.rows, ROWS_PER_TASK), warp_rows, &work);
    return FV_OK;
}
