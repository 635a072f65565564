/* The orders of parts. Names and colours are OpenPose's wherever it has the part, so that a person
 * looks the same in every skeleton. Left and right are the person's own. */
#include "pose/skeleton.h"

#include "core/arith.h"

#include <math.h>
#include <string.h>

/* clang-format off */
static const char *const body25_names[] = {
    "Nose", "Neck", "RShoulder", "RElbow", "RWrist", "LShoulder", "LElbow", "LWrist", "MidHip",
    "RHip", "RKnee", "RAnkle", "LHip", "LKnee", "LAnkle", "REye", "LEye", "REar", "LEar",
    "LBigToe", "LSmallToe", "LHeel", "RBigToe", "RSmallToe", "RHeel"};
static const uint8_t body25_limbs[] = {
    1,8, 1,2, 1,5, 2,3, 3,4, 5,6, 6,7, 8,9, 9,10, 10,11, 8,12, 12,13, 13,14, 1,0, 0,15, 15,17,
    0,16, 16,18, 14,19, 19,20, 14,21, 11,22, 22,23, 11,24};
static const uint8_t body25_colours[] = {
    255,0,85, 255,0,0, 255,85,0, 255,170,0, 255,255,0, 170,255,0, 85,255,0, 0,255,0, 255,0,0,
    0,255,85, 0,255,170, 0,255,255, 0,170,255, 0,85,255, 0,0,255, 255,0,170, 170,0,255, 255,0,255,
    85,0,255, 0,0,255, 0,0,255, 0,0,255, 0,255,255, 0,255,255, 0,255,255};

static const char *const coco17_names[] = {
    "Nose", "LEye", "REye", "LEar", "REar", "LShoulder", "RShoulder", "LElbow", "RElbow", "LWrist",
    "RWrist", "LHip", "RHip", "LKnee", "RKnee", "LAnkle", "RAnkle"};
static const uint8_t coco17_limbs[] = {
    5,6, 11,12, 6,12, 5,11, 6,8, 8,10, 5,7, 7,9, 12,14, 14,16, 11,13, 13,15, 0,2, 2,4, 0,1, 1,3};
static const uint8_t coco17_colours[] = {
    255,0,85, 170,0,255, 255,0,170, 85,0,255, 255,0,255, 170,255,0, 255,85,0, 85,255,0, 255,170,0,
    0,255,0, 255,255,0, 0,170,255, 0,255,85, 0,85,255, 0,255,170, 0,0,255, 0,255,255};

static const char *const coco18_names[] = {
    "Nose", "Neck", "RShoulder", "RElbow", "RWrist", "LShoulder", "LElbow", "LWrist", "RHip",
    "RKnee", "RAnkle", "LHip", "LKnee", "LAnkle", "REye", "LEye", "REar", "LEar"};
static const uint8_t coco18_limbs[] = {
    1,2, 1,5, 2,3, 3,4, 5,6, 6,7, 1,8, 8,9, 9,10, 1,11, 11,12, 12,13, 1,0, 0,14, 14,16, 0,15,
    15,17};
static const uint8_t coco18_colours[] = {
    255,0,85, 255,0,0, 255,85,0, 255,170,0, 255,255,0, 170,255,0, 85,255,0, 0,255,0, 0,255,85,
    0,255,170, 0,255,255, 0,170,255, 0,85,255, 0,0,255, 255,0,170, 170,0,255, 255,0,255, 85,0,255};

static const char *const mpi15_names[] = {
    "Head", "Neck", "RShoulder", "RElbow", "RWrist", "LShoulder", "LElbow", "LWrist", "RHip",
    "RKnee", "RAnkle", "LHip", "LKnee", "LAnkle", "Chest"};
static const uint8_t mpi15_limbs[] = {
    0,1, 1,2, 2,3, 3,4, 1,5, 5,6, 6,7, 1,14, 14,8, 8,9, 9,10, 14,11, 11,12, 12,13};
static const uint8_t mpi15_colours[] = {
    255,0,85, 255,0,0, 255,85,0, 255,170,0, 255,255,0, 170,255,0, 85,255,0, 43,255,0, 0,255,0,
    0,255,85, 0,255,170, 0,255,255, 0,170,255, 0,85,255, 0,0,255};

