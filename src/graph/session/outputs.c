#include "graph/session/outputs.h"

#include "core/arith.h"
#include "core/error.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

struct fv_outputs {
    fv_tensor *tensors;
    char *names;
    size_t count, tensor_capacity, name_capacity;
    fv_context *context; /* that `data` is from */
    fv_memory memory;
    void *data;
    size_t data_bytes;
};

fv_outputs *fv_outputs_create(void)
{
    return calloc(1, sizeof(fv_outputs));
}

static void release_data(fv_outputs *outputs)
{
    if (!outputs->context) return;
    fv_context_release(outputs->context, outputs->memory, outputs->data);
    fv_context_free(outputs->context);
    outputs->context = NULL;
}

void fv_outputs_free(fv_outputs *outputs)
{
    if (!outputs) return;
    release_data(outputs);
    free(outputs->tensors);
    free(outputs->names);
    free(outputs);
}

size_t fv_outputs_count(const fv_outputs *outputs)
{
    return outputs ? outputs->count : 0;
}

const fv_tensor *fv_outputs_get(const fv_outputs *outputs, size_t index)
{
    return index < fv_outputs_count(outputs) ? &outputs->tensors[index] : NULL;
}

void fv_outputs_clear(fv_outputs *outputs)
{
    outputs->count = 0;
}

fv_tensor fv_tensor_described(const char *name, fv_dtype dtype, const fv_shape *shape)
{
    fv_tensor tensor = {.name = name, .dtype = dtype, .rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++) tensor.dims[axis] = shape->dims[axis];
    return tensor;
}

static size_t room_for(const fv_view *view)
{
    return (size_t)fv_round_up((int64_t)fv_view_bytes(view), ALIGNMENT);
}

static fv_status reserve_data(fv_outputs *outputs, fv_workspace *workspace, fv_memory memory,
                              size_t bytes, fv_error *err)
{
    fv_context *context = workspace->context;
    if (outputs->context == context && outputs->memory == memory && outputs->data_bytes >= bytes)
        return FV_OK;
    /* The last results may be this run's feeds. With none, allocating overlaps the run. */
    if (outputs->context) FV_TRY(fv_workspace_wait(workspace, err));
    release_data(outputs);
    FV_TRY(fv_context_alloc(context, memory, bytes, &outputs->data, err));
    outputs->context = fv_context_retain(context);
    outputs->memory = memory;
    outputs->data_bytes = bytes;
    return FV_OK;
}

fv_status fv_outputs_collect(fv_outputs *outputs, fv_workspace *workspace, const fv_view *fetches,
                             const char *const *names, size_t count, fv_memory memory,
                             fv_error *err)
{
    size_t data_bytes = 0, name_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        data_bytes += room_for(&fetches[i]);
        name_bytes += strlen(names[i]) + 1;
    }
    if (!fv_grow(&outputs->tensors, &outputs->tensor_capacity, count, sizeof(fv_tensor)) ||
        !fv_grow(&outputs->names, &outputs->name_capacity, name_bytes, 1))
        return fv_fail_memory(err);
    FV_TRY(reserve_data(outputs, workspace, memory, data_bytes, err));
    char *data = outputs->data, *name = outputs->names;
    for (size_t i = 0; i < count; i++) {
        const fv_view fetch = fetches[i];
        fv_tensor *tensor = &outputs->tensors[i];
        *tensor = fv_tensor_described(name, fetch.dtype, &fetch.shape);
        tensor->data = data;
        tensor->memory = memory;
        FV_TRY(fv_workspace_copy(workspace, data, fetch.data, fv_view_bytes(&fetch), err));
        name = stpcpy(name, names[i]) + 1;
        data += room_for(&fetch);
    }
    outputs->count = count;
    return FV_OK;
}
