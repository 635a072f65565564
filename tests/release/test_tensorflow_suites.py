"""Some 3,000 small graphs and a dozen SavedModels beside TensorFlow itself."""

import foveal as fv
import numpy as np
import pytest
from release_support import tensorflow_or_skip

tf = tensorflow_or_skip()
layers = pytest.importorskip("tensorflow_layers")
modules = pytest.importorskip("tensorflow_modules")
tensors = pytest.importorskip("tensorflow_tensors")
v1 = tf.compat.v1


class Numbers:
    """Those of float64 are constants, as in most of Deeplearning4j's graphs. Others are fed."""

    def __init__(self, dtype):
        self.dtype, self.feeds, self.random = tf.as_dtype(dtype), {}, np.random.default_rng(0)

    def draw(self, shape):
        spread = 1 if self.dtype.is_floating else 3
        return np.array(self.random.normal(0, spread, shape)).astype(self.dtype.name)

    def give(self, array):
        if self.dtype == tf.float64:
            return tf.constant(array)
        placeholder = v1.placeholder(array.dtype, array.shape)
        self.feeds[placeholder.name] = array
        return placeholder

    def __call__(self, *shape):
        return self.give(self.draw(shape))

    def stored(self, *shape):
        return tf.constant(self.draw(shape))

    def indices(self, *values):
        return self.give(np.int32(values))


@pytest.fixture(
    scope="module",
    params=[
        *(
            (family, "float32")
            for family in layers.ON_SINGLES + layers.ON_FLOATS + tensors.ON_NUMBERS
        ),
        *((family, "float64") for family in layers.ON_FLOATS + tensors.ON_NUMBERS),
        *((family, "int32") for family in tensors.ON_NUMBERS),
    ],
    ids=lambda case: f"{case[0].__name__}-{case[1]}",
)
def recorded(request, tmp_path_factory):
    """The file, its feeds, and TensorFlow's results, each named after the line that made it."""
    family, dtype = request.param
    (v1.enable_control_flow_v2 if dtype == "float32" else v1.disable_control_flow_v2)()
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(graph=tf.Graph(), config=config) as theirs:
        made = family(x := Numbers(dtype))
        names = [tf.identity(y, f"line{made.gi_frame.f_lineno}").name for y in made]
        path = tf.io.write_graph(theirs.graph, str(tmp_path_factory.mktemp("graph")), "g.pb", False)
        wanted = theirs.run({name: name for name in names}, x.feeds)
    v1.enable_control_flow_v2()
    return path, x.feeds, wanted


def test_each_result_alone_and_all_together(recorded, device):
    path, feeds, wanted = recorded
    ours = fv.Session(path, device=device)
    for fetches in *wanted, list(wanted):
        for name, got in ours.run(feeds, fetches).items():
            np.testing.assert_allclose(got, wanted[name], 1e-4, 2e-5, err_msg=name, strict=True)


@pytest.mark.parametrize("name", [*modules.STACKS, *modules.FUNCTIONS])
def test_saved_model(name, device, tmp_path):
    modules.export(name, tmp_path)
    ours, theirs = fv.Session(tmp_path, device=device), tf.saved_model.load(str(tmp_path))
    for x in np.random.default_rng(0).standard_normal((3, *modules.IMAGE), "f4"):
        results = ours.run(x)
        for key, want in theirs.signatures["serving_default"](x=x).items():
            np.testing.assert_allclose(results[key], want.numpy(), 1e-4, 2e-5, strict=True)
