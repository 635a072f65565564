"""TensorFlow's own files, beside its results for them. tensorflow/record.py made both."""

import shutil

import foveal as fv
import numpy as np
import pytest
from conftest import ROOT

RECORDED = ROOT / "tests/tensorflow/recorded"
RESULTS = dict(np.load(RECORDED / "results.npz"))
RUNS = range(5)


def recorded(model, run):
    start = f"{model}/{run}/"
    return {key.removeprefix(start): x for key, x in RESULTS.items() if key.startswith(start)}


def check(session, model, run, names):
    want = recorded(model, run)
    got = session.run(recorded("feed", run), names)
    assert list(got) == (names or sorted(want))
    for name, value in got.items():
        np.testing.assert_allclose(value, want[name], 1e-5, 1e-6, err_msg=name, strict=True)


def check_variables(session):
    for run in RUNS:
        for name in "y", "counted", "shrunk", "raised":
            check(session, "model.ckpt", run, [name])


@pytest.fixture
def files(tmp_path):
    return shutil.copytree(RECORDED, tmp_path / "моя модель")


@pytest.mark.parametrize("name", recorded("flow.pb", 0))
def test_control_flow_of_version_1(device, name):
    session = fv.Session(RECORDED / "flow.pb", device=device)
    for run in RUNS:
        check(session, "flow.pb", run, [name])


def test_all_of_it_in_one_run(device):
    session = fv.Session(RECORDED / "flow.pb", device=device)
    assert {port.name for port in session.outputs} == {*recorded("flow.pb", 0), "cond_1/pred_id"}
    for run in RUNS:
        check(session, "flow.pb", run, list(recorded("flow.pb", run)))


@pytest.mark.parametrize("path", ["module", "module/saved_model.pb"])
def test_a_saved_model_with_control_flow_and_effects(device, files, path):
    session = fv.Session(files / path, device=device)
    assert session.inputs == (
        fv.TensorInfo("n", np.int32, ()),
        fv.TensorInfo("x", np.float32, (None, 3)),
    )
    for run in RUNS:
        check(session, "module", run, None)


@pytest.mark.parametrize("model", ["flow.pb", "module"])
def test_a_failed_assertion_is_named(model):
    with pytest.raises(fv.Error, match="few"):
        fv.Session(RECORDED / model).run({**recorded("feed", 0), "n": 100}, "checked")


@pytest.mark.parametrize(
    ("model", "weights"),
    [
        ("model.ckpt.meta", None),
        ("model.ckpt.meta", "model.ckpt.index"),
        ("model.pbtxt", "model.ckpt"),
        ("model.pbtxt", "model.ckpt.data-00001-of-00002"),
    ],
)
def test_a_checkpoint(device, files, model, weights):
    check_variables(fv.Session(files / model, weights and files / weights, device=device))


def test_text_as_an_editor_saves_it(files):
    text = "# exported\n" + (files / "model.pbtxt").read_text()
    (files / "graph.pb").write_text(text, "utf-8-sig", newline="\r\n")
    check_variables(fv.Session(files / "graph.pb", files / "model.ckpt"))


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("  input:", "  inptu:", "no field 'inptu'"),
        ("DT_FLOAT", "DT_REAL", "a type, such as DT_FLOAT"),
        ("size: 3", "size: 3.5", "a whole number"),
        ("b: true", "b: yes", "true or false"),
        ('op: "Const"', "op { }", "a plain value"),
    ],
)
def test_a_slip_in_a_text_graph(files, right, wrong, words):
    text = (files / "model.pbtxt").read_text()
    (files / "model.pbtxt").write_text(text.replace(right, wrong, 1))
    line = text[: text.index(right)].count("\n") + 1
    with pytest.raises(fv.FormatError, match=f"model.pbtxt: line {line}: .*{words}"):
        fv.Session(files / "model.pbtxt")


