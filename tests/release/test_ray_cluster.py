"""foveal.ray on two nodes of this machine, with the command as its peer."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pyarrow.fs
import pyarrow.parquet
import pytest
from cluster_support import PATIENCE, Cluster, Watched, s3_server, wait_for
from conftest import Program
from python_support import package_with
from ray_support import (
    assert_bad_files_have_rows,
    assert_same_results,
    command_lines,
    film,
    make_archive,
    own_settings,
    python,
    read_rows,
)
from rcnn_support import Recording

FRAMES = 900
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
NO_EC2 = {"AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def started(standin, tmp_path_factory):
    folder = standin.path.parent
    gpu = {
        "PYTHONPATH": package_with(folder / "libfoveal.so", tmp_path_factory.mktemp("standin")),
        "LD_LIBRARY_PATH": folder,
        "FOVEAL_STANDIN_TRACE": 1,
    }
    with own_settings() as env:
        cluster = Cluster({**env, **KEYS, **NO_EC2}, gpu)
        try:
            yield cluster
        finally:
            cluster.kill()


@pytest.fixture
def cluster(started):
    started.mend()
    return started


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


@pytest.fixture(scope="module")
def videos(foveal, tmp_path_factory):
    """Three copies of a video, and the command's descriptors for each of its frames."""
    folder = tmp_path_factory.mktemp("videos")
    first = film(folder / "0.mp4", FRAMES, "400x400")
    for name in "1.mp4", "2.mp4":
        shutil.copy(first, folder / name)
    lines = command_lines(foveal, "orb", first, "--device", "cpu", status=0)
    return folder, ["".join(line["descriptors"]) for line in lines]


def on(cluster, *words, says="Errors: "):
    """The status is 1 for a run with bad files too."""
    words = "-m", "foveal.ray", *words, "--address", cluster.address
    done = python(*words, status=1, env=cluster.env, timeout=PATIENCE)
    assert says in done.stdout + done.stderr, done.stderr


def watched(cluster, videos, output):
    words = "orb", videos[0], "--device", "cpu", "--output", output, "--address", cluster.address
    return Watched(words, cluster.env)


def assert_each_frame_once(output, videos):
    rows = read_rows(output, columns=["file", "frame", "descriptors"])
    assert [(r["file"], r["frame"]) for r in rows] == [divmod(n, FRAMES) for n in range(3 * FRAMES)]
    assert [b"".join(row["descriptors"]).hex() for row in rows] == 3 * videos[1]


def test_poses_are_the_commands_and_bad_files_are_rows(
    foveal, cluster, blazepose, archive, tmp_path
):
    job = "pose", archive, "--recursive", "--model", blazepose, "--tiles", 0, "--device", "cpu"
    job += "--masks", "--world", "--track"
    on(cluster, *job, "--output", tmp_path)
    assert_same_results(read_rows(tmp_path), command_lines(foveal, *job))
    assert_bad_files_have_rows(read_rows(tmp_path), archive)


def test_masks_are_the_commands(foveal, cluster, archive, tmp_path):
    job = "segment", archive, "--model", Recording("torchvision", tmp_path).save()
    job += "--min-size", 96, "--max-instances", 5, "--device", "cpu"
    on(cluster, *job, "--output", tmp_path / "out")
    assert_same_results(read_rows(tmp_path / "out"), command_lines(foveal, *job))


def test_actors_take_the_gpu_of_another_node(foveal, cluster, archive, tmp_path):
    job = "orb", archive, "--features", 50, "--levels", 2
    on(cluster, *job, "--output", tmp_path)
    assert_same_results(read_rows(tmp_path), command_lines(foveal, *job, "--device", "cpu"))
    logs = cluster.home.glob("ray/session_latest/logs/worker-*.err")
    assert any("fv_orb" in log.read_text() for log in logs), "no kernel was launched"


