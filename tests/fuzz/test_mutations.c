/* Damaged copies of the seeds give a result or a sentence, and never a crash. */
#include "core/arith.h"
#include "core/file.h"
#include "fuzz_model.h"
#include "support/support.h"

#include <string.h>

enum { ROUNDS = 2000 };

static void mutate(fv_random *random, uint8_t *data, size_t size)
{
    static const uint8_t telling[] = {0,    1,   2,   3,   8,   0x7f, 0x80,
                                      0xff, '0', '9', '-', '{', '}',  '"'};
    const size_t at = fv_random_next(random) % size, from = fv_random_next(random) % size;
    const size_t room = size - (at > from ? at : from);
    switch (fv_random_int(random, 0, 4)) {
    case 0: data[at] ^= (uint8_t)(1 << fv_random_int(random, 0, 7)); break;
    case 1: data[at] = (uint8_t)(data[at] + fv_random_int(random, -2, 2)); break;
    case 2: data[at] = telling[fv_random_next(random) % sizeof telling]; break;
    case 3: memset(data + at, 0xff, (size_t)fv_min((int64_t)room, 4)); break;
    default:
        memmove(data + at, data + from,
                (size_t)fv_min((int64_t)room, fv_random_int(random, 1, 16)));
    }
}

static bool runs_when_damaged(const fv_file *seed, fv_random *random)
{
    const bool cut = !fv_random_int(random, 0, 7);
    const size_t size = cut ? 1 + fv_random_next(random) % seed->size : seed->size;
    uint8_t *data = fv_test_buffer(size);
    memcpy(data, seed->data, size);
    for (int i = cut ? 0 : fv_random_int(random, 1, 3); i > 0; i--) mutate(random, data, size);
    fv_error err = {0};
    const fv_status status = fv_fuzz_model(data, size, &err);
    fv_test_buffer_free(data, size);
    if (status != FV_OK && (err.status != status || !err.message[0]))
        FV_TEST_FAIL("status %d came with %d and \"%s\"", status, err.status, err.message);
    return status == FV_OK;
}

static void damaged_seeds_run_or_say_why_not(void **state)
{
    (void)state;
    fv_error err;
    fv_region memory = {0};
    const char **paths;
    size_t count;
    FV_ASSERT_OK(fv_folder_list(FV_FUZZ_SEEDS, &memory, &paths, &count, &err));
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++) {
        fv_file seed;
        FV_ASSERT_OK(fv_file_map(paths[i], &seed, &err));
        print_message("%s\n", paths[i]);
        FV_ASSERT_OK(fv_fuzz_model(seed.data, seed.size, &err));
        fv_random random = fv_random_seeded(i);
        int ran = 0;
        for (int round = 0; round < ROUNDS; round++) ran += runs_when_damaged(&seed, &random);
        assert_in_range(ran, 1, ROUNDS - 1);
        fv_file_unmap(&seed);
    }
    fv_region_free(&memory);
}

FV_TEST_MAIN(cmocka_unit_test(damaged_seeds_run_or_say_why_not))
