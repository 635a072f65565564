"""Whole models that PyTorch exports to ONNX. Trained weights come from the Hugging Face hub.

FOVEAL_EXPORTS may name a folder in which to keep the exports between runs.
"""

import os
from pathlib import Path

import foveal as fv
import numpy as np
import pytest
from formats_support import assert_close, run_onnxruntime
from PIL import Image
from release_support import PHOTO

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
torchvision = pytest.importorskip("torchvision", reason="torchvision is not installed")
export_models = pytest.importorskip("export_models")
pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters'


@pytest.fixture(scope="session")
def exports(tmp_path_factory):
    folder = Path(os.environ.get("FOVEAL_EXPORTS") or tmp_path_factory.mktemp("exports"))
    (folder / "dynamo").mkdir(parents=True, exist_ok=True)
    return folder


@pytest.mark.parametrize("dynamo", [False, True], ids=["script", "dynamo"])
@pytest.mark.parametrize("name", export_models.MODELS)
def test_model_gives_what_pytorch_does(exports, device, name, dynamo):
    folder = exports / "dynamo" if dynamo else exports
    if not (path := folder / f"{name}.onnx").exists():
        for package in ["timm", "transformers", *["onnxscript"] * dynamo]:
            pytest.importorskip(package, reason=f"{package} is not installed")
        export_models.export(name, folder, seeded=False, dynamo=dynamo)
    results = fv.Session(path, device=device).run(np.load(folder / f"{name}.input.npy"))
    wanted = [np.load(folder / f"{name}.{output}.npy") for output in results]
    assert_close(results.values(), wanted, 1e-4)


def photo(width, height):
    pixels = np.asarray(Image.open(PHOTO).resize((width, height)))
    return np.ascontiguousarray(pixels.transpose(2, 0, 1) / np.float32(255))


def export_mask_rcnn(path, threshold):
    torch.manual_seed(0)
    model = torchvision.models.detection.maskrcnn_resnet50_fpn(
        weights_backbone=None,
        num_classes=5,
        min_size=200,
        max_size=300,
        rpn_post_nms_top_n_test=50,
        box_detections_per_img=10,
    )
    export_models.settle(model.backbone)
    model.roi_heads.score_thresh = threshold
    with torch.no_grad():
        torch.onnx.export(
            model.eval(),
            ([torch.from_numpy(photo(240, 180))],),
            path,
            input_names=["input"],
            output_names=["boxes", "labels", "scores", "masks"],
            dynamic_axes={"input": [1, 2]},
            opset_version=11,
            dynamo=False,
        )


@pytest.mark.parametrize(("threshold", "count"), [(0.05, 10), (0.99, 0)])
def test_mask_rcnn_gives_what_onnx_runtime_does(exports, device, threshold, count):
    if not (path := exports / f"maskrcnn_{count}.onnx").exists():
        export_mask_rcnn(path, threshold)
    session = fv.Session(path, device=device)
    for size in (240, 180), (151, 203):
        feeds = {"input": photo(*size)}
        got, want = list(session.run(feeds).values()), run_onnxruntime(path, feeds)
        assert [x.shape for x in got] == [x.shape for x in want] and len(want[0]) == count
        if count:
            assert_close(got[:3], want[:3], 1e-4)
            assert_close(got[3:], want[3:], 1e-3)  # PyTorch's masks are 2.5e-4 from ONNX Runtime's
