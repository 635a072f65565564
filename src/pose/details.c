#include "pose/details.h"

#include "core/arith.h"
#include "core/error.h"
#include "pose/files.h"

static const struct {
    const char *name;
    fv_part_set first_set;
    size_t set_count;
} kinds[FV_DETAIL_KINDS] = {
    [FV_DETAIL_FACE] = {"face", FV_SET_FACE, 1}, [FV_DETAIL_HANDS] = {"hand", FV_SET_LEFT_HAND, 2}};

fv_status fv_details_open(fv_context *context, const fv_pose_options *options, bool has_bodies,
                          fv_details *details, fv_error *err)
{
    const char *const paths[] = {options->face_model, options->hand_model};
    const fv_locator locators[] = {options->face_locator, options->hand_locator};
    for (int kind = 0; kind < FV_DETAIL_KINDS; kind++) {
        if (!paths[kind]) continue;
        fv_detail_setup setup = {context, kind, paths[kind], locators[kind], options};
        if (!has_bodies && setup.locator != FV_LOCATE_AS_GIVEN) setup.locator = FV_LOCATE_BY_SEARCH;
        const fv_detail_method *method = fv_pose_is_tflite(setup.path)
                                             ? fv_mediapipe_detail_method()
                                             : fv_openpose_detail_method();
        void *model;
        FV_TRY(method->open(&setup, &model, err));
        details->kinds[kind] =
            (struct fv_detail){method, model, setup.locator, details->video_bytes};
        if (method == fv_mediapipe_detail_method() || setup.locator == FV_LOCATE_BY_HISTORY)
            details->video_bytes += fv_round_up(method->video_bytes, sizeof(max_align_t));
    }
    return FV_OK;
}

void fv_details_close(fv_details *details)
{
    for (int kind = 0; kind < FV_DETAIL_KINDS; kind++)
        if (details->kinds[kind].method)
            details->kinds[kind].method->free(details->kinds[kind].model);
}

bool fv_details_work_alone(const fv_details *details)
{
    for (int kind = 0; kind < FV_DETAIL_KINDS; kind++)
        if (details->kinds[kind].locator == FV_LOCATE_BY_SEARCH ||
            details->kinds[kind].locator == FV_LOCATE_AS_GIVEN)
            return true;
    return false;
}

static fv_status place_squares(const struct fv_detail *detail, fv_detail_kind kind,
                               const fv_pose_given *given, fv_people *people, fv_error *err)
{
    const fv_square *squares = kind == FV_DETAIL_FACE ? given->faces : given->hands;
    const size_t count = kind == FV_DETAIL_FACE ? given->face_count : given->hand_pair_count;
    if (count && (!detail->method || detail->locator != FV_LOCATE_AS_GIVEN))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Squares round %ss were given to a model that does not take them. Open it "
                       "with a %s model whose locator is 'given'.",
                       kinds[kind].name, kinds[kind].name);
    for (size_t person = 0; person < count; person++) {
        if (person == fv_people_count(people) && !fv_people_add(people, 0))
            return fv_fail_memory(err);
        for (size_t i = 0; i < kinds[kind].set_count; i++)
            fv_people_set_square(people, person, kinds[kind].first_set + i, *squares++);
    }
    return FV_OK;
}

fv_status fv_details_find(const fv_details *details, const fv_pose_call *call, void *video,
                          fv_people *people, fv_error *err)
{
    for (int kind = 0; kind < FV_DETAIL_KINDS; kind++)
        FV_TRY(place_squares(&details->kinds[kind], kind, &call->given, people, err));
    for (int kind = 0; kind < FV_DETAIL_KINDS; kind++) {
        const struct fv_detail *detail = &details->kinds[kind];
        if (!detail->method) continue;
        for (size_t i = 0; i < kinds[kind].set_count; i++)
            fv_people_start_set(people, kinds[kind].first_set + i);
        FV_TRY(detail->method->find(
            detail->model, call, video ? (char *)video + detail->video_offset : NULL, people, err));
    }
    return FV_OK;
}
