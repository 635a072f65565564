/* A checkpoint, or tensor bundle: an index of descriptions, and shards of raw data. */
#ifndef FV_FORMATS_TENSORFLOW_CHECKPOINT_BUNDLE_H
#define FV_FORMATS_TENSORFLOW_CHECKPOINT_BUNDLE_H

#include "formats/tensorflow/checkpoint/table.h"

/* The fields of the header, which has the empty key, and of a tensor's description. */
enum { FV_BUNDLE_SHARDS = 1, FV_BUNDLE_BIG_ENDIAN, FV_BUNDLE_VERSION };
enum {
    FV_BUNDLE_TYPE = 1,
    FV_BUNDLE_SHAPE,
    FV_BUNDLE_SHARD,
    FV_BUNDLE_OFFSET,
    FV_BUNDLE_SIZE,
    FV_BUNDLE_CRC,
    FV_BUNDLE_SLICES
};

/* The string by which TensorFlow 2 matches its objects to keys, as it lies in a shard. */
#define FV_OBJECTS_KEY "_CHECKPOINTABLE_OBJECT_GRAPH"
typedef struct fv_checkpoint_objects {
    fv_bytes data;
    uint32_t crc;
} fv_checkpoint_objects;

typedef struct fv_bundle {
    fv_import *import;
    fv_source model; /* while it is open, the import's source is the index */
    fv_table table;
    fv_names keys;
    fv_file *shards;
    int shard_count;
    fv_crc crc;
} fv_bundle;

/* Of the import's weights. NULL after a failure. */
fv_bundle *fv_bundle_open(fv_import *import);
void fv_bundle_close(fv_bundle *bundle);

/* A constant, or FV_NO_VALUE if there is no such key. */
fv_id fv_bundle_tensor(fv_bundle *bundle, fv_bytes key);
void fv_bundle_keep_objects(fv_bundle *bundle);

#endif
