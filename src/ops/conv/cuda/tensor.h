/* Float16 convolution on tensor cores: which kernel and tile serve a shape, and their plans.
 * Choosing is arithmetic on the shape and the card's description, so nothing is ever tuned. */
#ifndef FV_OPS_CONV_CUDA_TENSOR_H
#define FV_OPS_CONV_CUDA_TENSOR_H

#include "device/cuda/overlap.h"
#include "ops/conv/conv.h"
#include "ops/conv/cuda/tensor_args.h"

typedef enum fv_conv_family {
    FV_CONV_STEM,   /* conv_stem.cu */
    FV_CONV_GEMM,   /* conv_gemm.cu */
    FV_CONV_PATCHES /* conv_patches_sm90.cu */
} fv_conv_family;

/* How much of a multiprocessor's shared memory a block of patches takes. */
typedef enum fv_conv_room {
    FV_ROOM_WHOLE,
    FV_ROOM_HALF, /* two blocks of this kernel, each storing while the other multiplies */
    /* One block of this kernel, and one of the next, which loads its filters meanwhile. Two smaller
     * blocks of one kernel may land together, and that unevenness is handed down the chain; two
     * larger ones cannot, which ends it. */
    FV_ROOM_SMALLER,
    FV_ROOM_LARGER,
    FV_ROOM_COUNT
} fv_conv_room;

typedef struct fv_conv_tile {
    fv_conv_family family;
    int32_t rows, columns; /* pixels and output channels of one block */
    fv_conv_room room;     /* patches only */
    bool row_stages;       /* likewise: a stage of filters holds a row of taps, not one */
    bool tap_halos;        /* likewise: each tap has a halo to itself, which allows strides */
    bool lone_halo;        /* likewise: one stage of large halos, and a pause to refill it */
    int32_t stage_chunks;  /* likewise, for a 1x1 filter: 2 or more chunks in each stage, or 0 */
    int32_t extra_slices;  /* likewise: further blocks, which each take a share of a tile's halos */
} fv_conv_tile;

static inline bool fv_conv_same_tile(const fv_conv_tile *a, const fv_conv_tile *b)
{
    return a->family == b->family && a->rows == b->rows && a->columns == b->columns &&
           a->room == b->room && a->row_stages == b->row_stages && a->tap_halos == b->tap_halos &&
           a->stage_chunks == b->stage_chunks && a->lone_halo == b->lone_halo &&
           a->extra_slices == b->extra_slices;
}

/* Groups, as in a ResNeXt, are joined into bands of whole chunks, with zeros for the weights
 * between them. A tile then reads the channels of its own band alone. */
typedef struct fv_conv_problem {
    fv_conv_geometry geometry; /* with a band, as a tile sees it: dense, from that many channels */
    int32_t band; /* its channels; 0 without groups, and for those that do not fit bands */
    bool pools;
    fv_cuda_info card;
    bool has_hopper_code; /* for this card, in this build */
} fv_conv_problem;

fv_conv_problem fv_conv_problem_of(const fv_cuda *cuda, const fv_call *call);

enum { FV_CONV_MAX_TILES = 320 };

/* Every tile that can serve the problem, of every family. Returns how many; there may be none. */
int fv_conv_list_tiles(const fv_conv_problem *problem, fv_conv_tile tiles[FV_CONV_MAX_TILES]);

/* The one that should be quickest. False if there is none. */
bool fv_conv_choose_tile(const fv_conv_problem *problem, fv_conv_tile *tile);

/* For one of the listed tiles. */
fv_status fv_conv_plan_tile(const fv_planner *planner, const fv_call *call,
                            const fv_conv_problem *problem, const fv_conv_tile *tile,
                            fv_kernel *kernel, fv_error *err);

/* What a plan keeps: a launch, and its arguments but for the addresses that only a run knows. */
typedef struct fv_conv_launch {
    union {
        fv_conv_stem_args stem;
        fv_conv_gemm_args gemm;
        fv_conv_patch_args patches;
    } args;
    fv_cuda_kernel kernel;
    fv_cuda_tiling halos;
} fv_conv_launch;

/* What each family provides. */
typedef struct fv_conv_method {
    /* Appends the tiles that fit, and returns how many. */
    int (*list)(const fv_conv_problem *problem, fv_conv_tile *tiles);
    /* An estimate in clock cycles, to rank the tiles of this family. */
    double (*cost)(const fv_conv_problem *problem, const fv_conv_tile *tile);
    fv_status (*pack)(const fv_planner *planner, const fv_call *call, const void **filters,
                      fv_error *err);
    void (*lay_out)(const fv_conv_problem *problem, const fv_conv_tile *tile,
                    const fv_conv_source *source, const fv_conv_ending *ending,
                    fv_conv_launch *launch);
    fv_kernel_fn *run; /* its state is the fv_conv_launch */
} fv_conv_method;

extern const fv_conv_method fv_conv_stem_method, fv_conv_gemm_method, fv_conv_patches_method;

/* Fills in a run's addresses. */
void fv_conv_bind(const fv_call *call, const fv_step *step, fv_conv_source *source,
                  fv_conv_ending *ending);

static inline fv_cuda_rows fv_conv_rows_of(const fv_view *view)
{
    const size_t size = fv_dtype_size(view->dtype);
    return (fv_cuda_rows){(uintptr_t)view->data, (size_t)fv_shape_rows(&view->shape),
                          size * (size_t)fv_shape_row_length(&view->shape),
                          size * (size_t)view->pitch};
}

/* The two forms of filter that tensor_args.h describes. */
fv_status fv_conv_pack_lines(const fv_planner *planner, const fv_call *call, const void **filters,
                             fv_error *err);
fv_status fv_conv_pack_stem(const fv_planner *planner, const fv_call *call, const void **filters,
                            fv_error *err);

/* How much of the input, along one axis, `outputs` neighbouring outputs read. */
static inline int64_t fv_conv_halo_side(const fv_sweep *sweep, int64_t outputs)
{
    return (outputs - 1) * sweep->stride + (int64_t)(sweep->taps - 1) * sweep->dilation + 1;
}

#endif
