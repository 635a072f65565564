#include "support/harness.h"

#include "core/arith.h"
#include "core/clock.h"
#include "ops/weights.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 256, CHAIN = 20 }; /* bytes round a result; launches in one timed replay */

/* Memory on the host, and on CUDA its twin on the device. */
typedef struct mirror {
    uint8_t *host;
    size_t bytes;
    fv_buffer device;
} mirror;

typedef struct trial {
    fv_context *context;
    const fv_case *test;
    fv_view host_inputs[FV_CASE_OPERANDS], inputs[FV_CASE_OPERANDS], output;
    mirror operands[FV_CASE_OPERANDS], result, scratch, overflow;
    fv_call call;
    fv_region memory;
    fv_weights weights;
    fv_kernel kernel;
    fv_step step;
    char label[1024];
} trial;

static void *mirror_create(trial *t, mirror *m, size_t bytes)
{
    fv_error err;
    *m = (mirror){.host = fv_test_buffer(bytes), .bytes = bytes};
    if (!t->context->cuda) return m->host;
    FV_ASSERT_OK(fv_buffer_reserve(t->context, &m->device, FV_MEMORY_DEVICE, bytes, &err));
    return m->device.data;
}

static void mirror_sync(trial *t, mirror *m, bool to_device)
{
    fv_error err;
    if (!t->context->cuda || !m->bytes) return;
    FV_ASSERT_OK(fv_cuda_copy(t->step.queue, to_device ? m->device.data : m->host,
                              to_device ? m->host : m->device.data, m->bytes, &err));
    if (fv_cuda_wait(t->step.queue, &err)) FV_TEST_FAIL("%s: %s", t->label, err.message);
}

static void mirror_free(trial *t, mirror *m)
{
    fv_test_buffer_free(m->host, m->bytes);
    fv_buffer_free(t->context, &m->device);
}

static void set_pitch(fv_view *view, int32_t gap)
{
    view->pitch = fv_shape_row_length(&view->shape) + gap;
    if (view->dtype == FV_FLOAT16) view->pitch = fv_round_up(view->pitch, 8);
}

static void make_operand(trial *t, int index, fv_random *random)
{
    const fv_case_operand *operand = &t->test->inputs[index];
    const fv_op *op = fv_op_of(t->test->op);
    const bool on_host =
        !operand->computed && fv_operand_in(op->static_operands | op->packed_operands, index);
    fv_view *view = &t->host_inputs[index];
    *view = fv_view_dense(operand->dtype, &operand->shape, NULL);
    view->constant = operand->constant || on_host ? (uint64_t)index + 1 : 0;
    if (!view->constant) set_pitch(view, operand->gap);
    const int64_t piece = view->dtype == FV_FLOAT16 && t->context->cuda ? 16 : 1;
    void *placed =
        mirror_create(t, &t->operands[index], fv_round_up((int64_t)fv_view_bytes(view), piece));
    view->data = t->operands[index].host;
    const fv_view given = fv_view_dense(operand->dtype, &operand->shape, operand->data);
    const float spread = operand->spread > 0 ? operand->spread : 1.0f;
    for (int64_t i = 0; i < fv_shape_elements(&view->shape); i++)
        if (!operand->data)
            fv_view_set(view, i, fv_random_float(random, -spread, spread));
        else if (fv_dtype_is_float(view->dtype))
            fv_view_set(view, i, fv_view_get(&given, i));
        else
            fv_view_set_int(view, i, fv_view_get_int(&given, i));
    mirror_sync(t, &t->operands[index], true);
    t->inputs[index] = *view;
    if (!on_host) t->inputs[index].data = placed;
    snprintf(t->label + strlen(t->label), sizeof t->label - strlen(t->label), ", %s %s/%d",
             fv_dtype_name(view->dtype), fv_shape_text(&view->shape).text, (int)view->pitch);
}

/* A product's bias and residual come from fusion, which its shape rule never sees. */
static void infer_result(trial *t, const fv_call *call)
{
    t->output = fv_view_dense(FV_FLOAT32, &t->test->result, NULL);
    if (!fv_op_of(call->op)->infer) return;
    fv_view plain[FV_MATMUL_OPERANDS] = {call->inputs[0], call->inputs[1]};
    fv_call given = *call;
    if (call->op == FV_OP_MATMUL) given.inputs = plain;
    if (plain[0].dtype == FV_FLOAT16 || plain[1].dtype == FV_FLOAT16)
        plain[0].dtype = plain[1].dtype = FV_FLOAT16;
    fv_error err;
    if (fv_call_infer(&given, &err)) FV_TEST_FAIL("%s: %s", t->label, err.message);
}

