/* Lists of tensors: TensorFlow's tensor arrays and lists, and what ONNX's loops collect.
 *
 * A list never changes, yet filling one must not copy it for each item. So successive versions
 * share a *shelf* of items, and each sees only those that were put no later than itself. */
#include "core/error.h"
#include "graph/execute/execution.h"

#include <string.h>

enum { MAX_ITEMS = 1 << 22 };

static fv_status grow(fv_datum *list, int64_t count, fv_error *err)
{
    fv_datum *shelf = list->base;
    if (count <= (int64_t)list->count) return FV_OK;
    if (count > MAX_ITEMS)
        return fv_fail(err, FV_ERR_LIMIT, "a list of %lld tensors is past the limit of %d.",
                       (long long)count, MAX_ITEMS);
    if (!fv_grow(&shelf->items, &shelf->capacity, (size_t)count, sizeof(fv_item)))
        return fv_fail_memory(err);
    memset(shelf->items + shelf->count, 0, ((size_t)count - shelf->count) * sizeof(fv_item));
    list->count = shelf->count = (size_t)count;
    return FV_OK;
}

static fv_datum *written(const fv_datum *list, size_t place)
{
    const fv_item *item = &list->base->items[place];
    return item->version <= list->version ? item->tensor : NULL;
}

/* The unit's result, as yet without a shelf. */
static fv_status give_list(const fv_execution *e, const fv_unit *unit, fv_datum **list,
                           fv_error *err)
{
    FV_TRY(fv_datum_wrap(&(fv_view){0}, list, err));
    (*list)->is_list = true;
    fv_unit_give(e, unit, 0, *list);
    return FV_OK;
}

static fv_status add_shelf(fv_datum *list, int64_t count, fv_datum *blank, fv_error *err)
{
    list->count = list->version = 0;
    FV_TRY(fv_datum_wrap(&(fv_view){0}, &list->base, err));
    list->base->base = fv_datum_keep(blank);
    return grow(list, count, err);
}

static fv_status move_to_own_shelf(const fv_execution *e, fv_datum *list, fv_error *err)
{
    const fv_datum old = {.base = list->base, .count = list->count, .version = list->version};
    const fv_status status = add_shelf(list, (int64_t)old.count, old.base->base, err);
    for (size_t i = 0; i < list->count; i++)
        list->base->items[i].tensor = fv_datum_keep(written(&old, i));
    fv_datum_drop(e->store, old.base);
    return status;
}

static fv_status make(const fv_execution *e, const fv_unit *unit, fv_error *err)
{
    fv_datum *size, *blank, *list;
    FV_TRY(fv_unit_tensor(e, unit, 0, true, &size, err));
    if (fv_shape_elements(&size->view.shape) != 1)
        return fv_fail(err, FV_ERR_FORMAT, "its size is not one number. Export the model again.");
    const int64_t count = fv_view_get_int(&size->view, 0);
    FV_TRY(fv_unit_tensor(e, unit, 1, false, &blank, err));
    FV_TRY(give_list(e, unit, &list, err));
    return add_shelf(list, count, blank, err);
}

/* Replaces *list with its next version. `alone` tells that no other will read the shelf again. */
static fv_status give_successor(const fv_execution *e, const fv_unit *unit, fv_datum **list,
                                bool *alone, fv_error *err)
{
    const fv_datum *old = *list;
    *alone = false;
    for (int32_t i = 0; old->owners == 1 && old->base->owners == 1 && i < unit->spent.count; i++)
        *alone |= unit->spent.items[i] == unit->inputs.items[0];
    FV_TRY(give_list(e, unit, list, err));
    fv_datum *next = *list;
    next->base = fv_datum_keep(old->base);
    next->count = old->count;
    next->version = old->version;
    if (old->version != old->base->version) {
        FV_TRY(move_to_own_shelf(e, next, err));
        *alone = true;
    }
    next->version = ++next->base->version;
    return FV_OK;
}

