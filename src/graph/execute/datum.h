/* The values that pass between the units of a schedule, and the store in which a session keeps its
 * variables. A datum never changes while it has more than one owner. */
#ifndef FV_GRAPH_EXECUTE_DATUM_H
#define FV_GRAPH_EXECUTE_DATUM_H

#include "device/workspace.h"
#include "graph/graph.h"

typedef struct fv_item {
    struct fv_datum *tensor;
    size_t version; /* of the list that put it */
} fv_item;

typedef struct fv_datum {
    atomic_int owners;
    bool is_list, on_device;
    bool lent;    /* the caller's memory, which lasts only for the run */
    fv_view view; /* dense */
    fv_buffer buffer;
    /* What a row is part of; a list's shelf (see lists.c); a shelf's blank; a spare's successor. */
    struct fv_datum *base;
    fv_item *items;                  /* of a shelf */
    size_t count, capacity, version; /* of a shelf or a list */
} fv_datum;

enum { FV_SIZE_CLASSES = 40 };

typedef struct fv_store {
    fv_context *context;
    fv_context *host; /* for small stretches; the same as `context` on the CPU */
    const fv_graph *graph;
    atomic_bool *changed; /* for each variable: whether it was ever assigned */
    atomic_int epoch;     /* counts those that have so lost an initial value */

    pthread_mutex_t updating; /* held throughout a run that assigns */
    pthread_mutex_t lock;     /* of the rest */
    fv_datum **variables;
    fv_datum *spare[2][FV_SIZE_CLASSES]; /* host and device memory that was slow to get */
} fv_store;

/* Free it even on failure. Its arrays go with the graph. */
fv_status fv_store_init(fv_store *store, fv_context *context, fv_graph *graph, fv_error *err);
void fv_store_free(fv_store *store);

/* With a new owner; NULL if the variable has no value. */
fv_datum *fv_store_read(fv_store *store, int32_t variable);
void fv_store_assign(fv_store *store, int32_t variable, fv_datum *value);

/* Each of these gives a datum with one owner, the caller. */
fv_status fv_datum_create(fv_store *store, fv_dtype dtype, const fv_shape *shape, bool on_device,
                          fv_datum **out, fv_error *err);
fv_status fv_datum_wrap(const fv_view *view, fv_datum **out, fv_error *err);

/* Both take NULL. Nothing may be queued that uses a datum which is dropped. */
fv_datum *fv_datum_keep(fv_datum *datum);
void fv_datum_drop(fv_store *store, fv_datum *datum);

/* Queued unless both sides are on the host. */
fv_status fv_datum_copy_to(const fv_datum *from, fv_workspace *workspace, void *to, bool to_device,
                           fv_error *err);

/* Replaces *datum with a copy in memory of its own, and waits for it. */
fv_status fv_datum_move(fv_store *store, fv_workspace *workspace, bool to_device, fv_datum **datum,
                        fv_error *err);

#endif
