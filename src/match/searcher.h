/* Holds a call's two sets where its device can read them, and runs passes over them. */
#ifndef FV_MATCH_SEARCHER_H
#define FV_MATCH_SEARCHER_H

#include "match/match.h"
#include "match/pass.h"

typedef struct fv_searcher {
    fv_workspace *workspace;
    const fv_match_options *options;
    fv_descriptors query, train; /* rows on the device, positions on the host */
    const uint8_t *mask;
    void *scratch; /* on the host; fv_searcher_aim overwrites it */

    /* From fv_searcher_aim. */
    const fv_descriptors *asking;
    uint32_t batch; /* the most asks for one pass, which bounds its memory and its time */
    fv_pass pass;

    /* From fv_searcher_reserve; on the host. */
    fv_ask *asks;
    fv_match_key *keys;

    fv_bands host_bands, device_bands; /* only their arrays */
} fv_searcher;

enum { FV_SEARCHER_MAX_BATCH = 1 << 15 };

fv_status fv_searcher_open(fv_searcher *searcher, fv_workspace *workspace,
                           const fv_match_request *request, size_t scratch_bytes, fv_error *err);

/* Chooses who asks: the queries, or if `reversed` the train rows. */
fv_status fv_searcher_aim(fv_searcher *searcher, bool reversed, fv_error *err);

/* Makes room for the next pass, and loses what the last one found. */
fv_status fv_searcher_reserve(fv_searcher *searcher, size_t asks, size_t keys, fv_error *err);

fv_ask fv_searcher_ask(const fv_searcher *searcher, uint32_t row, fv_match_key limit);

/* Returns once the first `count` asks, whose places follow each other, have been answered. */
fv_status fv_searcher_run(fv_searcher *searcher, fv_pass_goal goal, uint32_t count, fv_error *err);

/* A pass on each device. The GPU's is only queued. */
fv_status fv_pass_on_cpu(fv_workspace *workspace, const fv_pass *pass, fv_error *err);
fv_status fv_pass_on_cuda(fv_cuda_queue *queue, const fv_pass *pass, fv_error *err);

#endif
