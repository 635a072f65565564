#include "pose/blazepose/networks.h"

#include "core/error.h"

typedef struct interface {
    fv_shape input;
    size_t fetch_count;
    fv_shape fetches[FV_BLAZE_MAX_FETCHES];
} interface;

static const interface interfaces[] = {
    [FV_BLAZE_DETECTOR] = {{4, {1, FV_BLAZE_TILE_SIDE, FV_BLAZE_TILE_SIDE, 3}},
                           2,
                           {{3, {1, FV_BLAZE_ANCHORS, FV_BLAZE_BOX_VALUES}},
                            {3, {1, FV_BLAZE_ANCHORS, 1}}}},
    [FV_BLAZE_LANDMARKER] = {{4, {1, FV_BLAZE_CROP_SIDE, FV_BLAZE_CROP_SIDE, 3}},
                             3,
                             {{2, {1, (FV_BLAZE_ROWS * FV_BLAZE_ROW_VALUES)}},
                              {2, {1, 1}},
                              {4, {1, FV_BLAZE_HEAT_SIDE, FV_BLAZE_HEAT_SIDE, FV_BLAZE_ROWS}}}},
};

/* The first of `ports` that has this shape, whatever its batch. */
static fv_id find_port(const fv_graph *graph, const fv_ports *ports, const fv_shape *shape)
{
    for (size_t i = 0; i < ports->count; i++) {
        fv_shape declared = graph->values[ports->items[i].value].shape;
        declared.dims[0] = 1;
        if (declared.rank == shape->rank && fv_shape_equal(&declared, shape))
            return ports->items[i].value;
    }
    return FV_NO_VALUE;
}

size_t fv_blaze_find_fetches(const fv_graph *graph, fv_blaze_role role,
                             fv_id fetches[FV_BLAZE_MAX_FETCHES])
{
    const interface *wanted = &interfaces[role];
    if (graph->inputs.count != 1 || find_port(graph, &graph->inputs, &wanted->input) == FV_NO_VALUE)
        return 0;
    for (size_t i = 0; i < wanted->fetch_count; i++) {
        fetches[i] = find_port(graph, &graph->outputs, &wanted->fetches[i]);
        if (fetches[i] == FV_NO_VALUE) return 0;
    }
    return wanted->fetch_count;
}

fv_blaze_role fv_blaze_role_of(const fv_graph *graph)
{
    fv_id fetches[FV_BLAZE_MAX_FETCHES];
    if (fv_blaze_find_fetches(graph, FV_BLAZE_DETECTOR, fetches)) return FV_BLAZE_DETECTOR;
    if (fv_blaze_find_fetches(graph, FV_BLAZE_LANDMARKER, fetches)) return FV_BLAZE_LANDMARKER;
    return FV_BLAZE_OTHER;
}

fv_status fv_blaze_check_fetch(fv_blaze_role role, size_t index, const fv_view *fetch, size_t batch,
                               fv_error *err)
{
    fv_shape wanted = interfaces[role].fetches[index];
    wanted.dims[0] = (int64_t)batch;
    if (fetch->dtype == FV_FLOAT32 && fv_shape_equal(&fetch->shape, &wanted)) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT,
                   "One of the model's networks gives %s %s where BlazePose's gives float32 %s. "
                   "Use the files of `foveal models pull blazepose`.",
                   fv_dtype_name(fetch->dtype), fv_shape_text(&fetch->shape).text,
                   fv_shape_text(&wanted).text);
}
