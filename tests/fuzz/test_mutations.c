/* Damaged copies of the seeds give a result or a sentence, and never a crash. */
#include "core/arith.h"
#include "fuzz_model.h"
#include "mutate.h"
#include "seeds.h"

#include <string.h>

enum { BYTES_OF_ROUNDS = 4 << 20, MOST_ROUNDS = 1000, GROWTH = 1 << 12 };

static void change_bytes(fv_random *random, uint8_t *data, size_t size)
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

static bool runs(const uint8_t *bytes, size_t size)
{
    uint8_t *data = fv_test_buffer(size);
    memcpy(data, bytes, size);
    fv_error err = {0};
    const fv_status status = fv_fuzz_model(data, size, &err);
    fv_test_buffer_free(data, size);
    if (status != FV_OK && (err.status != status || !err.message[0]))
        FV_TEST_FAIL("status %d came with %d and \"%s\"", status, err.status, err.message);
    return status == FV_OK;
}

static size_t damage(fv_random *random, uint8_t *data, size_t size)
{
    const size_t capacity = size + GROWTH;
    if (!fv_random_int(random, 0, 15)) return 1 + fv_random_next(random) % size;
    for (int i = fv_random_int(random, 1, 2); i > 0; i--) {
        if (fv_random_int(random, 0, 1))
            size = fv_mutate(random, data, size, capacity);
        else
            change_bytes(random, data, size);
    }
    return size;
}

static void try_damaged_copies(const fv_file *seed)
{
    fv_error err;
    FV_ASSERT_OK(fv_fuzz_model(seed->data, seed->size, &err));
    fv_random random = fv_random_seeded(seed->size);
    uint8_t *copy = fv_test_buffer(seed->size + GROWTH);
    const int64_t rounds = fv_min(BYTES_OF_ROUNDS / (int64_t)seed->size, MOST_ROUNDS);
    int ran = 0;
    for (int64_t round = 0; round < rounds; round++) {
        memcpy(copy, seed->data, seed->size);
        ran += runs(copy, damage(&random, copy, seed->size));
    }
    fv_test_buffer_free(copy, seed->size + GROWTH);
    assert_in_range(ran, 1, rounds - 1);
}

static void damaged_seeds_run_or_say_why_not(void **state)
{
    (void)state;
    fv_for_each_model("seeds", try_damaged_copies);
}

static void replay(const fv_file *finding)
{
    runs(finding->data, finding->size);
}

static void what_the_fuzzer_found_stays_mended(void **state)
{
    (void)state;
    fv_for_each_model("findings", replay);
}

FV_TEST_MAIN(cmocka_unit_test(damaged_seeds_run_or_say_why_not),
             cmocka_unit_test(what_the_fuzzer_found_stays_mended))