static void plan(trial *t)
{
    const fv_case *test = t->test;
    const bool half = test->precision == FV_PRECISION_FLOAT16;
    fv_view known[FV_CASE_OPERANDS];
    for (int i = 0; i < FV_CASE_OPERANDS; i++) {
        known[i] = t->host_inputs[i];
        if (!known[i].constant) known[i].data = NULL;
    }
    fv_call call = t->call;
    call.inputs = known;
    fv_error err;
    infer_result(t, &call);
    if (half && test->op != FV_OP_CAST && fv_dtype_is_float(t->output.dtype))
        t->output.dtype = test->output_dtype ? test->output_dtype : FV_FLOAT16;
    set_pitch(&t->output, test->output_gap);
    const fv_planner planner = {t->context,
                                test->precision ? test->precision : FV_PRECISION_FLOAT32,
                                &t->memory, &t->weights, &t->weights};
    if ((test->plan ? test->plan : fv_call_plan)(&planner, &call, &t->kernel, &err))
        FV_TEST_FAIL("%s: %s", t->label, err.message);
    if (!t->kernel.run) FV_TEST_FAIL("%s: declined", t->label);
}

/* On the CPU the unmapped page guards the end. */
static size_t guard_after(const trial *t)
{
    return t->context->cuda ? GUARD : 0;
}

static void trial_begin(trial *t, fv_context *context, const fv_case *test)
{
    fv_error err;
    *t = (trial){.context = context, .test = test, .step.threads = context->threads};
    snprintf(t->label, sizeof t->label, "%s on %s, seed %llu", fv_op_of(test->op)->name,
             context->description, (unsigned long long)test->seed);
    if (context->cuda) FV_ASSERT_OK(fv_cuda_queue_create(context->cuda, &t->step.queue, &err));
    fv_random random = fv_random_seeded(test->seed);
    int32_t count = fv_op_of(test->op)->operands;
    for (int i = 0; i < FV_CASE_OPERANDS; i++) {
        if (!test->inputs[i].dtype) continue;
        make_operand(t, i, &random);
        count = (int32_t)fv_max(count, i + 1);
    }
    t->call = (fv_call){test->op, &test->attrs, t->inputs, count, &t->output};
    plan(t);
    const size_t bytes = GUARD + fv_view_bytes(&t->output) + guard_after(t);
    t->output.data = (char *)mirror_create(t, &t->result, bytes) + GUARD;
    t->step.scratch = mirror_create(t, &t->scratch, fv_round_up(t->kernel.scratch_bytes, 64));
    t->step.scratch_bytes = t->scratch.bytes;
    t->step.overflow = mirror_create(t, &t->overflow, sizeof(uint32_t));
    t->step.state = t->kernel.state;
}

static void trial_end(trial *t)
{
    for (int i = 0; i < FV_CASE_OPERANDS; i++) mirror_free(t, &t->operands[i]);
    mirror_free(t, &t->result);
    mirror_free(t, &t->scratch);
    mirror_free(t, &t->overflow);
    fv_weights_free(t->context, &t->weights);
    fv_region_free(&t->memory);
    if (t->step.queue) fv_cuda_queue_free(t->step.queue);
}

static void run_kernel(trial *t)
{
    fv_error err;
    if (t->kernel.run(&t->call, &t->step, &err)) FV_TEST_FAIL("%s: %s", t->label, err.message);
}

static void run_poisoned(trial *t)
{
    memset(t->result.host, 0xff, t->result.bytes);
    memset(t->scratch.host, 0xff, t->scratch.bytes);
    memset(t->overflow.host, 0, t->overflow.bytes);
    mirror_sync(t, &t->result, true);
    mirror_sync(t, &t->scratch, true);
    mirror_sync(t, &t->overflow, true);
    run_kernel(t);
    mirror_sync(t, &t->result, false);
    mirror_sync(t, &t->overflow, false);
}

static void check_guards(const trial *t)
{
    const int64_t size = (int64_t)fv_dtype_size(t->output.dtype);
    const int64_t span = (int64_t)fv_view_bytes(&t->output);
    const int64_t row = fv_shape_row_length(&t->output.shape) * size;
    for (int64_t at = -GUARD; at < span + (int64_t)guard_after(t); at++)
        if (t->result.host[GUARD + at] != 0xff &&
            (at < 0 || at >= span || at % (t->output.pitch * size) >= row))
            FV_TEST_FAIL("%s: %s wrote byte %lld, which is not in its output", t->label,
                         t->kernel.name, (long long)at);
}

