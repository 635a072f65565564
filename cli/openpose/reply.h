/* One frame's results for the caller, under the names that OpenPose's Datum has for them. */
#ifndef CLI_OPENPOSE_REPLY_H
#define CLI_OPENPOSE_REPLY_H

#include "openpose/outputs.h"

/* `cpu` converts pixels. */
fv_status op_reply(const op_caller *caller, const op_settings *settings, fv_context *cpu,
                   op_instant *instant, int view, fv_error *err);

#endif
