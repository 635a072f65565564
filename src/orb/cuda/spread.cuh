/* ORB-SLAM3's even spread, by one block. Its boxes split one after another, but only the last round
 * depends on their order, and there it is enough to know the last box to split. So each round
 * counts the corners in every quarter of every box at once. */
#ifndef FV_ORB_CUDA_SPREAD_CUH
#define FV_ORB_CUDA_SPREAD_CUH

#include "orb/cuda/block.cuh"

constexpr int SHARED_QUARTERS = 4096;

struct placed_corner {
    fv_orb_corner corner;
    int place;
};

struct quadtree {
    const fv_orb_corner *corners;
    int corner_count;
    int32_t *homes; /* each corner's quarter: 4 * node + which */
    fv_orb_node *nodes;
    int32_t *quarters; /* how many corners each holds */
    int node_count, round;

    __device__ fv_orb_box box(int node) const
    {
        return nodes[node].boxes[round & 1];
    }

    __device__ int node_of(int corner) const
    {
        return nodes[homes[corner] / 4].successors[homes[corner] % 4];
    }
};

static __device__ __forceinline__ int middle(int low, int high)
{
    return low + (high - low + 1) / 2;
}

static __device__ __forceinline__ void plant(quadtree &tree, const fv_orb_level &level)
{
    constexpr int MARGIN = FV_ORB_SPREAD_MARGIN;
    const float span = float(level.width - 2 * MARGIN) / float(tree.node_count);
    const auto side = [&](int i) { return uint16_t(MARGIN + int(__fmul_rn(span, float(i)))); };
    for (int i = threadIdx.x; i < tree.node_count; i += blockDim.x) {
        tree.nodes[i].boxes[0] = {side(i), MARGIN, side(i + 1), uint16_t(level.height - MARGIN)};
        tree.nodes[i].successors[0] = i;
    }
    for_each(
        tree.corner_count, [&](int i) { return tree.corners[i].x; },
        [&](int i, int x) {
            tree.homes[i] = 4 * min(int(float(x - MARGIN) / span), tree.node_count - 1);
        });
}

static __device__ __forceinline__ void count_quarters(quadtree &tree)
{
    for (int i = threadIdx.x; i < 4 * tree.node_count; i += blockDim.x) tree.quarters[i] = 0;
    __syncthreads();
    for_each(
        tree.corner_count,
        [&](int i) {
            const fv_orb_corner corner = tree.corners[i];
            const int node = tree.node_of(i);
            const fv_orb_box box = tree.box(node);
            return 4 * node + (corner.x >= middle(box.x0, box.x1)) +
                   2 * (corner.y >= middle(box.y0, box.y1));
        },
        [&](int i, int home) {
            tree.homes[i] = home;
            atomicAdd(&tree.quarters[home], 1);
        });
    __syncthreads();
}

/* Boxes with larger keys split first. The weight is how many more boxes that makes. */
static __device__ __forceinline__ weighted<uint64_t> turn_of(const quadtree &tree, int node)
{
    const int32_t *held = &tree.quarters[4 * node];
    const fv_orb_box box = tree.box(node);
    return {uint64_t(held[0] + held[1] + held[2] + held[3]) << 32 | uint32_t{box.x0} << 16 |
                box.y0 << 1 | (box.x1 > box.x0),
            (held[0] > 0) + (held[1] > 0) + (held[2] > 0) + (held[3] > 0) - 1};
}

struct round_result {
    int before, after, crowded; /* boxes that hold a corner; of the new ones, two or more */
};

/* Splits the boxes whose keys are `least` or more. The others' quarters stay together. */
static __device__ __forceinline__ round_result split(quadtree &tree, uint64_t least)
{
    round_result result = {};
    for (int first = 0; first < tree.node_count; first += blockDim.x) {
        const int node = first + threadIdx.x;
        const weighted<uint64_t> turn =
            node < tree.node_count ? turn_of(tree, node) : weighted<uint64_t>{0, -1};
        const bool holds = turn.weight >= 0, splits = turn.key >= least;
        const running_sum made = sum_over_block(splits ? turn.weight + 1 : holds);
        int next = result.after + made.before, crowded = 0;
        for (int which = 0; holds && which < 4; which++) {
            tree.nodes[node].successors[which] = next;
            const int held = tree.quarters[4 * node + which];
            if (!splits || !held) continue;
            fv_orb_box box = tree.box(node);
            (which & 1 ? box.x0 : box.x1) = middle(box.x0, box.x1);
            (which & 2 ? box.y0 : box.y1) = middle(box.y0, box.y1);
            tree.nodes[next++].boxes[~tree.round & 1] = box;
            crowded += held > 1;
        }
        const int counts = sum_over_block(crowded << 16 | holds).total;
        result.before += counts & 0xffff;
        result.crowded += counts >> 16;
        result.after += made.total;
    }
    tree.node_count = result.after;
    tree.round++;
    return result;
}

/* Of equal scores the earlier cell wins, then the earlier corner. */
static __device__ __forceinline__ unsigned long long merit_of(const fv_orb_level &level, int index,
                                                              fv_orb_corner corner)
{
    return ~(uint64_t(cell_of(level, corner.x, corner.y)) << 32 | index);
}

/* Keeps each box's best of the sorted corners, and gives their count. */
static __device__ int spread_evenly(const level_work &work, fv_orb_corner *corners, int count)
{
    __shared__ int32_t shared_quarters[SHARED_QUARTERS];
    const fv_orb_layer &layer = work.layer;
    const fv_orb_level &level = layer.level;
    quadtree tree = {corners,
                     count,
                     work.at<int32_t>(layer.gathered_at),
                     work.at<fv_orb_node>(layer.nodes_at),
                     nullptr,
                     level.grid.roots,
                     0};
    plant(tree, level);
    for (bool fullest_first = false;;) {
        tree.quarters = 4 * tree.node_count <= SHARED_QUARTERS
                            ? shared_quarters
                            : work.at<int32_t>(layer.quarters_at);
        count_quarters(tree);
        const auto turn = [&](int node) { return turn_of(tree, node); };
        const int wanted = level.quota - tree.node_count;
        const round_result boxes =
            split(tree, fullest_first ? cut_keys<uint64_t>(tree.node_count, wanted, turn).key : 0);
        if (boxes.after >= level.quota || boxes.after == boxes.before) break;
        fullest_first |= boxes.after + 3 * boxes.crowded > level.quota;
    }

    /* Only a corner with its box's top score is worth an atomic in global memory. */
    int32_t *top_scores = tree.quarters;
    for (int i = threadIdx.x; i < tree.node_count; i += blockDim.x)
        tree.nodes[i].best = top_scores[i] = 0;
    __syncthreads();
    const auto in_box = [&](int i) { return placed_corner{corners[i], tree.node_of(i)}; };
    for_each(count, in_box, [&](int, placed_corner one) {
        atomicMax(&top_scores[one.place], int(one.corner.response));
    });
    __syncthreads();
    for_each(count, in_box, [&](int i, placed_corner one) {
        if (int(one.corner.response) == top_scores[one.place])
            atomicMax(&tree.nodes[one.place].best, merit_of(level, i, one.corner));
    });
    __syncthreads();
    return keep_corners(corners, count, 0, [&](int i, fv_orb_corner) {
        return ~uint32_t(tree.nodes[tree.node_of(i)].best) == uint32_t(i) ? verdict::KEEP
                                                                          : verdict::DROP;
    });
}

#endif
