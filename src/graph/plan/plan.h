/* A prepared graph, made ready to run on feeds of one set of shapes. Immutable once made. */
#ifndef FV_GRAPH_PLAN_PLAN_H
#define FV_GRAPH_PLAN_PLAN_H

#include "core/cache.h"
#include "graph/prepare/prepare.h"
#include "ops/weights.h"

/* Where a view has its data: in the run's arena, or with FV_OUTSIDE_ARENA wherever it points. */
typedef struct fv_operand {
    fv_view view;
    size_t offset;
} fv_operand;

#define FV_OUTSIDE_ARENA SIZE_MAX

/* Offsets from here on lie in the caller's memory, a span apart: the feeds, then the fetches. */
#define FV_IN_PLACE ((size_t)1 << 63)
#define FV_PLACE_SPAN ((size_t)1 << 36)

typedef struct fv_plan_step {
    const char *name;
    fv_op_kind op;
    fv_attrs attrs;
    fv_operand *inputs, output;
    int32_t input_count;
    fv_kernel kernel;
    size_t scratch_offset;
    double multiply_adds;
} fv_plan_step;

typedef struct fv_plan {
    fv_cached cached;
    fv_context *context;
    uint64_t serial;
    fv_operand *feeds, *fetches; /* a feed that decides a shape has a copy of its values */
    fv_plan_step *steps;
    size_t step_count, arena_bytes;
    size_t shared_scratch_bytes; /* on the CPU, all steps have the same scratch memory */
    bool leaves_gpu;             /* some step has no CUDA kernel */
    fv_region memory;
    fv_weights weights;
} fv_plan;

typedef struct fv_plan_request {
    fv_context *context;
    fv_precision precision;
    const fv_prepared *prepared;
    fv_weights *model_weights;
    const fv_view *feeds;
} fv_plan_request;

fv_status fv_plan_create(const fv_plan_request *request, fv_plan **out, fv_error *err);
void fv_plan_free(fv_plan *plan);
bool fv_plan_suits(const fv_plan *plan, const fv_plan_request *request);

/* Only the types and shapes of the fetches. */
fv_status fv_plan_infer(const fv_plan_request *request, fv_view *fetches, fv_error *err);

#endif
