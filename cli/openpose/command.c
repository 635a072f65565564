/* foveal openpose, which the name openpose.bin also leads to. */
#include "core/clock.h"
#include "interrupt.h"
#include "openpose/crew.h"
#include "openpose/rig.h"

#include <inttypes.h>

/* As gflags and OpenPose exit. */
enum { EXIT_WRONG_FLAG = 1, EXIT_FAILED = 255 };

typedef struct run {
    op_settings settings;
    op_caller caller;
    op_source source;
    op_models models;
    op_outputs outputs;
} run;

static void print_summary(const run *r)
{
    const op_outputs *o = &r->outputs;
    if (!op_reports_progress(&r->settings) || !o->frames) return;
    printf("%" PRId64 " frame%s, %.1f people a frame, in %.2f s on %s", o->frames,
           cli_plural((uint64_t)o->frames), (double)o->people / (double)o->frames,
           fv_seconds() - o->bar.start, fv_context_description(r->models.contexts[0]));
    if (r->models.device_count > 1) printf(" and %d more", r->models.device_count - 1);
    puts("");
}

static fv_status process(cli_call *call, run *r, fv_error *err)
{
    FV_TRY(op_settings_check(&r->settings, err));
    if (r->settings.caller.only_asks) return FV_OK;
    FV_TRY(op_rig_plan(call, &r->settings, err));
    FV_TRY(op_source_plan(call, &r->settings, &r->caller, &r->source, err));
    FV_TRY(op_models_open(call, &r->settings, &r->models, err));
    const atomic_bool *stop = cli_catch_interrupts();
    FV_TRY(op_outputs_open(call, &r->source, &r->outputs, err));
    op_source_start(&r->source, r->models.contexts[0]);
    if (*stop) return FV_OK;
    op_caller_tell_ready(&r->caller, &r->settings);

    fv_error source_failure = {0};
    FV_TRY(op_crew_run(&r->source, &r->models, &r->outputs, stop, &source_failure, err));
    FV_TRY(op_outputs_finish(&r->outputs, err));
    print_summary(r);
    *err = source_failure;
    const int64_t unread = r->outputs.unread;
    if (err->status != FV_OK || !unread) return err->status;
    return fv_fail(err, FV_ERR_IO, "%" PRId64 " of %" PRId64 " pictures could not be read.", unread,
                   unread + r->outputs.frames);
}

static fv_status run_openpose(cli_call *call, fv_error *err)
{
    run r = {0};
    call->failure_status = EXIT_WRONG_FLAG;
    fv_status status = op_settings_parse(call, &r.settings, err);
    FV_TRY(op_caller_open(&r.settings, &r.caller, err));
    if (status == FV_OK && !r.settings.answered) {
        call->failure_status = EXIT_FAILED;
        status = process(call, &r, err);
    }
    op_outputs_close(&r.outputs);
    op_source_close(&r.source);
    op_models_close(&r.models);
    op_caller_close(&r.caller, status, err);
    return r.settings.caller.socket < 0 ? status : FV_OK;
}

const cli_command cli_openpose_command = {
    .name = "openpose",
    .summary = "stand in for openpose.bin, with its flags and its files",
    .usage = "foveal openpose [FLAG]...\n       openpose.bin [FLAG]...",
    .details =
        "The syntax is that of gflags: --name value, --name=value, -name, --noname, "
        "--flagfile=FILE,\n"
        "--fromenv and --tryfromenv. A switch never takes the next word: write --face=false.\n\n"
        "  foveal openpose --video in.mp4 --write_json out/ --display 0 --render_pose 0\n"
        "  foveal openpose --image_dir photos/ --write_images drawn/ --hand --face --model "
        "blazepose",
    .run = run_openpose};
