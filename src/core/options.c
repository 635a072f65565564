#include "core/options.h"

#include "core/error.h"

#include <string.h>

enum { LARGEST_OPTIONS = 4096 };

void fv_options_fill(void *options, size_t size, const void *defaults, size_t defaults_size)
{
    const uint32_t stated = (uint32_t)size;
    if (!options || size < sizeof stated) return;
    memset(options, 0, size);
    memcpy(options, defaults, size < defaults_size ? size : defaults_size);
    memcpy(options, &stated, sizeof stated);
}

fv_status fv_options_read(void *full, size_t full_size, const void *given, const char *type_name,
                          fv_error *err)
{
    if (!given) return FV_OK;
    uint32_t size;
    memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > LARGEST_OPTIONS || size % sizeof size)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s.size is %u. Set it to sizeof(%s).", type_name,
                       size, type_name);
    for (size_t i = full_size; i < size; i++)
        if (((const uint8_t *)given)[i])
            return fv_fail(err, FV_ERR_UNSUPPORTED,
                           "%s sets a field that foveal " FV_VERSION " does not have. Upgrade it.",
                           type_name);
    memcpy(full, given, size < full_size ? size : full_size);
    return FV_OK;
}

fv_status fv_check_reserved(const uint32_t *words, size_t count, const char *type_name,
                            fv_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (words[i])
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s.reserved is not zero. Zero the struct before filling it in or, if "
                           "it sets a field that foveal " FV_VERSION " does not have, upgrade.",
                           type_name);
    return FV_OK;
}
