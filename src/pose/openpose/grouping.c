#include "pose/openpose/grouping.h"

#include "core/arith.h"
#include "core/error.h"
#include "pose/people.h"

extern const fv_cuda_module fv_module_openpose_search;

static size_t map_bytes(const fv_maps *maps)
{
    return sizeof(float) * maps->width * maps->height * maps->channels;
}

/* Room for the most that there can be, so that no later frame needs more. `spare` gets
 * `spare_bytes` that the host can read. */
static fv_status reserve_search(fv_search *search, fv_workspace *workspace, size_t spare_bytes,
                                float **spare, fv_error *err)
{
    const size_t parts = search->rules.part_count, pairs = search->rules.limb_count * FV_MAX_PAIRS;
    const size_t masks = parts * search->maps.width * search->maps.height;
    const size_t peak_bytes = parts * sizeof(fv_part_peaks);
    void *device, *pinned;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_DEVICE,
                                masks * sizeof(uint64_t) + peak_bytes, &device, err));
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED,
                                peak_bytes + pairs * sizeof(float) + spare_bytes, &pinned, err));
    search->masks = device;
    search->found = pinned;
    search->parts = workspace->queue ? (void *)(search->masks + masks) : pinned;
    search->link_scores = (void *)(search->found + parts);
    *spare = search->link_scores + pairs;
    return FV_OK;
}

static fv_status queue_search(const fv_search *search, fv_cuda_queue *queue, fv_error *err)
{
    const fv_cuda_module *module = &fv_module_openpose_search;
    const uint32_t parts = search->rules.part_count, limbs = search->rules.limb_count;
    const uint32_t cells = search->maps.width * search->maps.height;
    const fv_cuda_kernel kernels[] = {
        {module, "fv_openpose_mark", .grid = {fv_ceil_div(parts * cells, FV_MARK_THREADS)},
         .block = {FV_MARK_THREADS}},
        {module, "fv_openpose_list", .grid = {parts}, .block = {FV_LIST_THREADS}},
        {module, "fv_openpose_link", .grid = {FV_LINK_BLOCKS, limbs}, .block = {FV_LINK_THREADS}}};
    for (size_t i = 0; i < FV_COUNT_OF(kernels); i++)
        FV_TRY(fv_cuda_launch(queue, &kernels[i], search, sizeof *search, err));
    return FV_OK;
}

fv_status fv_grouping_start(fv_grouping *grouping, fv_workspace *workspace, fv_error *err)
{
    fv_search *search = &grouping->search;
    *search = (fv_search){
        .rules = *grouping->rules, .maps = grouping->maps, .shift = 0.5f / grouping->to_image};
    grouping->host_maps = grouping->maps;
    const size_t copy_bytes =
        grouping->keep_maps && workspace->queue ? map_bytes(&search->maps) : 0;
    float *copy;
    FV_TRY(reserve_search(search, workspace, copy_bytes, &copy, err));
    if (!workspace->queue) {
        fv_search_on_cpu(search, workspace->context->cpu_level, workspace->context->threads);
        return FV_OK;
    }
    FV_TRY(queue_search(search, workspace->queue, err));
    if (!copy_bytes) return FV_OK;
    grouping->host_maps.data = copy;
    return fv_cuda_copy(workspace->queue, copy, search->maps.data, copy_bytes, err);
}

fv_status fv_grouping_finish(const fv_grouping *grouping, fv_workspace *workspace,
                             fv_people *people, fv_error *err)
{
    FV_TRY(fv_assemble_people(&grouping->search, grouping->to_image, workspace, people, err));
    if (!grouping->keep_maps) return FV_OK;
    const fv_maps *maps = &grouping->host_maps;
    float *enlarged =
        fv_people_add_maps(people, maps->channels, maps->height * FV_CELL, maps->width * FV_CELL);
    if (!enlarged) return fv_fail_memory(err);
    fv_enlarge_maps(maps, workspace->context->threads, enlarged);
    return FV_OK;
}