/* `indices` is NULL for all of them in order. */
static fv_status place_of(const fv_datum *list, const fv_datum *indices, int64_t which, int64_t end,
                          int64_t *place, fv_error *err)
{
    const int64_t index = indices ? fv_view_get_int(&indices->view, which) : which;
    *place = index < 0 ? index + (int64_t)list->count : index;
    if (*place >= 0 && *place < end) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "the index %lld is out of range for a list of %zu.",
                   (long long)index, list->count);
}

static fv_status row_of(fv_datum *x, int64_t index, fv_datum **row, fv_error *err)
{
    fv_shape shape = {.rank = x->view.shape.rank - 1};
    memcpy(shape.dims, x->view.shape.dims + 1, (size_t)shape.rank * sizeof *shape.dims);
    fv_view view = fv_view_dense(x->view.dtype, &shape, x->view.data);
    if (view.data) view.data = (char *)view.data + (size_t)index * fv_view_bytes(&view);
    FV_TRY(fv_datum_wrap(&view, row, err));
    (*row)->on_device = x->on_device;
    (*row)->lent = x->lent;
    (*row)->base = fv_datum_keep(x);
    return FV_OK;
}

static fv_status put(const fv_execution *e, const fv_unit *unit, fv_datum *list, fv_error *err)
{
    fv_datum *indices, *x;
    FV_TRY(fv_unit_tensor(e, unit, 1, true, &indices, err));
    FV_TRY(fv_unit_tensor(e, unit, 2, false, &x, err));
    const bool by_rows = indices->view.shape.rank;
    const int64_t count = fv_shape_elements(&indices->view.shape);
    if (by_rows && (!x->view.shape.rank || x->view.shape.dims[0] != count))
        return fv_fail(err, FV_ERR_ARGUMENT, "it has %lld indices for the rows of a tensor of %s.",
                       (long long)count, fv_shape_text(&x->view.shape).text);
    bool alone;
    FV_TRY(give_successor(e, unit, &list, &alone, err));
    for (int64_t i = 0, place; i < count; i++) {
        FV_TRY(place_of(list, indices, i, MAX_ITEMS, &place, err));
        FV_TRY(grow(list, place + 1, err));
        if (!alone && written(list, (size_t)place)) {
            FV_TRY(move_to_own_shelf(e, list, err));
            alone = true;
        }
        fv_datum *item = by_rows ? NULL : fv_datum_keep(x);
        if (by_rows) FV_TRY(row_of(x, i, &item, err));
        fv_datum_drop(e->store, list->base->items[place].tensor);
        list->base->items[place] = (fv_item){item, list->version};
    }
    return FV_OK;
}

/* A list that was given no blank takes zeros like an item that it has, once a read needs them. */
static fv_status find_blank(const fv_execution *e, fv_datum *shelf, fv_error *err)
{
    for (size_t i = 0; !shelf->base && i < shelf->count; i++) {
        if (!shelf->items[i].tensor) continue;
        const fv_view *like = &shelf->items[i].tensor->view;
        FV_TRY(fv_datum_create(e->store, like->dtype, &like->shape, false, &shelf->base, err));
        if (fv_view_bytes(like)) memset(shelf->base->view.data, 0, fv_view_bytes(like));
    }
    return FV_OK;
}

static fv_status item_of(const fv_execution *e, const fv_datum *list, const fv_datum *indices,
                         int64_t which, fv_datum **item, fv_error *err)
{
    int64_t place;
    FV_TRY(place_of(list, indices, which, (int64_t)list->count, &place, err));
    *item = written(list, (size_t)place);
    if (*item) return FV_OK;
    FV_TRY(find_blank(e, list->base, err));
    *item = list->base->base;
    if (*item) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "item %lld of its list was never written.",
                   (long long)place);
}

