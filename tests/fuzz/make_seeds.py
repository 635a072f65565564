"""Writes seeds/ from the tests' cases: PYTHONPATH=tests:bench python tests/fuzz/make_seeds.py"""

from pathlib import Path

import test_formats_caffe as caffe
import test_formats_onnx as onnx
import test_formats_tensorflow as tensorflow
import test_formats_tflite as tflite
from formats_support import Caffe, GraphDef, Lite, Onnx

MODELS = {
    "caffe": Caffe(*caffe.CASES.values()),
    "onnx": Onnx(*onnx.CASES.values()),
    "onnx_9": Onnx(
        *(case for name, case in onnx.OLD_CASES.items() if "Resize" not in name), opset=9
    ),
    "tensorflow": GraphDef(*tensorflow.CASES.values()),
    "tflite": Lite(*tflite.CASES.values()),
}
SEEDS = {name: list(model.files().values()) for name, model in MODELS.items()}
SEEDS["caffe_v1"] = [
    (caffe.OLD_TEXT + caffe.TRAINING).replace('"conv"', '"\\143o" "\\x6ev" # !\r\n').encode(),
    caffe.small_weights(caffe.old_layer, pixels=5 * 7),
]

for name, files in SEEDS.items():
    (Path(__file__).parent / "seeds" / f"{name}.bin").write_bytes(b"\0".join(files))
