/* Prints where each person's nose is, and draws the people:  pose photo.jpg people.jpg */
#include <foveal/foveal.h>
#include <foveal/media.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    fv_error err = {.message = "Usage: pose PICTURE DRAWING"};
    char model[FV_MAX_PATH];
    fv_picture *picture = NULL;
    fv_context *context = NULL;
    fv_pose *pose = NULL;
    fv_people *people = fv_people_create();
    const int failed = argc != 3 || fv_picture_read(argv[1], &picture, &err) ||
                       fv_model_find("blazepose", model, sizeof model, &err) ||
                       fv_context_create(NULL, &context, &err) ||
                       fv_pose_open(context, model, NULL, &pose, &err) ||
                       fv_pose_detect(pose, fv_picture_image(picture), people, &err) ||
                       fv_picture_draw_people(picture, people, &err) ||
                       fv_picture_write(picture, argv[2], &err);
    if (failed) fprintf(stderr, "%s\n", err.message);
    for (size_t i = 0; !failed && i < fv_people_count(people); i++) {
        const fv_keypoint nose = fv_people_keypoints(people, i)[0];
        printf("person %zu: nose at %.1f, %.1f\n", i, nose.x, nose.y);
    }
    fv_people_free(people);
    fv_pose_free(pose);
    fv_context_free(context);
    fv_picture_free(picture);
    return failed;
}
