/* Two networks with BlazePose's interfaces, simple enough to know their answers and to run on the
 * stand-in driver: every white dot on black is the nose of a person who stands upright. */
#ifndef FV_TESTS_TOY_BLAZEPOSE_H
#define FV_TESTS_TOY_BLAZEPOSE_H

#include "support/support.h"

/* Checks of the whole method that run on any device. Each frees the context. */
void fv_check_toy_people_are_found(fv_context *context);
void fv_check_toy_people_are_followed(fv_context *context);
void fv_check_toy_threads_agree(fv_context *context);

/* On random outputs of the networks, the device's last step against the description of it. */
void fv_check_blazepose_outputs(fv_context *context);

#endif