static void compare(const trial *t, const fv_view *want)
{
    fv_view got = t->output;
    got.data = t->result.host + GUARD;
    const int64_t count = fv_shape_elements(&want->shape);
    double largest = 0, tolerance = t->test->precision == FV_PRECISION_FLOAT16 ? 2e-3 : 1e-5;
    if (t->test->tolerance > 0) tolerance = t->test->tolerance;
    for (int64_t i = 0; i < count && fv_dtype_is_float(want->dtype); i++)
        if (isfinite(fv_view_get(want, i))) largest = fmax(largest, fabs(fv_view_get(want, i)));
    for (int64_t i = 0; i < count; i++) {
        const double a = fv_view_get(&got, i), b = fv_view_get(want, i);
        if (a == b || fabs(a - b) <= tolerance * largest || (isnan(a) && isnan(b))) continue;
        fv_shape at = {.rank = want->shape.rank};
        fv_shape_unravel(&want->shape, i, at.dims);
        FV_TEST_FAIL("%s: %s gives %g for %g at %s of %s %s/%d", t->label, t->kernel.name, a, b,
                     fv_shape_text(&at).text, fv_dtype_name(got.dtype),
                     fv_shape_text(&got.shape).text, (int)got.pitch);
    }
}

static fv_view rounded_to_bf16(fv_view view, fv_region *memory)
{
    view.data = fv_region_copy(memory, view.data, fv_view_bytes(&view));
    for (int64_t i = 0; i < fv_shape_elements(&view.shape); i++) {
        int exponent;
        const double fraction = frexp(fv_view_get(&view, i), &exponent);
        fv_view_set(&view, i, ldexp(rint(fraction * 256), exponent - 8));
    }
    return view;
}

static void check_against_reference(trial *t)
{
    /* A kernel in bf16 rounds its first two operands. */
    for (int i = 0; i < 2 && !strncmp(t->kernel.name, "bf16", 4); i++)
        t->host_inputs[i] = rounded_to_bf16(t->host_inputs[i], &t->memory);
    const bool stands_in = t->output.dtype == FV_FLOAT16 && t->test->op != FV_OP_CAST;
    fv_view want = fv_view_dense(stands_in ? FV_FLOAT32 : t->output.dtype, &t->output.shape, NULL);
    want.data = fv_test_buffer(fv_view_bytes(&want));
    fv_call call = t->call;
    call.inputs = t->host_inputs;
    call.output = &want;
    fv_op_of(call.op)->reference(&call);
    compare(t, &want);
    fv_test_buffer_free(want.data, fv_view_bytes(&want));
}

/* FNV-1a. */
static uint64_t digest_of(const mirror *m)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < m->bytes; i++) hash = (hash ^ m->host[i]) * 0x100000001b3u;
    return hash;
}

const char *fv_case_check(fv_context *context, const fv_case *test)
{
    trial t;
    trial_begin(&t, context, test);
    run_poisoned(&t);
    check_guards(&t);
    if (!!t.overflow.host[0] != test->overflows)
        FV_TEST_FAIL("%s: %s %s an overflow", t.label, t.kernel.name,
                     test->overflows ? "missed" : "reported");
    if (!test->overflows) check_against_reference(&t);
    const void *first = fv_region_copy(&t.memory, t.result.host, t.result.bytes);
    t.step.threads = NULL;
    run_poisoned(&t);
    if (memcmp(first, t.result.host, t.result.bytes) != 0)
        FV_TEST_FAIL("%s: %s gave other bytes the second time", t.label, t.kernel.name);
    if (test->digest) *test->digest = digest_of(&t.result);
    const char *name = t.kernel.name;
    trial_end(&t);
    return name;
}

static double time_once(trial *t, const fv_cuda_replay *chain)
{
    fv_error err;
    double seconds = fv_seconds();
    if (!chain) {
        run_kernel(t);
        return fv_seconds() - seconds;
    }
    FV_ASSERT_OK(fv_cuda_timer_start(t->step.queue, &err));
    FV_ASSERT_OK(fv_cuda_replay_run(t->step.queue, chain, &err));
    FV_ASSERT_OK(fv_cuda_timer_stop(t->step.queue, &seconds, &err));
    return seconds / CHAIN;
}

static int by_value(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double fv_case_time(fv_context *context, const fv_case *test, const char **name)
{
    fv_error err;
    trial t;
    trial_begin(&t, context, test);
    run_poisoned(&t);
    fv_cuda_replay *chain = NULL;
    if (context->cuda) {
        FV_ASSERT_OK(fv_cuda_record(t.step.queue, &err));
        for (int i = 0; i < CHAIN; i++) run_kernel(&t);
        FV_ASSERT_OK(fv_cuda_finish_recording(t.step.queue, &chain, &err));
    }
    double seconds[31];
    size_t runs = 0;
    for (const double deadline = fv_seconds() + 0.05;
         runs < FV_COUNT_OF(seconds) && (runs < 5 || fv_seconds() < deadline); runs++)
        seconds[runs] = time_once(&t, chain);
    qsort(seconds, runs, sizeof *seconds, by_value);
    if (chain) fv_cuda_replay_free(context->cuda, chain);
    if (name) *name = t.kernel.name;
    trial_end(&t);
    return seconds[runs / 2];
}
