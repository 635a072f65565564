/* foveal: human poses, ORB features and trained vision networks, on any CPU or NVIDIA GPU.
 *
 * Rules that hold for every function:
 * - It never prints, exits or aborts. It returns a status, and a sentence in `err` (which may be
 *   NULL).
 * - Arguments are borrowed until it returns, unless its comment says otherwise.
 * - A handle that it was to make is NULL after a failure. Every fv_*_free accepts NULL.
 * - An options struct starts with its own size and only grows at the end. Fill it with its
 *   fv_*_options_init, then change what you need; NULL means the defaults.
 * - A struct with `reserved` words grows into them. Zero the fields that you do not set.
 * - Enums may gain values, so give a switch on a status a default. */
#ifndef FOVEAL_FOVEAL_H
#define FOVEAL_FOVEAL_H

#include <foveal/builder.h>
#include <foveal/context.h>
#include <foveal/core.h>
#include <foveal/export.h>
#include <foveal/flow.h>
#include <foveal/geometry.h>
#include <foveal/image.h>
#include <foveal/job.h>
#include <foveal/match.h>
#include <foveal/openpose.h>
#include <foveal/orb.h>
#include <foveal/pose.h>
#include <foveal/rig.h>
#include <foveal/segment.h>
#include <foveal/session.h>
#include <foveal/track.h>

#endif
