/* People as the keys of --json. */
#ifndef CLI_PEOPLE_DESCRIBE_H
#define CLI_PEOPLE_DESCRIBE_H

#include "json.h"

#include <foveal/pose.h>

/* The size is that of their image. */
json_t *cli_describe_people(const fv_people *people, int32_t width, int32_t height);

/* A list of [x, y, z, score]. */
json_t *cli_describe_world(const fv_world_point *points, int32_t count);

#endif
