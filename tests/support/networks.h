/* Small seeded networks, built as an importer would build them, and checks of the engine on them.
 */
#ifndef FV_TESTS_NETWORKS_H
#define FV_TESTS_NETWORKS_H

#include "graph/session.h"
#include "support/support.h"

typedef struct fv_map {
    fv_id id;
    int64_t channels, height, width;
} fv_map;

typedef struct fv_test_network {
    fv_graph *graph;
    fv_random random;
} fv_test_network;

/* Its input "x" is an image of any batch and size. */
fv_test_network fv_network_start(uint64_t seed, bool channels_first, fv_map *input);
fv_map fv_network_conv(fv_test_network *network, fv_map x, int64_t channels, int32_t taps);
fv_map fv_network_per_channel(fv_test_network *network, fv_binary_kind kind, fv_map x);
fv_map fv_network_join(fv_test_network *network, const fv_map *parts, int32_t count);
fv_map fv_network_pad(fv_test_network *network, fv_map x, int64_t border, int64_t channels);
void fv_network_output(fv_test_network *network, fv_map x);

/* Up to 25 layers of every kind that a pass looks for, wired at random. */
fv_graph *fv_network_random(uint64_t seed, fv_shape *input);

/* Seeded values that live as long as the graph. */
fv_tensor fv_network_feed(fv_graph *graph, const fv_shape *shape, uint64_t seed);

/* Fails unless `outputs` are what the references give for the graph as it was built. */
void fv_network_compare(const fv_graph *graph, const fv_tensor *feed, const fv_outputs *outputs,
                        double tolerance, uint64_t seed);

void fv_check_random_networks(fv_context *context, fv_precision precision, int count);
void fv_check_threads_agree(fv_context *context, fv_precision precision);

#endif
