/* Kernels compute float16 in float32, and round only a result that is declared to be float16. */
#include "formats/tensorflow/body.h"
#include "ops/op.h"

/* Their attribute T is the type of an input alone. */
static const char *const of_other_types =
    "Equal NotEqual Less LessEqual Greater GreaterEqual ApproximateEqual IsNan IsInf IsFinite "
    "Shape ShapeN Size Rank VariableShape ArgMax ArgMin Where ResizeBilinear ResizeBicubic "
    "ResizeArea CropAndResize NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 "
    "NonMaxSuppressionV5 TensorArrayV3";

static const char *const all_of_one_type =
    "Split SplitV Unpack DynamicPartition SoftmaxCrossEntropyWithLogits "
    "SparseSoftmaxCrossEntropyWithLogits";

static bool names_float16(const fv_tf_entry *entry, const char *attribute)
{
    const fv_wire value = fv_tf_attribute(entry->message, attribute);
    return fv_tf_plain_type(fv_wire_int(value, FV_TF_TYPE, 0)) == FV_FLOAT16;
}

void fv_tf_declare_halves(const fv_tf_entry *entry, fv_graph *graph)
{
    if (!names_float16(entry, "T") && !names_float16(entry, "Tparams") &&
        !names_float16(entry, "dtype"))
        return;
    if (fv_bytes_among(entry->type, of_other_types) >= 0) return;
    const size_t count = fv_bytes_among(entry->type, all_of_one_type) < 0 ? 1 : entry->output_count;
    for (size_t port = 0; port < count; port++) {
        fv_value *value = &graph->values[entry->outputs[port]];
        /* An identity that rounds is no longer free, so only a last one does. */
        if (value->kind == FV_VALUE_COMPUTED && !fv_op_is_control(value->op) &&
            (value->op != FV_OP_IDENTITY ||
             (!entry->used && fv_bytes_are(entry->type, "Identity"))))
            value->dtype = FV_FLOAT16;
    }
}