/* A tensor's shape as a part of the result: with a new first axis unless the parts are joined. */
static fv_shape part_shape(const fv_shape *item, bool joins)
{
    if (joins && item->rank) return *item;
    fv_shape part = {item->rank + 1, {1}};
    for (int axis = 0; axis < item->rank && axis + 1 < FV_MAX_RANK; axis++)
        part.dims[axis + 1] = item->dims[axis];
    return part;
}

static fv_status measure_stack(const fv_execution *e, const fv_datum *list, const fv_datum *indices,
                               int64_t count, bool joins, fv_datum **first, fv_shape *shape,
                               fv_error *err)
{
    if (count) FV_TRY(item_of(e, list, indices, 0, first, err));
    *shape = part_shape(&(*first)->view.shape, joins);
    shape->dims[0] = 0;
    for (int64_t i = 0; i < count && shape->rank <= FV_MAX_RANK; i++) {
        fv_datum *item;
        FV_TRY(item_of(e, list, indices, i, &item, err));
        fv_shape grown = part_shape(&item->view.shape, joins);
        grown.dims[0] = shape->dims[0] += grown.dims[0];
        if (item->view.dtype != (*first)->view.dtype || !fv_shape_equal(&grown, shape))
            return fv_fail(
                err, FV_ERR_ARGUMENT, "its list holds both %s of shape %s and %s of shape %s.",
                fv_dtype_name((*first)->view.dtype), fv_shape_text(&(*first)->view.shape).text,
                fv_dtype_name(item->view.dtype), fv_shape_text(&item->view.shape).text);
    }
    if (fv_shape_is_valid(shape)) return FV_OK;
    return fv_fail(err, FV_ERR_LIMIT, "its result has more than %d dimensions or %d elements.",
                   FV_MAX_RANK, FV_MAX_ELEMENTS);
}

static fv_status take(const fv_execution *e, const fv_unit *unit, const fv_datum *list,
                      fv_error *err)
{
    fv_datum *indices, *item;
    FV_TRY(fv_unit_tensor(e, unit, 1, true, &indices, err));
    if (indices && !indices->view.shape.rank) {
        FV_TRY(item_of(e, list, indices, 0, &item, err));
        fv_unit_give(e, unit, 0, fv_datum_keep(item));
        return FV_OK;
    }
    const int64_t count = indices ? fv_shape_elements(&indices->view.shape) : (int64_t)list->count;
    if (!count) FV_TRY(find_blank(e, list->base, err));
    fv_datum nothing = {.view.dtype = FV_FLOAT32}, *stack;
    item = list->base->base ? list->base->base : &nothing;
    fv_shape shape;
    const bool joins = e->schedule->graph->values[unit->value].attrs.take_joins;
    FV_TRY(measure_stack(e, list, indices, count, joins, &item, &shape, err));
    FV_TRY(fv_datum_create(e->store, item->view.dtype, &shape, item->on_device, &stack, err));
    fv_unit_give(e, unit, 0, stack);
    char *to = stack->view.data;
    for (int64_t i = 0; i < count; i++, to += fv_view_bytes(&item->view)) {
        FV_TRY(item_of(e, list, indices, i, &item, err));
        FV_TRY(fv_datum_copy_to(item, e->workspace, to, stack->on_device, err));
    }
    return fv_workspace_wait(e->workspace, err);
}

fv_status fv_execute_list_op(const fv_execution *e, const fv_unit *unit, fv_error *err)
{
    const fv_op_kind op = e->schedule->graph->values[unit->value].op;
    if (op == FV_OP_LIST) return make(e, unit, err);
    fv_datum *list, *size;
    FV_TRY(fv_unit_list(e, unit, &list, err));
    if (op == FV_OP_LIST_PUT) return put(e, unit, list, err);
    if (op == FV_OP_LIST_TAKE) return take(e, unit, list, err);
    FV_TRY(fv_datum_create(e->store, FV_INT32, &(fv_shape){0}, false, &size, err));
    fv_view_set_int(&size->view, 0, (int64_t)list->count);
    fv_unit_give(e, unit, 0, size);
    return FV_OK;
}
