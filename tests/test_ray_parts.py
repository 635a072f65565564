"""The parts of foveal.ray that need no running Ray, with the command as their peer."""

import itertools
import json
import os
import pickle
import random
import re
import shutil
import tracemalloc
from pathlib import Path

import foveal as fv
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet
import pytest
from conftest import ROOT
from foveal.ray import __main__ as command
from foveal.ray import _listing, _output, _pieces, _search, _share
from foveal.ray._parcel import Parcel, unpack
from foveal.ray._places import locate
from python_support import photo, run_script
from ray_support import (
    assert_bad_files_have_rows,
    assert_same_results,
    command_lines,
    film,
    make_archive,
    read_rows,
)
from rcnn_support import Recording

WHOLE_DISK = pyarrow.fs.SubTreeFileSystem("/", pyarrow.fs.LocalFileSystem())  # like a bucket


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


def listed(root, recursive=True, filesystem=None):
    places = [locate(root, filesystem)]
    return [file.within(places) for file in _listing.list_files(places, recursive)]


def tables(model, files, threads=1, **tracking):
    return _search.Searcher(model, tracking, threads).tables(dict(enumerate(files)))


def stored(model, files, folder, **options):
    with _output.Output(locate(folder)) as output:
        output.write((t for t, _ in tables(model, files, **options)), fv.ray.schema(model))
    return read_rows(folder)


@pytest.mark.parametrize("recursive", [False, True])
def test_files_are_chosen_and_ordered_as_by_the_command(foveal, tmp_path, recursive):
    photo(8, 8).save(picture := tmp_path / "picture.png")
    root, rng = tmp_path / "in", random.Random(5)
    folders = [root / name for name in ("", "a", "a/b", "a b", "a10", "a2", ".git", "dir.jpg")]
    for folder in [*folders, tmp_path / "outside"]:
        folder.mkdir()
        for _ in range(12):
            stem = "".join(
                rng.choices(["0", "1", "9", "a", "B", ".", " ", "é", "\udcff", "\n"], k=3)
            )
            os.link(
                picture, folder / f"{stem}{rng.random():.3}.{rng.choice(['JPG', 'png', 'txt'])}"
            )
    for name, target in {"loop": ".", "0": "a/b", "out": "../outside", "l.jpg": picture}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.jpg")
    lines = command_lines(foveal, "orb", root, *["--recursive"] * recursive, status=0)
    got = [os.fsencode(file.name).decode(errors="replace") for file in listed(root, recursive)]
    assert got == [line["source"] for line in lines] and len(got) > 5


def test_the_extensions_are_the_commands():
    source = (ROOT / "media/kind.c").read_text().split("fv_extension_kind")[1].split("}")[0]
    lists = ["".join(re.findall('"(.*?)"', part)).split() for part in source.split("return")[:2]]
    assert list(map(set, lists)) == [_listing.PICTURES, _listing.VIDEOS]


def test_orb_is_the_commands_from_any_file_system(foveal, archive, tmp_path):
    lines, orb = command_lines(foveal, "orb", archive, "--recursive"), fv.ORB(device="cpu")
    for name, filesystem in {"local": None, "remote": WHOLE_DISK}.items():
        root = archive if filesystem is None else f"{archive}"[1:]
        rows = stored(orb, listed(root, True, filesystem), tmp_path / name)
        assert_bad_files_have_rows(rows, root)
        assert_same_results([{**r, "source": "/" + r["source"].lstrip("/")} for r in rows], lines)


def test_poses_are_the_commands(foveal, blazepose, archive, tmp_path):
    inputs = archive / "2.JPG", archive / "clip.MP4"
    flags = "--model", blazepose, "--tiles", 0, "--masks", "--world", "--track", "--device", "cpu"
    model, arguments = command._read_call(["pose", *map(str, inputs + flags), "--output", "x"])
    rows = stored(model, map(locate, inputs), tmp_path / "out", **arguments["tracking"])
    assert_same_results(rows, command_lines(foveal, "pose", *inputs, *flags, status=0))


def test_objects_are_the_commands_from_a_model_that_was_sent(foveal, archive, tmp_path):
    (tmp_path / "driver").mkdir()
    path = Recording("torchvision", tmp_path / "driver").save()
    flags = "--model", path, "--min-size", 96, "--max-instances", 5, "--device", "cpu"
    lines = command_lines(foveal, "segment", archive / "2.JPG", *flags, status=0)
    model, _ = command._read_call(["segment", "x", *map(str, flags), "--output", "x"])
    parcel = Parcel(model)
    unpack(parcel.contents(), f"{tmp_path}/node")
    shutil.rmtree(tmp_path / "driver")
    sent = pickle.loads(pickle.dumps(parcel)).open("cpu", 3, f"{tmp_path}/node")
    shutil.rmtree(tmp_path / "node")
    assert "3 threads" in sent.context.description
    assert_same_results(stored(sent, [locate(archive / "2.JPG")], tmp_path / "out"), lines)


