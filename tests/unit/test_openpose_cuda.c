#include "support/grouping_checks.h"

#include <stdlib.h>

static void golden_maps_give_openposes_people(void **state)
{
    (void)state;
    fv_test_shared("pose/golden/people");
    fv_context *context = fv_test_cuda();
    fv_check_golden_people(context);
    fv_context_free(context);
}

static void any_maps_give_the_bytes_that_the_cpu_gives(void **state)
{
    (void)state;
    fv_context *gpu = fv_test_cuda(), *cpu = fv_test_cpu(FV_CPU_BEST, 1);
    fv_people *got = fv_people_create(), *want = fv_people_create();
    fv_random random = fv_random_seeded(4);
    for (int round = 0; round < 40; round++) {
        fv_body_rules rules;
        fv_part_peaks got_peaks[FV_OPENPOSE_MAX_PARTS], want_peaks[FV_OPENPOSE_MAX_PARTS];
        const fv_grouping grouping = fv_random_grouping(&random, &rules);
        fv_test_group(gpu, &grouping, got_peaks, got);
        fv_test_group(cpu, &grouping, want_peaks, want);
        for (int part = 0; part < rules.part_count; part++) {
            assert_int_equal(got_peaks[part].count, want_peaks[part].count);
            assert_memory_equal(got_peaks[part].peaks, want_peaks[part].peaks,
                                want_peaks[part].count * sizeof(fv_peak));
        }
        fv_check_same_people(got, want);
        free((void *)grouping.maps.data);
    }
    fv_people_free(got);
    fv_people_free(want);
    fv_context_free(gpu);
    fv_context_free(cpu);
}

FV_TEST_MAIN(cmocka_unit_test(golden_maps_give_openposes_people),
             cmocka_unit_test(any_maps_give_the_bytes_that_the_cpu_gives))
