/* Protocol buffers' text form, as a tree of fields. It needs no schema, and no locale affects it.
 */
#ifndef FV_FORMATS_READERS_TEXT_H
#define FV_FORMATS_READERS_TEXT_H

#include "core/region.h"
#include "formats/readers/bytes.h"

#include <foveal/core.h>

enum { FV_TEXT_MAX_DEPTH = 100 };

/* `name: [a, b]` gives two fields. */
typedef struct fv_text {
    fv_bytes name;
    fv_bytes value; /* a word, a number, or a string with its escapes undone */
    size_t line;
    const struct fv_text *first, *next; /* its own fields; the one after it */
} fv_text;

/* The tree lives in `memory` and borrows from `source`. A message starts with "line N: ". */
fv_status fv_text_parse(fv_bytes source, fv_region *memory, const fv_text **root, fv_error *err);

/* The first field of that name, or NULL. `message` may be NULL. */
const fv_text *fv_text_find(const fv_text *message, const char *name);
const fv_text *fv_text_find_next(const fv_text *field); /* of the same name */
size_t fv_text_count(const fv_text *message, const char *name);

/* Empty for a field that is absent. */
fv_bytes fv_text_value(const fv_text *message, const char *name);

/* False unless the whole of `word` is such a number. */
bool fv_text_to_int(fv_bytes word, int64_t *value);
bool fv_text_to_float(fv_bytes word, float *value);
bool fv_text_to_double(fv_bytes word, double *value);

#endif
