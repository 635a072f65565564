#include "pose/openpose/gather.h"

#include "core/error.h"
#include "pose/openpose/grouping.h"
#include "pose/options.h"

#include <stdlib.h>

typedef struct request {
    const fv_frame *frame;
    const fv_net_fit *fit;
    const fv_maps *maps;
    struct request *next;
    bool is_taken, is_done;
    fv_error outcome;
} request;

/* Batches have workspaces of their own, or in time every caller's would grow to hold one. */
typedef struct lane {
    fv_workspace *workspace;
    int32_t count; /* 0 while it is idle */
    request *batch[FV_POSE_MAX_BATCH];
} lane;

struct fv_gatherer {
    const fv_body_network *network;
    int32_t most;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    request *waiting; /* oldest first */
    lane lanes[2];    /* the second fills the gaps that the first leaves */
};

fv_status fv_gatherer_create(fv_context *context, const fv_body_network *network, int32_t most,
                             fv_gatherer **out, fv_error *err)
{
    fv_gatherer *g = *out = malloc(sizeof *g);
    if (!g) return fv_fail_memory(err);
    *g = (fv_gatherer){network, most, .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER};
    FV_TRY(fv_workspace_borrow(context, NULL, &g->lanes[0].workspace, err));
    return fv_workspace_borrow(context, NULL, &g->lanes[1].workspace, err);
}

void fv_gatherer_free(fv_gatherer *g)
{
    if (!g) return;
    fv_workspace_give_back(g->lanes[0].workspace);
    fv_workspace_give_back(g->lanes[1].workspace);
    pthread_cond_destroy(&g->changed);
    pthread_mutex_destroy(&g->lock);
    free(g);
}

static fv_status fill_maps(const fv_body_network *network, const lane *l, const fv_run *run,
                           fv_error *err)
{
    const fv_net_fit *fit = l->batch[0]->fit;
    const fv_view output = fv_run_fetch(run, 0);
    FV_TRY(fv_body_network_check(network, l->count, fit->width, fit->height, &output, err));
    float *input = fv_run_feed(run, 0).data;
    for (int32_t i = 0; i < l->count; i++, input += (size_t)fit->width * fit->height * 3)
        FV_TRY(fv_net_fit_warp(l->workspace, l->batch[i]->frame, l->batch[i]->fit,
                               network->raw_input, input, err));
    FV_TRY(fv_run_execute(run, err));
    const size_t bytes = fv_map_bytes(l->batch[0]->maps);
    for (int32_t i = 0; i < l->count; i++)
        FV_TRY(fv_workspace_copy(l->workspace, (float *)l->batch[i]->maps->data,
                                 (const char *)output.data + i * bytes, bytes, err));
    return fv_run_wait(run, err);
}

static fv_status run_batch(const fv_body_network *network, const lane *l, fv_error *err)
{
    const fv_net_fit *fit = l->batch[0]->fit;
    const fv_view input =
        fv_view_dense(FV_FLOAT32, &FV_SHAPE(l->count, fit->height, fit->width, 3), NULL);
    fv_run run;
    FV_TRY(fv_run_begin(network->program, l->workspace, &input, &run, err));
    const fv_status status = fill_maps(network, l, &run, err);
    if (status) fv_workspace_wait(l->workspace, NULL); /* the callers' memory goes back to them */
    fv_run_end(&run);
    return status;
}

static bool go_together(const request *a, const request *b)
{
    return a->fit->width == b->fit->width && a->fit->height == b->fit->height;
}

/* The lane in which the oldest frame may start now, or NULL. Beside a running batch it must bring
 * as many frames as that has, or batches would dwindle to single frames. */
static lane *open_lane(fv_gatherer *g)
{
    lane *first = &g->lanes[0], *second = &g->lanes[1];
    if (first->count && second->count) return NULL;
    int32_t count = 0;
    for (const request *r = g->waiting; r; r = r->next) count += go_together(r, g->waiting);
    if (count < first->count + second->count) return NULL;
    return first->count ? second : first;
}

/* The lock is held, except during the run. */
static void serve_oldest(fv_gatherer *g, lane *l)
{
    const request *oldest = g->waiting;
    for (request **link = &g->waiting; *link && l->count < g->most;) {
        request *r = *link;
        r->is_taken = go_together(r, oldest);
        if (r->is_taken) {
            l->batch[l->count++] = r;
            *link = r->next;
        } else {
            link = &r->next;
        }
    }
    if (g->waiting) pthread_cond_broadcast(&g->changed);
    pthread_mutex_unlock(&g->lock);
    fv_error outcome = {0};
    outcome.status = run_batch(g->network, l, &outcome);
    pthread_mutex_lock(&g->lock);
    while (l->count) {
        request *r = l->batch[--l->count];
        r->outcome = outcome;
        r->is_done = true;
    }
    pthread_cond_broadcast(&g->changed);
}

fv_status fv_gatherer_run(fv_gatherer *g, const fv_pose_call *call, const fv_net_fit *fit,
                          const fv_maps *maps, fv_error *err)
{
    FV_TRY(fv_workspace_check(call->workspace, err));
    FV_TRY(fv_workspace_wait(call->workspace, err)); /* another queue will read the frame */
    request mine = {.frame = &call->frame, .fit = fit, .maps = maps};
    pthread_mutex_lock(&g->lock);
    request **end = &g->waiting;
    while (*end) end = &(*end)->next;
    *end = &mine;
    while (!mine.is_done) {
        lane *l = mine.is_taken ? NULL : open_lane(g);
        if (l)
            serve_oldest(g, l);
        else
            pthread_cond_wait(&g->changed, &g->lock);
    }
    pthread_mutex_unlock(&g->lock);
    if (err && mine.outcome.status) *err = mine.outcome;
    return mine.outcome.status;
}
