/* The optimisers' updates, as element-wise arithmetic that a plan fuses. Their first input is the
 * variable, then come its slots. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

#define READ(index) fv_tf_read_for_update(node, index)

static fv_id descend(fv_file_node *node, fv_id step)
{
    return fv_tf_assign(node, 0, MINUS(READ(0), step));
}

/* Moves a slot towards x, as a running average. */
static fv_id follow(fv_file_node *node, int32_t slot, fv_id x, fv_id decay)
{
    const fv_id old = READ(slot), share = ONE_MINUS(decay);
    return fv_tf_assign(node, slot, PLUS(TIMES(MINUS(x, old), share), old));
}

static fv_id accumulate(fv_file_node *node, int32_t slot, fv_id x, fv_id decay)
{
    return fv_tf_assign(node, slot, PLUS(TIMES(READ(slot), decay), x));
}

static bool looks_ahead(const fv_file_node *node)
{
    return fv_tf_flag(fv_tf_message(node), "use_nesterov", false);
}

static fv_id gradient_descent(fv_file_node *node)
{
    return descend(node, TIMES(INPUT(2), INPUT(1)));
}

static fv_id momentum(fv_file_node *node)
{
    const fv_id rate = INPUT(2), gradient = INPUT(3), decay = INPUT(4);
    fv_id velocity = accumulate(node, 1, gradient, decay);
    if (looks_ahead(node)) velocity = PLUS(TIMES(velocity, decay), gradient);
    return descend(node, TIMES(velocity, rate));
}

/* Its slot holds the rate and the sign too. */
static fv_id keras_momentum(fv_file_node *node)
{
    const fv_id push = TIMES(INPUT(3), APPLY(NEGATE, INPUT(2))), decay = INPUT(4);
    fv_id velocity = accumulate(node, 1, push, decay);
    if (looks_ahead(node)) velocity = PLUS(TIMES(velocity, decay), push);
    return fv_tf_assign(node, 0, PLUS(READ(0), velocity));
}

static fv_id adam(fv_file_node *node)
{
    enum { POWER_1, POWER_2, RATE, DECAY_1, DECAY_2, EPSILON, GRADIENT };
    const bool keeps_maximum = fv_bytes_are(node->type, "ResourceApplyAdamWithAmsgrad");
    const int32_t first = 3 + keeps_maximum;
    const fv_id gradient = INPUT(first + GRADIENT), decay = INPUT(first + DECAY_1);
    const fv_id scaled = TIMES(INPUT(first + RATE), APPLY(SQRT, ONE_MINUS(INPUT(first + POWER_2))));
    const fv_id rate = OVER(scaled, ONE_MINUS(INPUT(first + POWER_1)));
    fv_id mean = follow(node, 1, gradient, decay);
    fv_id square = follow(node, 2, APPLY(SQUARE, gradient), INPUT(first + DECAY_2));
    if (keeps_maximum)
        square = fv_tf_assign(node, 3, fv_graph_binary(node->graph, FV_MAXIMUM, READ(3), square));
    if (looks_ahead(node)) mean = PLUS(TIMES(MINUS(mean, gradient), decay), gradient);
    const fv_id spread = PLUS(APPLY(SQRT, square), INPUT(first + EPSILON));
    return descend(node, TIMES(OVER(mean, spread), rate));
}

static fv_id adamax(fv_file_node *node)
{
    enum { POWER = 3, RATE, DECAY_1, DECAY_2, EPSILON, GRADIENT };
    const fv_id mean = follow(node, 1, INPUT(GRADIENT), INPUT(DECAY_1));
    const fv_id faded = TIMES(READ(2), INPUT(DECAY_2)), size = APPLY(ABS, INPUT(GRADIENT));
    const fv_id most = fv_tf_assign(node, 2, fv_graph_binary(node->graph, FV_MAXIMUM, faded, size));
    const fv_id rate = OVER(INPUT(RATE), ONE_MINUS(INPUT(POWER)));
    return descend(node, TIMES(OVER(mean, PLUS(most, INPUT(EPSILON))), rate));
}

