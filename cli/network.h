/* What `run`, `inspect` and `bench` share: the MODEL [WEIGHTS] operands and the tensors to feed. */
#ifndef CLI_NETWORK_H
#define CLI_NETWORK_H

#include "device.h"
#include "graph/session.h"

typedef struct cli_network {
    cli_device device;
    cli_words inputs, shapes; /* the values of --input and --shape */

    const char *path;
    fv_context *context;
    fv_session *session;
    const fv_graph *graph;
    fv_tensor *feeds;
    size_t feed_count;
} cli_network;

#define CLI_INPUT_FLAG(network)                                                             \
    ((cli_flag){"input", "[NAME=]IN.npy",                                                   \
                "feed this tensor from a file; without names, the model's inputs in order", \
                .list = &(network)->inputs})
#define CLI_SHAPE_FLAG(network)                                                         \
    ((cli_flag){"shape", "[NAME=]1x3x368x656",                                          \
                "an input's shape, where the model leaves it open or you want another", \
                .list = &(network)->shapes})

/* Loads the model that the operands name, and makes a feed of each --input and --shape; the latter
 * have no data yet. Close it after a failure too. */
fv_status cli_network_open(cli_call *call, cli_network *network, fv_error *err);
void cli_network_close(cli_network *network);

/* Adds a feed without data for every input that has none. An open batch size becomes 1.
 * Errors: FV_ERR_ARGUMENT where the model leaves more of a shape open. */
fv_status cli_network_feed_all(cli_network *network, fv_error *err);

/* Gives the feeds that have no data the same numbers every time: floats from -0.5 to 0.5, bytes of
 * any value, and other integers 0. */
fv_status cli_network_make_up_data(cli_network *network, fv_region *memory, fv_error *err);

/* For the model's outputs, from its feeds. */
fv_request cli_network_request(const cli_network *network);

/* Splits NAME=VALUE at the first '=' that leaves the name of a tensor. With no '=', the name is
 * that of ports->items[index]. */
fv_status cli_network_split(cli_call *call, const cli_network *network, const fv_ports *ports,
                            size_t index, const char *text, const char **name, const char **value,
                            fv_error *err);

fv_view cli_tensor_view(const fv_tensor *tensor);

/* Prints each format's name, a tab and an operator, for all that foveal has. */
fv_status cli_list_operators(const cli_call *call, fv_error *err);

#endif
