/* Looks for faces in the whole frame and in levels of overlapping square tiles. The detector sees
 * 224 pixels and finds few people in one view, so tiles add both smaller people and neighbours. */
#ifndef FV_POSE_BLAZEPOSE_SEARCH_H
#define FV_POSE_BLAZEPOSE_SEARCH_H

#include "pose/blazepose/batch.h"

enum { FV_BLAZE_MAX_TILES = 256, FV_BLAZE_MAX_FACES = 4096 };

/* The whole frame, then each level. Gives how many. */
size_t fv_blaze_lay_tiles(int32_t width, int32_t height, int levels,
                          fv_affine tiles[FV_BLAZE_MAX_TILES]);

/* `faces` gets one for each person that the detector suspects, best first, in the frame's pixels.
 */
fv_status fv_blaze_search(const fv_blaze_network *detector, fv_workspace *workspace,
                          const fv_frame *frame, int levels, fv_blaze_hit faces[FV_BLAZE_MAX_FACES],
                          size_t *count, fv_error *err);

/* Whether two faces are one, given the radius of the smaller body. */
bool fv_blaze_faces_meet(fv_point a, fv_point b, float radius);

#endif