/* A centred one has the gradient's mean as its first slot. */
static fv_id rms_prop_from(fv_file_node *node, int32_t first)
{
    enum { SQUARES, VELOCITY, RATE, DECAY, MOMENTUM, EPSILON, GRADIENT };
    const fv_id gradient = INPUT(first + GRADIENT), decay = INPUT(first + DECAY);
    fv_id variance = follow(node, first + SQUARES, APPLY(SQUARE, gradient), decay);
    if (first > 1) variance = MINUS(variance, APPLY(SQUARE, follow(node, 1, gradient, decay)));
    const fv_id spread = APPLY(SQRT, PLUS(variance, INPUT(first + EPSILON)));
    const fv_id push = TIMES(OVER(gradient, spread), INPUT(first + RATE));
    return descend(node, accumulate(node, first + VELOCITY, push, INPUT(first + MOMENTUM)));
}

static fv_id rms_prop(fv_file_node *node)
{
    return rms_prop_from(node, 1);
}

static fv_id centred_rms_prop(fv_file_node *node)
{
    return rms_prop_from(node, 2);
}

/* V2 has an epsilon before the gradient. */
static fv_id adagrad(fv_file_node *node)
{
    const fv_id gradient = INPUT(node->input_count - 1);
    fv_id squares = READ(1);
    if (fv_tf_flag(fv_tf_message(node), "update_slots", true))
        squares = fv_tf_assign(node, 1, PLUS(APPLY(SQUARE, gradient), squares));
    fv_id spread = APPLY(SQRT, squares);
    if (node->input_count > 4) spread = PLUS(spread, INPUT(3));
    return descend(node, TIMES(OVER(gradient, spread), INPUT(2)));
}

static fv_id adadelta(fv_file_node *node)
{
    enum { RATE = 3, DECAY, EPSILON, GRADIENT };
    const fv_id squares = follow(node, 1, APPLY(SQUARE, INPUT(GRADIENT)), INPUT(DECAY));
    const fv_id usual_step = PLUS(READ(2), INPUT(EPSILON));
    const fv_id ratio = OVER(usual_step, PLUS(squares, INPUT(EPSILON)));
    const fv_id step = TIMES(APPLY(SQRT, ratio), INPUT(GRADIENT));
    const fv_id noted = follow(node, 2, APPLY(SQUARE, step), INPUT(DECAY));
    node->graph->after = noted;
    return descend(node, TIMES(step, INPUT(RATE)));
}

#define LOCKING "use_locking "

const fv_rule fv_tf_optimizer_rules[] = {
    {"ApplyGradientDescent", gradient_descent, .known = LOCKING},
    {"ApplyMomentum", momentum, .known = LOCKING "use_nesterov"},
    {"ApplyAdam", adam, .known = LOCKING "use_nesterov"},
    {"ApplyAdaMax", adamax, .known = LOCKING},
    {"ApplyRMSProp", rms_prop, .known = LOCKING},
    {"ApplyCenteredRMSProp", centred_rms_prop, .known = LOCKING},
    {"ApplyAdagrad", adagrad, .known = LOCKING "update_slots"},
    {"ApplyAdagradV2", adagrad, .known = LOCKING "update_slots"},
    {"ApplyAdadelta", adadelta, .known = LOCKING},

    {"ResourceApplyGradientDescent", gradient_descent, .known = LOCKING},
    {"ResourceApplyMomentum", momentum, .known = LOCKING "use_nesterov"},
    {"ResourceApplyKerasMomentum", keras_momentum, .known = LOCKING "use_nesterov"},
    {"ResourceApplyAdam", adam, .known = LOCKING "use_nesterov"},
    {"ResourceApplyAdamWithAmsgrad", adam, .known = LOCKING},
    {"ResourceApplyAdaMax", adamax, .known = LOCKING},
    {"ResourceApplyRMSProp", rms_prop, .known = LOCKING},
    {"ResourceApplyCenteredRMSProp", centred_rms_prop, .known = LOCKING},
    {"ResourceApplyAdagrad", adagrad, .known = LOCKING "update_slots"},
    {"ResourceApplyAdagradV2", adagrad, .known = LOCKING "update_slots"},
    {"ResourceApplyAdadelta", adadelta, .known = LOCKING},
    {0},
};
