/* foveal inspect --operators. */
#include "formats/lower/node.h"
#include "network.h"

#include <stdio.h>

/* One line for each operator that a format has a rule for, in alphabetical order. */
static void list_rules(const char *format, const fv_rule *const *tables)
{
    for (const char *last = "", *next = NULL;; last = next, next = NULL) {
        for (const fv_rule *const *table = tables; *table; table++)
            for (const fv_rule *rule = *table; rule->name; rule++)
                if (strcmp(rule->name, last) > 0 && (!next || strcmp(rule->name, next) < 0))
                    next = rule->name;
        if (!next) return;
        printf("%s\t%s\n", format, next);
    }
}

fv_status cli_list_operators(const cli_call *call, fv_error *err)
{
    if (call->operands.count)
        return fv_fail(err, FV_ERR_ARGUMENT, "--operators takes no model. Leave out one of them.");
    list_rules("ONNX", fv_onnx_tables);
    list_rules("TensorFlow", fv_tf_tables);
    list_rules("TensorFlow Lite", fv_tflite_tables);
    list_rules("Caffe", fv_caffe_tables);
    return FV_OK;
}
