#ifndef FV_TESTS_FUZZ_SEEDS_H
#define FV_TESTS_FUZZ_SEEDS_H

#include "core/file.h"
#include "support/support.h"

#include <stdio.h>

/* Each file of a folder beside this one, which must have some. */
static inline void fv_for_each_model(const char *name, void (*use)(const fv_file *model))
{
    fv_error err;
    fv_test_path folder;
    snprintf(folder.text, sizeof folder.text, "%s/fuzz/%s", FV_TESTS_FOLDER, name);
    fv_region memory = {0};
    const char **paths;
    size_t count;
    FV_ASSERT_OK(fv_folder_list(folder.text, &memory, &paths, &count, &err));
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++) {
        fv_file model;
        FV_ASSERT_OK(fv_file_map(paths[i], &model, &err));
        print_message("%s\n", paths[i]);
        use(&model);
        fv_file_unmap(&model);
    }
    fv_region_free(&memory);
}

#endif
