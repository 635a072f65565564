/* The writers of each format. export.c has checked their arguments, and sets the C locale. */
#ifndef FV_EXPORT_WRITERS_H
#define FV_EXPORT_WRITERS_H

#include <foveal/export.h>

#include <stdio.h>

typedef struct fv_export {
    fv_export_format format;
    const fv_export_image *images;
    int image_count; /* 2 with matches, otherwise 1 */
    const fv_match *matches;
    size_t match_count;
} fv_export;

void fv_write_file_storage(FILE *to, const fv_export *content);
void fv_write_colmap(FILE *to, const fv_export *content);

#endif
