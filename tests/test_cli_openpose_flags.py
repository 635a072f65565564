"""foveal openpose: gflags' syntax, OpenPose's flags, and the way to its models."""

import json
import re
import shutil
from pathlib import Path

import openpose_support
import pytest
from conftest import ROOT, Program
from openpose_support import DOTS, arm_in, listing, people_in

openpose = openpose_support.openpose

# All of OpenPose 1.7's flags, by their defaults.
DEFAULTS = {
    "": """image_dir video ip_camera prototxt_path caffemodel_path write_json write_images
        write_video write_coco_json write_heatmaps write_keypoint write_video_3d write_bvh
        write_video_adam udp_host""",
    "false": """flir_camera frame_flip process_real_time frames_repeat frame_undistort
        maximize_positives face hand heatmaps_add_parts heatmaps_add_bkg heatmaps_add_PAFs
        part_candidates 3d identification fullscreen no_gui_verbose disable_blending
        write_video_with_audio disable_multi_thread""",
    "-1": """camera flir_camera_index frame_last fps_max number_people_max num_gpu 3d_min_views
        3d_views tracking display render_pose face_render hand_render write_video_fps
        cli_verbose""",
    "0": """frame_first frame_rotate upsampling_ratio keypoint_scale num_gpu_start face_detector
        hand_detector part_to_show write_coco_json_variant ik_threads""",
    "1": """frame_step net_resolution_dynamic scale_number body hand_scale_number
        write_coco_json_variants""",
    "-1x-1": "camera_resolution output_resolution",
    "368x368": "face_net_resolution hand_net_resolution",
    "0.4": "hand_scale_range face_render_threshold",
    "0.6": "alpha_pose face_alpha_pose hand_alpha_pose",
    "0.7": "alpha_heatmap face_alpha_heatmap hand_alpha_heatmap",
    "png": "write_images_format write_heatmaps_format",
    "models/cameraParameters/flir/": "camera_parameter_path",
    "models/": "model_folder",
    "BODY_25": "model_pose",
    "-1x368": "net_resolution",
    "0.25": "scale_gap",
    "2": "heatmaps_scale",
    "0.05": "render_threshold",
    "0.2": "hand_render_threshold",
    "yml": "write_keypoint_format",
    "3": "logging_level",
    "1000": "profile_speed",
    "8051": "udp_port",
}
FLAGS = {name: value for value, names in DEFAULTS.items() for name in names.split()}
RESULT = "out/a1_keypoints.json"


def test_every_flag_is_known_and_has_openposes_default(openpose):
    assert len(FLAGS) == 91
    Path("all").write_text("".join(f"--{name}={value}\n" for name, value in FLAGS.items()))
    openpose("--flagfile all --image_dir in --write_json out")
    assert arm_in(RESULT) == pytest.approx(DOTS, abs=1.5)

    text = openpose("--help").stdout
    assert max(map(len, text.splitlines())) <= 100
    shown = dict(re.findall(r"^  --(\w+) ?(\S*)", text.split("Refused")[0], re.MULTILINE))
    for name in shown.keys() & FLAGS.keys():
        assert shown[name] == {"": "...", "false": ""}.get(FLAGS[name], FLAGS[name]), name
    manual = (ROOT / "docs/openpose.md").read_text(encoding="utf-8")
    assert [name for name in {*FLAGS, *shown} if not re.search(rf"--{name}\b", manual)] == []


def test_the_link_is_the_command(foveal, openpose):
    link = Program(foveal.path.with_name("openpose.bin"))
    link("--image_dir", "in", "--write_json", "out", "--display", 0, "--net_resolution", "-1x96")
    assert arm_in(RESULT) == pytest.approx(DOTS, abs=1)
    assert "OpenPose 1.7" in link("--version").stdout


