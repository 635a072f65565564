/* Puts nodes in running order. A first search finds the loop that each is in. A second lowers them,
 * with each loop as one node among its neighbours, as our loops must be added in one piece. */
#include "formats/tensorflow/body.h"

enum { PLACING = 1, LOWERING };

static void refuse(fv_tf_entry *entry, const char *why)
{
    entry->refusal = why;
    entry->role = FV_TF_PLAIN;
    entry->repeats = NULL;
    entry->input_count = entry->edge_count = 0;
}

static void add_member(fv_tf_frame *frame, fv_tf_entry *entry)
{
    entry->place = entry->gives = frame;
    *(frame->last_member ? &frame->last_member->next_member : &frame->first_member) = entry;
    frame->last_member = entry;
}

/* NULL if the Enter cannot lead from `outer` into the loop that it names. */
static fv_tf_frame *frame_entered(const fv_tf_entry *enter, fv_tf_frame *outer)
{
    fv_tf_body *body = enter->body;
    fv_import *import = body->model->import;
    const fv_bytes name = fv_tf_string(enter->message, "frame_name", "");
    const int32_t first = fv_names_get(&body->frame_names, name.data, name.size);
    if (first >= 0) return body->entries[first].place == outer ? body->entries[first].gives : NULL;
    if (outer->depth + body->model->depth >= FV_MAX_NESTING) {
        fv_import_fail(
            import, FV_ERR_LIMIT,
            "its loops and calls are nested more than %d deep. Export it with fewer levels.",
            FV_MAX_NESTING);
        return NULL;
    }
    fv_tf_frame *frame = fv_import_alloc(import, 1, sizeof *frame);
    if (!frame) return NULL;
    if (!fv_names_set(&body->frame_names, name.data, name.size, (int32_t)(enter - body->entries)))
        fv_import_out_of_memory(import);
    *frame = (fv_tf_frame){.entry = {.body = body, .role = FV_TF_FRAME},
                           .depth = outer->depth + 1,
                           .after = FV_NO_VALUE,
                           .end = FV_NO_VALUE};
    add_member(outer, &frame->entry);
    frame->entry.gives = frame;
    return frame;
}

static bool starts_a_variable(const fv_tf_entry *entry)
{
    return entry->role == FV_TF_ENTER && entry->origin == entry;
}

/* The loop that all its inputs are in. Nodes without inputs may be used anywhere. */
static fv_tf_frame *frame_of_inputs(fv_tf_entry *entry)
{
    fv_tf_frame *frame = NULL;
    for (size_t i = 0; i < entry->edge_count; i++) {
        const fv_tf_entry *source = entry->edges[i].source;
        if (!source->gives)
            refuse(entry, "in a cycle");
        else if (source->edge_count && frame && source->gives != frame)
            refuse(entry, "with inputs from different loops");
        else if (starts_a_variable(source) && !entry->repeats)
            refuse(entry, "on a loop's first pass alone");
        else if (source->edge_count)
            frame = source->gives;
        if (!entry->origin) entry->origin = source->origin;
    }
    return frame && entry->edge_count ? frame : &entry->body->top;
}

static void place(fv_tf_entry *entry)
{
    fv_tf_frame *frame = frame_of_inputs(entry), *entered = NULL;
    if (entry->role == FV_TF_ENTER && entry->input_count == 1)
        entered = frame_entered(entry, frame);
    if (entry->role == FV_TF_ENTER && !entered) refuse(entry, "into a loop that is badly nested");
    if (entry->role == FV_TF_EXIT && (!frame->depth || entry->edge_count != 1))
        refuse(entry, "that leaves no loop");
    if (entry->role == FV_TF_LOOP_COND) frame->condition = entry;
    if (entry->role == FV_TF_EXIT) {
        frame->used |= entry->used;
        frame = frame->entry.place;
        if (entry->origin) entry->origin = entry->origin->edges[0].source->origin;
    }
    add_member(frame, entry);
    if (entry->refusal) entry->origin = NULL;
    if (!entered) return;
    entry->gives = entered;
    entry->origin = fv_tf_flag(entry->message, "is_constant", false) ? NULL : entry;
    entered->entry.edge_count++;
}

static void list_enters(const fv_tf_body *body)
{
    for (size_t i = 0; i < body->count; i++) {
        if (body->entries[i].role != FV_TF_ENTER) continue;
        fv_tf_entry *loop = &body->entries[i].gives->entry;
        if (!loop->edges)
            loop->edges =
                fv_import_alloc(body->model->import, loop->edge_count, sizeof *loop->edges);
        if (!loop->edges) return;
        loop->edges[loop->input_count++].source = &body->entries[i];
    }
}

/* Depth first, with the way back kept in the entries: a graph may be deeper than the C stack. */
static void search(fv_tf_entry *at, int pass, void (*finish)(fv_tf_entry *))
{
    const fv_import *import = at->body->model->import;
    if (at->pass == pass) return;
    for (fv_tf_entry *from = NULL; at && fv_import_ok(import);) {
        if (at->pass != pass) {
            at->pass = pass;
            at->edges_searched = 0;
            at->waiting = from;
        }
        if (at->edges_searched >= at->edge_count) {
            finish(at);
            at = at->waiting;
            continue;
        }
        fv_tf_entry *source = at->edges[at->edges_searched++].source;
        if (pass == LOWERING && at->role == FV_TF_EXIT) source = &source->gives->entry;
        if (source->pass == pass) continue;
        from = at;
        at = source;
    }
}

static void lower(fv_tf_entry *entry);

static void lower_members(const fv_tf_frame *frame)
{
    for (fv_tf_entry *at = frame->first_member; at; at = at->next_member)
        search(at, LOWERING, lower);
}

static void lower(fv_tf_entry *entry)
{
    fv_tf_model *model = entry->body->model;
    if (entry->role == FV_TF_ARGUMENT) return;
    if (entry->role != FV_TF_FRAME) {
        fv_tf_entry_lower(entry);
        return;
    }
    model->depth++;
    fv_tf_frame_begin(entry->gives, model->import->graph);
    lower_members(entry->gives);
    fv_tf_frame_end(entry->gives, model->import->graph);
    model->depth--;
}

void fv_tf_body_lower(fv_tf_body *body)
{
    fv_import *import = body->model->import;
    body->top.after = import->graph->after;
    for (size_t i = 0; i < body->count; i++) search(&body->entries[i], PLACING, place);
    if (fv_import_ok(import)) list_enters(body);
    lower_members(&body->top);
    import->graph->after = body->top.after;
}
