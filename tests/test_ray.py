"""foveal.ray on a Ray that it starts itself. release/test_ray_cluster.py has two nodes."""

from ray_support import (
    assert_bad_files_have_rows,
    assert_same_results,
    command_lines,
    make_archive,
    own_settings,
    python,
    read_rows,
)


def test_an_archive_gives_the_commands_results(foveal, tmp_path):
    archive, output = make_archive(tmp_path / "in"), tmp_path / "out"
    job = "orb", archive, "--recursive", "--features", 50, "--device", "cpu"
    with own_settings() as env:
        done = python(
            "-m", "foveal.ray", *job, "--actors", 1, "--output", output, status=1, env=env
        )
    rows, lines = read_rows(output), command_lines(foveal, *job)
    assert_same_results(rows, lines)
    assert_bad_files_have_rows(rows, archive)
    assert done.stdout == f"Files: 10. Frames: {len(lines)}. Errors: 4.\n"
    assert "empty.png: The file is empty" in done.stderr and "\tINFO" not in done.stderr