def test_a_bucket_in_and_a_bucket_out(foveal, cluster, archive, monkeypatch):
    moto = os.environ.get("FOVEAL_MOTO_PYTHON", sys.executable)
    if subprocess.run([moto, "-c", "import moto.server"], capture_output=True).returncode:
        pytest.skip("moto is not installed, and FOVEAL_MOTO_PYTHON names no Python that has it")
    for name, value in (KEYS | NO_EC2).items():
        monkeypatch.setenv(name, value)
    job = "--recursive", "--features", 50, "--device", "cpu"
    with s3_server(moto) as host:
        query = f"?endpoint_override={host}&scheme=http&region=us-east-1"
        s3, _ = pyarrow.fs.FileSystem.from_uri(f"s3://photos{query}&allow_bucket_creation=true")
        s3.create_dir("photos")
        for file in filter(os.path.isfile, archive.rglob("*")):
            with s3.open_output_stream(f"photos/my trip/{file.relative_to(archive)}") as stream:
                stream.write(file.read_bytes())
        output = "--output", f"s3://photos/out{query}"
        on(cluster, "orb", f"s3://photos/my trip{query}", *job, *output)
        stored = s3.get_file_info(pyarrow.fs.FileSelector("photos/out", recursive=True))
        assert sorted(info.base_name for info in stored) == ["_SUCCESS", "part-000000.parquet"]
        rows = read_rows("photos/out", filesystem=s3)
        on(cluster, "orb", archive, *output, says="not an empty folder")
        on(cluster, "orb", f"s3://photos/absent{query}", *output, says="No such file")
    assert_bad_files_have_rows(rows, "s3://photos/my trip")
    for row in rows:
        row["source"] = row["source"].replace("s3://photos/my trip", str(archive))
    assert_same_results(rows, command_lines(foveal, "orb", archive, *job))


def test_a_dataset_goes_on_into_ray_data_also_after_a_failed_run(
    foveal, cluster, archive, tmp_path
):
    code = """if True:
        import sys, foveal, foveal.ray, pytest
        from foveal.ray import _output
        address, archive, output = sys.argv[1:]
        orb = foveal.ORB(features=50, device="cpu")
        _output.GROUP_BYTES, _output._writer = 1, lambda *_: open("/dev/full", "wb", 0).write(b"x")
        with pytest.raises(foveal.FileError, match="No space") as kept:
            foveal.ray.write_parquet(orb, archive, output, recursive=True, address=address)
        rows = foveal.ray.dataset(orb, archive, recursive=True)
        rows.write_parquet(output)
    """
    words = "-c", code, cluster.address, archive, tmp_path / "out"
    python(*words, env=cluster.env, timeout=PATIENCE)
    table = pyarrow.parquet.read_table(tmp_path / "out")
    assert table.schema.metadata[b"foveal.schema_version"] == b"1"
    rows = table.sort_by([("file", "ascending"), ("frame", "ascending")]).to_pylist()
    job = "orb", archive, "--recursive", "--features", 50, "--device", "cpu"
    assert_same_results(rows, command_lines(foveal, *job))


def test_an_actor_killed_in_mid_video_loses_and_doubles_nothing(cluster, videos, tmp_path):
    with watched(cluster, videos, tmp_path) as run:
        wait_for(run.has_frames)
        cluster.reader_of("0.mp4").kill()  # some of its rows have reached the driver
        assert run.status() == 0, run.printed
    assert_each_frame_once(tmp_path, videos)


def test_a_file_that_kills_every_actor_ends_the_run_by_name(cluster, videos, tmp_path):
    def kill_its_reader():
        if reader := cluster.reader_of("0.mp4"):
            reader.kill()
        return run.has_ended()

    with watched(cluster, (videos[0] / "0.mp4",), tmp_path / "out") as run:
        wait_for(kill_its_reader)
        assert run.status() == 1 and re.search(r"5 actors died on \S+0.mp4", run.printed)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 15)])
def test_a_run_that_is_stopped_leaves_nothing(cluster, videos, tmp_path, number, status):
    with watched(cluster, videos, tmp_path / "out") as run:
        wait_for(run.has_frames)
        run.process.send_signal(number)
        assert run.status() == status and "Traceback" not in run.printed, run.printed
    assert not os.listdir(tmp_path)


def test_a_node_killed_in_mid_video_loses_and_doubles_nothing(cluster, videos, tmp_path):
    with watched(cluster, videos, tmp_path) as run:
        wait_for(lambda: cluster.second.reader_of(".mp4"))
        wait_for(run.has_frames)
        wait_for(lambda: cluster.second.reader_of(".mp4"))
        cluster.second.kill()
        assert run.status() == 0, run.printed
    assert_each_frame_once(tmp_path, videos)


def test_the_ray_that_foveal_starts_keeps_to_loopback_and_ends_with_it(archive, tmp_path):
    """In a network of its own, so that not even a failure reaches another host."""
    alone = "unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"
    if subprocess.run([*alone, "strace", "true"], capture_output=True).returncode:
        pytest.skip("this needs user namespaces, ip and strace")
    trace = "strace", "-f", "--seccomp-bpf", "-e", "bind,connect,sendto", "-o", tmp_path / "trace"
    job = "-m", "foveal.ray", "orb", archive / "2.JPG", "--output", tmp_path / "out"
    with own_settings() as env:  # strace waits for every process
        Program(alone[0])(*alone[1:], *trace, sys.executable, *job, env=env, timeout=PATIENCE)
    calls = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"(.*?)"', calls))
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
