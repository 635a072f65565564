// Prints the nose of each person in a square of RGB bytes:  caller MODEL PIXELS SIDE
#include <foveal/foveal.h>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

// The library has a hidden function of this name.
extern "C" int fv_fail(void)
{
    return 1;
}

int main(int, char **argv)
{
    std::ifstream file(argv[2], std::ios::binary);
    const std::string pixels(std::istreambuf_iterator<char>(file), {});
    fv_image image = {};
    image.format = FV_PIXEL_RGB;
    image.width = image.height = std::stoi(argv[3]);
    image.planes[0] = pixels.data();

    fv_error err;
    fv_context *context = nullptr;
    fv_pose *pose = nullptr;
    fv_people *people = fv_people_create();
    if (fv_context_create(nullptr, &context, &err) ||
        fv_pose_open(context, argv[1], nullptr, &pose, &err) ||
        fv_pose_detect(pose, &image, people, &err)) {
        std::cerr << std::string(err.message) << '\n';
        return fv_fail();
    }
    for (size_t i = 0; i < fv_people_count(people); i++) {
        const fv_keypoint nose = fv_people_keypoints(people, i)[0];
        std::cout << nose.x << ' ' << nose.y << '\n';
    }
    fv_people_free(people);
    fv_pose_free(pose);
    fv_context_free(context);
}