def test_a_models_file_travels_with_its_other_half(blazepose):
    model = fv.Pose(next(blazepose.glob("*landmark*.tflite")), device="cpu")
    assert set(Parcel(model).contents()) == set(map(str, blazepose.glob("*.tflite")))


def test_version_1_of_the_schema_stays(blazepose, archive, tmp_path):
    """Fields may be added to ray_schema.txt; no line of it may change."""

    def leaves(name, kind):
        if pa.types.is_struct(kind):
            return [line for field in kind for line in leaves(f"{name}.{field.name}", field.type)]
        if pa.types.is_nested(kind):
            return leaves(f"{name}[{getattr(kind, 'list_size', '')}]", kind.value_type)
        return [f"{name} {kind}"]

    lines = []
    for job, model in {
        "orb": fv.ORB(device="cpu"),
        "segment": Recording("torchvision", tmp_path).open(),
        "pose": fv.Pose(blazepose, skeleton="coco17", device="cpu"),
    }.items():
        stored(model, [locate(archive / "empty.png")], tmp_path / job)
        columns = pyarrow.parquet.read_schema(tmp_path / job / "part-000000.parquet")
        lines += leaves(job, pa.struct(columns))
        assert columns.metadata[b"foveal.schema_version"] == b"1"
        assert columns.metadata[b"foveal.job"] == job.encode()
    assert lines == Path(__file__).with_name("ray_schema.txt").read_text().splitlines()
    assert json.loads(columns.metadata[b"foveal.parts"])[0] == "Nose"


def test_a_long_video_streams_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(_search, "TABLE_BYTES", 1 << 14)
    video, orb = locate(film(tmp_path / "long.mp4", 200)), fv.ORB(device="cpu")
    frames, held = [], []
    tracemalloc.start()
    try:
        for table, _ in tables(orb, [video]):
            frames.append(table["frame"][-1].as_py())
            held.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
    finally:
        tracemalloc.stop()
    assert frames[-1] == 199 and len(frames) > 20 and max(held[5:]) - held[5] < 200_000


@pytest.mark.parametrize("threads", [1, 4])
def test_a_cut_off_mp4_gives_the_commands_frames(foveal, tmp_path, threads):
    coding = "-c:v", "libx264", "-pix_fmt", "yuv420p", "-movflags", "faststart"
    video = film(tmp_path / "cut.mp4", 8, "128x112", *coding)
    os.truncate(video, video.stat().st_size - 9)
    rows = stored(fv.ORB(device="cpu"), [locate(video)], tmp_path / "out", threads=threads)
    assert_same_results(rows, command_lines(foveal, "orb", video))
    assert f"first {len(rows) - 1} frames" in rows[-1]["error"]