@pytest.mark.parametrize(
    ("line", "mirrored"),
    [
        ("-frame_flip", True),
        ("--frame-flip=Y", True),
        ("--frame_flip 0", True),
        ("--frame_flip --noframe_flip", False),
        ("--frame_flip=1 -frame_flip=f", False),
        ("-- --frame_flip", False),
        ("--fromenv=frame_flip", True),
        ("--tryfromenv frame_step,frame_flip", True),
        ("--unheard_of=1 --undefok=other,unheard_of", False),
    ],
)
def test_the_syntax_is_that_of_gflags(openpose, line, mirrored):
    done = openpose(f"-image_dir=in -write_json out {line}", env={"FLAGS_frame_flip": "true"})
    assert len(people_in(RESULT)) == (0 if mirrored else 1)
    assert ("belongs to no flag" in done.stderr) == (line in ("--frame_flip 0", "-- --frame_flip"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_flag_file_from_windows_reads_like_a_clean_one(openpose, encoding):
    lines = ["--image_dir=in\\", "# é", "", '--write_json "写真 é" ', "--flagfile=more"]
    Path("flags.txt").write_bytes("\r\n".join(lines).encode(encoding))
    Path("more").write_text("other.bin\n--frame_flip\nbin/openpose*\n--model_pose=COCO\n")
    assert "--frame_flip and the flags below" in openpose("--flagfile=flags.txt").stderr
    assert people_in("写真 é/a1_keypoints.json").shape == (1, 18, 3)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("--hand".encode("utf-16"), "Save it as UTF-8"),
        (b"--hand\r\n--fcae\r\n", "flags: line 2: There is no flag --fcae. Did you mean --face?"),
        (b"--write_json out --display 0", "line 1: It holds several flags"),
        (b"video=a.mp4\n", "line 1: 'video=a.mp4' is no flag"),
        (b"--flagfile=flags,flags", "includes itself"),
        (b"--flagfile=gone", "line 1: gone: No such file"),
        (b"\x89PNG\0\0", "not a text file"),
        (b"--flagfile=/dev/zero", "over 1 MB"),
    ],
)
def test_a_bad_flag_file_names_its_line(openpose, content, words):
    Path("flags").write_bytes(content)
    assert words in openpose("--image_dir in --flagfile flags", status=1).stderr


