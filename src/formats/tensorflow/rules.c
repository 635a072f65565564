/* Every table of rules. Of two rules with one name, the earlier counts. */
#include "formats/tensorflow/tensorflow.h"

/* One file's table to a line, in alphabetical order. */
extern const fv_rule fv_tf_basic_rules[];
extern const fv_rule fv_tf_batch_norm_rules[];
extern const fv_rule fv_tf_call_rules[];
extern const fv_rule fv_tf_dense_rules[];
extern const fv_rule fv_tf_deployment_rules[];
extern const fv_rule fv_tf_formula_rules[];
extern const fv_rule fv_tf_frame_rules[];
extern const fv_rule fv_tf_gradient_rules[];
extern const fv_rule fv_tf_image_gradient_rules[];
extern const fv_rule fv_tf_image_rules[];
extern const fv_rule fv_tf_list_rules[];
extern const fv_rule fv_tf_list_split_rules[];
extern const fv_rule fv_tf_map_rules[];
extern const fv_rule fv_tf_move_gradient_rules[];
extern const fv_rule fv_tf_optimizer_rules[];
extern const fv_rule fv_tf_patch_rules[];
extern const fv_rule fv_tf_pick_rules[];
extern const fv_rule fv_tf_random_rules[];
extern const fv_rule fv_tf_restore_rules[];
extern const fv_rule fv_tf_segment_rules[];
extern const fv_rule fv_tf_variable_rules[];
extern const fv_rule fv_tf_rules[];

// clang-format off
const fv_rule *const fv_tf_tables[] = {
    fv_tf_basic_rules,
    fv_tf_batch_norm_rules,
    fv_tf_call_rules,
    fv_tf_dense_rules,
    fv_tf_deployment_rules,
    fv_tf_formula_rules,
    fv_tf_frame_rules,
    fv_tf_gradient_rules,
    fv_tf_image_gradient_rules,
    fv_tf_image_rules,
    fv_tf_list_rules,
    fv_tf_list_split_rules,
    fv_tf_map_rules,
    fv_tf_move_gradient_rules,
    fv_tf_optimizer_rules,
    fv_tf_patch_rules,
    fv_tf_pick_rules,
    fv_tf_random_rules,
    fv_tf_restore_rules,
    fv_tf_segment_rules,
    fv_tf_variable_rules,
    fv_tf_rules,
    NULL,
};
// clang-format on

fv_id fv_tf_apply(const fv_file_node *node, const char *type, fv_id *inputs, int32_t count)
{
    fv_id result = FV_NO_VALUE;
    fv_file_node plain = *node;
    plain.rule = fv_rule_find(fv_tf_tables, fv_bytes_of(type));
    plain.inputs = inputs;
    plain.input_count = count;
    plain.outputs = &result;
    plain.output_count = 1;
    fv_node_lower(&plain);
    return result;
}
