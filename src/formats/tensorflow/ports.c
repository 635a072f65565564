/* The results of operators that have several. A function names them, and a graph numbers them. */
#include "formats/tensorflow/body.h"

#define NORM_RESULTS "y batch_mean batch_variance reserve_space_1 reserve_space_2"
#define NORM_GRADIENTS "x_backprop scale_backprop offset_backprop"

/* Any operator that has a rule and more than one named result must be here. */
static const struct {
    const char *types, *results;
} several[] = {
    {"Switch RefSwitch", "output_false output_true"},
    {"Merge RefMerge", "output value_index"},
    {"TensorArrayV3", "handle flow"},
    {"TensorArrayConcatV3", "value lengths"},
    {"TensorListConcat TensorListConcatV2", "tensor lengths"},
    {"FusedBatchNorm FusedBatchNormV2", NORM_RESULTS},
    {"FusedBatchNormV3", NORM_RESULTS " reserve_space_3"},
    {"FusedBatchNormGrad FusedBatchNormGradV2", NORM_GRADIENTS " reserve_space_3 reserve_space_4"},
    {"FusedBatchNormGradV3", NORM_GRADIENTS " reserve_space_4 reserve_space_5"},
    {"BroadcastGradientArgs", "r0 r1"},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", "loss backprop"},
    {"StatelessRandomGetKeyCounter", "key counter"},
    {"StatelessRandomGetKeyCounterAlg", "key counter alg"},
    {"TopK TopKV2", "values indices"},
    {"MaxPoolWithArgmax", "output argmax"},
    {"NonMaxSuppressionV4", "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", "selected_indices selected_scores valid_outputs"},
    {"CombinedNonMaxSuppression", "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
    {"ListDiff", "out idx"},
    {"Unique UniqueV2", "y idx"},
    {"UniqueWithCounts UniqueWithCountsV2", "y idx count"},
};

/* Operators whose one result is a list, and the attribute that counts it or lists its types. */
static const struct {
    const char *types, *attribute;
} listed[] = {
    {"Split SplitV", "num_split"},
    {"Unpack", "num"},
    {"ShapeN ConcatOffset", "N"},
    {"RestoreV2", "dtypes"},
    {"DynamicPartition", "num_partitions"},
    {"IdentityN While StatelessWhile", "T"},
    {"PartitionedCall StatefulPartitionedCall If StatelessIf Case StatelessCase", "Tout"},
};

static const char *results_of(fv_bytes type)
{
    for (size_t i = 0; i < FV_COUNT_OF(several); i++)
        if (fv_bytes_among(type, several[i].types) >= 0) return several[i].results;
    return "";
}

size_t fv_tf_first_port(fv_bytes type, fv_bytes result)
{
    return result.size ? (size_t)fv_max(fv_bytes_among(result, results_of(type)), 0) : 0;
}

size_t fv_tf_output_count(const fv_tf_entry *entry)
{
    for (size_t i = 0; i < FV_COUNT_OF(listed); i++) {
        if (fv_bytes_among(entry->type, listed[i].types) < 0) continue;
        const fv_wire value = fv_tf_attribute(entry->message, listed[i].attribute);
        const size_t types = fv_wire_ints(fv_wire_child(value, FV_TF_LIST), FV_TF_TYPE, NULL, 0);
        return (size_t)fv_max(fv_wire_int(value, FV_TF_INT, (int64_t)types), 1);
    }
    size_t count = 1;
    for (const char *at = results_of(entry->type); *at; at++) count += *at == ' ';
    return count;
}
