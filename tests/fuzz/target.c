/* What libFuzzer calls. */
#include "fuzz_model.h"
#include "mutate.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    fv_random random = fv_random_seeded(seed);
    if (!fv_random_int(&random, 0, 2)) return LLVMFuzzerMutate(data, size, capacity);
    return fv_mutate(&random, data, size, capacity);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fv_error err;
    fv_fuzz_model(data, size, &err);
    return 0;
}