def test_variables_need_their_initialiser(tmp_path):
    session = fv.Session(RECORDED / "model.pbtxt")
    with pytest.raises(fv.Error, match="no value"):
        session.run(recorded("feed", 0), "y")
    with pytest.raises(fv.ArgumentError, match="initialiser"):
        session.save(tmp_path / "early")
    assert not list(tmp_path.iterdir())
    session.run(targets="init")
    session.run({"n": 4}, targets=["shrunk", "raised", "counted"])
    check_variables(session)


def test_training_on_the_command_line(foveal, tmp_path):
    graph, checkpoint = RECORDED / "model.pbtxt", tmp_path / "step.ckpt"
    np.save(tmp_path / "n.npy", np.int32(4))
    foveal("run", graph, "--target", "init", "--save", checkpoint)
    targets = [f"--target={name}" for name in ("shrunk", "raised", "counted")]
    foveal("run", graph, checkpoint, f"--input=n={tmp_path}/n.npy", *targets, "--save", checkpoint)
    check_variables(fv.Session(graph, checkpoint))
    names = {"n.npy", "step.ckpt.index", "step.ckpt.data-00000-of-00001"}
    assert {path.name for path in tmp_path.iterdir()} == names


def test_a_saved_model_goes_on_from_its_saved_variables(device, files):
    session = fv.Session(files / "module", device=device)
    check(session, "module", 0, None)
    session.save(files / "module/variables/variables")
    for either in session, fv.Session(files / "module", device=device):
        check(either, "module", 1, None)


def test_a_failed_save_leaves_the_older_checkpoint(files):
    session = fv.Session(files / "model.ckpt.meta")
    (files / "old.data-00000-of-00001").write_text("older")
    (files / "old.index").mkdir()
    before = set(files.iterdir())
    for prefix, words in (files / "old", "old.index"), (files / "no/such", "Make its folder"):
        with pytest.raises(fv.FileError, match=words):
            session.save(prefix)
    assert set(files.iterdir()) == before
    assert (files / "old.data-00000-of-00001").read_text() == "older"


@pytest.mark.parametrize("part", ["index", "data-00000-of-00002", "data-00001-of-00002"])
def test_damage_to_a_checkpoint_is_found(files, part):
    path = files / f"model.ckpt.{part}"
    whole = path.read_bytes()
    checked = len(whole) - (48 if part == "index" else 0)  # the footer has padding
    flipped = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(checked)]
    for damaged in *flipped, whole[:-1], whole[1:]:
        path.write_bytes(damaged)
        with pytest.raises(fv.FormatError, match="model.ckpt.index"):
            fv.Session(files / "model.ckpt.meta")
    path.unlink()
    with pytest.raises(fv.FileError, match=part):
        fv.Session(files / "model.ckpt.meta", files / "model.ckpt")


@pytest.mark.parametrize(
    ("model", "weights", "words"),
    [
        ("model.ckpt.index", None, "holds only weights"),
        ("module/variables", None, "no saved_model.pb"),
        ("model.pbtxt", "flow.pb", "is no checkpoint"),
        ("model.pbtxt", "module/variables/variables", "none of the graph's variables"),
        ("flow.pb", "model.ckpt", "has its own weights"),
    ],
)
def test_files_that_do_not_go_together(model, weights, words):
    with pytest.raises(fv.Error, match=words):
        fv.Session(RECORDED / model, weights and RECORDED / weights)


def test_a_checkpoint_of_other_shapes():
    graph = fv.Builder()
    graph.node("kernel", "VariableV2", dtype=np.float32, shape=[4, 3])
    with pytest.raises(fv.FormatError, match="'kernel' is float32 3x4 here, but float32 4x3"):
        fv.Session(graph, RECORDED / "model.ckpt")


def test_a_saved_model_without_its_variables(files):
    shutil.rmtree(files / "module/variables")
    with pytest.raises(fv.FileError, match="whole folder"):
        fv.Session(files / "module")


def test_inspect_does_not_hold_the_saver_against_a_saved_model(foveal):
    report = foveal("inspect", RECORDED / "module", "--shape", "x=2x3").stdout
    assert "unsupported operators" not in report and "work: " in report
    assert "SaveV2" in report.split("not needed for these outputs")[1]
