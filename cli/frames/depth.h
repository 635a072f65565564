/* Pictures of 16 bits a sample, of which a camera may fill only the low ones. */
#ifndef CLI_FRAMES_DEPTH_H
#define CLI_FRAMES_DEPTH_H

#include "media/picture/picture.h"

/* clang-format off */
#define CLI_BITS_FLAG(bits)                                                                        \
    {"bits", "N", "of a 16-bit picture: how many low bits the camera fills (default 16)",          \
     .number = (bits), .min = 8, .max = 16}
/* clang-format on */

/* If a picture came out dark for want of --bits, says so and gives true. */
bool cli_note_if_dark(const char *name, fv_depth depth);

#endif
