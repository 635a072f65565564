/* A sparse tensor is a tree with one level for each axis, then one for each axis that is cut into
 * blocks. A level lists either all the children of a node or, as in a CSR matrix, only some. The
 * stored values are the leaves, in order. */
#include "formats/tflite/tflite.h"

enum { SPARSITY_ORDER, SPARSITY_BLOCK_MAP, SPARSITY_LEVELS };
enum { LEVEL_IS_SPARSE, LEVEL_DENSE_SIZE, LEVEL_SEGMENTS, LEVEL_INDICES = 4 };
enum { MOST_LEVELS = 2 * FV_MAX_RANK };

typedef struct level {
    int64_t size, stride; /* in the dense tensor */
    bool sparse;
    fv_flat_vector segments, indices;
} level;

typedef struct tree {
    level levels[MOST_LEVELS];
    size_t depth, item_size;
    fv_bytes leaves; /* those not yet placed */
    char *dense;
} tree;

/* A union of vectors of int32 (1), uint16 (2) or uint8 (3). */
static fv_flat_vector index_vector(fv_flat_table table, int field)
{
    const uint8_t type = fv_flat_byte(table, field);
    return fv_flat_items(fv_flat_child(table, field + 1), 0, type == 3 ? 1 : type == 2 ? 2 : 4);
}

/* Cuts the inner part of `outer` off as an axis of its own. */
static bool cut_blocks(level *outer, level *inner, int64_t block)
{
    if (block < 1 || outer->size % block) return false;
    *inner = (level){.size = block, .stride = outer->stride};
    outer->size /= block;
    outer->stride *= block;
    return true;
}

static bool read_levels(tree *t, const fv_stored *tensor, fv_flat_table sparsity)
{
    const fv_flat_vector order = fv_flat_items(sparsity, SPARSITY_ORDER, 4);
    const fv_flat_vector blocks = fv_flat_items(sparsity, SPARSITY_BLOCK_MAP, 4);
    const fv_flat_vector stored = fv_flat_items(sparsity, SPARSITY_LEVELS, 4);
    const size_t rank = (size_t)tensor->shape.rank;
    t->depth = rank + blocks.count;
    if (blocks.count > rank || order.count != t->depth || stored.count != t->depth) return false;

    bool seen[MOST_LEVELS] = {0};
    int64_t dense_size[MOST_LEVELS] = {0};
    for (size_t i = 0; i < t->depth; i++) {
        const size_t axis = (size_t)fv_flat_int_at(order, i);
        if (axis >= t->depth || seen[axis]) return false;
        seen[axis] = true;
        dense_size[axis] = fv_flat_int(fv_flat_table_at(stored, i), LEVEL_DENSE_SIZE, 0);
    }
    level axes[MOST_LEVELS] = {0};
    int64_t strides[FV_MAX_RANK];
    const fv_view view = fv_view_dense(tensor->dtype, &tensor->shape, NULL);
    fv_view_strides(&view, strides);
    for (size_t axis = 0; axis < rank; axis++)
        axes[axis] = (level){.size = tensor->shape.dims[axis], .stride = strides[axis]};
    for (size_t i = 0; i < blocks.count; i++) {
        const size_t axis = (size_t)fv_flat_int_at(blocks, i);
        if (axis >= rank || !cut_blocks(&axes[axis], &axes[rank + i], dense_size[rank + i]))
            return false;
    }
    for (size_t i = 0; i < t->depth; i++) {
        const fv_flat_table table = fv_flat_table_at(stored, i);
        t->levels[i] = axes[fv_flat_int_at(order, i)];
        t->levels[i].sparse = fv_flat_byte(table, LEVEL_IS_SPARSE);
        t->levels[i].segments = index_vector(table, LEVEL_SEGMENTS);
        t->levels[i].indices = index_vector(table, LEVEL_INDICES);
    }
    return true;
}

/* Places the leaves under node `position` of a level. It recurses MOST_LEVELS deep at most, and as
 * indices must rise it visits no more nodes on a level than the tensor has elements. */
static bool place(tree *t, size_t depth, int64_t position, int64_t offset)
{
    if (depth == t->depth) {
        if (t->leaves.size < t->item_size) return false;
        memcpy(t->dense + (size_t)offset * t->item_size, t->leaves.data, t->item_size);
        t->leaves = fv_bytes_from(t->leaves, t->item_size);
        return true;
    }
    const level *here = &t->levels[depth];
    int64_t first = position * here->size, end = first + here->size, previous = -1;
    if (here->sparse) {
        if ((size_t)position + 1 >= here->segments.count) return false;
        first = fv_flat_int_at(here->segments, (size_t)position);
        end = fv_flat_int_at(here->segments, (size_t)position + 1);
        if (first < 0 || end > (int64_t)here->indices.count) return false;
    }
    for (int64_t child = first; child < end; child++) {
        const int64_t index =
            here->sparse ? fv_flat_int_at(here->indices, (size_t)child) : child - first;
        if (index <= previous || index >= here->size) return false;
        if (!place(t, depth + 1, child, offset + index * here->stride)) return false;
        previous = index;
    }
    return true;
}

fv_id fv_tflite_densify(fv_import *import, const fv_stored *tensor, fv_flat_table sparsity,
                        fv_bytes data)
{
    fv_id id;
    tree t = {.item_size = fv_dtype_size(tensor->dtype),
              .leaves = data,
              .dense = fv_import_new_constant(import, tensor, &id)};
    if (!t.dense || !fv_shape_elements(&tensor->shape)) return id;
    if (read_levels(&t, tensor, sparsity) && place(&t, 0, 0, 0) && !t.leaves.size) return id;
    return fv_import_damaged(import, "the indices of sparse tensor '%.*s' do not fit its values",
                             FV_QUOTE(tensor->name));
}
