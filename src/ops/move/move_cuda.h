/* The argument of move.cu's kernels. */
#ifndef FV_OPS_MOVE_MOVE_CUDA_H
#define FV_OPS_MOVE_MOVE_CUDA_H

#include "ops/cuda/operands.h"

#include <foveal/session.h>

enum { FV_MOVES_AT_ONCE = 5 }; /* an image and its four borders */

typedef struct fv_move_part {
    char *to;
    const char *from; /* NULL: write `fill` */
    fv_dtype to_type, from_type;
    int32_t to_size, from_size, width; /* bytes in an element, and elements in a pack */
    bool from_float;
    bool changes_precision; /* between float32 and float16 */
    uint32_t first_block;
    uint32_t fill[2]; /* the value, repeated */
    fv_walk walk;     /* to, from */
} fv_move_part;

typedef struct fv_move_args {
    int32_t count;
    uint32_t *overflow; /* NULL where float16 is the graph's own type */
    fv_move_part parts[FV_MOVES_AT_ONCE];
} fv_move_args;

enum { FV_TURN_TILE_SHIFT = 10 }; /* a block's elements */

/* Matrices that are read along their columns and written along their rows. */
typedef struct fv_turn_args {
    fv_move_part part; /* its walk is over the tiles: across, down, and then the matrices */
    uint32_t *overflow;
    int32_t rows, columns;
    int32_t width_shift; /* of a tile */
    int64_t to_pitch, from_pitch;
} fv_turn_args;

#endif