def test_a_flag_file_is_never_written_over(openpose):
    Path("flags").write_text("--image_dir=in\n--csv=flags\n")
    assert "would overwrite the input flags" in openpose("--flagfile flags", status=255).stderr


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("--write_jsno x", 1, "Did you mean --write_json?"),
        ("--write_json", 1, "--write_json needs a value"),
        ("--face=maybe", 1, "Give true or false"),
        ("--nodisplay", 1, "Write --display=VALUE"),
        ("--frame_step 0", 1, "a whole number of 1 or more"),
        ("--alpha_pose nan", 1, "a number from 0 to 1"),
        ("--net_resolution 368", 1, "WxH"),
        ("--fromenv hand", 1, "FLAGS_hand"),
        ("--flir_camera", 255, "--flir_camera is refused"),
        ("--udp_port 1", 255, "--udp_port is refused"),
        ("--display 3", 255, "--display 3"),
        ("--body 2", 255, "--body 2"),
        ("--hand --hand_detector 2", 255, "--hand_detector 2"),
        ("--face --face_detector 1 --face_model models", 255, "open model blazepose-face"),
        ("--face --face_net_resolution 300x368", 255, "a multiple of 16"),
        ("--video a.mp4", 255, "only one of"),
        ("--model_pose BODY_135", 255, "Give BODY_25, COCO"),
        ("--net_resolution 100x100", 255, "multiples of 16"),
        ("--frame_rotate 45", 255, "0, 90, 180 or 270"),
        ("--frame_first 1", 255, "the last frame of in is 0"),
        ("--output_resolution 640x-1", 255, "both sides"),
        ("--write_images out --write_images_format exr", 255, "Give png, jpg"),
        ("--write_heatmaps out --heatmaps_scale 1", 255, "--write_heatmaps_format float"),
        ("--write_video out.txt", 255, "End the name in .avi"),
        ("--write_video out.mp4 --frames_repeat", 255, "without end"),
        ("--write_video out.mp4 --write_video_with_audio", 255, "a --video file"),
        ("--write_video out.mp4 --part_to_show 55", 255, "from 0 to 54"),
        ("--write_coco_json out.json --model_pose MPI", 255, "MPI lacks"),
        ("--write_coco_json in/a1.png", 255, "overwrite the input"),
        ("--write_json in/a1.png", 255, "cannot be written"),
        ("--image_dir models", 255, "holds no pictures"),
        ("--image_dir= --video gone.mp4", 255, "gone.mp4: No such file"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(openpose, line, status, words):
    assert words in openpose(f"--image_dir in {line}", status=status).stderr
    assert listing(".") == ["in", "models"]


def test_what_openpose_refuses_for_no_reason_works(openpose):
    assert openpose("--image_dir in").stdout.startswith("1 frame, 1.0 people a frame")
    done = openpose("--image_dir in --display -1 --write_json a/b/c --write_video d/e.avi")
    assert "no screen" in done.stderr
    assert (listing("a/b/c"), listing("d")) == (["a1_keypoints.json"], ["e.avi"])
    done = openpose("--image_dir in --display 2 --no_display --write_keypoint_json out")
    assert (done.stderr, len(people_in(RESULT))) == ("", 1)


def test_a_crop_that_is_not_square_goes_by_its_shorter_side(openpose):
    def hand(size):
        openpose(f"--image_dir in --write_json out --hand --hand_net_resolution {size}")
        return people_in(RESULT, "hand_right").tolist()

    assert hand("96x48") == hand("48x96") == hand("48x48") != hand("96x96")


def test_a_second_run_into_the_input_folder_does_not_read_the_first_ones_pictures(openpose):
    shutil.copy("in/a1.png", "in/b_rendered.png")
    line = "--image_dir in --write_images ./in/ --write_heatmaps in"
    openpose(line)
    after_one = listing("in")
    assert openpose(line).stdout.startswith("2 frames")
    assert listing("in") == after_one
    assert openpose("--image_dir in --write_images out --frame_last 1").stdout.startswith("2 f")
    assert listing("out") == ["a1_pose_heatmaps_rendered.png", "a1_rendered.png"]


def test_the_amount_of_talk(openpose):
    for i in range(2, 5):
        shutil.copy("in/a1.png", f"in/a{i}.png")
    for flag in 2, 0.5:
        said = openpose(f"--image_dir in --cli_verbose {flag} --logging_level 4").stdout
        assert said == "Processing frame 2/4...\nProcessing frame 4/4...\n"


@pytest.mark.parametrize(("name", "parts"), [("BODY_25", 25), ("COCO", 18), ("MPI", 15)])
def test_each_model_is_found_in_the_model_folder(openpose, name, parts):
    Path("models").rename("else where")
    openpose(f"--image_dir in --write_json out --model_pose {name} --model_folder", "else where")
    assert people_in(RESULT).shape == (1, parts, 3)
    assert arm_in(RESULT) == pytest.approx(DOTS, abs=1)


def test_other_files_of_the_model_folder_give_the_skeleton_that_was_asked_for(openpose):
    openpose(
        "--image_dir in --write_json out --part_candidates "
        "--prototxt_path pose/coco/pose_deploy_linevec.prototxt "
        "--caffemodel_path pose/coco/pose_iter_440000.caffemodel"
    )
    (person,) = people_in(RESULT)
    (candidates,) = json.loads(Path(RESULT).read_text())["part_candidates"]
    assert candidates == {str(i): list(point) if point[2] else [] for i, point in enumerate(person)}
    assert len(person) == 25


@pytest.mark.parametrize(
    ("flag", "file", "name"),
    [
        ("", "pose/body_25/pose_iter_584000.caffemodel", "body25"),
        ("--hand", "hand/pose_deploy.prototxt", "openpose-hand"),
        ("--face", "face/pose_iter_116000.caffemodel", "openpose-face"),
    ],
)
def test_a_missing_model_says_what_to_do(openpose, flag, file, name):
    Path("models", file).unlink()
    complaint = openpose(f"--image_dir in --write_json out {flag}", status=255).stderr
    assert f"lacks models/{file}." in complaint
    assert f"foveal models pull {name} --accept-licence" in complaint
    assert "--model blazepose" in complaint
    assert "FOVEAL_OPENPOSE_MODEL=blazepose" in complaint
    assert not Path("out").exists()


def test_a_pulled_model_serves_where_the_folder_lacks_it(openpose):
    Path("cache").mkdir()
    folder = Path("models/pose/body_25").rename("cache/body25")
    listed = json.loads((ROOT / "media/store/models.json").read_text())
    (model,) = [model for model in listed["models"] if model["name"] == "body25"]
    for file in model["files"]:
        file["bytes"] = (folder / file["name"]).stat().st_size
    Path("list.json").write_text(json.dumps(listed))
    openpose("--image_dir in --write_json out", env={"FOVEAL_MODEL_LIST": "list.json"})
    assert arm_in(RESULT) == pytest.approx(DOTS, abs=1)


def test_no_gpu_means_nobody_as_in_openpose(openpose):
    done = openpose("--image_dir in --write_json out --num_gpu 0 --model_folder gone")
    assert "--device cpu" in done.stderr
    assert Path(RESULT).read_text() == '{"version":1.3,"people":[]}'