static const char *const blazepose33_names[] = {
    "Nose", "LEyeInner", "LEye", "LEyeOuter", "REyeInner", "REye", "REyeOuter", "LEar", "REar",
    "LMouth", "RMouth", "LShoulder", "RShoulder", "LElbow", "RElbow", "LWrist", "RWrist",
    "LLittleFinger", "RLittleFinger", "LIndexFinger", "RIndexFinger", "LThumb", "RThumb", "LHip",
    "RHip", "LKnee", "RKnee", "LAnkle", "RAnkle", "LHeel", "RHeel", "LBigToe", "RBigToe"};
static const uint8_t blazepose33_limbs[] = {
    11,12, 23,24, 12,24, 11,23, 12,14, 14,16, 16,18, 16,20, 16,22, 18,20, 11,13, 13,15, 15,17,
    15,19, 15,21, 17,19, 24,26, 26,28, 28,30, 28,32, 30,32, 23,25, 25,27, 27,29, 27,31, 29,31,
    0,4, 4,5, 5,6, 6,8, 0,1, 1,2, 2,3, 3,7, 9,10};
static const uint8_t blazepose33_colours[] = {
    255,0,85, 170,0,255, 170,0,255, 170,0,255, 255,0,170, 255,0,170, 255,0,170, 85,0,255,
    255,0,255, 255,0,85, 255,0,85, 170,255,0, 255,85,0, 85,255,0, 255,170,0, 0,255,0, 255,255,0,
    0,255,0, 255,255,0, 0,255,0, 255,255,0, 0,255,0, 255,255,0, 0,170,255, 0,255,85, 0,85,255,
    0,255,170, 0,0,255, 0,255,255, 0,0,255, 0,255,255, 0,0,255, 0,255,255};

#define SKELETON(id) \
    {#id, FV_COUNT_OF(id##_names), FV_COUNT_OF(id##_limbs) / 2, id##_names, id##_limbs, id##_colours}
/* clang-format on */

static const fv_skeleton_info skeletons[] = {
    [FV_SKELETON_BODY25] = SKELETON(body25),           [FV_SKELETON_COCO17] = SKELETON(coco17),
    [FV_SKELETON_COCO18] = SKELETON(coco18),           [FV_SKELETON_MPI15] = SKELETON(mpi15),
    [FV_SKELETON_BLAZEPOSE33] = SKELETON(blazepose33),
};

const fv_skeleton_info *fv_skeleton_describe(fv_skeleton skeleton)
{
    const size_t index = (size_t)skeleton;
    return index < FV_COUNT_OF(skeletons) && skeletons[index].name ? &skeletons[index] : NULL;
}

static const fv_keypoint *find_part(const fv_skeleton_info *info, const fv_keypoint *keypoints,
                                    const char *name)
{
    for (int32_t part = 0; part < info->part_count; part++)
        if (strcmp(info->part_names[part], name) == 0) return &keypoints[part];
    return NULL;
}

static fv_keypoint midpoint(const fv_keypoint *a, const fv_keypoint *b)
{
    if (!a || !b || a->score <= 0 || b->score <= 0) return (fv_keypoint){0};
    return (fv_keypoint){(a->x + b->x) / 2, (a->y + b->y) / 2, fminf(a->score, b->score)};
}

static fv_keypoint part_named(const fv_skeleton_info *info, const fv_keypoint *given,
                              const char *name)
{
    const fv_keypoint *own = find_part(info, given, name);
    if (own) return *own;
    if (strcmp(name, "Neck") == 0)
        return midpoint(find_part(info, given, "LShoulder"), find_part(info, given, "RShoulder"));
    if (strcmp(name, "MidHip") == 0)
        return midpoint(find_part(info, given, "LHip"), find_part(info, given, "RHip"));
    return (fv_keypoint){0};
}

void fv_skeleton_convert(fv_skeleton from, const fv_keypoint *given, fv_skeleton to,
                         fv_keypoint *converted)
{
    for (int32_t part = 0; part < skeletons[to].part_count; part++)
        converted[part] = part_named(&skeletons[from], given, skeletons[to].part_names[part]);
}