def test_a_playlist_that_poses_as_a_video_reads_nothing_else(archive, tmp_path):
    shutil.copy(archive / "clip.MP4", tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    ((table, _),) = tables(fv.ORB(device="cpu"), [locate(tmp_path / "list.mp4")])
    assert table["error"].null_count == 0


def shuffled_pieces(seed):
    rng, numbers = random.Random(seed), itertools.count()
    queues = []
    for task in range(rng.randint(1, 8)):
        made = [pa.table({"n": [next(numbers), next(numbers)]}) for _ in range(rng.randint(1, 4))]
        queues.append(list(_pieces.pieces_of(task, [(t, t is made[-1]) for t in made])))
    turns = [task for task, queue in enumerate(queues) for _ in queue]
    rng.shuffle(turns)
    return [queues[task].pop(0) for task in turns], len(queues)


def test_pieces_come_back_in_order_and_a_lost_or_doubled_one_is_an_error():
    for seed in range(40):
        pieces, tasks = shuffled_pieces(seed)
        table = pa.concat_tables(_pieces.in_order(pieces, tasks))
        assert table["n"].to_pylist() == list(range(2 * len(pieces)))
        at = seed % len(pieces)
        for wrong in pieces[:at] + pieces[at + 1 :], pieces[: at + 1] + pieces[at:]:
            with pytest.raises(fv.Error, match="other rows"):
                list(_pieces.in_order(wrong, tasks))


@pytest.mark.parametrize("where", ["new", "empty", "remote"])
def test_output_is_whole_or_absent(tmp_path, monkeypatch, where):
    monkeypatch.setattr(_output, "GROUP_BYTES", 16)
    monkeypatch.setattr(_output, "FILE_BYTES", 32)
    folder, rows = tmp_path / "out", [pa.table({"n": [n]}) for n in range(10)]
    place = locate(f"{folder}"[1:], WHOLE_DISK) if where == "remote" else locate(folder)
    if where == "empty":
        folder.mkdir()

    def failing():
        yield from rows
        assert not list(folder.glob("*.parquet"))
        raise OSError(28, "No space left on device")

    with pytest.raises(fv.FileError, match="out: No space"), _output.Output(place) as output:
        output.write(failing(), rows[0].schema)
    assert set(tmp_path.rglob("*")) <= {folder} and (where != "new" or not folder.exists())
    with _output.Output(place) as output:
        output.write(rows, rows[0].schema)
    parts = [f"part-00000{n}.parquet" for n in range(3)]
    assert sorted(os.listdir(folder)) == ["_SUCCESS", *parts] and os.listdir(tmp_path) == ["out"]
    assert read_rows(folder) == [{"n": n} for n in range(10)]
    with pytest.raises(fv.FileError, match="not an empty folder"), _output.Output(place):
        pass


@pytest.mark.parametrize(
    ("device", "files", "actors", "threads", "crew"),
    [
        ("cpu", 1000, None, None, (28, 1, 0)),
        ("cpu", 1000, None, 8, (3, 8, 0)),
        ("cpu", 3, None, None, (3, 8, 0)),
        ("cpu", 1000, 7, None, (7, 4, 0)),
        ("cpu", 1000, 99, None, (28, 1, 0)),
        ("auto", 1000, None, None, (3, 8, 1)),
        ("cuda", 1000, 9, None, (9, 2, 0.3333)),
        ("cuda", 2, None, None, (2, 8, 1)),
    ],
)
def test_actors_fill_the_cluster(device, files, actors, threads, crew):
    nodes = [{"CPU": 4}, {"CPU": 8, "GPU": 1}, {"CPU": 16, "GPU": 2}, {}]
    assert _share.choose_crew(nodes, device, files, actors, threads) == crew


def test_actors_that_could_never_start_are_an_error():
    with pytest.raises(fv.DeviceError, match="has a GPU"):
        _share.choose_crew([{"CPU": 4}], "cuda", 5, None, None)
    with pytest.raises(fv.ArgumentError, match="8 CPUs"):
        _share.choose_crew([{"CPU": 4}], "auto", 5, None, 8)


def test_tasks_hold_each_file_once_and_a_video_alone():
    rng = random.Random(1)
    for count in 1, 2, 50, 5000:
        videos = [rng.random() < 10 / (count + 20) for _ in range(count)]
        tasks = list(_share.cut_tasks(videos, 3))
        assert [n for task in tasks for n in task] == list(range(count))
        assert all(len(task) == 1 or not any(videos[n] for n in task) for task in tasks)
    assert len(tasks) < 100


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("orb absent --output out", 1, "absent: No such file"),
        ("orb . --output out", 1, "add --recursive"),
        ("orb in --output in", 1, "not an empty folder"),
        ("orb in --output out --actors 0", 2, "actors is 0"),
        ("orb in --output out --levels 99", 2, "levels"),
        ("orb in --output out --address ray://127.0.0.1:1", 2, "ray job submit"),
        ("orb odd://key:secret@bucket/in --output out", 2, "odd://bucket/in cannot be opened"),
        ("pose in --output out --model absent", 1, "no model, file or folder named 'absent'"),
    ],
)
def test_a_wrong_call_fails_before_ray_starts(
    tmp_path, monkeypatch, capsys, words, status, message
):
    monkeypatch.setattr(fv.ray._cluster, "connect", pytest.fail)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    photo().save("in/1.jpg")
    assert command.main(words.split()) == status
    printed = capsys.readouterr().err
    assert message in printed and "secret" not in printed and os.listdir() == ["in"]


def test_the_extra_is_optional(tmp_path):
    code = """
        import runpy, sys, foveal
        assert not {"ray", "pyarrow", "foveal.ray"} & set(sys.modules)
        sys.modules["ray"] = None
        runpy._run_module_as_main("foveal.ray")  # what `python -m` calls
    """
    (line,) = run_script(tmp_path, code, status=1).stderr.splitlines()
    assert "needs ray. Run: pip install 'foveal[ray]'" in line
