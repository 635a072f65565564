"""TensorList beside Python's lists."""

import foveal as fv
import numpy as np
import pytest

FLOATS = {"element_dtype": np.float32}


@pytest.mark.parametrize("seed", range(10))
def test_no_write_changes_an_earlier_version(device, seed):
    random, graph = np.random.default_rng(seed), fv.Builder()
    unknown = graph.constant("unknown", -1)
    graph.node("empty", "TensorListReserve", unknown, graph.constant("size", 4), **FLOATS)
    versions = {"empty": {}}
    for step in range(30):
        old = random.choice(list(versions)[-random.integers(1, 4) :])
        places = random.integers(0, 4 + step, random.integers(1, 4), "i4")
        rows = random.standard_normal((len(places), 2), "f4")
        operands = graph.constant(f"rows{step}", rows), graph.constant(f"places{step}", places)
        new = graph.node(f"v{step}", "TensorListScatterIntoExistingList", old, *operands, **FLOATS)
        graph.node(f"{new}/all", "TensorListStack", new, unknown, **FLOATS)
        versions[new] = {**versions[old], **dict(zip(places, rows, strict=True))}
    session = fv.Session(graph, device=device)
    for count in 1, 5, 30:
        names = random.choice(list(versions)[1:], count, replace=False)
        results = session.run((), [f"{name}/all" for name in names])
        for name, got in zip(names, results.values(), strict=True):
            items = versions[name]
            want = [items.get(i, [0, 0]) for i in range(max(3, *items) + 1)]
            np.testing.assert_array_equal(got, np.float32(want), strict=True)


def test_a_gather_of_nothing_is_like_the_items():
    graph = fv.Builder()
    graph.node("array", "TensorArrayV3", graph.constant("size", 1), dtype=np.int32)
    item = graph.constant("first", 0), graph.constant("item", [1, 2, 3])
    graph.node("write", "TensorArrayWriteV3", "array", *item, "array:1")
    none = graph.constant("none", np.int32([]))
    graph.node("y", "TensorArrayGatherV3", "array", none, "write", dtype=np.int32)
    np.testing.assert_array_equal(fv.Session(graph).run()["y"], np.zeros((0, 3), "i4"), strict=True)
