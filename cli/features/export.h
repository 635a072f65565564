/* --export: features and matches in the files of NumPy, OpenCV and COLMAP. */
#ifndef CLI_FEATURES_EXPORT_H
#define CLI_FEATURES_EXPORT_H

#include "flags.h"
#include "frames/sources.h"

#include <foveal/export.h>

/* Flags set the first two fields; zero the rest. */
typedef struct cli_export {
    const char *path; /* NULL for none */
    int32_t format;   /* one of cli_export_formats, or 0 */
    bool is_folder;
} cli_export;

extern const cli_choice cli_export_formats[];

/* Each settles the format and claims the files. Errors: FV_ERR_ARGUMENT. */
fv_status cli_export_plan_file(cli_call *call, cli_export *plan, fv_error *err);
fv_status cli_export_plan(cli_call *call, cli_export *plan, const cli_sources *sources,
                          fv_error *err);

fv_status cli_export_features(const cli_export *plan, const cli_source *source, int64_t frame,
                              const fv_features *features, fv_error *err);

/* `paths` are the two pictures'. */
fv_status cli_export_matches(const cli_export *plan, const char *const paths[2],
                             fv_features *const features[2], const fv_match *matches, size_t count,
                             fv_error *err);

#endif
